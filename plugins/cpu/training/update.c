/* Turns the steps of an update into instructions for the accumulator, and runs those. */
#include "cpu/training/update.h"

#include "cpu/math/loop.h"
#include "cpu/math/tasks.h"
#include "cpu/training/accumulator.h"
#include "cpu/training/families.h"
#include "cpu/training/subnormals.h"
#include "sdk/arguments.h"

#include <string.h>

static const struct operation {
  const char *op;
  int32_t arity;
  enum opcode opcode;
  enum opcode reversed; /* for when the accumulator has the second argument */
} operations[] = {
    {"Abs", 1, OPCODE_ABS},
    {"Add", 2, OPCODE_ADD, OPCODE_ADD},
    {"AddV2", 2, OPCODE_ADD, OPCODE_ADD},
    {"Div", 2, OPCODE_DIVIDE, OPCODE_DIVIDE_INTO},
    {"Maximum", 2, OPCODE_MAXIMUM},
    {"Minimum", 2, OPCODE_MINIMUM},
    {"Mul", 2, OPCODE_MULTIPLY, OPCODE_MULTIPLY},
    {"Neg", 1, OPCODE_NEGATE},
    {"RealDiv", 2, OPCODE_DIVIDE, OPCODE_DIVIDE_INTO},
    {"Rsqrt", 1, OPCODE_RSQRT},
    {"Sqrt", 1, OPCODE_SQRT},
    {"Square", 1, OPCODE_SQUARE},
    {"Sub", 2, OPCODE_SUBTRACT, OPCODE_SUBTRACT_FROM},
};

static const struct operation *operation_of(const char *op) {
  for (size_t i = 0; i < COUNT_OF(operations); i++) {
    if (strcmp(operations[i].op, op) == 0) {
      return &operations[i];
    }
  }
  return NULL;
}

bool update_has_step(const char *op) {
  return operation_of(op) != NULL;
}

/* A step takes a load, its operation and a store at most. */
enum { MOST_INSTRUCTIONS = 3 * UPDATE_MOST_STEPS, NO_VALUE = -1 };

/* An instruction whose place is still the number of a value. */
struct order {
  enum opcode opcode;
  int32_t value;
};

struct update_plan {
  tfp_shape shape;
  int64_t count;
  int32_t variable_count;
  int32_t order_count;
  struct order orders[MOST_INSTRUCTIONS];
  struct division chunks;
};

static void add_order(struct update_plan *plan, enum opcode opcode, int32_t value) {
  plan->orders[plan->order_count++] = (struct order){opcode, value};
}

/* A step that nothing fetches from its place need not be stored there. */
static void drop_needless_stores(struct update_plan *plan) {
  bool is_fetched[UPDATE_MOST_VALUES] = {false};
  for (int32_t i = 0; i < plan->order_count; i++) {
    is_fetched[plan->orders[i].value] |= plan->orders[i].opcode != OPCODE_STORE;
  }
  int32_t count = plan->order_count;
  plan->order_count = 0;
  for (int32_t i = 0; i < count; i++) {
    struct order order = plan->orders[i];
    if (order.value < plan->variable_count || is_fetched[order.value]) {
      add_order(plan, order.opcode, order.value);
    }
  }
}

static void translate_steps(const tfp_call *call, struct update_plan *plan) {
  const tfp_attr *steps = attr_of(call->attrs, "steps");
  const int64_t *arguments = attr_of(call->attrs, "arguments")->ints;
  const int64_t *targets = attr_of(call->attrs, "targets")->ints;
  int32_t homes[UPDATE_MOST_VALUES];
  for (int32_t i = 0; i < UPDATE_MOST_VALUES; i++) {
    homes[i] = i;
  }
  int32_t held = NO_VALUE;
  for (int32_t i = 0; i < steps->count; i++, arguments += STEP_ARGUMENTS) {
    const struct operation *operation = operation_of(steps->strings[i].data);
    int32_t first = homes[arguments[0]];
    int32_t second = operation->arity == 2 ? homes[arguments[1]] : 0;
    if (held != first && held == second && operation->reversed != OPCODE_NONE) {
      add_order(plan, operation->reversed, first);
    } else {
      if (held != first) {
        add_order(plan, OPCODE_LOAD, first);
      }
      add_order(plan, operation->opcode, second);
    }
    held = targets[i] == NO_TARGET ? call->input_count + i : (int32_t)targets[i];
    homes[call->input_count + i] = held;
    add_order(plan, OPCODE_STORE, held);
  }
  drop_needless_stores(plan);
}

