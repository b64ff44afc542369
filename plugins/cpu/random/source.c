#include "cpu/random/source.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

struct node_source {
  struct philox start;
  _Atomic uint64_t taken;
};

static tfp_code expect_vector(tfp_call *call, int32_t input, const char *what, int64_t fewest,
                              int64_t most) {
  TRY(expect_rank(call, input, what, 1, 1));
  int64_t length = dim_of(call->inputs[input], 0);
  if (length != TFP_UNKNOWN_SIZE && (length < fewest || length > most)) {
    return INVALID(call, "%s must have shape [%" PRId64 "], but has shape [%" PRId64 "]", what,
                   fewest, length);
  }
  return TFP_OK;
}

tfp_code check_source(tfp_call *call) {
  const struct random_op *op = call->data;
  int32_t first = op->source_input;
  switch (op->source) {
  case SOURCE_SEED:
    return expect_vector(call, first, "seed", 2, 2);
  case SOURCE_KEY:
    TRY(expect_vector(call, first, "key", 1, 1));
    TRY(expect_vector(call, first + 1, "counter", 2, INT64_MAX));
    return expect_rank(call, first + 2, "alg", 0, 0);
  case SOURCE_VARIABLE:
    return expect_rank(call, first + 1, "the algorithm", 0, 0);
  default:
    return TFP_OK;
  }
}

tfp_code read_random_shape(tfp_call *call, struct partial_shape *shape) {
  const struct random_op *op = call->data;
  TRY(check_source(call));
  TRY(expect_rank(call, op->shape_input, "shape", 1, 1));
  if (!is_index_type(call->inputs[op->shape_input]->dtype)) {
    return INVALID(call, "shape must be int32 or int64, but is %s",
                   host->tensor->dtype_name(call->inputs[op->shape_input]->dtype));
  }
  struct ints sizes;
  TRY(read_ints(call, op->shape_input, &sizes));
  return shape_from_ints(call, shape, &sizes);
}

tfp_code create_source(tfp_call *call) {
  const struct random_op *op = call->data;
  if (op->source != SOURCE_NODE) {
    return TFP_OK;
  }
  struct node_source *source = call->state = call_zeroed(call, sizeof *source);
  if (source == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  uint64_t seeds[] = {attr_int(call->attrs, "seed"), attr_int(call->attrs, "seed2")};
  if (seeds[0] == 0 && seeds[1] == 0 && getentropy(seeds, sizeof seeds) != 0) {
    return FAIL(call->status, TFP_UNAVAILABLE, "the system gave no random seed (%s); set `seed`",
                strerror(errno));
  }
  source->start = (struct philox){{0, seeds[1]}, seeds[0]};
  return TFP_OK;
}

static tfp_code check_algorithm(tfp_call *call, int32_t input) {
  int64_t algorithm = index_at(call->inputs[input], 0);
  if (algorithm != ALGORITHM_PHILOX && algorithm != ALGORITHM_ANY) {
    return INVALID(call,
                   "algorithm %" PRId64 " is not supported; use Philox (1) or auto-select (3)",
                   algorithm);
  }
  return TFP_OK;
}

struct withdrawal {
  uint64_t blocks;
  struct philox *before;
};

static tfp_code advance_variable(void *context, const tfp_tensor *value, tfp_status *status) {
  const struct withdrawal *withdrawal = context;
  if (value->dtype != TFP_INT64 || value->rank != 1 || value->count < 3) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "a generator's state must be a vector of at least 3 int64, but is %s of shape %s",
                host->tensor->dtype_name(value->dtype), shape_text(value).text);
  }
  memcpy(withdrawal->before, value->data, sizeof(struct philox));
  struct philox after = philox_after(*withdrawal->before, withdrawal->blocks);
  memcpy(value->data, &after, sizeof after);
  return TFP_OK;
}

tfp_code take_blocks(tfp_call *call, uint64_t blocks, struct philox *philox) {
  const struct random_op *op = call->data;
  const tfp_tensor *const *inputs = call->inputs + op->source_input;
  struct node_source *node = call->state;
  switch (op->source) {
  case SOURCE_SEED:
    *philox = philox_from_seed(index_at(inputs[0], 0), index_at(inputs[0], 1));
    return TFP_OK;
  case SOURCE_KEY:
    *philox =
        (struct philox){{index_at(inputs[1], 0), index_at(inputs[1], 1)}, index_at(inputs[0], 0)};
    return check_algorithm(call, op->source_input + 2);
  case SOURCE_VARIABLE:
    TRY(check_algorithm(call, op->source_input + 1));
    return host->variable->edit(inputs[0], advance_variable, &(struct withdrawal){blocks, philox},
                                call->status);
  default:
    *philox = philox_after(node->start, atomic_fetch_add(&node->taken, blocks));
    return TFP_OK;
  }
}
