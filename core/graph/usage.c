#include "graph/usage.h"

#include "graph/attr_proto.h"
#include "graph/fields.h"
#include "graph/library.h"
#include "graph/source.h"

#include <stdlib.h>

struct census {
  struct library *library;
  struct op_usage *usage;
  tfp_status *status;
  struct function_batch batch;
  struct map counts;  /* op -> struct op_count */
  struct map reached; /* the names of functions */
  ARRAY_OF(struct function *) unvisited;
};

static tfp_code count_op(struct census *census, tfp_bytes op) {
  if (function_lookup(census->library, &census->batch, op) != NULL) {
    return TFP_OK;
  }
  struct op_count *entry = map_find(&census->counts, op.data, op.size);
  if (entry == NULL) {
    entry = arena_zeroed(&census->usage->arena, 1, sizeof *entry);
    const char *name = arena_string(&census->usage->arena, op.data, op.size);
    if (entry == NULL || name == NULL || !map_put(&census->counts, name, op.size, entry)) {
      return status_no_memory(census->status);
    }
    entry->op = name;
  }
  entry->count++;
  return TFP_OK;
}

static tfp_code reach_function(struct census *census, tfp_bytes name) {
  struct function *function = function_lookup(census->library, &census->batch, name);
  if (function == NULL || map_find(&census->reached, name.data, name.size) != NULL) {
    return TFP_OK;
  }
  bool added = map_put(&census->reached, function->name, name.size, function) &&
               ARRAY_PUSH(&census->unvisited, function);
  return added ? TFP_OK : status_no_memory(census->status);
}

static tfp_code follow_attrs(struct census *census, tfp_bytes message, uint32_t number, int depth);

/* Each NameAttrList that is field `number` of the message. */
static tfp_code follow_functions(struct census *census, tfp_bytes message, uint32_t number,
                                 int depth) {
  struct wire wire = wire_open(message);
  for (tfp_bytes function; wire_next_bytes(&wire, number, &function);) {
    struct wire inner = wire_open(function);
    tfp_bytes name;
    TRY(wire_next_bytes(&inner, FUNC_NAME, &name) ? reach_function(census, name) : TFP_OK);
    TRY(follow_attrs(census, function, FUNC_ATTR, depth + 1));
  }
  return wire_check(&wire, "AttrValue", census->status);
}

static tfp_code follow_attrs(struct census *census, tfp_bytes message, uint32_t number, int depth) {
  struct wire wire = wire_open(message);
  for (tfp_bytes entry; depth < MAX_ATTR_NESTING && wire_next_bytes(&wire, number, &entry);) {
    tfp_bytes name;
    tfp_bytes value;
    wire.failed |= !wire_map_entry(entry, &name, &value);
    TRY(follow_functions(census, value, VALUE_FUNC, depth));
    struct wire inner = wire_open(value);
    tfp_bytes list;
    if (wire_next_bytes(&inner, VALUE_LIST, &list)) {
      TRY(follow_functions(census, list, LIST_FUNC, depth));
    }
  }
  return wire_check(&wire, "attribute", census->status);
}

static tfp_code follow_calls(struct census *census, const struct source *source) {
  TRY(reach_function(census, source->op));
  return follow_attrs(census, source->attrs, NODE_ATTR, 0);
}

static tfp_code visit_function(struct census *census, struct function *function,
                               struct source_list *list) {
  TRY(source_list_read(list, function->proto, SOURCES_OF_FUNCTION, census->status));
  for (size_t i = 0; i < list->count; i++) {
    TRY(count_op(census, list->items[i].op));
    TRY(follow_calls(census, &list->items[i]));
  }
  return TFP_OK;
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const struct op_count *)a)->op, ((const struct op_count *)b)->op);
}

