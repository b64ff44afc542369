#include "fuzz/running.h"

#include "api/internal.h"
#include "conform/values.h"
#include "tensor/string.h"

#include <stdlib.h>

/* It ends a loop without end, or a wait for a partner that there is not. */
enum { TIMEOUT_MS = 100 };

TF_Graph *import_graph(tfp_bytes graph_def) {
  TF_Graph *graph = TF_NewGraph();
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_GraphImportGraphDef(graph, &(TF_Buffer){graph_def.data, graph_def.size}, options,
                         fuzz_status());
  TF_DeleteImportGraphDefOptions(options);
  if (succeeded()) {
    return graph;
  }
  EXPECT(TF_GraphNextOperation(graph, &(size_t){0}) == NULL && TF_GraphNumFunctions(graph) == 0,
         "a failed import changed the graph");
  TF_DeleteGraph(graph);
  return NULL;
}

TF_SessionOptions *session_options(int threads, int timeout_ms) {
  enum { INTRA_OP_THREADS = 2, OPERATION_TIMEOUT = 11 };
  struct text config = {0};
  wire_put_int(&config, INTRA_OP_THREADS, threads);
  wire_put_int(&config, OPERATION_TIMEOUT, timeout_ms);
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_SetConfig(options, config.data, config.size, fuzz_status());
  text_free(&config);
  return options;
}

TF_Session *open_session(TF_Graph *graph, int threads, int timeout_ms) {
  TF_SessionOptions *options = session_options(threads, timeout_ms);
  TF_Session *session = TF_NewSession(graph, options, fuzz_status());
  TF_DeleteSessionOptions(options);
  return session;
}

TF_Tensor *made_up_tensor(TF_DataType dtype, int rank, const int64_t *dims, int64_t open_size) {
  int64_t known[TFP_MAX_RANK] = {open_size};
  for (int i = 0; i < rank && i < TFP_MAX_RANK; i++) {
    known[i] = dims[i] < 0 ? open_size : dims[i];
  }
  struct tensor *tensor = tensor_new();
  tfp_status ignored = {0};
  if (dtype_holds_objects(dtype) ||
      tensor_create(tensor, dtype, (tfp_shape){rank < 0 ? 1 : rank, known}, &ignored) != TFP_OK) {
    status_clear(&ignored);
    tensor_delete(tensor);
    return NULL;
  }
  values_fill(&tensor->view, SPREAD_UNIT, &(struct random){0});
  return client_tensor(tensor);
}

struct request {
  ARRAY_OF(TF_Output) feeds;
  ARRAY_OF(TF_Tensor *) values;
  ARRAY_OF(TF_Output) fetches;
  ARRAY_OF(const TF_Operation *) targets;
  bool has_state;
  bool may_wait;
};

static bool is_op(const struct node *node, const char *op) {
  return strcmp(node->op, op) == 0;
}

static TF_Tensor *value_to_feed(const struct node *node, enum feeding feeding) {
  if (is_op(node, "Placeholder") || is_op(node, "PlaceholderV2")) {
    const tfp_tensor *known = &node->facts[0].tensor.view;
    return made_up_tensor(known->dtype, known->rank, known->dims, 2);
  }
  bool has_default = is_op(node, "PlaceholderWithDefault");
  const struct node *source = has_default ? node->inputs[0].node : node;
  TF_Tensor *value = NULL;
  if (is_op(source, "Const") && has_default == (feeding == FEED_PLACEHOLDERS)) {
    TF_OperationGetAttrTensor((TF_Operation *)source, "value", &value, fuzz_status());
  }
  return value;
}

static bool may_wait(const struct node *node) {
  for (int32_t i = 0; i < node->def->attr_count; i++) {
    if (node->def->attrs[i].kind == TFP_ATTR_FUNC) {
      return true;
    }
  }
  return node->callee != NULL || node->closes_loop || strstr(node->op, "Recv") != NULL ||
         strstr(node->op, "Collective") != NULL;
}

static bool add_node(struct request *request, TF_Operation *operation, enum feeding feeding) {
  const struct node *node = api_node(operation);
  request->may_wait |= may_wait(node);
  request->has_state |= may_wait(node) || (node->def->flags & TFP_OP_STATEFUL) != 0;
  TF_Tensor *value = value_to_feed(node, feeding);
  if (value != NULL) {
    return ARRAY_PUSH(&request->feeds, (TF_Output){operation, 0}) &&
           ARRAY_PUSH(&request->values, value);
  }
  bool is_used = TF_OperationNumControlOutputs(operation) > 0;
  bool is_fetched = false;
  for (int i = 0; i < node->output_count; i++) {
    is_used |= TF_OperationOutputNumConsumers((TF_Output){operation, i}) > 0;
  }
  for (int i = 0; !is_used && i < node->output_count; i++) {
    if (!dtype_holds_objects(node->output_types[i])) {
      is_fetched = ARRAY_PUSH(&request->fetches, (TF_Output){operation, i});
    }
  }
  return is_used || is_fetched || ARRAY_PUSH(&request->targets, operation);
}

