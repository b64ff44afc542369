/* TF_Function, which is a serialized FunctionDef. */
#include "api/internal.h"
#include "base/forks.h"
#include "graph/attr_proto.h"
#include "graph/capture.h"
#include "graph/fields.h"
#include "graph/library.h"
#include "graph/source.h"

#include <stdlib.h>

struct TF_Function {
  struct text proto;
  char *name;
  bool is_trusted;
};

tfp_bytes api_function_def(const TF_Function *function) {
  return (tfp_bytes){function->proto.data, function->proto.size};
}

bool api_function_is_trusted(const TF_Function *function) {
  return function->is_trusted;
}

/* Takes the text. */
static TF_Function *new_function(struct text proto, bool is_trusted, tfp_status *status) {
  tfp_bytes name = {0};
  if (!proto.failed &&
      function_def_name((tfp_bytes){proto.data, proto.size}, &name, status) != TFP_OK) {
    text_free(&proto);
    return NULL;
  }
  TF_Function *function = malloc(sizeof *function);
  char *own_name = proto.failed ? NULL : strndup(name.data, name.size);
  if (function == NULL || own_name == NULL) {
    free(function);
    free(own_name);
    text_free(&proto);
    status_no_memory(status);
    return NULL;
  }
  *function = (TF_Function){proto, own_name, is_trusted};
  return function;
}

static TF_Function *copy_function(tfp_bytes proto, bool is_trusted, tfp_status *status) {
  struct text copy = {0};
  text_append(&copy, proto.data, proto.size);
  return new_function(copy, is_trusted, status);
}

void TF_DeleteFunction(TF_Function *function) {
  if (function != NULL) {
    text_free(&function->proto);
    free(function->name);
    free(function);
  }
}

TF_Function *TF_GraphToFunctionWithControlOutputs(
    const TF_Graph *graph, const char *name, unsigned char append_hash_to_name, int num_opers,
    const TF_Operation *const *opers, int num_inputs, const TF_Output *inputs, int num_outputs,
    const TF_Output *outputs, const char *const *output_names, int num_control_outputs,
    const TF_Operation *const *control_outputs, const char *const *control_output_names,
    const TF_FunctionOptions *options, const char *description, TF_Status *status) {
  (void)options;
  bool is_trusted = true;
  const struct capture_request request = {
      .name = name,
      .append_hash = append_hash_to_name != 0,
      .description = description,
      .body = api_nodes(opers),
      .body_count = num_opers,
      .inputs = api_ports(inputs),
      .input_count = num_inputs,
      .outputs = api_ports(outputs),
      .output_names = output_names,
      .output_count = num_outputs < 0 ? 0 : num_outputs,
      .control_outputs = api_nodes(control_outputs),
      .control_output_names = control_output_names,
      .control_output_count = num_control_outputs,
      .is_trusted = &is_trusted,
  };
  struct text proto = {0};
  if (graph_capture(api_graph(graph), &request, &proto, api_status(status)) != TFP_OK) {
    text_free(&proto);
    return NULL;
  }
  return new_function(proto, is_trusted, api_status(status));
}

TF_Function *TF_GraphToFunction(const TF_Graph *graph, const char *name,
                                unsigned char append_hash_to_name, int num_opers,
                                const TF_Operation *const *opers, int num_inputs,
                                const TF_Output *inputs, int num_outputs, const TF_Output *outputs,
                                const char *const *output_names, const TF_FunctionOptions *options,
                                const char *description, TF_Status *status) {
  return TF_GraphToFunctionWithControlOutputs(
      graph, name, append_hash_to_name, num_opers, opers, num_inputs, inputs, num_outputs, outputs,
      output_names, 0, NULL, NULL, options, description, status);
}

TF_Function *TF_FunctionImportFunctionDef(const void *proto, size_t length, TF_Status *status) {
  tfp_status *own = api_status(status);
  tfp_bytes bytes = {proto, length};
  struct source_list nodes = {0};
  tfp_code code = source_list_read(&nodes, bytes, SOURCES_OF_FUNCTION, own);
  source_list_free(&nodes);
  return code == TFP_OK ? copy_function(bytes, false, own) : NULL;
}

