/* Recognises gated activations, x * (a + b * gate(u)) with u a polynomial in x.
 *
 * Libraries write these with the constants in every order and place, so the arithmetic is
 * multiplied out and its coefficients are compared. */
#include "sdk/patterns/functions.h"

#include <math.h>

enum { POWERS = 4, MOST_DEPTH = 6 };

/* terms[g][p] is the coefficient of gate^g * x^p. */
struct polynomial {
  double terms[2][POWERS];
};

#define ROOT_HALF 0.7071067811865476
#define ROOT_TWO_OVER_PI 0.7978845608028654

static const struct activation {
  const char *op;
  const char *gate;
  struct polynomial argument;
  struct polynomial result;
} activations[] = {
    {"_Swish", "Sigmoid", {{{0, 1}}}, {{{0}, {0, 1}}}},
    {"_Gelu", "Erf", {{{0, ROOT_HALF}}}, {{{0, 0.5}, {0, 0.5}}}},
    {"_Gelu", "Erfc", {{{0, -ROOT_HALF}}}, {{{0}, {0, 0.5}}}},
    {"_GeluTanh",
     "Tanh",
     {{{0, ROOT_TWO_OVER_PI, 0, 0.044715 * ROOT_TWO_OVER_PI}}},
     {{{0, 0.5}, {0, 0.5}}}},
    {"_HardSwish", "Relu6", {{{3, 1}}}, {{{0}, {0, 1.0 / 6}}}},
};

struct match {
  tfp_graph *graph;
  tfp_value *x;
  tfp_node *gate;
};

/* Terms that meet are refused: they might cancel an infinity that the graph turns into NaN. */
static bool add_term(struct polynomial *sum, int gate_power, int power, double coefficient) {
  if (coefficient == 0) {
    return true;
  }
  if (gate_power > 1 || power >= POWERS || sum->terms[gate_power][power] != 0) {
    return false;
  }
  sum->terms[gate_power][power] = coefficient;
  return true;
}

/* Adds a * b to `sum`. */
static bool add_product(struct polynomial *sum, struct polynomial a, struct polynomial b) {
  bool fits = true;
  for (int i = 0; i < 2 * POWERS; i++) {
    for (int j = 0; j < 2 * POWERS; j++) {
      double coefficient = a.terms[i / POWERS][i % POWERS] * b.terms[j / POWERS][j % POWERS];
      fits &= add_term(sum, i / POWERS + j / POWERS, i % POWERS + j % POWERS, coefficient);
    }
  }
  return fits;
}

static struct polynomial constant(double number) {
  return (struct polynomial){{{number}}};
}

static bool is_arithmetic(const tfp_node *node) {
  return node_is(node, "Mul") || node_adds(node) || node_divides(node) || node_is(node, "Sub") ||
         node_is(node, "Neg") || node_is(node, "Square") || node_is(node, "Pow");
}

static bool expand(const struct match *match, tfp_value *value, int depth, struct polynomial *sum);

static bool expand_node(const struct match *match, const tfp_node *node, int depth,
                        struct polynomial *sum) {
  struct polynomial a;
  struct polynomial b;
  if (!expand(match, operand_of(node, 0), depth, &a)) {
    return false;
  }
  if (host->graph->input_count(node) == 1) {
    return add_product(sum, a, node_is(node, "Neg") ? constant(-1) : a);
  }
  if (node_divides(node) || node_is(node, "Pow")) {
    double number = 0;
    if (!read_number(match->graph, operand_of(node, 1), match->x, &number)) {
      return false;
    }
    if (node_divides(node)) {
      return isnormal(number) && add_product(sum, a, constant(1 / number));
    }
    b = constant(0);
    return (number == 2 || number == 3) && add_product(&b, a, a) &&
           add_product(sum, b, number == 2 ? constant(1) : a);
  }
  if (!expand(match, operand_of(node, 1), depth, &b)) {
    return false;
  }
  if (node_is(node, "Mul")) {
    return add_product(sum, a, b);
  }
  return add_product(sum, a, constant(1)) &&
         add_product(sum, b, constant(node_adds(node) ? 1 : -1));
}

static bool expand(const struct match *match, tfp_value *value, int depth, struct polynomial *sum) {
  *sum = constant(0);
  if (value == match->x) {
    return add_term(sum, 0, 1, 1);
  }
  if (value == result_of(match->gate)) {
    return add_term(sum, 1, 0, 1);
  }
  if (read_number(match->graph, value, match->x, &sum->terms[0][0])) {
    return isnormal(sum->terms[0][0]);
  }
  const tfp_node *node = host->graph->producer(match->graph, value);
  return depth > 0 && is_arithmetic(node) && expand_node(match, node, depth - 1, sum);
}

/* Allows for constants that were rounded to float32, or typed with seven digits. */
static bool expands_to(const struct match *match, tfp_value *value,
                       const struct polynomial *wanted) {
  struct polynomial found;
  bool same = expand(match, value, MOST_DEPTH, &found);
  for (int i = 0; same && i < 2 * POWERS; i++) {
    double coefficient = wanted->terms[i / POWERS][i % POWERS];
    same = fabs(found.terms[i / POWERS][i % POWERS] - coefficient) <= 5e-7 * fabs(coefficient);
  }
  return same;
}

/* Tries as x each value on the way from the gate's argument towards the graph's inputs. */
static bool find_x(struct match *match, tfp_value *result, const struct activation *activation) {
  tfp_value *argument = operand_of(match->gate, 0);
  match->x = argument;
  for (int depth = 0; depth <= MOST_DEPTH; depth++) {
    if (expands_to(match, argument, &activation->argument) &&
        expands_to(match, result, &activation->result)) {
      return true;
    }
    const tfp_node *node = host->graph->producer(match->graph, match->x);
    if (!is_arithmetic(node)) {
      break;
    }
    bool second =
        host->graph->input_count(node) == 2 && host->graph->is_constant(operand_of(node, 0));
    match->x = operand_of(node, second);
  }
  return false;
}

/* Tries as the result each value on the way from the gate towards the outputs. */
static tfp_code try_gate(tfp_graph *graph, tfp_node *gate, const struct activation *activation,
                         tfp_status *status) {
  struct match match = {graph, NULL, gate};
  tfp_node *user = gate;
  for (int depth = 0; depth < MOST_DEPTH; depth++) {
    if (host->graph->consumers(graph, result_of(user), &user, 1) != 1 || !is_arithmetic(user)) {
      break;
    }
    if (find_x(&match, result_of(user), activation)) {
      tfp_value *fused = NULL;
      TRY(add_simple_node(graph, user, activation->op, &match.x, 1, NULL, &fused, status));
      return host->graph->replace(graph, result_of(user), fused, status);
    }
  }
  return TFP_OK;
}

tfp_code recognise_activation(tfp_graph *graph, tfp_node *gate, const void *data,
                              tfp_status *status) {
  (void)data;
  bool is_float = host->graph->describe(result_of(gate))->dtype == TFP_FLOAT;
  for (size_t i = 0; is_float && i < COUNT_OF(activations); i++) {
    if (node_is(gate, activations[i].gate)) {
      return try_gate(graph, gate, &activations[i], status);
    }
  }
  return TFP_OK;
}