static TF_Tensor **run_once(TF_Session *session, const struct request *request,
                            unsigned char filler) {
  TF_Tensor **results = calloc(request->fetches.count + 1, sizeof *results);
  if (results == NULL) {
    return NULL;
  }
  fill_allocations_with(filler);
  TF_SessionRun(session, NULL, request->feeds.items, request->values.items,
                (int)request->feeds.count, request->fetches.items, results,
                (int)request->fetches.count, request->targets.items, (int)request->targets.count,
                NULL, fuzz_status());
  if (!succeeded()) {
    free(results);
    return NULL;
  }
  return results;
}

static bool are_the_same(const struct tensor *a, const struct tensor *b) {
  if (!shape_equal(shape_of(&a->view), shape_of(&b->view))) {
    return false;
  }
  for (int64_t i = 0; a->view.dtype == TFP_STRING && i < a->view.count; i++) {
    if (!bytes_equal(string_view((tfp_string *)a->view.data + i),
                     string_view((tfp_string *)b->view.data + i))) {
      return false;
    }
  }
  return a->view.dtype == TFP_STRING || bytes_equal((tfp_bytes){a->view.data, tensor_bytes(a)},
                                                    (tfp_bytes){b->view.data, tensor_bytes(b)});
}

static void delete_results(TF_Tensor **results, size_t count) {
  api_delete_tensors(results, results != NULL ? (int)count : 0);
  free(results);
}

static bool run_twice(TF_Session *session, const struct request *request, bool compares) {
  TF_Tensor **first = run_once(session, request, 0xbe);
  TF_Tensor **second = first != NULL ? run_once(session, request, 0x41) : NULL;
  for (size_t i = 0; compares && second != NULL && i < request->fetches.count; i++) {
    TF_Output fetch = request->fetches.items[i];
    EXPECT(are_the_same(api_tensor(first[i]), api_tensor(second[i])),
           "output %d of %s is not the same twice", fetch.index, TF_OperationOpType(fetch.oper));
  }
  bool has_run = first != NULL;
  delete_results(first, request->fetches.count);
  delete_results(second, request->fetches.count);
  return has_run;
}

bool run_graph(TF_Graph *graph, enum feeding feeding, int threads) {
  struct request request = {0};
  size_t place = 0;
  for (TF_Operation *node; (node = TF_GraphNextOperation(graph, &place)) != NULL;) {
    EXPECT(add_node(&request, node, feeding), "out of memory");
  }
  TF_Session *session = open_session(graph, threads, request.may_wait ? TIMEOUT_MS : 0);
  bool has_run = succeeded() && run_twice(session, &request, !request.has_state && threads == 1);
  TF_Status *closing = TF_NewStatus();
  TF_DeleteSession(session, closing);
  TF_DeleteStatus(closing);
  delete_results(request.values.items, request.values.count);
  free(request.feeds.items);
  free(request.fetches.items);
  free(request.targets.items);
  return has_run;
}

bool add_gradients(TF_Graph *graph, const char *op_prefix, bool integers_too) {
  enum { MOST_SOURCES = 8 };
  TF_Output sources[MOST_SOURCES];
  TF_Output last = {0};
  int count = 0;
  size_t place = 0;
  for (TF_Operation *node; (node = TF_GraphNextOperation(graph, &place)) != NULL;) {
    TF_Output first = {node, 0};
    if (TF_OperationNumOutputs(node) == 0) {
      continue;
    }
    last = TF_OperationOutputNumConsumers(first) == 0 ? first : last;
    TF_DataType dtype = TF_OperationOutputType(first);
    if (count < MOST_SOURCES && (integers_too || (dtype != TF_INT32 && dtype != TF_INT64)) &&
        strncmp(TF_OperationOpType(node), op_prefix, strlen(op_prefix)) == 0) {
      sources[count++] = first;
    }
  }
  TF_AddGradients(graph, &last, 1, sources, count, NULL, fuzz_status(),
                  (TF_Output[MOST_SOURCES]){0});
  return succeeded();
}
