#include "graph/capture.h"

#include "base/forks.h"
#include "graph/attr_proto.h"
#include "graph/export.h"
#include "graph/fields.h"
#include "graph/library.h"
#include "graph/node.h"
#include "graph/verify.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_SUFFIX = 24, HASH_DIGITS = 11 };

/* A node of the body, with CONTROL_INDEX, or an input. */
struct port_key {
  int32_t id;
  int32_t index;
};

struct capture {
  struct graph *graph;
  const struct capture_request *request;
  tfp_status *status;
  struct arena arena;
  ARRAY_OF(const struct node *) body;
  struct map names;        /* struct port_key -> its name in the function */
  struct map input_nodes;  /* a node's name in the graph -> the name of its argument */
  struct map taken;        /* a name -> size_t, the next number to try after it */
  struct map placeholders; /* the names of the function's attributes */
  const char **result_names;
  struct text signature; /* but for the name */
  struct text rest;
};

static const char *name_of(const struct capture *capture, const struct node *node, int32_t index) {
  struct port_key key = {node->id, index};
  return map_find(&capture->names, (const char *)&key, sizeof key);
}

static const char *argument_of(const struct capture *capture, const struct node *node) {
  return map_find(&capture->input_nodes, node->name, strlen(node->name));
}

static tfp_code set_name(struct capture *capture, const struct node *node, int32_t index,
                         const char *name) {
  if (name_of(capture, node, index) != NULL) {
    return FAIL(capture->status, TFP_INVALID_ARGUMENT, "'%s' is listed more than once", node->name);
  }
  const char *key =
      arena_copy(&capture->arena, &(struct port_key){node->id, index}, sizeof(struct port_key));
  return key != NULL && map_put(&capture->names, key, sizeof(struct port_key), (void *)name)
             ? TFP_OK
             : status_no_memory(capture->status);
}

/* Takes the name or, if it is taken, the name with a number after it. */
static tfp_code take_name(struct capture *capture, const char *wanted, const char **name) {
  size_t size = strlen(wanted) + LONGEST_SUFFIX;
  char *chosen = arena_zeroed(&capture->arena, size, 1);
  size_t *fresh = arena_zeroed(&capture->arena, 1, sizeof *fresh);
  if (chosen == NULL || fresh == NULL) {
    return status_no_memory(capture->status);
  }
  snprintf(chosen, size, "%s", wanted);
  size_t *number = map_find(&capture->taken, wanted, strlen(wanted));
  while (number != NULL && map_find(&capture->taken, chosen, strlen(chosen)) != NULL) {
    snprintf(chosen, size, "%s_%zu", wanted, (*number)++);
  }
  *name = chosen;
  return map_put(&capture->taken, chosen, strlen(chosen), fresh)
             ? TFP_OK
             : status_no_memory(capture->status);
}

/* An argument's name is a lower-case letter, and then those, digits and underscores. */
static tfp_code take_arg_name(struct capture *capture, const struct node *node, const char **name) {
  char *plain = arena_string(&capture->arena, node->name, strlen(node->name));
  if (plain == NULL) {
    return status_no_memory(capture->status);
  }
  for (char *c = plain; *c != '\0'; c++) {
    if (*c >= 'A' && *c <= 'Z') {
      *c = (char)(*c - 'A' + 'a');
    } else if ((*c < 'a' || *c > 'z') && (*c < '0' || *c > '9')) {
      *c = '_';
    }
  }
  plain += strspn(plain, "_0123456789");
  return take_name(capture, *plain == '\0' ? "unknown" : plain, name);
}

static void put_arg(struct text *out, uint32_t number, const char *name, struct port port) {
  size_t mark = wire_begin(out, number);
  wire_put_string(out, ARG_DEF_NAME, name);
  wire_put_int(out, ARG_DEF_TYPE, port_dtype(port));
  wire_end(out, mark);
}

static tfp_code name_results(struct capture *capture) {
  const struct capture_request *request = capture->request;
  const char **names = arena_zeroed(&capture->arena, (size_t)request->output_count, sizeof *names);
  if (names == NULL) {
    return status_no_memory(capture->status);
  }
  capture->result_names = names;
  for (int32_t i = 0; i < request->output_count; i++) {
    TRY(graph_check_port(capture->graph, request->outputs[i], capture->status));
    if (request->output_names == NULL) {
      TRY(take_arg_name(capture, request->outputs[i].node, &names[i]));
      continue;
    }
    TRY(take_name(capture, request->output_names[i], &names[i]));
    if (strcmp(names[i], request->output_names[i]) != 0) {
      return FAIL(capture->status, TFP_INVALID_ARGUMENT, "two outputs are named '%s'",
                  request->output_names[i]);
    }
  }
  return TFP_OK;
}