static tfp_code plan_update(tfp_call *call) {
  struct update_plan *plan = call->plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  plan->shape = attr_of(call->attrs, "shape")->shapes[0];
  plan->count = shape_count(plan->shape);
  plan->variable_count = (int32_t)attr_int(call->attrs, "N");
  for (int32_t i = plan->variable_count; i < call->input_count; i++) {
    TRY(call->inputs[i]->count == 1 ? TFP_OK : expect_shape(call, i, "an operand", plan->shape));
  }
  translate_steps(call, plan);
  int64_t chunk = SIMD_PICK(accumulator)->chunk;
  plan->chunks = divide_work(call, divide_up(plan->count, chunk), chunk, plan->order_count / 3 + 1);
  return TFP_OK;
}

struct update_run {
  const tfp_call *call;
  const tfp_tensor *const *variables;
};

/* A chunk for each value. */
typedef float slots[UPDATE_MOST_VALUES][ACCUMULATOR_MOST_FLOATS];

static const tfp_tensor *input_at(const struct update_run *run, int32_t input) {
  const struct update_plan *plan = run->call->plan;
  return input < plan->variable_count ? run->variables[input] : run->call->inputs[input];
}

/* With `streams`, the inputs that have all elements are used where they lie. */
static void run_orders(const struct update_run *run, slots room, bool streams, int64_t first,
                       int64_t end) {
  const struct update_plan *plan = run->call->plan;
  struct instruction instructions[MOST_INSTRUCTIONS];
  for (int32_t i = 0; i < plan->order_count; i++) {
    int32_t value = plan->orders[i].value;
    bool moves = streams && value < run->call->input_count && input_at(run, value)->count > 1;
    instructions[i] = (struct instruction){
        plan->orders[i].opcode, moves ? input_at(run, value)->data : room[value], moves ? -1 : 0};
  }
  uint64_t mode = flush_subnormals();
  SIMD_PICK(accumulator)->run(instructions, plan->order_count, first, end);
  restore_float_mode(mode);
}

/* Repeats the last of `count` elements up to the end of the chunk. */
static void fill_slot(float *slot, const float *from, int64_t count) {
  memcpy(slot, from, (size_t)count * sizeof *slot);
  apply_loop(VECTOR_FILL, slot + count, from + count - 1, NULL,
             SIMD_PICK(accumulator)->chunk - count);
}

static void update_last_chunk(const struct update_run *run, slots room, int64_t first) {
  const struct update_plan *plan = run->call->plan;
  int64_t count = plan->count - first;
  for (int32_t i = 0; i < run->call->input_count; i++) {
    if (input_at(run, i)->count > 1) {
      fill_slot(room[i], (const float *)input_at(run, i)->data + first, count);
    }
  }
  run_orders(run, room, false, 0, 1);
  for (int32_t i = 0; i < plan->variable_count; i++) {
    memcpy((float *)run->variables[i]->data + first, room[i], (size_t)count * sizeof(float));
  }
}

static void update_chunks(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const struct update_run *run = context;
  const struct update_plan *plan = run->call->plan;
  int64_t chunk = SIMD_PICK(accumulator)->chunk;
  _Alignas(64) slots room;
  for (int32_t i = 0; i < run->call->input_count; i++) {
    if (input_at(run, i)->count == 1) {
      fill_slot(room[i], input_at(run, i)->data, 1);
    }
  }
  int64_t whole = min_i64(end, plan->count / chunk);
  run_orders(run, room, true, first * chunk, whole * chunk);
  if (whole < end) {
    update_last_chunk(run, room, whole * chunk);
  }
}

static tfp_code edit_variables(void *context, const tfp_tensor *const *values, tfp_status *status) {
  tfp_call *call = context;
  const struct update_plan *plan = call->plan;
  for (int32_t i = 0; i < plan->variable_count; i++) {
    TRY(expect_variable_type(call, values[i], TFP_FLOAT));
    if (!same_shape(shape_of(values[i]), plan->shape)) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "a variable of shape %s cannot be updated with %s",
                  shape_text(values[i]).text, view_text(plan->shape).text);
    }
  }
  run_divided(call, &plan->chunks, update_chunks, &(struct update_run){call, values});
  return TFP_OK;
}

static tfp_code run_update(tfp_call *call) {
  const struct update_plan *plan = call->plan;
  return host->variable->edit_together(call->inputs, plan->variable_count, edit_variables, call,
                                       call->status);
}

static const struct cpu_op ops[] = {
    {CPU_OP(UPDATE_OP, "variables: N * resource; operands: M * float", NULL,
            "N: int >= 1; M: int >= 0; shape: shape; steps: list(string) >= 1; "
            "arguments: list(int); targets: list(int)"),
     .op.flags = TFP_OP_STATEFUL, .kernel.plan = plan_update, .kernel.run = run_update},
};

const struct cpu_family update_family = {CPU_OPS(ops)};
