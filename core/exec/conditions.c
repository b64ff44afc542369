#include "exec/conditions.h"

#include "exec/constants.h"
#include "exec/inline.h"

static struct condition never;
struct condition *const condition_never = &never;

static int32_t depth_of(const struct condition *condition) {
  return condition == NULL ? 0 : condition->depth;
}

/* Whether `inner` is `outer`, or narrows it. */
static bool implies(const struct condition *inner, const struct condition *outer) {
  if (inner == condition_never || outer == condition_never) {
    return inner == condition_never;
  }
  while (depth_of(inner) > depth_of(outer)) {
    inner = inner->key.outer;
  }
  return inner == outer;
}

/* False if the predicate's value does not follow from the condition. */
static bool settles(const struct condition *condition, const tfp_value *predicate, bool *truth) {
  const tfp_tensor *known = &predicate->fact.tensor.view;
  if (predicate->fact.has_value && known->rank == 0) {
    *truth = *(const bool *)known->data;
    return true;
  }
  for (; condition != NULL; condition = condition->key.outer) {
    if (condition->key.predicate == predicate) {
      *truth = condition->key.wanted != 0;
      return true;
    }
  }
  return false;
}

tfp_code condition_require(struct scope *scope, struct condition **condition, tfp_value *predicate,
                           bool wanted, const char *name, tfp_status *status) {
  bool truth = false;
  if (*condition == condition_never || settles(*condition, predicate, &truth)) {
    *condition = truth == wanted ? *condition : condition_never;
    return TFP_OK;
  }
  struct condition narrower = {
      {scope->graph, *condition, predicate, wanted}, depth_of(*condition) + 1, name};
  if (narrower.depth > MAX_CONDITION_DEPTH) {
    return FAIL(status, TFP_UNIMPLEMENTED, "node '%s' lies inside more than %d conditions", name,
                MAX_CONDITION_DEPTH);
  }
  struct map *known = &scope->inlining->conditions;
  *condition = map_find(known, (const char *)&narrower.key, sizeof narrower.key);
  if (*condition != NULL) {
    return TFP_OK;
  }
  *condition = arena_copy(&scope->graph->compilation->arena, &narrower, sizeof narrower);
  if (*condition == NULL ||
      !map_put(known, (const char *)&(*condition)->key, sizeof narrower.key, *condition)) {
    return status_no_memory(status);
  }
  return TFP_OK;
}

tfp_code condition_and(struct scope *scope, struct condition **condition, struct condition *other,
                       tfp_status *status) {
  if (other == NULL || implies(*condition, other)) {
    return TFP_OK;
  }
  if (implies(other, *condition)) {
    *condition = other;
    return TFP_OK;
  }
  TRY(condition_and(scope, condition, other->key.outer, status));
  return condition_require(scope, condition, other->key.predicate, other->key.wanted != 0,
                           other->name, status);
}

/* The node is kept, since the nodes that run if it is true are not among its users yet. */
static tfp_code add_logic(struct scope *scope, const char *op, const char *name,
                          tfp_value *const inputs[2], tfp_value **result, tfp_status *status) {
  tfp_node *node = NULL;
  TRY(ir_builtin(scope->graph, op, name, inputs, 2, &(tfp_dtype){TFP_BOOL}, 1, &node, status));
  node->has_effects = true;
  *result = node->outputs[0];
  return TFP_OK;
}

tfp_code condition_or(struct scope *scope, struct condition **condition, struct condition *other,
                      tfp_status *status) {
  struct condition *first = *condition;
  if (first == NULL || other == NULL) {
    *condition = NULL;
  } else if (implies(first, other) || implies(other, first)) {
    *condition = implies(first, other) ? other : first;
  } else if (first->key.outer == other->key.outer && first->key.predicate == other->key.predicate) {
    *condition = first->key.outer;
  } else {
    tfp_value *both[2];
    tfp_value *either = NULL;
    TRY(condition_value(scope, first, &both[0], status));
    TRY(condition_value(scope, other, &both[1], status));
    TRY(add_logic(scope, "_AliveEither", other->name, both, &either, status));
    *condition = scope->base;
    TRY(condition_require(scope, condition, either, true, other->name, status));
  }
  return TFP_OK;
}

tfp_code condition_value(struct scope *scope, struct condition *condition, tfp_value **value,
                         tfp_status *status) {
  if (condition == NULL || condition == condition_never) {
    return constant_integer(scope->graph->compilation, TFP_BOOL, condition == NULL, value, status);
  }
  if (condition->value == NULL) {
    tfp_value *inputs[] = {NULL, condition->key.predicate};
    TRY(condition_value(scope, condition->key.outer, &inputs[0], status));
    TRY(add_logic(scope, condition->key.wanted != 0 ? "_AliveIf" : "_AliveUnless", condition->name,
                  inputs, &condition->value, status));
  }
  *value = condition->value;
  return TFP_OK;
}