void TF_FunctionToFunctionDef(TF_Function *function, TF_Buffer *function_def, TF_Status *status) {
  api_buffer_copy(function_def, api_function_def(function), api_status(status));
}

const char *TF_FunctionName(TF_Function *function) {
  return function->name;
}

static bool is_attr_named(const struct wire_field *field, const char *name, tfp_bytes *value) {
  tfp_bytes key;
  return field->number == FUNCTION_ATTR && wire_map_entry(field->bytes, &key, value) &&
         bytes_equal(key, bytes_of(name));
}

void TF_FunctionSetAttrValueProto(TF_Function *function, const char *name, const void *proto,
                                  size_t length, TF_Status *status) {
  if (api_check_attr_proto(name, (tfp_bytes){proto, length}, api_status(status)) != TFP_OK) {
    return;
  }
  struct text edited = {0};
  struct wire wire = wire_open(api_function_def(function));
  const unsigned char *start = wire.next;
  for (struct wire_field field; wire_next(&wire, &field); start = wire.next) {
    tfp_bytes old;
    if (!is_attr_named(&field, name, &old)) {
      text_append(&edited, start, (size_t)(wire.next - start));
    }
  }
  size_t mark = wire_begin(&edited, FUNCTION_ATTR);
  wire_put_string(&edited, MAP_KEY, name);
  wire_put_bytes(&edited, MAP_VALUE, (tfp_bytes){proto, length});
  wire_end(&edited, mark);
  if (edited.failed) {
    text_free(&edited);
    status_no_memory(api_status(status));
    return;
  }
  text_free(&function->proto);
  function->proto = edited;
}

void TF_FunctionGetAttrValueProto(TF_Function *function, const char *name, TF_Buffer *attr_value,
                                  TF_Status *status) {
  struct wire wire = wire_open(api_function_def(function));
  for (struct wire_field field; wire_next(&wire, &field);) {
    tfp_bytes value;
    if (is_attr_named(&field, name, &value)) {
      api_buffer_copy(attr_value, value, api_status(status));
      return;
    }
  }
  status_format(api_status(status), TFP_INVALID_ARGUMENT, "function '%s' has no attribute '%s'",
                function->name, name);
}

static tfp_code add_functions(struct library *library, struct function_batch *batch,
                              const TF_Function *function, const TF_Function *gradient,
                              tfp_status *status) {
  if (function == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the function to copy is NULL");
  }
  batch->is_trusted = function->is_trusted;
  TRY(batch_add(batch, library, api_function_def(function), NULL, status));
  if (gradient != NULL) {
    batch->is_trusted = gradient->is_trusted;
    TRY(batch_add(batch, library, api_function_def(gradient), NULL, status));
    TRY(function_set_gradient(function_lookup(library, batch, bytes_of(function->name)),
                              bytes_of(gradient->name), status));
  }
  return batch_commit(batch, library, status);
}

void TF_GraphCopyFunction(TF_Graph *graph, const TF_Function *function, const TF_Function *gradient,
                          TF_Status *status) {
  struct graph *own = api_graph(graph);
  struct function_batch batch = {0};
  mutex_lock(&own->lock);
  add_functions(own->library, &batch, function, gradient, api_status(status));
  mutex_unlock(&own->lock);
  batch_free(&batch);
}

int TF_GraphNumFunctions(TF_Graph *graph) {
  return (int)library_count(api_graph(graph)->library);
}

int TF_GraphGetFunctions(TF_Graph *graph, TF_Function **functions, int max_functions,
                         TF_Status *status) {
  tfp_status *own = api_status(status);
  int total = TF_GraphNumFunctions(graph);
  int count = 0;
  for (; count < total && count < max_functions; count++) {
    const struct function *function = library_at(api_graph(graph)->library, (size_t)count);
    functions[count] = copy_function(function->proto, function->is_trusted, own);
    if (functions[count] == NULL) {
      break;
    }
  }
  return count;
}
