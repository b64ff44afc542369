/* A model's signature as an eager function, with its variables, and saving the model. */
#include "api/eager.h"
#include "api/model.h"
#include "autodiff/eager_builder.h"
#include "autodiff/replay.h"
#include "base/clock.h"
#include "base/forks.h"
#include "exec/builtin.h"
#include "graph/cone.h"
#include "loader/registry.h"
#include "model/objects.h"
#include "model/writing.h"

#include <stdlib.h>
#include <tfplug_tape.h>

/* Made at first use, in the model's late arena. */
struct model_function {
  const tfp_signature *signature;
  struct cone cone;
  /* The signature's inputs, then the resources, which are the session's. */
  struct port *given;
  int32_t resource_count;
  tfp_handle **resources;
  struct port *results;
  const tfp_model_variable **variables;
  struct model_function *next;
};

static void free_function(struct model_function *function) {
  if (function->resources != NULL) {
    handles_unref(function->resources, function->resource_count);
  }
  cone_free(&function->cone);
}

void model_free_functions(tfp_model *model) {
  for (struct model_function *function = model->functions; function != NULL;
       function = function->next) {
    free_function(function);
  }
}

static tfp_code find_ports(const tfp_signature_tensor *const *tensors, struct port *ports,
                           tfp_status *status) {
  for (int32_t i = 0; tensors[i] != NULL; i++) {
    TRY(model_dense_port(tensors[i], &ports[i], status));
  }
  return TFP_OK;
}

static bool declares_resource(const struct node *node) {
  return node->input_count == 0 && node->output_count == 1 &&
         node->output_types[0] == TFP_RESOURCE && role_of(node->def) != ROLE_PLACEHOLDER;
}

static tfp_code find_nodes(tfp_model *model, struct model_function *function, tfp_status *status) {
  const tfp_signature *signature = function->signature;
  struct arena *arena = &model->late_arena;
  struct cone *cone = &function->cone;
  function->results = arena_zeroed(arena, (size_t)signature->output_count, sizeof(struct port));
  TRY(function->results == NULL ? status_no_memory(status)
                                : find_ports(signature->outputs, function->results, status));
  TRY(cone_add(cone, function->results, signature->output_count, NULL, 0, status));
  function->given =
      arena_zeroed(arena, (size_t)signature->input_count + cone->nodes.count, sizeof(struct port));
  TRY(function->given == NULL ? status_no_memory(status)
                              : find_ports(signature->inputs, function->given, status));
  for (size_t i = 0; i < cone->nodes.count; i++) {
    struct node *node = cone->nodes.items[i];
    if (role_of(node->def) == ROLE_REFERENCE) {
      return FAIL(status, TFP_UNIMPLEMENTED,
                  "'%s' is a reference variable of TensorFlow 1, which has no handle; use "
                  "TF_AddGradients, or export the model with resource variables",
                  node->name);
    }
    if (declares_resource(node)) {
      function->given[signature->input_count + function->resource_count++] = (struct port){node, 0};
    }
  }
  return cone_add(cone, function->given, signature->input_count, NULL, 0, status);
}

static tfp_code fetch_resources(tfp_model *model, struct model_function *function,
                                tfp_status *status) {
  size_t count = (size_t)function->resource_count;
  function->resources = arena_zeroed(&model->late_arena, count, sizeof *function->resources);
  struct tensor **values = arena_zeroed(&model->late_arena, count, sizeof *values);
  if (function->resources == NULL || values == NULL) {
    return status_no_memory(status);
  }
  tfp_device *host = NULL;
  TRY(device_host(&host, status));
  for (size_t i = 0; i < count; i++) {
    function->resources[i] = handle_create(TFP_RESOURCE, host);
    TRY(function->resources[i] == NULL ? status_no_memory(status) : TFP_OK);
    values[i] = &function->resources[i]->tensor;
  }
  const struct run_request request = {.fetches = function->given + function->signature->input_count,
                                      .fetch_count = function->resource_count,
                                      .once = true};
  return count == 0 ? TFP_OK : session_run(model->session, &request, values, status);
}

