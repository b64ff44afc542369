/* Folds a Transpose into the product or the Transpose next to it. */
#include "cpu/dense/fuse.h"
#include "cpu/dense/subscripts.h"
#include "sdk/arguments.h"
#include "sdk/patterns/pattern.h"

#include <stdio.h>

/* The GEMM reads an operand fast if its last axis is the depth or the columns. */
static bool absorb_operand(tfp_graph *graph, struct subscripts *subscripts, int32_t operand,
                           tfp_value **value) {
  const tfp_node *transpose = host->graph->producer(graph, *value);
  struct permutation order;
  if (use_count(graph, *value) != 1 || !read_permutation(graph, transpose, &order)) {
    return false;
  }
  struct labels *labels = &subscripts->of[operand];
  const struct labels *result = &subscripts->of[CONTRACTION_RESULT];
  struct labels before = {0};
  for (int32_t i = 0; i < order.count; i++) {
    before.text[order.sources[i]] = labels->text[i];
  }
  char last = last_label(&before);
  if (last != last_label(labels) && has_label(result, last) && last != last_label(result)) {
    return false;
  }
  *labels = before;
  *value = operand_of(transpose, 0);
  return true;
}

/* It writes fast as long as the columns stay last. */
static bool absorb_result(tfp_graph *graph, struct labels *labels, tfp_value **value) {
  tfp_node *transpose = NULL;
  struct permutation order;
  if (host->graph->consumers(graph, *value, &transpose, 1) != 1 ||
      !read_permutation(graph, transpose, &order)) {
    return false;
  }
  struct labels after = permuted(labels, &order);
  if (last_label(&after) != last_label(labels)) {
    return false;
  }
  *labels = after;
  *value = result_of(transpose);
  return true;
}

static tfp_code fold_into_product(tfp_graph *graph, tfp_node *root, const void *data,
                                  tfp_status *status) {
  (void)data;
  struct subscripts subscripts;
  if (!read_subscripts(root, &subscripts)) {
    return TFP_OK;
  }
  const struct labels *of = subscripts.of;
  tfp_value *operands[] = {operand_of(root, 0), operand_of(root, 1)};
  tfp_value *result = result_of(root);
  bool changed = absorb_operand(graph, &subscripts, CONTRACTION_LEFT, &operands[0]);
  changed |= absorb_operand(graph, &subscripts, CONTRACTION_RIGHT, &operands[1]);
  changed |= absorb_result(graph, &subscripts.of[CONTRACTION_RESULT], &result);
  if (!changed) {
    return TFP_OK;
  }
  char equation[sizeof subscripts + sizeof "->"];
  int length = snprintf(equation, sizeof equation, "%s,%s->%s", of[0].text, of[1].text, of[2].text);
  tfp_attr attr = {TFP_ATTR_SIZE, "equation", TFP_ATTR_STRING,
                   false,         1,          .strings = &(tfp_bytes){equation, (uint64_t)length}};
  tfp_value *product = NULL;
  TRY(add_simple_node(graph, root, PERMUTED_PRODUCT, operands, 2, &attr, &product, status));
  return host->graph->replace(graph, result, product, status);
}

static tfp_code add_transpose(tfp_graph *graph, const tfp_node *origin,
                              const struct permutation *order, tfp_value **value,
                              tfp_status *status) {
  tfp_value *inputs[] = {*value, NULL};
  TRY(add_int_constant(graph, (tfp_shape){DIMS(order->count)}, order->sources, &inputs[1], status));
  return add_simple_node(graph, origin, "Transpose", inputs, 2, NULL, value, status);
}

/* Converters between channel orders leave such pairs, most of which cancel. */
static tfp_code fold_pair(tfp_graph *graph, tfp_node *root, const void *data, tfp_status *status) {
  (void)data;
  const tfp_node *first = host->graph->producer(graph, operand_of(root, 0));
  struct permutation inner = {0};
  struct permutation both = {0};
  if (!read_permutation(graph, first, &inner) || !read_permutation(graph, root, &both)) {
    return TFP_OK;
  }
  bool cancels = true;
  for (int32_t i = 0; i < both.count; i++) {
    both.sources[i] = inner.sources[both.sources[i]];
    cancels &= both.sources[i] == i;
  }
  tfp_value *result = operand_of(first, 0);
  if (!cancels) {
    TRY(add_transpose(graph, root, &both, &result, status));
  }
  return host->graph->replace(graph, result_of(root), result, status);
}

static const tfp_fusion fusions[] = {
    {CPU_FUSION("two transposes"), .stage = STAGE_SIMPLIFY, .rewrite = fold_pair,
     .roots = (const char *const[]){"Transpose", NULL}},
    {CPU_FUSION("transposes of a product"), .stage = STAGE_SIMPLIFY + 1,
     .rewrite = fold_into_product, .roots = (const char *const[]){PRODUCT_ROOTS, NULL}},
};

const struct cpu_family cpu_transpose_fusion_family = {CPU_FUSIONS(fusions)};
