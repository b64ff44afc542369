#include "trial.h"

#include "base/pool.h"
#include "check.h"
#include "pattern.h"
#include "tensor/capture.h"
#include "tensor/stream.h"

#include <string.h>

enum { MARGIN = 128, MARK_SEED = 77 };

/* Bytes between two margins, where the kernel wants them. */
struct fence {
  struct tensor before; /* all of it in host memory, as it was before the run */
  struct tensor whole;
  size_t start;
  size_t size;
};

struct port {
  struct fence fence;
  struct tensor tensor;
  bool may_change;
};

/* One plan of a trial, and its tensors. */
struct execution {
  const struct trial *trial;
  const struct op_use *use;
  struct arena arena;
  struct invocation invocation;
  struct port *inputs;
  struct port *outputs;
  struct fence scratch;
  struct scratch late_scratch;
  bool replays;
};

static tfp_pool *shared_pool(void) {
  static tfp_pool *pool;
  if (pool == NULL) {
    MUST(pool_create(CHECK_THREADS, &pool, check_status()), "starting threads");
  }
  return pool;
}

/* The sample's inputs, with as much as `create` knows of them. */
static struct fact **facts_at_creation(const struct trial *trial, struct arena *arena) {
  const struct sample *sample = trial->sample;
  struct fact **facts = facts_create(arena, sample->input_types);
  for (int32_t i = 0; trial->manner->knows_shapes && i < sample->use.input_count; i++) {
    const tfp_tensor *input = &sample->inputs[i]->tensor.view;
    MUST(i >= trial->manner->first_constant
             ? fact_copy(facts[i], sample->inputs[i], check_status())
             : fact_describe(facts[i], input->dtype, shape_of(input), check_status()),
         "describing an input");
  }
  return facts;
}

tfp_code trial_begin(struct trial *trial, const struct sample *sample, const tfp_kernel *table,
                     tfp_device *device, const struct manner *manner, tfp_status *status) {
  *trial = (struct trial){sample, manner};
  resources_init(&trial->resources);
  tfp_pool *pool = manner->has_threads ? shared_pool() : NULL;
  trial->environment = (struct environment){pool, pool_threads(pool), &trial->resources};
  struct arena arena = {0};
  struct fact **inputs = facts_at_creation(trial, &arena);
  struct fact **outputs = facts_create(&arena, sample->output_types);
  tfp_code code = sample_infer(sample, inputs, outputs, status);
  if (code == TFP_OK) {
    code = kernel_create(&trial->kernel, &sample->use, table, device, inputs, outputs,
                         &trial->environment, status);
  }
  facts_clear(inputs, sample->use.input_count);
  facts_clear(outputs, sample->use.output_count);
  arena_free(&arena);
  return code;
}

void trial_end(struct trial *trial) {
  kernel_destroy(&trial->kernel);
  resources_free(&trial->resources);
}

/* Without `contents`, the bytes are `poison`. */
static void fence_build(struct fence *fence, size_t start, size_t size, const void *contents,
                        unsigned char poison, tfp_device *home) {
  int64_t total = (int64_t)(start + size + MARGIN);
  fence->start = start;
  fence->size = size;
  MUST(tensor_create(&fence->before, TFP_UINT8, (tfp_shape){1, &total}, check_status()),
       "allocating a tensor");
  char *bytes = fence->before.view.data;
  pattern_fill(bytes, MARK_SEED, 0, start);
  pattern_fill(bytes + start + size, MARK_SEED, start, MARGIN);
  if (contents != NULL) {
    memcpy(bytes + start, contents, size);
  } else {
    memset(bytes + start, poison, size);
  }
  MUST(home == NULL ? tensor_clone(&fence->whole, &fence->before, check_status())
                    : tensor_transfer(&fence->whole, &fence->before, home, check_status()),
       "copying a tensor to the device");
}

static void fence_inspect(struct fence *fence, bool may_change, const char *what, int32_t index) {
  if (fence->before.buffer == NULL) {
    return;
  }
  struct tensor after = {0};
  MUST(tensor_transfer(&after, &fence->whole, NULL, check_status()), "copying from the device");
  const char *was = fence->before.view.data;
  const char *is = after.view.data;
  size_t end = fence->start + fence->size;
  EXPECT(memcmp(is, was, fence->start) == 0, "it wrote before the start of %s %d", what, index);
  EXPECT(memcmp(is + end, was + end, MARGIN) == 0, "it wrote past the end of %s %d", what, index);
  EXPECT(may_change || memcmp(is, was, end) == 0, "it changed %s %d", what, index);
  tensor_clear(&after);
}

