/* Importing a GraphDef, with its options and results. */
#include "graph/import.h"

#include "api/internal.h"
#include "host/host.h"

#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api_experimental.h>

struct TF_ImportGraphDefOptions {
  struct import_options plain; /* without the lists */
  ARRAY_OF(struct input_mapping) mappings;
  ARRAY_OF(struct node *) control_dependencies;
  ARRAY_OF(struct port_name) outputs;
  ARRAY_OF(struct port_name) operations;
  bool ignores_colocations;
  struct arena strings;
  bool out_of_memory; /* for the import to report */
};

struct TF_ImportGraphDefResults {
  struct arena arena;
  TF_Output *outputs;
  int output_count;
  TF_Operation **operations;
  int operation_count;
  const char **missing_names;
  int *missing_indexes;
  int missing_count;
};

TF_ImportGraphDefOptions *TF_NewImportGraphDefOptions(void) {
  return calloc(1, sizeof(TF_ImportGraphDefOptions));
}

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions *options) {
  if (options != NULL) {
    free(options->mappings.items);
    free(options->control_dependencies.items);
    free(options->outputs.items);
    free(options->operations.items);
    arena_free(&options->strings);
    free(options);
  }
}

static const char *keep(TF_ImportGraphDefOptions *options, const char *string) {
  const char *copy = arena_string(&options->strings, string, string == NULL ? 0 : strlen(string));
  options->out_of_memory |= copy == NULL;
  return copy;
}

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions *options, const char *prefix) {
  options->plain.prefix = keep(options, prefix);
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions *options,
                                              const char *device) {
  options->plain.default_device = keep(options, device);
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions *options,
                                              unsigned char uniquify) {
  options->plain.uniquify_names = uniquify != 0;
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions *options,
                                               unsigned char uniquify) {
  options->plain.uniquify_prefix = uniquify != 0;
}

void TF_ImportGraphDefOptionsSetValidateColocationConstraints(TF_ImportGraphDefOptions *options,
                                                              unsigned char enable) {
  options->ignores_colocations = enable == 0;
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions *options, const char *name,
                                             int index, TF_Output to) {
  struct input_mapping mapping = {{keep(options, name), index}, api_port(to)};
  options->out_of_memory |= !ARRAY_PUSH(&options->mappings, mapping);
}

void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions *options,
                                                    const char *name, TF_Operation *to) {
  TF_ImportGraphDefOptionsAddInputMapping(options, name, CONTROL_INDEX,
                                          (TF_Output){to, CONTROL_INDEX});
}

void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions *options,
                                                  TF_Operation *oper) {
  options->out_of_memory |= !ARRAY_PUSH(&options->control_dependencies, api_node(oper));
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions *options, const char *name,
                                             int index) {
  struct port_name output = {keep(options, name), index};
  options->out_of_memory |= !ARRAY_PUSH(&options->outputs, output);
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions *options) {
  return (int)options->outputs.count;
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions *options,
                                                const char *name) {
  struct port_name operation = {keep(options, name), CONTROL_INDEX};
  options->out_of_memory |= !ARRAY_PUSH(&options->operations, operation);
}

int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions *options) {
  return (int)options->operations.count;
}

/* Allocates all that the results will need, so that nothing can fail after the import. */
static bool prepare(const TF_ImportGraphDefOptions *options, struct import_options *full,
                    TF_ImportGraphDefResults *results) {
  struct arena *arena = &results->arena;
  size_t outputs = options->outputs.count;
  size_t mappings = options->mappings.count;
  *full = options->plain;
  full->checks_colocations = !options->ignores_colocations;
  full->mappings = options->mappings.items;
  full->mapping_count = mappings;
  full->control_dependencies = options->control_dependencies.items;
  full->control_dependency_count = options->control_dependencies.count;
  full->wanted_count = outputs + options->operations.count;
  struct port_name *wanted = arena_zeroed(arena, full->wanted_count, sizeof *wanted);
  for (size_t i = 0; wanted != NULL && i < full->wanted_count; i++) {
    wanted[i] = i < outputs ? options->outputs.items[i] : options->operations.items[i - outputs];
  }
  full->wanted = wanted;
  full->found = arena_zeroed(arena, full->wanted_count, sizeof *full->found);
  full->mapping_is_missing = arena_zeroed(arena, mappings, sizeof(bool));
  results->outputs = (TF_Output *)full->found;
  results->operations = arena_zeroed(arena, options->operations.count, sizeof(TF_Operation *));
  results->missing_names = arena_zeroed(arena, mappings, sizeof(const char *));
  results->missing_indexes = arena_zeroed(arena, mappings, sizeof(int));
  bool ready = wanted != NULL && full->found != NULL && full->mapping_is_missing != NULL &&
               results->operations != NULL && results->missing_names != NULL &&
               results->missing_indexes != NULL;
  for (size_t i = 0; ready && i < mappings; i++) {
    const char *name = full->mappings[i].from.node;
    results->missing_names[i] = arena_string(arena, name, strlen(name));
    ready = results->missing_names[i] != NULL;
  }
  return ready;
}

