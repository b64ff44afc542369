/* VeteranScale multiplies by the config's factor, `times` times over. The other ops each take a
 * tensor on a round trip through some of the host's services. */
#include "veteran.h"

#include <stdlib.h>
#include <string.h>

static tfp_code infer_like_input(tfp_call *call) {
  return host->call->set_shape(call, 0, call->inputs[0]->rank, call->inputs[0]->dims);
}

static tfp_code create_scale(tfp_call *call) {
  float *product = call->state = malloc(sizeof *product);
  if (product == NULL) {
    return host->fail(call->status, TFP_RESOURCE_EXHAUSTED, "out of memory");
  }
  *product = 1;
  for (int64_t i = 0; i < host->call->attr(call->attrs, "times")->ints[0]; i++) {
    *product *= (float)factor;
  }
  return TFP_OK;
}

static tfp_code plan_scale(tfp_call *call) {
  host->call->allow_in_place(call, 0, 0);
  return TFP_OK;
}

static float *floats_of(const tfp_tensor *tensor) {
  return tensor->device == NULL ? tensor->data : (void *)((char *)tensor->memory + tensor->offset);
}

static void scale_one(void *context, int64_t index, int32_t worker) {
  (void)worker;
  const tfp_call *call = context;
  floats_of(call->outputs[0])[index] = floats_of(call->inputs[0])[index] * *(float *)call->state;
}

static tfp_code run_scale(tfp_call *call) {
  host->call->parallel_for(call->pool, call->inputs[0]->count, scale_one, call);
  return TFP_OK;
}

static tfp_code make_counter(void *context, tfp_object **object, tfp_status *status) {
  (void)context;
  static const tfp_object_type type = {TFP_OBJECT_TYPE_SIZE, "veteran.counter", free};
  int32_t *counter = calloc(1, sizeof *counter);
  *object = counter == NULL ? NULL : host->tensor->object_create(&type, counter);
  return *object == NULL ? host->fail(status, TFP_RESOURCE_EXHAUSTED, "out of memory") : TFP_OK;
}

static tfp_code run_count(tfp_call *call) {
  const tfp_bytes name = {"veteran.count", strlen("veteran.count")};
  tfp_object *object = NULL;
  TRY(host->call->shared_object(call, TFP_SCOPE_SESSION, name, make_counter, NULL, &object));
  int32_t count = ++*(int32_t *)host->tensor->object_payload(object, "veteran.counter");
  host->tensor->object_unref(object);
  const tfp_tensor *output = host->call->allocate_output(call, 0, 0, NULL);
  if (output == NULL) {
    return host->status_code(call->status);
  }
  *(int32_t *)output->data = count;
  return TFP_OK;
}

static tfp_code run_echo(tfp_call *call) {
  const tfp_bytes key = {"echo", strlen("echo")};
  const tfp_job *job = NULL;
  tfp_tensor *answer = NULL;
  TRY(host->join_job(&job, call->status));
  TRY(job->transport->send(job->rank, key, call->inputs[0], call->status));
  TRY(job->transport->receive(job->rank, key, 0, &answer, call->status));
  tfp_code code = host->call->set_output(call, 0, answer);
  host->tensor->release(answer);
  return code;
}

/* Saves `x` under the prefix, and restores it into the variable. */
static tfp_code run_stash(tfp_call *call) {
  const char *prefix = host->call->attr(call->attrs, "prefix")->strings[0].data;
  const tfp_saved_tensor saved = {{"x", 1}, call->inputs[1], NULL};
  tfp_checkpoint *checkpoint = NULL;
  tfp_tensor *restored = NULL;
  TRY(host->checkpoint->save(prefix, &saved, 1, call->status));
  TRY(host->checkpoint->open(prefix, &checkpoint, call->status));
  tfp_code code = host->checkpoint->refer(checkpoint, saved.key, &restored, call->status);
  host->checkpoint->close(checkpoint);
  TRY(code);
  code = host->variable->assign(call->inputs[0], restored, call->status);
  host->tensor->release(restored);
  return code;
}

const tfp_op *op_at(uint32_t index) {
  static const tfp_op ops[] = {
      {TFP_OP_SIZE, "VeteranScale", "x: T", "y: T", "T: {float}; times: int = 1",
       .infer = infer_like_input},
      {TFP_OP_SIZE, "VeteranCount", NULL, "count: int32", NULL, TFP_OP_STATEFUL},
      {TFP_OP_SIZE, "VeteranEcho", "x: uint8", "y: uint8", NULL, TFP_OP_STATEFUL},
      {TFP_OP_SIZE, "VeteranStash", "variable: resource; x: float", NULL, "prefix: string",
       TFP_OP_STATEFUL},
  };
  return index < sizeof ops / sizeof *ops ? &ops[index] : NULL;
}

#define SCALE_ON(type)                                                                             \
  TFP_KERNEL_SIZE, "VeteranScale", type, .types = TFP_TYPE_BIT(TFP_FLOAT), .create = create_scale, \
                                         .plan = plan_scale, .run = run_scale, .destroy = free

const tfp_kernel *kernel_at(uint32_t index) {
  static const tfp_kernel kernels[] = {
      {SCALE_ON("CPU")},
      {SCALE_ON("VETERAN")},
      {TFP_KERNEL_SIZE, "VeteranCount", "CPU", .run = run_count},
      {TFP_KERNEL_SIZE, "VeteranEcho", "CPU", .flags = TFP_KERNEL_SETS_OUTPUTS, .run = run_echo},
      {TFP_KERNEL_SIZE, "VeteranStash", "CPU", .run = run_stash},
  };
  return index < sizeof kernels / sizeof *kernels ? &kernels[index] : NULL;
}