static void fence_clear(struct fence *fence) {
  tensor_clear(&fence->before);
  tensor_clear(&fence->whole);
}

/* Gives elements to a described tensor: those of `value`, or else poison. */
static void port_fill(struct port *port, const struct tensor *value, unsigned char poison,
                      tfp_device *home) {
  struct tensor *tensor = &port->tensor;
  if (!dtype_is_plain(tensor->view.dtype)) {
    MUST(value != NULL ? tensor_clone(tensor, value, check_status())
                       : tensor_allocate(tensor, check_status()),
         "allocating a tensor");
    return;
  }
  size_t start = MARGIN + dtype_size(tensor->view.dtype);
  fence_build(&port->fence, start, tensor_bytes(tensor), value != NULL ? value->view.data : NULL,
              poison, home);
  tensor_point_at(tensor, &port->fence.whole, start);
}

static bool was_released(const struct execution *self, int32_t input) {
  const bool *released = self->trial->kernel.released_inputs;
  return released != NULL && released[input];
}

static void provide_inputs(struct execution *self) {
  const struct kernel *kernel = &self->trial->kernel;
  for (int32_t i = 0; i < self->use->input_count; i++) {
    const struct tensor *value = &self->trial->sample->inputs[i]->tensor;
    struct port *port = &self->inputs[i];
    MUST(tensor_describe_like(&port->tensor, value, check_status()), "describing an input");
    if (!was_released(self, i)) {
      port_fill(port, value, 0, kernel_input_home(self->use, kernel->table, kernel->device, i));
    }
    self->invocation.inputs[i] = &port->tensor.view;
  }
}

/* An input that the kernel offered for the output, and that no other output has. Or NULL. */
static struct port *donor_for(const struct execution *self, const struct output_plan *plan) {
  for (int32_t i = 0; self->trial->manner->works_in_place && i < self->use->input_count; i++) {
    if (i < 64 && (plan->in_place_inputs >> i & 1) != 0 && !was_released(self, i) &&
        !self->inputs[i].may_change) {
      return &self->inputs[i];
    }
  }
  return NULL;
}

static void provide_outputs(struct execution *self, struct fact *const *planned) {
  for (int32_t i = 0; i < self->use->output_count; i++) {
    const struct output_plan *plan = &self->invocation.call.output_plans[i];
    struct port *port = &self->outputs[i];
    struct port *donor = donor_for(self, plan);
    MUST(tensor_describe_like(&port->tensor, &planned[i]->tensor, check_status()),
         "describing an output");
    if (plan->is_alias) {
      tensor_point_at(&port->tensor, &self->inputs[plan->alias_input].tensor, plan->alias_offset);
    } else if (donor != NULL) {
      donor->may_change = true;
      tensor_point_at(&port->tensor, &donor->tensor, 0);
    } else {
      port_fill(port, NULL, self->trial->manner->poison, plan->home);
    }
  }
}

static void *scratch_of(const struct execution *self) {
  const tfp_tensor *scratch = &self->scratch.whole.view;
  return scratch->memory != NULL ? scratch->memory : scratch->data;
}

static tfp_code record_run(void *context, void *recorder, tfp_status *status) {
  struct execution *self = context;
  return invocation_record(&self->invocation, &self->trial->environment, scratch_of(self), recorder,
                           status);
}

static tfp_code record_and_replay(struct execution *self, tfp_status *status) {
  tfp_device *device = self->trial->kernel.device;
  void *capture = NULL;
  if (capture_create(device, record_run, self, &capture, status) == TFP_UNIMPLEMENTED) {
    status_clear(status);
    return invocation_run(&self->invocation, &self->trial->environment, scratch_of(self), status);
  }
  TRY(status->code);
  for (int32_t i = 0; i < self->use->output_count; i++) {
    fence_inspect(&self->outputs[i].fence, false, "before the replay, output", i);
  }
  uint64_t mark = device_mark(device);
  tfp_code code = capture_launch(device, capture, status);
  code = code == TFP_OK ? device_finish(device, mark, status) : code;
  capture_destroy(device, capture);
  return code;
}

