/* A plugin of kernels alone, which tells tests how the host treated them. */
#include "exec/probe_counts.h"
#include "sdk/sdk.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

static atomic_int counts[PROBE_COUNTS];

static tfp_code infer_counts(tfp_call *call) {
  return host->call->set_shape(call, 0, 1, (const int64_t[]){PROBE_COUNTS});
}

static tfp_code run_counts(tfp_call *call) {
  for (int i = 0; i < PROBE_COUNTS; i++) {
    ((int32_t *)call->outputs[0]->data)[i] = atomic_exchange(&counts[i], 0);
  }
  return TFP_OK;
}

struct scale_state {
  bool packed;
  float factor;
};

static tfp_code infer_scale(tfp_call *call) {
  TRY(expect_rank(call, 1, "factor", 0, 0));
  return infer_like_input(call);
}

static tfp_code create_scale(tfp_call *call) {
  struct scale_state *state = call_zeroed(call, sizeof *state);
  if (state == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  call->state = state;
  counts[PROBE_CREATES]++;
  const tfp_tensor *factor = host->call->input_value(call, 1);
  if (factor != NULL) {
    *state = (struct scale_state){true, *(const float *)factor->data};
    host->call->release_input(call, 1);
    counts[PROBE_PACKS]++;
  }
  return TFP_OK;
}

static tfp_code plan_scale(tfp_call *call) {
  counts[PROBE_PLANS]++;
  host->call->allow_in_place(call, 0, 0);
  host->call->reserve_scratch(call, (uint64_t)call->inputs[0]->count * sizeof(float));
  return TFP_OK;
}

/* It goes through the scratch, so scratch that overlaps a live value gives wrong answers. */
static tfp_code run_scale(tfp_call *call) {
  const struct scale_state *state = call->state;
  counts[PROBE_RELEASED] += state->packed && call->inputs[1]->data == NULL;
  float factor = state->packed ? state->factor : *(const float *)call->inputs[1]->data;
  const float *x = call->inputs[0]->data;
  float *y = call->outputs[0]->data;
  float *scratch = call->scratch;
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    scratch[i] = x[i] * factor;
  }
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    y[i] = scratch[i];
  }
  counts[PROBE_RUNS]++;
  counts[PROBE_IN_PLACE] += x == y;
  return TFP_OK;
}

static void destroy_scale(void *state) {
  (void)state;
  counts[PROBE_DESTROYS]++;
}

static tfp_code run_threads(tfp_call *call) {
  *(int32_t *)call->outputs[0]->data = call->threads;
  return TFP_OK;
}

static void *complete_later(void *argument) {
  tfp_call *call = argument;
  nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  float x = *(const float *)call->inputs[0]->data;
  *(float *)call->outputs[0]->data = x + 1;
  host->call->complete(call, x < 0 ? FAIL(call->status, TFP_ABORTED, "too late") : TFP_OK);
  return NULL;
}

static tfp_code run_later(tfp_call *call) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, complete_later, call) != 0) {
    return FAIL(call->status, TFP_RESOURCE_EXHAUSTED, "no thread");
  }
  pthread_detach(thread);
  return TFP_OK;
}

static tfp_code run_faulty(tfp_call *call) {
  const char *fault = attr_string(call->attrs, "fault");
  if (strcmp(fault, "shape") == 0) {
    bool allocated = host->call->allocate_output(call, 0, 1, (const int64_t[]){3}) != NULL;
    return allocated ? TFP_OK : host->status_code(call->status);
  }
  return strcmp(fault, "mute") == 0 ? TFP_ABORTED : TFP_OK;
}

static tfp_code add_like(tfp_graph *graph, const char *op, const tfp_node *origin, tfp_value *a,
                         tfp_value *b, tfp_value **result, tfp_status *status) {
  tfp_value *inputs[] = {a, b};
  tfp_node *node = NULL;
  TRY(host->graph->add_node(
      graph, &(tfp_node_request){TFP_NODE_REQUEST_SIZE, op, inputs, 2, origin}, &node, status));
  *result = host->graph->output(node, 0);
  return TFP_OK;
}