/* Visits the functions that have been reached, makes the list, and frees the census. */
static tfp_code finish(struct census *census, tfp_code code) {
  while (code == TFP_OK && census->unvisited.count > 0) {
    struct source_list list = {0};
    code = visit_function(census, census->unvisited.items[--census->unvisited.count], &list);
    source_list_free(&list);
  }
  struct op_usage *usage = census->usage;
  for (size_t i = 0; i < census->counts.capacity; i++) {
    const struct op_count *entry = census->counts.entries[i].value;
    if (entry != NULL && !ARRAY_PUSH(&usage->ops, *entry)) {
      code = status_no_memory(census->status);
    }
  }
  if (usage->ops.count > 1) {
    qsort(usage->ops.items, usage->ops.count, sizeof *usage->ops.items, by_name);
  }
  free(census->unvisited.items);
  map_free(&census->reached);
  map_free(&census->counts);
  batch_free(&census->batch);
  return code;
}

/* Sets the state of the roots, and of all that they depend on, to SOURCE_DONE. */
static tfp_code mark_needed(struct source_list *list, const char *const *roots, size_t root_count,
                            tfp_status *status) {
  struct source **stack = arena_zeroed(&list->arena, list->count + 1, sizeof *stack);
  if (stack == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < root_count; i++) {
    stack[0] = source_find(list, input_name_parse(bytes_of(roots[i])).node);
    if (stack[0] == NULL) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "the graph has no node '%s'", roots[i]);
    }
    size_t depth = stack[0]->state == SOURCE_UNSEEN;
    stack[0]->state = SOURCE_DONE;
    while (depth > 0) {
      const struct source *source = stack[--depth];
      for (size_t j = 0; j < source->input_count; j++) {
        struct source *from = source->inputs[j].from;
        if (from != NULL && from->state == SOURCE_UNSEEN) {
          from->state = SOURCE_DONE;
          stack[depth++] = from;
        }
      }
    }
  }
  return TFP_OK;
}

struct graph_census {
  tfp_bytes graph_def;
  const char *const *roots;
  size_t root_count;
  bool counts_every_node;
};

static tfp_code visit_graph(struct census *census, const struct graph_census *graph,
                            struct source_list *list) {
  TRY(source_list_read(list, graph->graph_def, SOURCES_OF_GRAPH, census->status));
  TRY(batch_add_graph_def(&census->batch, census->library, graph->graph_def, NULL, census->status));
  TRY(mark_needed(list, graph->roots, graph->roots == NULL ? 0 : graph->root_count,
                  census->status));
  for (const struct source *source = list->items; source < list->items + list->count; source++) {
    bool needed = graph->roots == NULL || source->state == SOURCE_DONE;
    TRY(needed || graph->counts_every_node ? count_op(census, source->op) : TFP_OK);
    TRY(needed ? follow_calls(census, source) : TFP_OK);
  }
  return TFP_OK;
}

static tfp_code usage_of_graph(struct census census, struct graph_census graph) {
  struct source_list list = {0};
  tfp_code code = visit_graph(&census, &graph, &list);
  source_list_free(&list);
  return finish(&census, code);
}

tfp_code op_usage_list(tfp_bytes graph_def, const char *const *roots, size_t root_count,
                       struct op_usage *usage, tfp_status *status) {
  return usage_of_graph((struct census){NULL, usage, status},
                        (struct graph_census){graph_def, roots, root_count, false});
}

tfp_code op_usage_of_import(tfp_bytes graph_def, struct library *library, const char *const *roots,
                            size_t root_count, struct op_usage *usage, tfp_status *status) {
  return usage_of_graph((struct census){library, usage, status},
                        (struct graph_census){graph_def, roots, root_count, true});
}

tfp_code op_usage_of_function(struct function *function, struct op_usage *usage,
                              tfp_status *status) {
  struct census census = {function->library, usage, status};
  return finish(&census, reach_function(&census, bytes_of(function->name)));
}

void op_usage_free(struct op_usage *usage) {
  free(usage->ops.items);
  arena_free(&usage->arena);
  *usage = (struct op_usage){0};
}