static tfp_code run_planned(struct execution *self, tfp_status *status) {
  const struct trial *trial = self->trial;
  if (self->invocation.call.scratch_size > 0) {
    fence_build(&self->scratch, 0, self->invocation.call.scratch_size, NULL, trial->manner->poison,
                device_home(trial->kernel.device));
  }
  if (self->invocation.only_aliases) {
    return TFP_OK;
  }
  return self->replays
             ? record_and_replay(self, status)
             : invocation_run(&self->invocation, &trial->environment, scratch_of(self), status);
}

static tfp_code collect(struct execution *self, struct tensor *results, tfp_status *status) {
  for (int32_t i = 0; i < self->use->input_count; i++) {
    fence_inspect(&self->inputs[i].fence, self->inputs[i].may_change, "input", i);
  }
  fence_inspect(&self->scratch, true, "scratch", 0);
  for (int32_t i = 0; i < self->use->output_count; i++) {
    fence_inspect(&self->outputs[i].fence, true, "output", i);
    TRY(tensor_transfer(&results[i], &self->outputs[i].tensor, NULL, status));
  }
  return TFP_OK;
}

static void clear_ports(struct port *ports, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    tensor_clear(&ports[i].tensor);
    fence_clear(&ports[i].fence);
    ports[i].may_change = false;
  }
}

/* `planned` is NULL if the shapes show only while the kernel runs. */
static tfp_code run_once(struct execution *self, struct fact *const *planned,
                         struct tensor *results, tfp_status *status) {
  tfp_device *device = self->trial->kernel.device;
  uint64_t mark = device_mark(device);
  provide_inputs(self);
  for (int32_t i = 0; i < self->use->output_count; i++) {
    self->invocation.outputs[i] = &self->outputs[i].tensor.view;
  }
  if (planned != NULL) {
    provide_outputs(self, planned);
  }
  tfp_code code = planned != NULL ? run_planned(self, status)
                                  : invocation_execute(&self->invocation, &self->trial->environment,
                                                       &self->late_scratch, status);
  if (device_home(device) != NULL) {
    tfp_status late = {0};
    if (device_finish(device, mark, &late) != TFP_OK && code == TFP_OK) {
      code = status_copy(status, &late);
    }
    status_clear(&late);
  }
  if (code == TFP_OK) {
    code = collect(self, results, status);
  }
  clear_ports(self->outputs, self->use->output_count);
  clear_ports(self->inputs, self->use->input_count);
  fence_clear(&self->scratch);
  return code;
}

static tfp_code plan_and_run(struct execution *self, struct fact *const *planned,
                             struct tensor *results, tfp_status *status) {
  const struct trial *trial = self->trial;
  TRY(invocation_init(&self->invocation, &trial->kernel, trial->sample->output_types.types,
                      &self->arena, status));
  for (int32_t i = 0; i < self->use->input_count; i++) {
    self->invocation.inputs[i] = &trial->sample->inputs[i]->tensor.view;
  }
  for (int32_t i = 0; i < self->use->output_count; i++) {
    self->invocation.outputs[i] = &planned[i]->tensor.view;
  }
  bool is_planned = false;
  TRY(invocation_plan_ahead(&self->invocation, &trial->environment, &is_planned, status));
  for (int run = 0; run < trial->manner->runs; run++) {
    self->replays = trial->manner->replays && run > 0;
    TRY(run_once(self, is_planned ? planned : NULL, results, status));
  }
  return TFP_OK;
}

tfp_code trial_run(const struct trial *trial, struct tensor *results, tfp_status *status) {
  struct execution self = {trial, &trial->sample->use};
  self.inputs = arena_zeroed(&self.arena, (size_t)self.use->input_count, sizeof(struct port));
  self.outputs = arena_zeroed(&self.arena, (size_t)self.use->output_count, sizeof(struct port));
  EXPECT(self.inputs != NULL && self.outputs != NULL, "out of memory");
  struct fact **planned = facts_create(&self.arena, trial->sample->output_types);
  tfp_code code = plan_and_run(&self, planned, results, status);
  facts_clear(planned, self.use->output_count);
  scratch_free(&self.late_scratch);
  invocation_free(&self.invocation);
  arena_free(&self.arena);
  return code;
}
