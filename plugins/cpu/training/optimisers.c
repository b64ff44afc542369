/* The Apply ops: each rule on resource and reference variables, dense and sparse. */
#include "cpu/array/indexed.h"
#include "cpu/math/convert.h"
#include "cpu/math/tasks.h"
#include "cpu/training/families.h"
#include "cpu/training/rules.h"
#include "cpu/training/subnormals.h"

#include <string.h>

/* The inputs are the variables, then scalars with the gradient somewhere among them. In a sparse
 * form the indices follow the gradient. */
struct optimiser {
  enum rule rule;
  int32_t states;
  int32_t gradient;
  const char *option;
  /* For each scalar, or NULL for none: '+' is positive, '0' at least zero and '-' at most zero. */
  const char *signs;
  bool sparse;
  const char *inputs; /* the definition's, for the names */
};

struct input_name {
  char text[32];
};

static struct input_name name_of(const tfp_call *call, int32_t input) {
  const char *start = ((const struct optimiser *)call->data)->inputs;
  for (int32_t i = 0; i < input; i++) {
    start += strcspn(start, ";") + strlen("; ");
  }
  struct input_name name = {""};
  memcpy(name.text, start, strcspn(start, ":"));
  return name;
}

static bool is_scalar_input(const struct optimiser *optimiser, int32_t input) {
  return input >= optimiser->states &&
         (input < optimiser->gradient || input > optimiser->gradient + optimiser->sparse);
}

static tfp_code infer_apply(tfp_call *call) {
  const struct optimiser *optimiser = call->data;
  for (int32_t i = 0; i < call->input_count; i++) {
    if (is_scalar_input(optimiser, i)) {
      TRY(expect_scalar(call, i, name_of(call, i).text));
    }
  }
  if (optimiser->sparse) {
    TRY(expect_rank(call, optimiser->gradient, "grad", 1, TFP_MAX_RANK));
    int64_t rows = dim_of(call->inputs[optimiser->gradient], 0);
    TRY(expect_dims(call, optimiser->gradient + 1, "indices", DIMS(rows)));
  }
  return infer_variable_change(call);
}

struct update {
  tfp_call *call;
  const tfp_tensor *const *states;
  const tfp_tensor *gradient;
  struct rule_run run; /* without its arrays */
};

static tfp_code check_sign(const struct update *update, int32_t input, char sign, double value) {
  /* Ftrl that multiplies by the rate never divides by it. */
  if (sign == '+' && !update->run.option && !(value > 0)) {
    return INVALID(update->call, "%s must be positive, not %g", name_of(update->call, input).text,
                   value);
  }
  if (!(sign == '-' ? value <= 0 : value >= 0)) {
    return INVALID(update->call, "%s must be at %s 0, not %g", name_of(update->call, input).text,
                   sign == '-' ? "most" : "least", value);
  }
  return TFP_OK;
}

static tfp_code read_scalars(struct update *update) {
  const tfp_call *call = update->call;
  const struct optimiser *optimiser = call->data;
  update->run.option = optimiser->option != NULL && attr_int(call->attrs, optimiser->option) != 0;
  for (int32_t i = 0, count = 0; i < call->input_count; i++) {
    if (is_scalar_input(optimiser, i)) {
      double value = update->run.scalars[count] = real_at(call->inputs[i], 0);
      TRY(optimiser->signs == NULL ? TFP_OK
                                   : check_sign(update, i, optimiser->signs[count], value));
      count++;
    }
  }
  return TFP_OK;
}

static tfp_code check_states(const struct update *update) {
  tfp_call *call = update->call;
  const struct optimiser *optimiser = call->data;
  const tfp_tensor *variable = update->states[0];
  for (int32_t i = 0; i < optimiser->states; i++) {
    TRY(expect_variable_type(call, update->states[i], update->gradient->dtype));
    if (!same_shape(shape_of(variable), shape_of(update->states[i]))) {
      return INVALID(call, "var has shape %s, but %s has %s", shape_text(variable).text,
                     name_of(call, i).text, shape_text(update->states[i]).text);
    }
  }
  int32_t first = optimiser->sparse;
  if (variable->rank < first || !same_shape(shape_tail(shape_of(variable), first),
                                            shape_tail(shape_of(update->gradient), first))) {
    return INVALID(call, "a gradient of shape %s does not fit %svar, of shape %s",
                   shape_text(update->gradient).text, optimiser->sparse ? "rows of " : "",
                   shape_text(variable).text);
  }
  return TFP_OK;
}

