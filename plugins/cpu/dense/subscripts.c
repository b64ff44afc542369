#include "cpu/dense/subscripts.h"

#include "sdk/numbers.h"
#include "sdk/patterns/pattern.h"

static const struct contraction_form *form_of(const tfp_node *node) {
  static const struct {
    const char *op;
    const struct contraction_form *form;
  } forms[] = {
      {"MatMul", &product_of_matrices},         {"BatchMatMulV2", &product_of_batches},
      {"BatchMatMulV3", &product_of_batches},   {"Einsum", &product_by_equation},
      {PERMUTED_PRODUCT, &product_of_permuted},
  };
  for (size_t i = 0; i < COUNT_OF(forms); i++) {
    if (node_is(node, forms[i].op)) {
      return forms[i].form;
    }
  }
  return NULL;
}

/* The equation's own labels, in the order in which they got their letters. */
struct alphabet {
  char originals[CONTRACTION_TENSORS * MOST_LABELS + 1];
  bool keeps_digits;
};

static char rename_label(struct alphabet *alphabet, char label) {
  if (alphabet->keeps_digits && label_broadcasts(label)) {
    return label;
  }
  size_t index = strcspn(alphabet->originals, (const char[]){label, '\0'});
  alphabet->originals[index] = label;
  return (char)('a' + index);
}

/* The equation is valid for the tensor's rank. An ellipsis is numbered from its end. */
static bool spell_out(struct alphabet *alphabet, const char *text, const char *end,
                      const tfp_value *value, struct labels *labels) {
  const tfp_tensor *tensor = host->graph->describe(value);
  if (tensor->dtype != TFP_FLOAT || tensor->rank < 0 || tensor->rank > MOST_LABELS) {
    return false;
  }
  int64_t in_ellipsis = tensor->rank - (end - text - 3);
  int32_t count = 0;
  for (; text < end; text += *text == '.' ? 3 : 1) {
    if (*text == '.') {
      while (in_ellipsis > 0) {
        labels->text[count++] = (char)('0' + --in_ellipsis);
      }
      continue;
    }
    char label = rename_label(alphabet, *text);
    if (has_label(labels, label)) {
      return false;
    }
    labels->text[count++] = label;
  }
  return true;
}

bool read_subscripts(const tfp_node *node, struct subscripts *subscripts) {
  const struct contraction_form *form = form_of(node);
  if (form == NULL || host->graph->input_count(node) != 2) {
    return false;
  }
  const char *equation = contraction_equation(form, host->graph->node_attrs(node));
  const char *comma = strchr(equation, ',');
  const char *arrow = strstr(equation, "->");
  struct alphabet alphabet = {.keeps_digits = form->digits_broadcast};
  struct labels *of = subscripts->of;
  *subscripts = (struct subscripts){0};
  return spell_out(&alphabet, equation, comma, operand_of(node, 0), &of[CONTRACTION_LEFT]) &&
         spell_out(&alphabet, comma + 1, arrow, operand_of(node, 1), &of[CONTRACTION_RIGHT]) &&
         spell_out(&alphabet, arrow + 2, strchr(arrow, '\0'), result_of(node),
                   &of[CONTRACTION_RESULT]);
}

bool read_permutation(tfp_graph *graph, const tfp_node *node, struct permutation *order) {
  if (!node_is(node, "Transpose")) {
    return false;
  }
  const tfp_tensor *given = host->graph->constant(graph, operand_of(node, 1));
  if (given == NULL || given->count > MOST_LABELS ||
      given->count != host->graph->describe(operand_of(node, 0))->rank) {
    return false;
  }
  order->count = (int32_t)given->count;
  uint32_t seen = 0;
  for (int32_t i = 0; i < order->count; i++) {
    int64_t source = index_at(given, i);
    if (source < 0 || source >= order->count) {
      return false;
    }
    order->sources[i] = (int32_t)source;
    seen |= 1U << source;
  }
  return seen == (1U << order->count) - 1;
}

struct labels permuted(const struct labels *labels, const struct permutation *order) {
  struct labels after = {0};
  for (int32_t i = 0; i < order->count; i++) {
    after.text[i] = labels->text[order->sources[i]];
  }
  return after;
}