/* Describes the variable that is an input of `user`. */
static tfp_code describe_variable(tfp_model *model, struct objects *objects,
                                  const struct node *user, int32_t input,
                                  tfp_model_variable *variable, tfp_status *status) {
  const struct node *node = user->inputs[input].node;
  struct saved_variable saved;
  TRY(objects_describe_variable(objects, user, input, &saved, status));
  tfp_shape shape = attrs_find(&node->attrs, "shape")->shapes[0];
  variable->name = saved.name.size == 0
                       ? node->name
                       : arena_string(&model->late_arena, saved.name.data, saved.name.size);
  variable->dtype = (TF_DataType)attrs_find(&node->attrs, "dtype")->ints[0];
  variable->rank = shape.rank;
  variable->dims = shape.dims;
  variable->trainable = saved.is_trainable;
  return variable->name == NULL ? status_no_memory(status) : TFP_OK;
}

static int compare_to_port(const void *node, const void *port) {
  return ((const struct node *)node)->id - ((const struct port *)port)->node->id;
}

/* In the order of their first use, which in an export is that of the model's layers. */
static tfp_code list_variables(tfp_model *model, struct model_function *function,
                               struct objects *objects, tfp_status *status) {
  size_t count = (size_t)function->resource_count;
  const struct port *resources = function->given + function->signature->input_count;
  tfp_model_variable *variables = arena_zeroed(&model->late_arena, count, sizeof *variables);
  const tfp_model_variable **next = arena_zeroed(&model->late_arena, count + 1, sizeof *next);
  TRY(variables == NULL || next == NULL ? status_no_memory(status) : TFP_OK);
  function->variables = next;
  for (size_t i = 0; i < function->cone.nodes.count; i++) {
    const struct node *user = function->cone.nodes.items[i];
    for (int32_t input = 0; input < user->input_count; input++) {
      const struct node *node = user->inputs[input].node;
      const struct port *found =
          role_of(node->def) != ROLE_VARIABLE
              ? NULL
              : bsearch(node, resources, count, sizeof *resources, compare_to_port);
      tfp_model_variable *variable = found == NULL ? NULL : &variables[found - resources];
      if (variable != NULL && variable->handle == NULL) {
        TRY(describe_variable(model, objects, user, input, variable, status));
        variable->handle = client_handle(function->resources[found - resources]);
        *next++ = variable;
      }
    }
  }
  return TFP_OK;
}

static struct model_function *add_function(tfp_model *model, const tfp_signature *signature,
                                           tfp_status *status) {
  struct model_function *function = arena_zeroed(&model->late_arena, 1, sizeof *function);
  if (function == NULL) {
    status_no_memory(status);
    return NULL;
  }
  *function = (struct model_function){signature, .next = model->functions};
  struct objects objects = {0};
  if (find_nodes(model, function, status) == TFP_OK &&
      fetch_resources(model, function, status) == TFP_OK &&
      objects_read(&objects, &model->meta, status) == TFP_OK &&
      list_variables(model, function, &objects, status) == TFP_OK) {
    model->functions = function;
  } else {
    free_function(function);
    function = NULL;
  }
  objects_free(&objects);
  return function;
}

static tfp_code enter_model(const tfp_model *model, TF_Status *status) {
  TRY(api_enter(model, "model", status));
  return model_check_loaded(model, own_status(status));
}

/* NULL with the status set. */
static const struct model_function *function_of(tfp_model *model, const char *name,
                                                TF_Status *status) {
  const tfp_signature *signature =
      enter_model(model, status) == TFP_OK ? tfp_model_signature(model, name, status) : NULL;
  if (signature == NULL) {
    return NULL;
  }
  mutex_lock(&model->lock);
  struct model_function *function = model->functions;
  while (function != NULL && function->signature != signature) {
    function = function->next;
  }
  if (function == NULL) {
    function = add_function(model, signature, own_status(status));
  }
  mutex_unlock(&model->lock);
  return function;
}

