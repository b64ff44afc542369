/* grappler.h: what a graph optimiser may ask about its graph. */
#include "api/internal.h"
#include "foreign/op.h"
#include "graph/import.h"
#include "graph/library.h"
#include "graph/shape_proto.h"
#include "graph/tensor_proto.h"
#include "host/host.h"

#include <stdlib.h>
#include <tensorflow/c/experimental/grappler/grappler.h>
#include <tf_plugin/pass.h>

enum { PROPERTIES_DTYPE = 1, PROPERTIES_SHAPE = 2, PROPERTIES_VALUE = 3 };

struct names {
  const char *const *items;
  int32_t count;
};

static const tfp_pass_call *call_in(const TF_GrapplerItem *item) {
  return (const tfp_pass_call *)item;
}

static struct names preserved(const TF_GrapplerItem *item) {
  return (struct names){call_in(item)->preserved, call_in(item)->preserved_count};
}

static struct names fetches(const TF_GrapplerItem *item) {
  return (struct names){call_in(item)->fetches, call_in(item)->fetch_count};
}

static void measure(struct names names, int *num_values, size_t *storage_size, TF_Status *status) {
  api_status(status);
  *num_values = names.count;
  *storage_size = 0;
  for (int32_t i = 0; i < names.count; i++) {
    *storage_size += strlen(names.items[i]);
  }
}

static void copy_names(struct names names, char **values, size_t *lengths, int num_values,
                       char *storage, size_t left, TF_Status *status) {
  tfp_status *own = api_status(status);
  for (int i = 0; i < num_values && i < names.count; i++) {
    lengths[i] = strlen(names.items[i]);
    if (lengths[i] > left) {
      status_format(own, TFP_INVALID_ARGUMENT, "the storage is too small for the nodes' names");
      return;
    }
    values[i] = memcpy(storage, names.items[i], lengths[i]);
    storage += lengths[i];
    left -= lengths[i];
  }
}

void TF_GetNodesToPreserveListSize(const TF_GrapplerItem *item, int *num_values,
                                   size_t *storage_size, TF_Status *status) {
  measure(preserved(item), num_values, storage_size, status);
}

void TF_GetNodesToPreserveList(const TF_GrapplerItem *item, char **values, size_t *lengths,
                               int num_values, void *storage, size_t storage_size,
                               TF_Status *status) {
  copy_names(preserved(item), values, lengths, num_values, storage, storage_size, status);
}

void TF_GetFetchNodesListSize(const TF_GrapplerItem *item, int *num_values, size_t *storage_size,
                              TF_Status *status) {
  measure(fetches(item), num_values, storage_size, status);
}

void TF_GetFetchNodesList(const TF_GrapplerItem *item, char **values, size_t *lengths,
                          int num_values, void *storage, size_t storage_size, TF_Status *status) {
  copy_names(fetches(item), values, lengths, num_values, storage, storage_size, status);
}

struct TF_GraphProperties {
  tfp_bytes graph_def;
  struct graph *graph; /* once they have been inferred */
  bool with_input_values;
  bool with_output_values;
};

TF_GraphProperties *TF_NewGraphProperties(const TF_GrapplerItem *item) {
  TF_GraphProperties *properties = calloc(1, sizeof *properties);
  if (properties != NULL) {
    properties->graph_def = call_in(item)->graph_def;
  }
  return properties;
}

void TF_DeleteGraphProperties(TF_GraphProperties *properties) {
  if (properties != NULL) {
    graph_unref(properties->graph);
    free(properties);
  }
}

void TF_InferStatically(TF_GraphProperties *properties, TF_Bool assume_valid_feeds,
                        TF_Bool aggressive, TF_Bool include_input_values,
                        TF_Bool include_output_values, TF_Status *status) {
  (void)assume_valid_feeds;
  (void)aggressive;
  tfp_status *own = api_status(status);
  graph_unref(properties->graph);
  *properties = (TF_GraphProperties){properties->graph_def, graph_create(), include_input_values,
                                     include_output_values};
  if (properties->graph == NULL) {
    status_no_memory(own);
  } else {
    graph_import(properties->graph, properties->graph_def, NULL, own);
  }
}