static tfp_code import(TF_Graph *graph, const TF_Buffer *graph_def,
                       const TF_ImportGraphDefOptions *options, TF_ImportGraphDefResults *results,
                       tfp_status *status) {
  struct import_options full;
  if (results == NULL || options->out_of_memory || !prepare(options, &full, results)) {
    return status_no_memory(status);
  }
  TRY(host_start(status));
  TRY(graph_import(api_graph(graph), api_bytes(graph_def), &full, status));
  results->output_count = (int)options->outputs.count;
  for (size_t i = options->outputs.count; i < full.wanted_count; i++) {
    results->operations[results->operation_count++] = (TF_Operation *)full.found[i].node;
  }
  for (size_t i = 0; i < full.mapping_count; i++) {
    if (full.mapping_is_missing[i]) {
      results->missing_names[results->missing_count] = results->missing_names[i];
      results->missing_indexes[results->missing_count++] = full.mappings[i].from.index;
    }
  }
  return TFP_OK;
}

static const TF_ImportGraphDefOptions *or_defaults(const TF_ImportGraphDefOptions *options) {
  static const TF_ImportGraphDefOptions defaults = {0};
  return options == NULL ? &defaults : options;
}

TF_ImportGraphDefResults *TF_GraphImportGraphDefWithResults(TF_Graph *graph,
                                                            const TF_Buffer *graph_def,
                                                            const TF_ImportGraphDefOptions *options,
                                                            TF_Status *status) {
  TF_ImportGraphDefResults *results = calloc(1, sizeof *results);
  if (import(graph, graph_def, or_defaults(options), results, api_status(status)) != TFP_OK) {
    TF_DeleteImportGraphDefResults(results);
    return NULL;
  }
  return results;
}

void TF_GraphImportGraphDef(TF_Graph *graph, const TF_Buffer *graph_def,
                            const TF_ImportGraphDefOptions *options, TF_Status *status) {
  TF_DeleteImportGraphDefResults(
      TF_GraphImportGraphDefWithResults(graph, graph_def, options, status));
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph *graph, const TF_Buffer *graph_def,
                                             const TF_ImportGraphDefOptions *options,
                                             TF_Output *outputs, int num_outputs,
                                             TF_Status *status) {
  int expected = TF_ImportGraphDefOptionsNumReturnOutputs(or_defaults(options));
  if (num_outputs != expected || (num_outputs > 0 && outputs == NULL)) {
    status_format(api_status(status), TFP_INVALID_ARGUMENT,
                  "the options ask for %d outputs, so the array must have that length", expected);
    return;
  }
  TF_ImportGraphDefResults *results =
      TF_GraphImportGraphDefWithResults(graph, graph_def, options, status);
  for (int i = 0; results != NULL && i < num_outputs; i++) {
    outputs[i] = results->outputs[i];
  }
  TF_DeleteImportGraphDefResults(results);
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults *results, int *num_outputs,
                                           TF_Output **outputs) {
  *num_outputs = results->output_count;
  *outputs = results->outputs;
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults *results, int *num_opers,
                                              TF_Operation ***opers) {
  *num_opers = results->operation_count;
  *opers = results->operations;
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults *results,
                                                        int *num_mappings, const char ***names,
                                                        int **indexes) {
  *num_mappings = results->missing_count;
  *names = results->missing_names;
  *indexes = results->missing_indexes;
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults *results) {
  if (results != NULL) {
    arena_free(&results->arena);
    free(results);
  }
}
