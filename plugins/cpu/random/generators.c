/* The ops that make or move a generator's state, and draw nothing. */
#include "cpu/random/families.h"
#include "cpu/random/source.h"

#include <string.h>

static tfp_code infer_key(tfp_call *call) {
  TRY(check_source(call));
  TRY(host->call->set_shape(call, 0, 1, &(int64_t){1}));
  TRY(host->call->set_shape(call, 1, 1, &(int64_t){2}));
  return call->output_count > 2 ? host->call->set_shape(call, 2, 0, NULL) : TFP_OK;
}

static tfp_code run_algorithm(tfp_call *call) {
  index_set(call->outputs[call->output_count - 1], 0, ALGORITHM_PHILOX);
  return TFP_OK;
}

static tfp_code run_key(tfp_call *call) {
  struct philox philox;
  TRY(take_blocks(call, 0, &philox));
  memcpy(call->outputs[0]->data, &philox.key, sizeof philox.key);
  memcpy(call->outputs[1]->data, philox.counter, sizeof philox.counter);
  return call->output_count > 2 ? run_algorithm(call) : TFP_OK;
}

static tfp_code infer_skip(tfp_call *call) {
  TRY(check_source(call));
  TRY(expect_rank(call, 2, "delta", 0, 0));
  return call->output_count > 0 ? host->call->set_shape(call, 0, 1, &(int64_t){3}) : TFP_OK;
}

static tfp_code run_skip(tfp_call *call) {
  struct philox before;
  TRY(take_blocks(call, (uint64_t)index_at(call->inputs[2], 0) * BLOCKS_PER_RESULT, &before));
  if (call->output_count > 0) {
    memcpy(call->outputs[0]->data, &before, sizeof before);
  }
  return TFP_OK;
}

#define SKIPS FROM_VARIABLE(NULL), .op.infer = infer_skip, .kernel.run = run_skip
#define MAKES_KEY                                                                                  \
  RANDOM_OP(0, SOURCE_SEED, 0, 0, NULL), .op.infer = infer_key, .kernel.run = run_key

static const struct cpu_op ops[] = {
    {CPU_OP("RngReadAndSkip", "resource: resource; alg: int32; delta: uint64", "value: int64",
            NULL),
     SKIPS},
    {CPU_OP("RngSkip", VARIABLE_INPUTS "; delta: int64", NULL, NULL), SKIPS},
    {CPU_OP("StatelessRandomGetAlg", NULL, "alg: int32", NULL),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_READS_ONLY, .op.infer = infer_scalars,
     .kernel.run = run_algorithm},
    {CPU_OP("StatelessRandomGetKeyCounter", "seed: Tseed", "key: uint64; counter: uint64", SEED_T),
     MAKES_KEY},
    {CPU_OP("StatelessRandomGetKeyCounterAlg", "seed: Tseed",
            "key: uint64; counter: uint64; alg: int32", SEED_T),
     MAKES_KEY},
};

const struct cpu_family generators_family = {CPU_OPS(ops)};