static tfp_code add_arguments(struct capture *capture) {
  for (int32_t i = 0; i < capture->request->input_count; i++) {
    struct port input = capture->request->inputs[i];
    const char *name = NULL;
    TRY(graph_check_port(capture->graph, input, capture->status));
    if (capture->request->body_count < 0 && input.node->output_count != 1) {
      return FAIL(capture->status, TFP_INVALID_ARGUMENT,
                  "input '%s' has %d outputs, so the body's operations must be listed",
                  input.node->name, input.node->output_count);
    }
    TRY(take_arg_name(capture, input.node, &name));
    TRY(set_name(capture, input.node, input.index, name));
    if (!map_put(&capture->input_nodes, input.node->name, strlen(input.node->name), (void *)name)) {
      return status_no_memory(capture->status);
    }
    put_arg(&capture->signature, OP_DEF_INPUT, name, input);
  }
  return TFP_OK;
}

static tfp_code choose_body(struct capture *capture) {
  const struct capture_request *request = capture->request;
  bool implied = request->body_count < 0;
  size_t count = implied ? capture->graph->nodes.count : (size_t)request->body_count;
  for (size_t i = 0; i < count; i++) {
    const struct node *node = implied ? capture->graph->nodes.items[i] : request->body[i];
    TRY(graph_check_node(capture->graph, node, capture->status));
    if (implied && argument_of(capture, node) != NULL) {
      continue;
    }
    const char *name = NULL;
    TRY(take_name(capture, node->name, &name));
    TRY(set_name(capture, node, CONTROL_INDEX, name));
    if (!ARRAY_PUSH(&capture->body, node)) {
      return status_no_memory(capture->status);
    }
  }
  return TFP_OK;
}

static tfp_code outside(const struct capture *capture, const struct node *node) {
  return FAIL(capture->status, TFP_INVALID_ARGUMENT,
              "the function uses '%s', which is neither in its body nor one of its inputs",
              node->name);
}

/* "argument" or "node:output:index". */
static tfp_code put_tensor(const struct capture *capture, struct port port, uint32_t number,
                           struct text *out) {
  const char *argument = name_of(capture, port.node, port.index);
  const char *node = name_of(capture, port.node, CONTROL_INDEX);
  if (argument != NULL) {
    wire_put_string(out, number, argument);
    return TFP_OK;
  }
  if (node == NULL) {
    return outside(capture, port.node);
  }
  const struct arg_def *arg = node_output_arg(port.node, &port.index);
  size_t mark = wire_begin(out, number);
  text_format(out, "%s:%s:%d", node, arg->name, port.index);
  wire_end(out, mark);
  return TFP_OK;
}

static tfp_code put_node(const struct capture *capture, const struct node *node, struct text *out) {
  size_t node_mark = wire_begin(out, FUNCTION_NODE);
  wire_put_string(out, NODE_NAME, name_of(capture, node, CONTROL_INDEX));
  wire_put_string(out, NODE_OP, node->op);
  for (int32_t i = 0; i < node->input_count; i++) {
    TRY(put_tensor(capture, node->inputs[i], NODE_INPUT, out));
  }
  for (int32_t i = 0; i < node->control_count; i++) {
    const char *name = name_of(capture, node->controls[i], CONTROL_INDEX);
    name = name == NULL ? argument_of(capture, node->controls[i]) : name;
    if (name == NULL) {
      return outside(capture, node->controls[i]);
    }
    size_t mark = wire_begin(out, NODE_INPUT);
    text_format(out, "^%s", name);
    wire_end(out, mark);
  }
  if (node->device[0] != '\0') {
    wire_put_string(out, NODE_DEVICE, node->device);
  }
  attrs_encode(&node->attrs, NODE_ATTR, out);
  wire_end(out, node_mark);
  return TFP_OK;
}

/* Each placeholder among the node's attributes becomes an attribute of the function. */
static tfp_code declare_placeholders(struct capture *capture, const struct node *node) {
  for (int32_t i = 0; node->is_generic && i < node->def->attr_count; i++) {
    const struct attr_def *model = &node->def->attrs[i];
    const char *name = attr_of(attrs_find(&node->attrs, model->name))->placeholder;
    if (name == NULL || map_find(&capture->placeholders, name, strlen(name)) != NULL) {
      continue;
    }
    if (!map_put(&capture->placeholders, name, strlen(name), capture)) {
      return status_no_memory(capture->status);
    }
    size_t mark = wire_begin(&capture->signature, OP_DEF_ATTR);
    attr_def_encode(&(struct attr_def){name, model->kind, model->is_list}, &capture->signature);
    wire_end(&capture->signature, mark);
  }
  return TFP_OK;
}