/* For half and bfloat16. */
static void apply_widened(const struct update *update, int64_t first, int64_t source,
                          int64_t count) {
  enum { BLOCK = 256 };
  const struct optimiser *optimiser = update->call->data;
  tfp_dtype dtype = update->gradient->dtype;
  float states[RULE_MOST_STATES][BLOCK];
  float gradient[BLOCK];
  struct rule_run run = update->run;
  run.gradient = gradient;
  for (int64_t done = 0; done < count; done += BLOCK) {
    run.count = min_i64(BLOCK, count - done);
    convert_numbers(gradient, TFP_FLOAT, element_at(update->gradient, source + done), dtype,
                    run.count);
    for (int32_t i = 0; i < optimiser->states; i++) {
      run.states[i] = states[i];
      convert_numbers(states[i], TFP_FLOAT, element_at(update->states[i], first + done), dtype,
                      run.count);
    }
    SIMD_PICK(float_rules)->at[optimiser->rule](&run);
    for (int32_t i = 0; i < optimiser->states; i++) {
      convert_numbers(element_at(update->states[i], first + done), dtype, states[i], TFP_FLOAT,
                      run.count);
    }
  }
}

/* Updates the elements from `first` on with those of the gradient from `source` on. */
static void apply_rule(const struct update *update, int64_t first, int64_t source, int64_t count) {
  const struct optimiser *optimiser = update->call->data;
  tfp_dtype dtype = update->gradient->dtype;
  if (dtype != TFP_FLOAT && dtype != TFP_DOUBLE) {
    apply_widened(update, first, source, count);
    return;
  }
  struct rule_run run = update->run;
  for (int32_t i = 0; i < optimiser->states; i++) {
    run.states[i] = element_at(update->states[i], first);
  }
  run.gradient = element_at(update->gradient, source);
  run.count = count;
  (dtype == TFP_FLOAT ? SIMD_PICK(float_rules) : &double_rules)->at[optimiser->rule](&run);
}

/* Threads share whole cache lines. */
enum { UNIT = 64 };

static void apply_to_units(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const struct update *update = context;
  int64_t start = first * UNIT;
  uint64_t mode = flush_subnormals();
  apply_rule(update, start, start, min_i64(end * UNIT, update->gradient->count) - start);
  restore_float_mode(mode);
}

/* In order, so a row that is named twice takes two steps. */
static tfp_code apply_to_rows(const struct update *update, const tfp_tensor *indices) {
  const tfp_tensor *variable = update->states[0];
  int64_t width = dims_product(variable->dims, 1, variable->rank);
  int64_t *rows = NULL;
  TRY(new_ints(update->call, indices->count, &rows));
  TRY(pick_rows(update->call, indices, variable->dims[0], rows));
  uint64_t mode = flush_subnormals();
  for (int64_t i = 0; i < indices->count; i++) {
    apply_rule(update, rows[i] * width, i * width, width);
  }
  restore_float_mode(mode);
  return TFP_OK;
}

static tfp_code edit_states(void *context, const tfp_tensor *const *states, tfp_status *status) {
  (void)status;
  tfp_call *call = context;
  const struct optimiser *optimiser = call->data;
  struct update update = {call, states, call->inputs[optimiser->gradient]};
  TRY(read_scalars(&update));
  TRY(check_states(&update));
  if (optimiser->sparse) {
    return apply_to_rows(&update, call->inputs[optimiser->gradient + 1]);
  }
  struct division division =
      divide_work(call, divide_up(update.gradient->count, UNIT), UNIT, optimiser->states);
  run_divided(call, &division, apply_to_units, &update);
  return TFP_OK;
}

