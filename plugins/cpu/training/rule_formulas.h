/* The optimisers' formulas, written once for both precisions. The file that includes this supplies
 * `element`, `vec` with the functions used here, and RULE_TABLE, the name to export. */
#ifndef PLUGINS_CPU_TRAINING_RULE_FORMULAS_H
#define PLUGINS_CPU_TRAINING_RULE_FORMULAS_H

/* One vector of each of rule_run's arrays, and its scalars in every lane. */
struct lanes {
  vec state[RULE_MOST_STATES];
  vec gradient;
  vec scalar[RULE_MOST_SCALARS];
  bool option;
};

/* Zero and NaN pass. */
VEC_INLINE vec sign_of(vec x) {
  vec one = vec_splat(1);
  return vec_select(vec_less(x, vec_splat(0)), -one, vec_select(vec_less(vec_splat(0), x), one, x));
}

VEC_INLINE vec larger(vec a, vec b) {
  return vec_select(vec_less(a, b), b, a);
}

/* Moves x towards zero by `amount`, and no further. */
VEC_INLINE vec shrink(vec x, vec amount) {
  return sign_of(x) * larger(vec_abs(x) - amount, vec_splat(0));
}

VEC_INLINE vec decay(vec *average, vec x, vec rate) {
  return *average += (x - *average) * (1 - rate);
}

VEC_INLINE void descent(struct lanes *x) {
  x->state[0] -= x->gradient * x->scalar[0];
}

VEC_INLINE void descend_proximally(struct lanes *x, vec rate) {
  vec l1 = x->scalar[1];
  vec l2 = x->scalar[2];
  x->state[0] =
      shrink(x->state[0] - x->gradient * rate, rate * larger(l1, vec_splat(0))) / (1 + l2 * rate);
}

VEC_INLINE void proximal_descent(struct lanes *x) {
  descend_proximally(x, x->scalar[0]);
}

VEC_INLINE void momentum(struct lanes *x) {
  vec rate = x->scalar[0];
  vec inertia = x->scalar[1];
  vec velocity = x->state[1] = x->state[1] * inertia + x->gradient;
  x->state[0] -= x->option ? x->gradient * rate + velocity * inertia * rate : velocity * rate;
}

VEC_INLINE void keras_momentum(struct lanes *x) {
  vec step = x->gradient * x->scalar[0];
  vec inertia = x->scalar[1];
  vec velocity = x->state[1] = x->state[1] * inertia - step;
  x->state[0] += x->option ? velocity * inertia - step : velocity;
}

VEC_INLINE vec accumulated_root(struct lanes *x, bool accumulates) {
  if (accumulates) {
    x->state[1] += x->gradient * x->gradient;
  }
  return vec_sqrt(x->state[1]);
}

VEC_INLINE void adagrad(struct lanes *x) {
  x->state[0] -= x->gradient * x->scalar[0] / accumulated_root(x, x->option);
}

VEC_INLINE void adagrad_v2(struct lanes *x) {
  x->state[0] -= x->gradient * x->scalar[0] / (accumulated_root(x, x->option) + x->scalar[1]);
}

VEC_INLINE void proximal_adagrad(struct lanes *x) {
  descend_proximally(x, x->scalar[0] / accumulated_root(x, true));
}

VEC_INLINE void adagrad_da(struct lanes *x) {
  vec rate = x->scalar[0];
  vec l1 = larger(x->scalar[1], vec_splat(0));
  vec l2 = x->scalar[2];
  vec steps = x->scalar[3];
  vec sum = x->state[1] += x->gradient;
  vec squares = x->state[2] += x->gradient * x->gradient;
  x->state[0] = -rate * shrink(sum, steps * l1) / (l2 * steps * rate + vec_sqrt(squares));
}