const tfp_model_variable *const *tfp_model_variables(tfp_model *model, const char *signature,
                                                     TF_Status *status) {
  const struct model_function *function = function_of(model, signature, status);
  return function == NULL ? NULL : function->variables;
}

static tfp_term **given_terms(struct builder *builder, const struct model_function *function,
                              tfp_handle *const *inputs) {
  int32_t input_count = function->signature->input_count;
  int32_t count = input_count + function->resource_count;
  tfp_handle **handles = builder_allocate(builder, (size_t)count, sizeof *handles);
  for (int32_t i = 0; handles != NULL && i < count; i++) {
    handles[i] = i < input_count ? inputs[i] : function->resources[i - input_count];
  }
  tfp_term **terms = handles == NULL ? NULL : eager_terms(builder, handles, count);
  for (int32_t i = 0; terms != NULL && i < input_count; i++) {
    if (handle_wait(inputs[i], builder->status) != TFP_OK ||
        model_check_input(function->signature->inputs[i], &terms[i]->known.view, builder->status) !=
            TFP_OK) {
      return NULL;
    }
  }
  return terms;
}

static void call(tfp_model *model, const struct model_function *function,
                 struct eager_builder *eager, tfp_handle *const *inputs, tfp_handle **outputs) {
  struct builder *builder = &eager->base;
  const tfp_signature *signature = function->signature;
  const struct fragment fragment = {
      .nodes = function->cone.nodes.items,
      .node_count = function->cone.nodes.count,
      .given = function->given,
      .given_terms = given_terms(builder, function, inputs),
      .given_count = signature->input_count + function->resource_count,
      .results = function->results,
      .result_count = signature->output_count,
  };
  if (fragment.given_terms == NULL) {
    return;
  }
  builder->target.wrapper = eager_wrapper_of(fragment.given_terms, signature->input_count);
  eager->folders = model->graph->folders;
  eager->arguments = fragment.given_terms;
  eager->argument_count = signature->input_count;
  struct replay replay = {builder, model->graph->library, .owner = model->graph};
  int64_t timeout_ns = registry_model_limits().run_timeout * NS_PER_SECOND;
  replay.due_ns = timeout_ns == 0 ? 0 : clock_ns(CLOCK_MONOTONIC) + timeout_ns;
  tfp_term **results = replay_fragment(replay, &fragment);
  if (results != NULL) {
    eager_results(builder, results, signature->output_count, outputs);
  }
}

void tfp_model_call(tfp_model *model, TFE_Context *context, const char *signature,
                    TFE_TensorHandle *const *inputs, int32_t input_count,
                    TFE_TensorHandle **outputs, int32_t output_count, TF_Status *status) {
  tfp_status *own = own_status(status);
  api_clear_handles(outputs, output_count);
  const struct model_function *function = function_of(model, signature, status);
  if (function == NULL || api_enter(context, "context", status) != TFP_OK ||
      api_enter(outputs, "array for the outputs", status) != TFP_OK ||
      api_check_handles(inputs, input_count, "input", own) != TFP_OK) {
    return;
  }
  const tfp_signature *declared = function->signature;
  if (input_count != declared->input_count || output_count != declared->output_count) {
    status_format(own, TFP_INVALID_ARGUMENT,
                  "signature '%s' has %d inputs and %d outputs, not %d and %d", declared->name,
                  declared->input_count, declared->output_count, input_count, output_count);
    return;
  }
  struct eager_builder eager = eager_builder_make(api_context(context), own);
  call(model, function, &eager, api_handles(inputs), (tfp_handle **)outputs);
  builder_free(&eager.base);
}

void tfp_model_save(tfp_model *model, const char *uri, TF_Status *status) {
  if (enter_model(model, status) == TFP_OK && api_enter(uri, "URI", status) == TFP_OK) {
    model_write(&model->meta, model->session, uri, own_status(status));
  }
}