/* Two scalings that ask for it become one, by the product of their factors. */
static tfp_code merge_scales(tfp_graph *graph, tfp_node *root, const void *data,
                             tfp_status *status) {
  (void)data;
  const tfp_graph_services *view = host->graph;
  tfp_value *between = view->input(root, 0);
  tfp_node *first = view->producer(graph, between);
  if (attr_int(view->node_attrs(root), "merge") == 0 || first == NULL ||
      strcmp(view->node_op(first), "ProbeScale") != 0 ||
      view->consumers(graph, between, NULL, 0) != 1) {
    return TFP_OK;
  }
  tfp_value *factor = NULL;
  tfp_value *merged = NULL;
  TRY(add_like(graph, "Mul", root, view->input(first, 1), view->input(root, 1), &factor, status));
  TRY(add_like(graph, "ProbeScale", root, view->input(first, 0), factor, &merged, status));
  return view->replace(graph, view->output(root, 0), merged, status);
}

static const tfp_op ops[] = {
    {TFP_OP_SIZE, "ProbeCounts", NULL, "counts: int32", .flags = TFP_OP_STATEFUL,
     .infer = infer_counts},
    {TFP_OP_SIZE, "ProbeScale", "x: float; factor: float", "y: float", "merge: bool = false",
     .infer = infer_scale},
    {TFP_OP_SIZE, "ProbeThreads", NULL, "threads: int32", .flags = TFP_OP_STATEFUL,
     .infer = infer_scalars},
    {TFP_OP_SIZE, "ProbeLater", "x: float", "y: float", .flags = TFP_OP_STATEFUL,
     .infer = infer_scalars},
    {TFP_OP_SIZE, "ProbeFaulty", NULL, "y: float", "fault: {'shape', 'unset', 'mute'}",
     TFP_OP_STATEFUL, .infer = infer_scalars},
    {TFP_OP_SIZE, "ProbeWithoutKernel", "x: T", "y: T", "T: type", .infer = infer_like_input},
};

static const tfp_kernel kernels[] = {
    {TFP_KERNEL_SIZE, "ProbeCounts", "CPU", .run = run_counts},
    {TFP_KERNEL_SIZE, "ProbeScale", "CPU", .create = create_scale, .plan = plan_scale,
     .run = run_scale, .destroy = destroy_scale},
    {TFP_KERNEL_SIZE, "ProbeThreads", "CPU", .run = run_threads},
    {TFP_KERNEL_SIZE, "ProbeLater", "CPU", .flags = TFP_KERNEL_WAITS, .run = run_later},
    {TFP_KERNEL_SIZE, "ProbeFaulty", "CPU", .flags = TFP_KERNEL_SETS_OUTPUTS, .run = run_faulty},
};

static const tfp_op *op_at(uint32_t index) {
  return index < COUNT_OF(ops) ? &ops[index] : NULL;
}

static const tfp_kernel *kernel_at(uint32_t index) {
  return index < COUNT_OF(kernels) ? &kernels[index] : NULL;
}

static const tfp_fusion *fusion_at(uint32_t index) {
  static const char *const roots[] = {"ProbeScale", NULL};
  static const tfp_fusion fusion = {TFP_FUSION_SIZE, "merge scales", "CPU", roots,
                                    .rewrite = merge_scales};
  return index == 0 ? &fusion : NULL;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  (void)options;
  (void)status;
  host = services;
  return TFP_OK;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      TFP_PLUGIN_SIZE, TFP_ABI_MAJOR,          TFP_ABI_MINOR,         "probe", "1", .init = init,
      .op_at = op_at,  .kernel_at = kernel_at, .fusion_at = fusion_at};
  return &descriptor;
}