/* NULL if it is unknown. */
static struct node *find_node(const TF_GraphProperties *properties, const char *name) {
  return properties->graph == NULL ? NULL : graph_node(properties->graph, name, strlen(name));
}

void TF_GetInputPropertiesListSize(TF_GraphProperties *properties, const char *node,
                                   int *num_values, TF_Status *status) {
  api_status(status);
  const struct node *found = find_node(properties, node);
  *num_values = found == NULL ? 0 : found->input_count;
}

void TF_GetOutputPropertiesListSize(TF_GraphProperties *properties, const char *node,
                                    int *num_values, TF_Status *status) {
  api_status(status);
  const struct node *found = find_node(properties, node);
  *num_values = found == NULL ? 0 : found->output_count;
}

static void describe_port(struct port port, bool with_value, TF_Buffer *buffer,
                          tfp_status *status) {
  const struct fact *fact = &port.node->facts[port.index];
  const tfp_tensor *tensor = &fact->tensor.view;
  struct text text = {0};
  wire_put_int(&text, PROPERTIES_DTYPE, tensor->dtype);
  size_t mark = wire_begin(&text, PROPERTIES_SHAPE);
  shape_encode(shape_of(tensor), &text);
  wire_end(&text, mark);
  if (with_value && fact->has_value && !dtype_holds_objects(tensor->dtype)) {
    mark = wire_begin(&text, PROPERTIES_VALUE);
    tensor_encode(tensor, &text);
    wire_end(&text, mark);
  }
  api_buffer_take(buffer, &text, status);
}

void TF_GetInputPropertiesList(TF_GraphProperties *properties, const char *node, TF_Buffer **values,
                               int num_values, TF_Status *status) {
  tfp_status *own = api_status(status);
  const struct node *found = find_node(properties, node);
  for (int i = 0; found != NULL && own->code == TFP_OK && i < num_values && i < found->input_count;
       i++) {
    describe_port(found->inputs[i], properties->with_input_values, values[i], own);
  }
}

void TF_GetOutputPropertiesList(TF_GraphProperties *properties, const char *node,
                                TF_Buffer **values, int num_values, TF_Status *status) {
  tfp_status *own = api_status(status);
  struct node *found = find_node(properties, node);
  for (int i = 0; found != NULL && own->code == TFP_OK && i < num_values && i < found->output_count;
       i++) {
    describe_port((struct port){found, i}, properties->with_output_values, values[i], own);
  }
}

TF_FunctionLibraryDefinition *TF_NewFunctionLibraryDefinition(const TF_Buffer *graph,
                                                              TF_Status *status) {
  tfp_status *own = api_status(status);
  struct library *library = library_create();
  struct function_batch batch = {0};
  tfp_code code = library == NULL
                      ? status_no_memory(own)
                      : batch_add_graph_def(&batch, library, api_bytes(graph), NULL, own);
  if (code == TFP_OK) {
    code = batch_commit(&batch, library, own);
  }
  batch_free(&batch);
  if (code != TFP_OK) {
    library_destroy(library);
    return NULL;
  }
  return (TF_FunctionLibraryDefinition *)library;
}

void TF_DeleteFunctionLibraryDefinition(TF_FunctionLibraryDefinition *library) {
  library_destroy((struct library *)library);
}

static tfp_code find_definition(struct library *library, const char *name,
                                const struct op_def **def, tfp_status *status) {
  TRY(host_start(status));
  struct function *function = library_find(library, name);
  return function != NULL ? function_signature(function, def, status)
                          : op_def_find(name, def, status);
}

void TF_LookUpOpDef(TF_FunctionLibraryDefinition *library, const char *name, TF_Buffer *op_def,
                    TF_Status *status) {
  tfp_status *own = api_status(status);
  const struct op_def *def = NULL;
  if (find_definition((struct library *)library, name, &def, own) == TFP_OK) {
    struct text text = {0};
    foreign_op_encode(def, &text);
    api_buffer_take(op_def, &text, own);
  }
}