VEC_INLINE void adadelta(struct lanes *x) {
  vec rho = x->scalar[1];
  vec epsilon = x->scalar[2];
  vec squares = x->state[1] = x->state[1] * rho + x->gradient * x->gradient * (1 - rho);
  vec step = vec_sqrt(x->state[2] + epsilon) / vec_sqrt(squares + epsilon) * x->gradient;
  x->state[0] -= step * x->scalar[0];
  x->state[2] = x->state[2] * rho + step * step * (1 - rho);
}

VEC_INLINE void adam_family(struct lanes *x, bool keeps_largest) {
  vec rate = x->scalar[2] * vec_sqrt(1 - x->scalar[1]) / (1 - x->scalar[0]);
  vec beta1 = x->scalar[3];
  vec mean = decay(&x->state[1], x->gradient, beta1);
  vec squares = decay(&x->state[2], x->gradient * x->gradient, x->scalar[4]);
  if (keeps_largest) {
    squares = x->state[3] = larger(x->state[3], squares);
  }
  vec direction = x->option ? x->gradient * (1 - beta1) + beta1 * mean : mean;
  x->state[0] -= direction * rate / (vec_sqrt(squares) + x->scalar[5]);
}

VEC_INLINE void adam(struct lanes *x) {
  adam_family(x, false);
}

VEC_INLINE void amsgrad(struct lanes *x) {
  adam_family(x, true);
}

VEC_INLINE void adamax(struct lanes *x) {
  vec rate = x->scalar[1] / (1 - x->scalar[0]);
  vec mean = decay(&x->state[1], x->gradient, x->scalar[2]);
  vec bound = x->state[2] = larger(x->scalar[3] * x->state[2], vec_abs(x->gradient));
  x->state[0] -= rate * (mean / (bound + x->scalar[4]));
}

VEC_INLINE void descend_by_spread(struct lanes *x, vec *velocity, vec spread) {
  *velocity =
      *velocity * x->scalar[2] + x->gradient * x->scalar[0] / vec_sqrt(spread + x->scalar[3]);
  x->state[0] -= *velocity;
}

VEC_INLINE void rms_prop(struct lanes *x) {
  descend_by_spread(x, &x->state[2], decay(&x->state[1], x->gradient * x->gradient, x->scalar[1]));
}

VEC_INLINE void centered_rms_prop(struct lanes *x) {
  vec mean = decay(&x->state[1], x->gradient, x->scalar[1]);
  vec squares = decay(&x->state[2], x->gradient * x->gradient, x->scalar[1]);
  descend_by_spread(x, &x->state[3], squares - mean * mean);
}

/* Positive where the gradient and its average point the same way. */
VEC_INLINE vec agreement(struct lanes *x) {
  vec beta = x->scalar[3];
  vec mean = x->state[1] = x->state[1] * beta + x->gradient * (1 - beta);
  return x->scalar[2] * sign_of(x->gradient) * sign_of(mean);
}

VEC_INLINE void add_sign(struct lanes *x) {
  x->state[0] -= x->scalar[0] * (x->scalar[1] + agreement(x)) * x->gradient;
}

VEC_INLINE void power_sign(struct lanes *x) {
  x->state[0] -= x->scalar[0] * vec_exp(x->scalar[1] * agreement(x)) * x->gradient;
}

VEC_INLINE void follow_leader(struct lanes *x, vec pull, vec power) {
  vec scale = x->option ? x->scalar[0] : vec_splat(1);
  vec divisor = x->option ? vec_splat(1) : x->scalar[0];
  vec before = vec_power(x->state[1], -power);
  vec after = vec_power(x->state[1] += x->gradient * x->gradient, -power);
  vec linear = x->state[2] += pull * scale - (after - before) / divisor * x->state[0];
  vec l1 = x->scalar[1] * scale;
  vec solution = (l1 * sign_of(linear) - linear) / (after / divisor + 2 * x->scalar[2] * scale);
  x->state[0] = vec_select(vec_less(l1, vec_abs(linear)), solution, vec_splat(0));
}

