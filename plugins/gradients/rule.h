/* A rule is one op's row in a table: what the tape keeps for it, and a formula for each input. */
#ifndef PLUGINS_GRADIENTS_RULE_H
#define PLUGINS_GRADIENTS_RULE_H

#include "sdk/sdk.h"

#include <tf_plugin/gradient.h>

typedef tfp_term *term;

/* One use of a rule. */
struct site {
  tfp_backward *call;
  const struct rule *rule;
  tfp_term *const *in;
  term out;      /* the first output */
  term g;        /* its gradient */
  int32_t input; /* whose gradient is being made */
};

/* Returns the gradient of input `at->input`, or NULL for zeros. */
typedef term formula(const struct site *at);

enum { MOST_FORMULAS = 5 };

enum {
  /* Formulas give the shape of the output, which is then summed down to that of the input. */
  BROADCASTS = 1 << 0,
  /* Formulas look at the gradients of all outputs, and `g` may be NULL. */
  MANY_OUTPUTS = 1 << 1
};

struct rule {
  /* A wanted input that has neither one of these nor `each` is an error. */
  formula *of[MOST_FORMULAS];
  formula *each;
  /* In place of those, where inputs share their work. It sets the call's results. */
  void (*all)(const struct site *at);
  uint32_t flags;
  /* Optional. What the op accepts and the formulas do not, if the site has that; or NULL. */
  const char *(*obstacle)(const struct site *at);
  /* For formulas that serve several ops: an op to add, and whatever else tells them apart. */
  const char *partner;
  const void *detail;
};

/* What a rule keeps: KEEPS(IN(0) | IN(1), NONE) is two inputs and no output. */
#define NONE UINT64_C(0)
#define ALL UINT64_MAX
#define IN(index) (UINT64_C(1) << (index))
#define OUT(index) (UINT64_C(1) << (index))
#define KEEPS(inputs, outputs) (inputs, outputs)
#define KEEPS_NOTHING KEEPS(NONE, NONE)
#define KEEPS_INPUTS KEEPS(ALL, NONE)
#define KEEPS_OUTPUT KEEPS(NONE, OUT(0))
#define KEEPS_BOTH KEEPS(ALL, OUT(0))

#define KEPT(inputs, outputs) .kept_inputs = (inputs), .kept_outputs = (outputs)
#define RULE(name, keeps, ...)                                                                     \
  TFP_GRADIENT_SIZE, (name), KEPT keeps, .data = &(const struct rule){__VA_ARGS__},                \
                                         .differentiate = follow_rule
/* After a RULE that is TensorFlow's, but not the derivative for every input. */
#define BY_CONVENTION .flags = TFP_GRADIENT_BY_CONVENTION
#define NOT_DIFFERENTIABLE(name) TFP_GRADIENT_SIZE, (name), TFP_GRADIENT_NONE

tfp_code follow_rule(tfp_backward *call);

struct rules {
  const tfp_gradient *rows;
  uint32_t count;
};
#define RULES(table) table, COUNT_OF(table)

/* Formulas that many rules share. */
term passed_on(const struct site *at);
term no_gradient(const struct site *at);
/* The partner op on `g` alone, or on `g` and all inputs but the first. It inherits attributes. */
term partner_of_gradient(const struct site *at);
term partner_in_place_of_op(const struct site *at);
/* `g` in the input's shape. */
term reshaped_back(const struct site *at);
/* For a scalar input of an op that is linear in its floating-point inputs. */
term of_linear_scalar(const struct site *at);

static inline term this_input(const struct site *at) {
  return at->in[at->input];
}

static inline int64_t int_setting(const struct site *at, const char *name) {
  return attr_int(at->call->attrs, name);
}

#endif