static tfp_code run_apply(tfp_call *call) {
  const struct optimiser *optimiser = call->data;
  return host->variable->edit_together(call->inputs, optimiser->states, edit_states, call,
                                       call->status);
}

#define APPLY_OP(name, op_inputs, op_outputs, attrs, more_flags, ...)                              \
  {                                                                                                \
    CPU_OP(name, op_inputs, op_outputs, "T: numbertype; " attrs),                                  \
        .op.flags = TFP_OP_STATEFUL | (more_flags), .op.infer = infer_apply,                       \
        .op.data = &(const struct optimiser){__VA_ARGS__, .inputs = (op_inputs)},                  \
        .kernel.data = &(const struct optimiser){__VA_ARGS__, .inputs = (op_inputs)},              \
        .kernel.types = FLOAT_TYPES, .kernel.run = run_apply                                       \
  }
#define ON_RESOURCES(name, variables, inputs, attrs, ...)                                          \
  APPLY_OP("Resource" name, variables("resource") inputs, NULL, attrs, 0, __VA_ARGS__)
#define ON_BOTH(name, variables, inputs, attrs, ...)                                               \
  ON_RESOURCES(name, variables, inputs, attrs, __VA_ARGS__),                                       \
      APPLY_OP(name, variables("Ref(T)") inputs, "out: Ref(T)", attrs, TFP_OP_TAKES_VARIABLES,     \
               __VA_ARGS__)

/* `forms` is one of the two above. `before` and `after` are the scalars around the gradient. */
#define LOCKING "use_locking: bool = false"
#define DENSE(forms, name, variables, before, after, attrs, ...)                                   \
  forms("Apply" name, variables, before "grad: T" after, LOCKING attrs, __VA_ARGS__)
#define SPARSE(forms, name, variables, before, after, attrs, ...)                                  \
  forms("SparseApply" name, variables, before "grad: T; indices: Tindices" after,                  \
        "Tindices: {int32, int64}; " LOCKING attrs, __VA_ARGS__, .sparse = true)
#define DENSE_AND_SPARSE(...) DENSE(__VA_ARGS__), SPARSE(__VA_ARGS__)

#define VAR(type) "var: " type "; "
#define VAR_ACCUM(type) VAR(type) "accum: " type "; "
#define VAR_ACCUM_UPDATE(type) VAR_ACCUM(type) "accum_update: " type "; "
#define VAR_ACCUM_LINEAR(type) VAR_ACCUM(type) "linear: " type "; "
#define VAR_SUMS(type)                                                                             \
  VAR(type) "gradient_accumulator: " type "; gradient_squared_accumulator: " type "; "
#define VAR_M(type) VAR(type) "m: " type "; "
#define VAR_M_V(type) VAR_M(type) "v: " type "; "
#define VAR_M_V_VHAT(type) VAR_M_V(type) "vhat: " type "; "
#define VAR_MS_MOM(type) VAR(type) "ms: " type "; mom: " type "; "
#define VAR_MG_MS_MOM(type) VAR(type) "mg: " type "; ms: " type "; mom: " type "; "

#define ADAM_SCALARS "beta1_power: T; beta2_power: T; lr: T; beta1: T; beta2: T; epsilon: T; "
#define RMS_SCALARS "lr: T; rho: T; momentum: T; epsilon: T; "
#define NESTEROV "; use_nesterov: bool = false"
#define UPDATES "; update_slots: bool = true"
#define MULTIPLIES "; multiply_linear_by_lr: bool = false"

