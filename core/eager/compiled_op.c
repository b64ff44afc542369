#include "eager/compiled_op.h"

#include "exec/builtin.h"
#include "exec/plan_cache.h"
#include "tensor/variable.h"

#include <stdlib.h>

enum { REMEMBERED_VARIABLE_SETS = 16 };

struct compiled_op {
  struct function_body body;
  struct plan_cache plans;
  /* Hashes of the sets of variables that recent calls were given. */
  atomic_uint_least64_t variable_sets[REMEMBERED_VARIABLE_SETS];
  atomic_uint next_set;
};

bool op_needs_compiling(const struct op_def *def) {
  enum role role = role_of(def);
  return role == ROLE_CALL || role == ROLE_GRADIENT || role == ROLE_IF || role == ROLE_CASE ||
         role == ROLE_WHILE;
}

static tfp_code build_body(struct form *form, struct function *callee, struct function_body *body,
                           tfp_status *status) {
  const struct op_use *use = &form->use;
  size_t arg_count = (size_t)use->input_count;
  struct node *nodes = arena_zeroed(&form->arena, arg_count + 1, sizeof *nodes);
  struct node **order = arena_zeroed(&form->arena, arg_count + 1, sizeof *order);
  struct port *ports =
      arena_zeroed(&form->arena, arg_count + (size_t)use->output_count, sizeof *ports);
  if (nodes == NULL || order == NULL || ports == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < use->input_count; i++) {
    nodes[i] = (struct node){.id = i,
                             .name = "input",
                             .op = "_Arg",
                             .device = "",
                             .output_count = 1,
                             .output_types = &form->input_types[i]};
    order[i] = &nodes[i];
    ports[i] = (struct port){&nodes[i], 0};
  }
  struct node *node = order[arg_count] = &nodes[arg_count];
  *node = (struct node){
      .id = use->input_count,
      .name = use->def->name,
      .op = use->def->name,
      .device = "",
      .def = use->def,
      .callee = callee,
      .attrs = form->attrs,
      .is_trusted = true,
      .input_count = use->input_count,
      .output_count = use->output_count,
      .inputs = ports,
      .output_types = form->output_types,
  };
  for (int32_t i = 0; i < use->output_count; i++) {
    ports[use->input_count + i] = (struct port){node, i};
  }
  *body = (struct function_body){
      .name = use->def->name,
      .nodes = order,
      .node_count = use->input_count + 1,
      .arg_count = use->input_count,
      .results = ports + arg_count,
      .result_count = use->output_count,
      .control_results = &order[arg_count],
      .control_result_count = 1,
  };
  return TFP_OK;
}

tfp_code compiled_op_create(struct form *form, struct function *callee,
                            struct compiled_op **compiled, tfp_status *status) {
  struct compiled_op *made = arena_zeroed(&form->arena, 1, sizeof *made);
  if (made == NULL) {
    return status_no_memory(status);
  }
  TRY(build_body(form, callee, &made->body, status));
  plan_cache_init(&made->plans);
  *compiled = made;
  return TFP_OK;
}

void compiled_op_destroy(struct compiled_op *compiled) {
  if (compiled != NULL) {
    plan_cache_free(&compiled->plans);
  }
}

struct compile_job {
  const struct form *form;
  struct tensor *const *args;
  struct plan_options options;
  /* Compile the variables in, so that their values can be folded and packed. */
  bool binds_variables;
};

static const struct variable *variable_at(const struct compile_job *job, int32_t arg) {
  const tfp_tensor *view = &job->args[arg]->view;
  return view->rank == 0 ? variable_in(view) : NULL;
}

/* Packing pays only if the same variables come again, so they get their own plan the second time.
 */
static bool variables_have_come_before(const struct compile_job *job) {
  struct compiled_op *compiled = job->form->compiled;
  uint64_t hash = 0;
  for (int32_t i = job->form->first_resource; i < job->form->use.input_count; i++) {
    const struct variable *variable = variable_at(job, i);
    uint64_t serial = variable == NULL ? 0 : variable_serial(variable);
    hash = hash_bytes(&serial, sizeof serial, hash);
  }
  for (size_t i = 0; i < REMEMBERED_VARIABLE_SETS; i++) {
    if (atomic_load(&compiled->variable_sets[i]) == hash) {
      return true;
    }
  }
  unsigned place = atomic_fetch_add(&compiled->next_set, 1) % REMEMBERED_VARIABLE_SETS;
  atomic_store(&compiled->variable_sets[place], hash);
  return false;
}

