/* The collective ops. The first versions take their keys as attributes, and V2 as inputs.
 *
 * Their shape functions refuse nothing that a member could report to the rest of its group. */
#include "collective/group.h"
#include "collective/ops.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { GROUP_SIZE, GROUP_KEY, INSTANCE_KEY, KEY_COUNT };
static const char *const key_names[KEY_COUNT] = {"group_size", "group_key", "instance_key"};

/* What tells the ops apart. */
struct form {
  enum kind kind;
  bool receives;
  bool keys_are_inputs;
};

struct state {
  struct venue venue;
  struct job job;
  double timeout;
  const tfp_job *ranks; /* NULL if its group is known to be all in this process */
  int64_t keys[KEY_COUNT];
  const tfp_attr *shape; /* of a broadcast's first version */
};

static int32_t key_input(const struct form *form, int32_t key) {
  return form->receives ? key : 1 + key;
}

/* TFP_UNKNOWN_INT if only the run will tell. */
static int64_t known_key(tfp_call *call, int32_t key) {
  const struct form *form = call->data;
  if (!form->keys_are_inputs) {
    return attr_int(call->attrs, key_names[key]);
  }
  int32_t input = key_input(form, key);
  const int64_t *value =
      call->inputs[input]->rank == 0 ? host->call->input_ints(call, input) : NULL;
  return value == NULL ? TFP_UNKNOWN_INT : *value;
}

/* False if the rows cannot be counted. */
static bool gathered_dims(const tfp_tensor *input, int64_t group_size, int64_t *dims) {
  memcpy(dims, input->dims, (size_t)input->rank * sizeof *dims);
  return group_size > 0 && dims[0] >= 0 && !__builtin_mul_overflow(dims[0], group_size, &dims[0]);
}

static tfp_code infer_gather(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  if (input->rank < 1) {
    return TFP_OK;
  }
  int64_t dims[TFP_MAX_RANK];
  if (!gathered_dims(input, known_key(call, GROUP_SIZE), dims)) {
    dims[0] = TFP_UNKNOWN_SIZE;
  }
  return host->call->set_shape(call, 0, input->rank, dims);
}

static tfp_code infer_declared_shape(tfp_call *call) {
  tfp_shape shape = attr_of(call->attrs, "shape")->shapes[0];
  return host->call->set_shape(call, 0, shape.rank, shape.dims);
}

static tfp_code infer_shape_input(tfp_call *call) {
  const tfp_tensor *shape = call->inputs[KEY_COUNT];
  if (shape->rank != 1 || shape->count < 0 || shape->count > TFP_MAX_RANK) {
    return TFP_OK;
  }
  const int64_t *values = host->call->input_ints(call, KEY_COUNT);
  int64_t dims[TFP_MAX_RANK];
  for (int64_t i = 0; i < shape->count; i++) {
    dims[i] = values == NULL || values[i] < 0 ? TFP_UNKNOWN_SIZE : values[i];
  }
  return host->call->set_shape(call, 0, (int32_t)shape->count, dims);
}

static struct job job_of(const tfp_call *call) {
  const struct form *form = call->data;
  struct job job = {form->kind};
  if (form->kind == KIND_REDUCE) {
    while (strcmp(attr_string(call->attrs, "merge_op"), merge_names[job.merge]) != 0) {
      job.merge++;
    }
    job.divides = strcmp(attr_string(call->attrs, "final_op"), "Div") == 0;
  }
  return job;
}

static tfp_code find_ranks(tfp_call *call, struct state *state) {
  if (state->keys[GROUP_SIZE] == 1 ||
      strcmp(attr_string(call->attrs, "communication_hint"), "local") == 0) {
    return TFP_OK;
  }
  const tfp_job *job = NULL;
  TRY(host->join_job(&job, call->status));
  state->ranks = job->rank_count > 1 ? job : NULL;
  return TFP_OK;
}

