#include "exec/constants.h"

#include "op/cancellation.h"
#include "op/evaluate.h"

#include <stdlib.h>
#include <string.h>

static tfp_code resolve_fact(struct fact *fact, tfp_status *status) {
  return constant_resolve((tfp_value *)fact, status);
}

void constant_mark(tfp_value *value) {
  value->constant = true;
  value->fact.resolve = resolve_fact;
}

tfp_code constant_create(struct compilation *compilation, const struct tensor *tensor,
                         tfp_value **created, tfp_status *status) {
  TRY(ir_value(compilation, tensor->view.dtype, created, status));
  tfp_value *value = *created;
  constant_mark(value);
  if (!tensor_is_stored(tensor)) {
    return fact_set_value(&value->fact, tensor, status);
  }
  value->stored = tensor_new();
  if (value->stored == NULL) {
    return status_no_memory(status);
  }
  TRY(tensor_keep(value->stored, tensor, status));
  return tensor_describe_like(&value->fact.tensor, tensor, status);
}

tfp_code constant_integer(struct compilation *compilation, tfp_dtype dtype, int32_t integer,
                          tfp_value **value, tfp_status *status) {
  struct tensor scalar = {0};
  tfp_code code = tensor_create(&scalar, dtype, (tfp_shape){0}, status);
  if (code == TFP_OK) {
    size_t size = dtype_size(dtype);
    memset(scalar.view.data, 0, size);
    memcpy(scalar.view.data, &integer, size < sizeof integer ? size : sizeof integer);
    code = constant_create(compilation, &scalar, value, status);
  }
  tensor_clear(&scalar);
  return code;
}

tfp_code constant_dead(struct compilation *compilation, tfp_dtype dtype, tfp_value **value,
                       tfp_status *status) {
  return constant_integer(compilation, dtype, 0, value, status);
}

static tfp_code load(tfp_value *value, tfp_status *status) {
  struct buffer *loaded = NULL;
  TRY(buffer_load(value->stored->buffer, value->compilation->options->environment->pool, &loaded,
                  status));
  tensor_attach(&value->fact.tensor, loaded);
  value->fact.has_value = true;
  return TFP_OK;
}

static tfp_code evaluate(tfp_node *node, tfp_status *status) {
  struct compilation *compilation = node->graph->compilation;
  if (cancellation_fired(compilation->options->environment->cancellation)) {
    return FAIL(status, TFP_CANCELLED, "the run was cancelled");
  }
  struct fact **facts = ir_facts(node);
  if (facts == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = facts_evaluate(&node->use, facts, facts + node->use.input_count,
                                 compilation->options->environment, status);
  free(facts);
  if (code == TFP_OK && compilation->draining) {
    ir_remove(node);
  }
  return code;
}

/* Gives a value whose sources all have theirs its own. */
static tfp_code compute(tfp_value *value, tfp_status *status) {
  if (value->stored != NULL) {
    return load(value, status);
  }
  if (value->outer != NULL) {
    return fact_copy(&value->fact, &value->outer->fact, status);
  }
  if (value->producer == NULL || value->producer->removed) {
    return FAIL(status, TFP_INTERNAL, "a constant was used after it had been dropped");
  }
  return evaluate(value->producer, status);
}

struct pending {
  tfp_value *value;
  int32_t next_source;
};

/* The next value that must be known first, or NULL. */
static tfp_value *next_source(struct pending *pending) {
  const tfp_value *value = pending->value;
  if (value->outer != NULL) {
    return value->outer->fact.has_value ? NULL : value->outer;
  }
  const tfp_node *node = value->producer;
  while (node != NULL && !node->removed && pending->next_source < node->use.input_count) {
    tfp_value *source = node->inputs[pending->next_source++]->value;
    if (!source->fact.has_value) {
      return source;
    }
  }
  return NULL;
}

tfp_code constant_resolve(tfp_value *value, tfp_status *status) {
  if (value->fact.has_value) {
    return TFP_OK;
  }
  /* A chain of constants can be as long as the graph, so this does not recurse. */
  ARRAY_OF(struct pending) stack = {0};
  tfp_code code = ARRAY_PUSH(&stack, (struct pending){value}) ? TFP_OK : status_no_memory(status);
  while (code == TFP_OK && stack.count > 0) {
    struct pending *top = &stack.items[stack.count - 1];
    tfp_value *source = next_source(top);
    if (source == NULL) {
      code = compute(top->value, status);
      stack.count--;
    } else if (!ARRAY_PUSH(&stack, (struct pending){source})) {
      code = status_no_memory(status);
    }
  }
  free(stack.items);
  return code;
}