static bool is_bound(const struct compile_job *job, int32_t arg) {
  return job->binds_variables && variable_at(job, arg) != NULL;
}

static tfp_code compile(void *context, struct plan **plan, tfp_status *status) {
  const struct compile_job *job = context;
  int32_t count = job->form->use.input_count;
  struct fact *facts = calloc((size_t)count + 1, sizeof *facts);
  if (facts == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = TFP_OK;
  for (int32_t i = 0; code == TFP_OK && i < count; i++) {
    const tfp_tensor *arg = &job->args[i]->view;
    code = is_bound(job, i) ? fact_set_value(&facts[i], job->args[i], status)
                            : fact_describe(&facts[i], arg->dtype, (tfp_shape){arg->rank}, status);
  }
  if (code == TFP_OK) {
    code = plan_function(&job->form->compiled->body, facts, &job->options, plan, status);
  }
  for (int32_t i = 0; i < count; i++) {
    fact_clear(&facts[i]);
  }
  free(facts);
  return code;
}

/* `key` has room for the device and one number for each argument. */
static tfp_code find_plan(struct compile_job *job, const tfp_device *device, int64_t *key,
                          struct plan **plan, tfp_status *status) {
  const struct form *form = job->form;
  job->binds_variables = form->first_resource >= 0 && variables_have_come_before(job);
  for (int32_t i = 0; i < form->use.input_count; i++) {
    key[i] =
        is_bound(job, i) ? -(int64_t)variable_serial(variable_at(job, i)) : job->args[i]->view.rank;
  }
  key[form->use.input_count] = (int64_t)(intptr_t)device;
  tfp_bytes bytes = {(const char *)key, ((size_t)form->use.input_count + 1) * sizeof *key};
  return plan_cache_get(&form->compiled->plans, bytes, compile, job, plan, status);
}

/* `tensors` has the arguments, and then the results. */
static tfp_code run_plan(const struct form *form, const struct plan *plan,
                         const struct environment *environment, struct tensor *const *tensors,
                         const bool *last_uses, tfp_status *status) {
  int32_t count = form->use.input_count;
  const struct grant arguments = {(const struct tensor *const *)tensors, count};
  struct environment granted = *environment;
  for (int32_t i = 0; i < count; i++) {
    /* A string may be a path, and so must stay as the program gave it until the call ends. */
    if (form->input_types[i] == TFP_STRING) {
      granted.grants = &arguments;
      last_uses = NULL;
    }
  }
  return plan_run(plan, &granted, tensors, last_uses, tensors + count, status);
}

tfp_code compiled_op_run(const struct form *form, const struct device_set *devices,
                         tfp_device *device, const struct environment *environment,
                         tfp_handle *const *inputs, const bool *last_uses,
                         tfp_handle *const *outputs, tfp_status *status) {
  size_t input_count = (size_t)form->use.input_count;
  size_t output_count = (size_t)form->use.output_count;
  int64_t *key = malloc((input_count + 1) * sizeof *key +
                        (input_count + output_count) * sizeof(struct tensor *));
  if (key == NULL) {
    return status_no_memory(status);
  }
  struct tensor **tensors = (struct tensor **)(key + input_count + 1);
  for (size_t i = 0; i < input_count + output_count; i++) {
    tensors[i] = i < input_count ? &inputs[i]->tensor : &outputs[i - input_count]->tensor;
  }
  struct compile_job job = {
      .form = form,
      .args = tensors,
      .options = {.library = form->edition->library,
                  .devices = devices,
                  .device = device == NULL ? "" : device->name,
                  .soft_placement = true,
                  .environment = environment,
                  .optimise = true},
  };
  struct plan *plan = NULL;
  tfp_code code = find_plan(&job, device, key, &plan, status);
  if (code == TFP_OK) {
    code = run_plan(form, plan, environment, tensors, last_uses, status);
    plan_unref(plan);
  }
  free(key);
  return code;
}
