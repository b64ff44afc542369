/* The optimisers' rules, each as a loop over a run of elements. */
#ifndef PLUGINS_CPU_TRAINING_RULES_H
#define PLUGINS_CPU_TRAINING_RULES_H

#include "cpu/simd/dispatch.h"

enum { RULE_MOST_STATES = 4, RULE_MOST_SCALARS = 6 };

enum rule {
  RULE_ADADELTA,
  RULE_ADAGRAD,
  RULE_ADAGRAD_DA,
  RULE_ADAGRAD_V2,
  RULE_ADAM,
  RULE_ADAMAX,
  RULE_ADD_SIGN,
  RULE_AMSGRAD,
  RULE_CENTERED_RMS_PROP,
  RULE_DESCENT,
  RULE_FTRL,
  RULE_FTRL_V2,
  RULE_KERAS_MOMENTUM,
  RULE_MOMENTUM,
  RULE_POWER_SIGN,
  RULE_PROXIMAL_ADAGRAD,
  RULE_PROXIMAL_DESCENT,
  RULE_RMS_PROP,
  RULE_COUNT
};

struct rule_run {
  /* The variable and then its slots. These and the scalars are in the order of the op's inputs. */
  void *states[RULE_MOST_STATES];
  const void *gradient;
  int64_t count;
  double scalars[RULE_MOST_SCALARS];
  /* The op's use_nesterov, update_slots or multiply_linear_by_lr. */
  bool option;
};

typedef void (*rule_loop)(const struct rule_run *run);

struct rule_loops {
  rule_loop at[RULE_COUNT];
};
SIMD_DECLARE(struct rule_loops, float_rules);
extern const struct rule_loops double_rules;

#endif
