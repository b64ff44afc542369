/* Matrix products and Einsum. */
#include "gradients/shapes.h"

#include <stdio.h>

/* An op for products, and the attributes that turn its operands. */
struct product_form {
  const char *op;
  const char *turns[2];
};

static const struct product_form plain = {"MatMul", {"transpose_a", "transpose_b"}};
static const struct product_form batched = {"BatchMatMulV2", {"adj_x", "adj_y"}};

static term multiply(const struct site *at, const struct product_form *form, term a, bool turns_a,
                     term b, bool turns_b) {
  return OP_WITH(at, form->op,
                 ATTRS(BOOL_ATTR(form->turns[0], turns_a), BOOL_ATTR(form->turns[1], turns_b)), a,
                 b);
}

static term of_operand(const struct site *at, const struct product_form *form, term other) {
  bool turns_a = int_setting(at, form->turns[0]);
  bool turns_b = int_setting(at, form->turns[1]);
  if (at->input == 0) {
    return turns_a ? multiply(at, form, other, turns_b, at->g, true)
                   : multiply(at, form, at->g, false, other, !turns_b);
  }
  return turns_b ? multiply(at, form, at->g, true, other, turns_a)
                 : multiply(at, form, other, !turns_a, at->g, false);
}

static term of_matmul(const struct site *at) {
  return of_operand(at, &plain, conjugate(at, at->in[1 - at->input]));
}

static term as_rows(const struct site *at, term value) {
  struct tuple dims = dims_of(at, value);
  return reshape(
      at, value,
      JOIN(at, tuple_product(at, tuple_part(at, dims, 0, -1)), tuple_part(at, dims, -1, END)));
}

/* One matrix for a whole batch, as in a dense layer: one product, and no sum over the batch. */
static term of_shared_matrix(const struct site *at, term left) {
  term rows = conjugate(at, as_rows(at, left));
  term sum = multiply(at, &plain, rows, true, as_rows(at, at->g), false);
  return int_setting(at, "adj_y") ? conjugate(at, transpose(at, sum, TUPLE(at, 1, 0))) : sum;
}

static term of_batch_matmul(const struct site *at) {
  term other = cast(at, at->in[1 - at->input], type_of(at->g));
  term result;
  if (at->input == 1 && describe(at->in[1])->rank == 2 && !int_setting(at, "adj_x")) {
    result = of_shared_matrix(at, other);
  } else {
    result = of_operand(at, &batched, other);
    if (describe(other)->rank != 2) {
      result = sum_to(at, result, dims_of(at, this_input(at)));
    }
  }
  return cast(at, result, type_of(this_input(at)));
}

/* Room for a label on each axis, and an ellipsis. */
enum { SUBSCRIPTS_SIZE = TFP_MAX_RANK + sizeof "..." };
typedef char subscripts[SUBSCRIPTS_SIZE];

struct equation {
  subscripts own;
  subscripts other;
  subscripts result;
};

static void copy_subscripts(char *to, const char *from, size_t length, bool keeps_dots) {
  size_t count = 0;
  for (size_t i = 0; i < length && count + 1 < SUBSCRIPTS_SIZE; i++) {
    if (keeps_dots || from[i] != '.') {
      to[count++] = from[i];
    }
  }
  to[count] = '\0';
}

/* An ellipsis that the result lacks stands for no axes, and is dropped. */
static bool split_equation(const struct site *at, struct equation *equation) {
  const char *text = attr_string(at->call->attrs, "equation");
  const char *arrow = strstr(text, "->");
  const char *comma = at->call->input_count == 2 ? strchr(text, ',') : arrow;
  if (arrow == NULL || comma == NULL || comma > arrow) {
    refuse(at, TFP_INVALID_ARGUMENT, "the equation '%s' does not fit the inputs", text);
    return false;
  }
  bool has_dots = strchr(arrow, '.') != NULL;
  copy_subscripts(at->input == 0 ? equation->own : equation->other, text, (size_t)(comma - text),
                  has_dots);
  copy_subscripts(at->input == 0 ? equation->other : equation->own, comma + 1,
                  comma < arrow ? (size_t)(arrow - comma - 1) : 0, has_dots);
  copy_subscripts(equation->result, arrow + 2, strlen(arrow + 2), true);
  return true;
}

/* `b` is NULL for a single operand. */
static term einsum(const struct site *at, const char *of_a, term a, const char *of_b, term b,
                   const char *of_result) {
  char text[3 * (size_t)SUBSCRIPTS_SIZE + sizeof ",->"];
  snprintf(text, sizeof text, "%s%s%s->%s", of_a, b == NULL ? "" : ",", of_b, of_result);
  return first_of(add_op(at, "Einsum", (term[]){a, b}, b == NULL ? 1 : 2,
                         ATTRS(STRING_ATTR("equation", text)), 0));
}

/* Sums away what the ellipsis was broadcast to. It starts at axis `start` in both shapes. */
static term unbroadcast_ellipsis(const struct site *at, term value, int64_t start) {
  struct tuple dims = dims_of(at, this_input(at));
  struct tuple added = tuple_sub(at, rank_of(at, value), length_of(at, dims));
  struct tuple padded = JOIN(at, tuple_part(at, dims, 0, start), tuple_repeat(at, 1, added),
                             tuple_part(at, dims, start, END));
  return reshape(at, sum_to(at, value, padded), dims);
}

static term of_einsum(const struct site *at) {
  struct equation equation;
  if (!split_equation(at, &equation)) {
    return NULL;
  }
  bool gains_dots = strchr(equation.result, '.') != NULL && strchr(equation.own, '.') == NULL;
  char whole[SUBSCRIPTS_SIZE + sizeof "..."];
  snprintf(whole, sizeof whole, "%s%s", gains_dots ? "..." : "", equation.own);
  /* The labels that the forward op did not sum within this operand alone. */
  char shared[sizeof whole] = "";
  for (size_t i = 0, count = 0; whole[i] != '\0'; i++) {
    if (strchr(equation.result, whole[i]) != NULL || strchr(equation.other, whole[i]) != NULL) {
      shared[count++] = whole[i];
    }
  }
  term other = at->call->input_count == 2 ? conjugate(at, at->in[1 - at->input]) : NULL;
  term result = einsum(at, equation.result, at->g, equation.other, other, shared);
  if (strcmp(shared, whole) != 0) {
    result = einsum(at, shared, result, equation.own, filled_like(at, this_input(at), 1), whole);
  }
  if (strchr(equation.other, '.') == NULL) {
    return result;
  }
  return unbroadcast_ellipsis(at, result, (int64_t)strcspn(whole, "."));
}

static const tfp_gradient table[] = {
    {RULE("BatchMatMul", KEEPS_INPUTS, .each = of_batch_matmul)},
    {RULE("BatchMatMulV2", KEEPS_INPUTS, .each = of_batch_matmul)},
    {RULE("BatchMatMulV3", KEEPS_INPUTS, .each = of_batch_matmul)},
    {RULE("Einsum", KEEPS_INPUTS, .each = of_einsum)},
    {RULE("MatMul", KEEPS_INPUTS, .each = of_matmul)},
};

const struct rules product_rules = {RULES(table)};