VEC_INLINE void ftrl(struct lanes *x) {
  follow_leader(x, x->gradient, x->scalar[3]);
}

VEC_INLINE void ftrl_v2(struct lanes *x) {
  follow_leader(x, x->gradient + 2 * x->scalar[3] * x->state[0], x->scalar[4]);
}

typedef void (*formula)(struct lanes *x);

VEC_INLINE void apply_at(const struct rule_run *run, struct lanes *x, int states, formula apply,
                         int64_t first, int64_t count) {
  x->gradient = vec_load_some((const element *)run->gradient + first, count);
#pragma GCC unroll 4
  for (int i = 0; i < states; i++) {
    x->state[i] = vec_load_some((const element *)run->states[i] + first, count);
  }
  apply(x);
#pragma GCC unroll 4
  for (int i = 0; i < states; i++) {
    vec_store_some((element *)run->states[i] + first, x->state[i], count);
  }
}

VEC_INLINE void apply_along(const struct rule_run *given, int states, formula apply) {
  const struct rule_run run = *given; /* which the stores cannot change */
  struct lanes x = {.option = run.option};
#pragma GCC unroll 6
  for (int i = 0; i < RULE_MOST_SCALARS; i++) {
    x.scalar[i] = vec_splat((element)run.scalars[i]);
  }
  int64_t first = 0;
  for (; first + VEC_LANES <= run.count; first += VEC_LANES) {
    apply_at(&run, &x, states, apply, first, VEC_LANES);
  }
  if (VEC_LANES > 1 && first < run.count) {
    apply_at(&run, &x, states, apply, first, run.count - first);
  }
}

#define RULE_LOOP(name, states)                                                                    \
  static void name##_loop(const struct rule_run *run) {                                            \
    apply_along(run, states, name);                                                                \
  }
RULE_LOOP(adadelta, 3)
RULE_LOOP(adagrad, 2)
RULE_LOOP(adagrad_da, 3)
RULE_LOOP(adagrad_v2, 2)
RULE_LOOP(adam, 3)
RULE_LOOP(adamax, 3)
RULE_LOOP(add_sign, 2)
RULE_LOOP(amsgrad, 4)
RULE_LOOP(centered_rms_prop, 4)
RULE_LOOP(descent, 1)
RULE_LOOP(ftrl, 3)
RULE_LOOP(ftrl_v2, 3)
RULE_LOOP(keras_momentum, 2)
RULE_LOOP(momentum, 2)
RULE_LOOP(power_sign, 2)
RULE_LOOP(proximal_adagrad, 2)
RULE_LOOP(proximal_descent, 1)
RULE_LOOP(rms_prop, 3)

const struct rule_loops RULE_TABLE = {{
    [RULE_ADADELTA] = adadelta_loop,
    [RULE_ADAGRAD] = adagrad_loop,
    [RULE_ADAGRAD_DA] = adagrad_da_loop,
    [RULE_ADAGRAD_V2] = adagrad_v2_loop,
    [RULE_ADAM] = adam_loop,
    [RULE_ADAMAX] = adamax_loop,
    [RULE_ADD_SIGN] = add_sign_loop,
    [RULE_AMSGRAD] = amsgrad_loop,
    [RULE_CENTERED_RMS_PROP] = centered_rms_prop_loop,
    [RULE_DESCENT] = descent_loop,
    [RULE_FTRL] = ftrl_loop,
    [RULE_FTRL_V2] = ftrl_v2_loop,
    [RULE_KERAS_MOMENTUM] = keras_momentum_loop,
    [RULE_MOMENTUM] = momentum_loop,
    [RULE_POWER_SIGN] = power_sign_loop,
    [RULE_PROXIMAL_ADAGRAD] = proximal_adagrad_loop,
    [RULE_PROXIMAL_DESCENT] = proximal_descent_loop,
    [RULE_RMS_PROP] = rms_prop_loop,
}};

#endif