static tfp_code create(tfp_call *call) {
  struct state *state = call->state = call_zeroed(call, sizeof *state);
  if (state == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  state->job = job_of(call);
  state->timeout = attr_float(call->attrs, "timeout_seconds");
  state->shape = state->job.kind == KIND_BROADCAST ? attr_of(call->attrs, "shape") : NULL;
  for (int32_t key = 0; key < KEY_COUNT; key++) {
    state->keys[key] = known_key(call, key);
  }
  TRY(find_ranks(call, state));
  int64_t parties = state->keys[GROUP_SIZE];
  parties /= parties > 0 && state->ranks != NULL ? state->ranks->rank_count : 1;
  char topic[64];
  snprintf(topic, sizeof topic, "%" PRId64 ",%" PRId64, state->keys[GROUP_KEY],
           state->keys[INSTANCE_KEY]);
  bool known =
      state->keys[GROUP_KEY] != TFP_UNKNOWN_INT && state->keys[INSTANCE_KEY] != TFP_UNKNOWN_INT;
  struct member self;
  host->call->identify_device(call, &self.device, &self.ordinal, &self.incarnation);
  return venue_open(call, &state->venue, known ? topic : NULL, self.device, parties);
}

static tfp_code read_key(tfp_call *call, int32_t key, int32_t *value) {
  const struct form *form = call->data;
  if (form->keys_are_inputs) {
    TRY(expect_rank(call, key_input(form, key), key_names[key], 0, 0));
    *value = *(const int32_t *)call->inputs[key_input(form, key)]->data;
    return TFP_OK;
  }
  int64_t wide = ((const struct state *)call->state)->keys[key];
  if (wide < INT32_MIN || wide > INT32_MAX) {
    return INVALID(call, "%s is %" PRId64 ", which does not fit an int32", key_names[key], wide);
  }
  *value = (int32_t)wide;
  return TFP_OK;
}

static tfp_code check_declared_shape(tfp_call *call, tfp_shape declared) {
  const tfp_tensor *input = call->inputs[0];
  bool fits = declared.rank == TFP_UNKNOWN_SIZE || declared.rank == input->rank;
  for (int32_t i = 0; fits && i < declared.rank; i++) {
    fits = declared.dims[i] == TFP_UNKNOWN_SIZE || declared.dims[i] == input->dims[i];
  }
  if (!fits) {
    return INVALID(call, "attribute shape is %s, but the input has shape %s",
                   dims_text(declared.rank, declared.dims).text, shape_text(input).text);
  }
  return TFP_OK;
}

static tfp_code received_shape(tfp_call *call, tfp_shape *shape) {
  const struct state *state = call->state;
  if (state->shape != NULL) {
    *shape = state->shape->shapes[0];
  } else {
    TRY(expect_rank(call, KEY_COUNT, "shape", 1, 1));
    shape->rank = (int32_t)min_i64(call->inputs[KEY_COUNT]->count, TFP_MAX_RANK + 1);
    shape->dims = host->call->input_ints(call, KEY_COUNT);
    if (shape->dims == NULL) {
      return no_memory(call->status);
    }
  }
  bool exact = shape->rank != TFP_UNKNOWN_SIZE;
  for (int32_t i = 0; i < shape->rank; i++) {
    exact = exact && shape->dims[i] >= 0;
  }
  if (!exact) {
    return INVALID(call, "a receiver needs the whole shape, but is given %s",
                   dims_text(shape->rank, shape->dims).text);
  }
  return TFP_OK;
}

/* `dims` is room for the result's. */
static tfp_code output_shape(const struct member *self, tfp_shape *shape, int64_t *dims) {
  tfp_call *call = self->call;
  const struct state *state = call->state;
  if (self->input == NULL) {
    return received_shape(call, shape);
  }
  *shape = shape_of(self->input);
  if (self->job.kind != KIND_GATHER) {
    return state->shape == NULL ? TFP_OK : check_declared_shape(call, state->shape->shapes[0]);
  }
  TRY(expect_rank(call, 0, "input", 1, TFP_MAX_RANK));
  if (!gathered_dims(self->input, self->group_size, dims)) {
    return INVALID(call, "the result would have too many rows");
  }
  shape->dims = dims;
  return TFP_OK;
}

static tfp_code prepare(struct member *self) {
  if (self->group_size < 1) {
    return INVALID(self->call, "group_size is %d, but must be at least 1", self->group_size);
  }
  tfp_shape shape = {0};
  int64_t dims[TFP_MAX_RANK];
  TRY(output_shape(self, &shape, dims));
  self->output = host->call->allocate_output(self->call, 0, shape.rank, shape.dims);
  return self->output == NULL ? host->status_code(self->call->status) : TFP_OK;
}

static tfp_code run(tfp_call *call) {
  const struct form *form = call->data;
  const struct state *state = call->state;
  struct member self = {.call = call, .job = state->job, .timeout = state->timeout};
  self.input = form->receives ? NULL : call->inputs[0];
  TRY(read_key(call, GROUP_SIZE, &self.group_size));
  TRY(read_key(call, GROUP_KEY, &self.group_key));
  TRY(read_key(call, INSTANCE_KEY, &self.instance_key));
  self.ranks = self.group_size > 1 ? state->ranks : NULL;
  if (self.ranks != NULL && self.group_size % self.ranks->rank_count != 0) {
    return INVALID(call,
                   "group_size is %d, which the job's %d ranks cannot share equally; for a group "
                   "within one process, set communication_hint to 'local'",
                   self.group_size, self.ranks->rank_count);
  }
  struct hub *hub = NULL;
  TRY(venue_hub(call, &state->venue, local_size(&self), &hub));
  self.code = prepare(&self);
  return complete(call, group_join(hub, &self));
}

static const struct form reduce = {KIND_REDUCE};
static const struct form gather = {KIND_GATHER};
static const struct form send = {KIND_BROADCAST};
static const struct form receive = {KIND_BROADCAST, .receives = true};
static const struct form reduce_v2 = {KIND_REDUCE, .keys_are_inputs = true};
static const struct form gather_v2 = {KIND_GATHER, .keys_are_inputs = true};
static const struct form send_v2 = {KIND_BROADCAST, .keys_are_inputs = true};
static const struct form receive_v2 = {KIND_BROADCAST, .receives = true, .keys_are_inputs = true};

#define COLLECTIVE(name, form, shape_function, inputs, attrs)                                      \
  {                                                                                                \
    CPU_OP(name, inputs, "data: T", attrs),                                                        \
        .op.data = &(form), .op.infer = (shape_function), .kernel.data = &(form),                  \
        .kernel.flags = TFP_KERNEL_WAITS | TFP_KERNEL_SETS_OUTPUTS, .kernel.create = create,       \
        .kernel.run = run                                                                          \
  }

#define REDUCE_TYPES "T: {bfloat16, float, half, double, int32, int64}; "
#define GATHER_TYPES "T: {float, half, double, int32, int64}; "
#define BROADCAST_TYPES "T: {bool, float, half, double, int32, int64}; "
#define KEY_ATTRS "group_size: int; group_key: int; instance_key: int; "
#define KEY_INPUTS "group_size: int32; group_key: int32; instance_key: int32"
#define ORDERED_INPUTS "input: T; " KEY_INPUTS "; ordering_token: Nordering_token * resource"
#define MERGE_ATTRS "merge_op: {'Min', 'Max', 'Mul', 'Add'}; final_op: {'Id', 'Div'}; "
#define COMMON_ATTRS "communication_hint: string = 'auto'; timeout_seconds: float = 0"
#define ORDER_ATTRS "; is_stateless: bool = false; Nordering_token: int >= 0 = 0"

const struct cpu_op collective_ops[COLLECTIVE_OP_COUNT] = {
    COLLECTIVE("CollectiveReduce", reduce, infer_like_input, "input: T",
               REDUCE_TYPES KEY_ATTRS MERGE_ATTRS
               "subdiv_offsets: list(int); wait_for: list(int) = []; " COMMON_ATTRS),
    COLLECTIVE("CollectiveGather", gather, infer_gather, "input: T",
               GATHER_TYPES KEY_ATTRS "shape: shape; " COMMON_ATTRS),
    COLLECTIVE("CollectiveBcastSend", send, infer_like_input, "input: T",
               BROADCAST_TYPES KEY_ATTRS "shape: shape; " COMMON_ATTRS),
    COLLECTIVE("CollectiveBcastRecv", receive, infer_declared_shape, NULL,
               BROADCAST_TYPES KEY_ATTRS "shape: shape; " COMMON_ATTRS),
    COLLECTIVE("CollectiveReduceV2", reduce_v2, infer_like_input, ORDERED_INPUTS,
               REDUCE_TYPES MERGE_ATTRS COMMON_ATTRS ORDER_ATTRS
               "; max_subdivs_per_device: int = -1"),
    COLLECTIVE("CollectiveGatherV2", gather_v2, infer_gather, ORDERED_INPUTS,
               GATHER_TYPES COMMON_ATTRS ORDER_ATTRS),
    COLLECTIVE("CollectiveBcastSendV2", send_v2, infer_like_input, "input: T; " KEY_INPUTS,
               BROADCAST_TYPES COMMON_ATTRS),
    COLLECTIVE("CollectiveBcastRecvV2", receive_v2, infer_shape_input, KEY_INPUTS "; shape: Tshape",
               BROADCAST_TYPES "Tshape: {int32, int64} = DT_INT32; " COMMON_ATTRS),
};