static const struct cpu_op ops[] = {
    ON_BOTH("ApplyGradientDescent", VAR, "alpha: T; delta: T", LOCKING, RULE_DESCENT, 1, 2),
    ON_BOTH("ApplyProximalGradientDescent", VAR, "alpha: T; l1: T; l2: T; delta: T", LOCKING,
            RULE_PROXIMAL_DESCENT, 1, 4),
    SPARSE(ON_BOTH, "ProximalGradientDescent", VAR, "alpha: T; l1: T; l2: T; ", "", "",
           RULE_PROXIMAL_DESCENT, 1, 4),
    DENSE_AND_SPARSE(ON_BOTH, "Momentum", VAR_ACCUM, "lr: T; ", "; momentum: T", NESTEROV,
                     RULE_MOMENTUM, 2, 3, "use_nesterov"),
    DENSE_AND_SPARSE(ON_RESOURCES, "KerasMomentum", VAR_ACCUM, "lr: T; ", "; momentum: T", NESTEROV,
                     RULE_KERAS_MOMENTUM, 2, 3, "use_nesterov"),
    DENSE_AND_SPARSE(ON_BOTH, "Adagrad", VAR_ACCUM, "lr: T; ", "", UPDATES, RULE_ADAGRAD, 2, 3,
                     "update_slots"),
    DENSE_AND_SPARSE(ON_BOTH, "AdagradV2", VAR_ACCUM, "lr: T; epsilon: T; ", "", UPDATES,
                     RULE_ADAGRAD_V2, 2, 4, "update_slots"),
    DENSE_AND_SPARSE(ON_BOTH, "ProximalAdagrad", VAR_ACCUM, "lr: T; l1: T; l2: T; ", "", "",
                     RULE_PROXIMAL_ADAGRAD, 2, 5, .signs = "+00"),
    DENSE_AND_SPARSE(ON_BOTH, "AdagradDA", VAR_SUMS, "",
                     "; lr: T; l1: T; l2: T; global_step: int64", "", RULE_ADAGRAD_DA, 3, 3),
    DENSE_AND_SPARSE(ON_BOTH, "Adadelta", VAR_ACCUM_UPDATE, "lr: T; rho: T; epsilon: T; ", "", "",
                     RULE_ADADELTA, 3, 6),
    DENSE(ON_BOTH, "Adam", VAR_M_V, ADAM_SCALARS, "", NESTEROV, RULE_ADAM, 3, 9, "use_nesterov"),
    DENSE(ON_RESOURCES, "AdamWithAmsgrad", VAR_M_V_VHAT, ADAM_SCALARS, "", "", RULE_AMSGRAD, 4, 10),
    DENSE(ON_BOTH, "AdaMax", VAR_M_V, "beta1_power: T; lr: T; beta1: T; beta2: T; epsilon: T; ", "",
          "", RULE_ADAMAX, 3, 8),
    DENSE_AND_SPARSE(ON_BOTH, "RMSProp", VAR_MS_MOM, RMS_SCALARS, "", "", RULE_RMS_PROP, 3, 7),
    DENSE_AND_SPARSE(ON_BOTH, "CenteredRMSProp", VAR_MG_MS_MOM, RMS_SCALARS, "", "",
                     RULE_CENTERED_RMS_PROP, 4, 8),
    DENSE(ON_BOTH, "AddSign", VAR_M, "lr: T; alpha: T; sign_decay: T; beta: T; ", "", "",
          RULE_ADD_SIGN, 2, 6),
    DENSE(ON_BOTH, "PowerSign", VAR_M, "lr: T; logbase: T; sign_decay: T; beta: T; ", "", "",
          RULE_POWER_SIGN, 2, 6),
    DENSE_AND_SPARSE(ON_BOTH, "Ftrl", VAR_ACCUM_LINEAR, "", "; lr: T; l1: T; l2: T; lr_power: T",
                     MULTIPLIES, RULE_FTRL, 3, 3, "multiply_linear_by_lr", "+00-"),
    DENSE_AND_SPARSE(ON_BOTH, "FtrlV2", VAR_ACCUM_LINEAR, "",
                     "; lr: T; l1: T; l2: T; l2_shrinkage: T; lr_power: T", MULTIPLIES,
                     RULE_FTRL_V2, 3, 3, "multiply_linear_by_lr", "+000-"),
};

const struct cpu_family optimisers_family = {CPU_OPS(ops)};