static tfp_code put_results(struct capture *capture) {
  const struct capture_request *request = capture->request;
  struct text *out = &capture->rest;
  for (int32_t i = 0; i < request->output_count; i++) {
    put_arg(&capture->signature, OP_DEF_OUTPUT, capture->result_names[i], request->outputs[i]);
    size_t mark = wire_begin(out, FUNCTION_RET);
    wire_put_string(out, MAP_KEY, capture->result_names[i]);
    TRY(put_tensor(capture, request->outputs[i], MAP_VALUE, out));
    wire_end(out, mark);
  }
  for (int32_t i = 0; i < request->control_output_count; i++) {
    const struct node *node = request->control_outputs[i];
    TRY(graph_check_node(capture->graph, node, capture->status));
    const char *target = name_of(capture, node, CONTROL_INDEX);
    if (target == NULL) {
      return outside(capture, node);
    }
    const char *name =
        request->control_output_names == NULL ? node->name : request->control_output_names[i];
    wire_put_string(&capture->signature, OP_DEF_CONTROL_OUTPUT, name);
    size_t mark = wire_begin(out, FUNCTION_CONTROL_RET);
    wire_put_string(out, MAP_KEY, name);
    wire_put_string(out, MAP_VALUE, target);
    wire_end(out, mark);
  }
  return TFP_OK;
}

static void put_hash(const struct capture *capture, struct text *out) {
  static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  uint64_t hash = function_def_fingerprint((tfp_bytes){capture->rest.data, capture->rest.size});
  hash = hash_bytes(capture->signature.data, capture->signature.size, hash);
  text_append(out, "_", 1);
  for (int i = 0; i < HASH_DIGITS; i++, hash /= sizeof digits - 1) {
    text_append(out, &digits[hash % (sizeof digits - 1)], 1);
  }
}

static tfp_code run_capture(struct capture *capture, struct text *out) {
  const struct capture_request *request = capture->request;
  TRY(name_results(capture));
  TRY(add_arguments(capture));
  TRY(choose_body(capture));
  bool is_stateful = false;
  for (size_t i = 0; i < capture->body.count; i++) {
    TRY(put_node(capture, capture->body.items[i], &capture->rest));
    TRY(declare_placeholders(capture, capture->body.items[i]));
    if (request->is_trusted != NULL) {
      *request->is_trusted &= capture->body.items[i]->is_trusted;
    }
    is_stateful |= (capture->body.items[i]->def->flags & TFP_OP_STATEFUL) != 0;
  }
  TRY(put_results(capture));
  if (request->description != NULL) {
    wire_put_string(&capture->signature, OP_DEF_DESCRIPTION, request->description);
  }
  if (is_stateful) {
    wire_put_int(&capture->signature, OP_DEF_IS_STATEFUL, 1);
  }
  size_t signature = wire_begin(out, FUNCTION_SIGNATURE);
  size_t name = wire_begin(out, OP_DEF_NAME);
  text_format(out, "%s", request->name);
  if (request->append_hash) {
    put_hash(capture, out);
  }
  wire_end(out, name);
  text_append(out, capture->signature.data, capture->signature.size);
  wire_end(out, signature);
  text_append(out, capture->rest.data, capture->rest.size);
  bool failed = out->failed || capture->signature.failed || capture->rest.failed;
  return failed ? status_no_memory(capture->status) : TFP_OK;
}

tfp_code graph_capture(struct graph *graph, const struct capture_request *request, struct text *out,
                       tfp_status *status) {
  TRY(graph_verify(graph, status));
  struct capture capture = {graph, request, status};
  mutex_lock(&graph->lock);
  tfp_code code = run_capture(&capture, out);
  mutex_unlock(&graph->lock);
  text_free(&capture.signature);
  text_free(&capture.rest);
  map_free(&capture.names);
  map_free(&capture.input_nodes);
  map_free(&capture.taken);
  map_free(&capture.placeholders);
  free(capture.body.items);
  arena_free(&capture.arena);
  if (code != TFP_OK) {
    status_add_context(status, "making function '%s'", request->name);
  }
  return code;
}
