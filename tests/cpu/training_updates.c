/* Assignments that are fused into one update, against the same ops run apart. */
#include "support/support.h"

enum { VARIABLES = 3, MOST_VALUES = 64 };

/* A random program of reads, arithmetic and assignments, and its effect. Each node runs after the
 * last stateful one, as in a tf.function. */
struct program {
  struct dims shape;
  TF_Output handles[VARIABLES];
  TF_Tensor *contents[VARIABLES];
  TF_Output last;
  int count;
  TF_Output outputs[MOST_VALUES];
  TF_Tensor *values[MOST_VALUES];
};

static const char *const arithmetic[] = {"AddV2",   "Sub",    "Mul", "RealDiv", "Maximum",
                                         "Minimum", "Square", "Neg", "Abs",     "Tanh"};
enum { ADD, SUBTRACT, FIRST_UNARY = 6, OPERATIONS = 10 };

static TF_Tensor *noise(struct dims shape) {
  return random_tensor(TF_FLOAT, shape, 0.5, 2);
}

static TF_Tensor *compute(int operation, TF_Tensor *x, TF_Tensor *y) {
  return RUN_OP(arithmetic[operation], IN(x), operation < FIRST_UNARY ? IN(y) : NOTHING);
}

static int note(struct program *program, TF_Output output, TF_Tensor *value) {
  program->outputs[program->count] = output;
  program->values[program->count] = value;
  return program->count++;
}

static int read_variable(struct program *program, int64_t variable) {
  program->last = OP("ReadVariableOp", IN(program->handles[variable]), ATTR_TYPE("dtype", TF_FLOAT),
                     AFTER(program->last));
  return note(program, program->last, program->contents[variable]);
}

/* Now and then an earlier value, which may be an old one of a variable. */
static int any_whole_value(struct program *program, int depth) {
  int64_t choice = random_int(0, 9);
  if (choice == 0) {
    return (int)random_int(0, program->count - 1);
  }
  if (depth == 0) {
    return choice < 4 ? 0 : read_variable(program, random_int(0, VARIABLES - 1));
  }
  int operation = (int)random_int(0, OPERATIONS - 1);
  int x = any_whole_value(program, depth - 1);
  if (operation < FIRST_UNARY && choice < 5) {
    TF_Tensor *number = noise(SCALAR);
    TF_Output scalar = fed(number);
    return choice % 2
               ? note(program, OP(arithmetic[operation], IN(scalar), IN(program->outputs[x])),
                      compute(operation, number, program->values[x]))
               : note(program, OP(arithmetic[operation], IN(program->outputs[x]), IN(scalar)),
                      compute(operation, program->values[x], number));
  }
  int y = operation < FIRST_UNARY ? any_whole_value(program, depth - 1) : x;
  TF_Output result = OP(arithmetic[operation], IN(program->outputs[x]),
                        operation < FIRST_UNARY ? IN(program->outputs[y]) : NOTHING);
  return note(program, result, compute(operation, program->values[x], program->values[y]));
}

static void assign(struct program *program, int64_t variable, int value) {
  static const char *const ops[] = {"AssignAddVariableOp", "AssignSubVariableOp",
                                    "AssignVariableOp"};
  int kind = (int)random_int(ADD, SUBTRACT + 1);
  program->last =
      OP(ops[kind], IN(program->handles[variable]), IN(program->outputs[value]),
         AFTER(program->last), kind > SUBTRACT ? ATTR_BOOL("validate_shape", true) : NOTHING);
  program->contents[variable] =
      kind > SUBTRACT ? program->values[value]
                      : compute(kind, program->contents[variable], program->values[value]);
}

static void start(struct program *program, struct dims shape) {
  new_graph();
  *program = (struct program){shape};
  for (int i = 0; i < VARIABLES; i++) {
    program->handles[i] =
        OP("VarHandleOp", ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", shape),
           ATTR_STRING("shared_name", test_format("v%d", i)));
    program->contents[i] = noise(shape);
    RUN_TARGETS(OP("AssignVariableOp", IN(program->handles[i]), CONSTANT(program->contents[i])));
  }
  TF_Tensor *gradient = noise(shape);
  program->last = fed(gradient);
  note(program, program->last, gradient);
}

static void expect_contents(const struct program *program) {
  for (int i = 0; i < VARIABLES; i++) {
    TF_Output read = OP("ReadVariableOp", IN(program->handles[i]), ATTR_TYPE("dtype", TF_FLOAT));
    assert_tensor(fetch(read), program->contents[i]);
  }
}

static void any_assignments_give_the_bits_that_they_give_apart(void **state) {
  (void)state;
  for (int trial = 0; trial < 400; trial++) {
    test_case("trial %d", trial);
    use_threads(trial % 50 == 0 ? 3 : 1);
    struct program program;
    start(&program, trial % 50 == 0  ? SHAPE(333, 101)
                    : trial % 7 == 0 ? SCALAR
                                     : SHAPE(random_int(1, 150)));
    for (int64_t i = random_int(1, 5); i > 0; i--) {
      int value = any_whole_value(&program, (int)random_int(1, 2));
      assign(&program, trial % 3 == 0 ? random_int(0, VARIABLES - 1) : i % VARIABLES, value);
    }
    int fetched = trial % 4 == 0 ? (int)random_int(0, program.count - 1) : 0;
    TF_Tensor **results = outputs_of(try_run(&program.outputs[fetched], 1, &program.last, 1));
    assert_tensor(results[0], program.values[fetched]);
    expect_contents(&program);
    test_release();
  }
}

static void an_update_of_the_wrong_shape_changes_nothing(void **state) {
  (void)state;
  struct program program;
  start(&program, SHAPE(6));
  TF_Output handle = OP("VarHandleOp", ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", ANY_SHAPE),
                        ATTR_STRING("shared_name", "v0"));
  TF_Output step = OP("AssignSubVariableOp", IN(handle), IN(OP("Square", FED(noise(SHAPE(2, 3))))));
  assert_error(try_run(NULL, 0, &step, 1).status, TF_INVALID_ARGUMENT, "[2,3]");
  expect_contents(&program);
}

static void a_decaying_average_reaches_zero(void **state) {
  (void)state;
#if !defined(__SSE__) && !defined(__aarch64__)
  skip();
#endif
  struct program program;
  start(&program, SHAPE(6));
  TF_Output old = program.outputs[read_variable(&program, 0)];
  TF_Output decay =
      OP("AssignVariableOp", IN(program.handles[0]),
         IN(OP("Mul", IN(old), CONSTANT(F32(SCALAR, 0.6)))), ATTR_BOOL("validate_shape", true));
  TF_Output momentum =
      OP("ResourceApplyMomentum", IN(program.handles[1]), IN(program.handles[2]),
         CONSTANT(F32(SCALAR, 0)), CONSTANT(F32(SHAPE(6), 0)), CONSTANT(F32(SCALAR, 0.6)));
  for (int step = 0; step < 250; step++) {
    RUN_TARGETS(decay, momentum);
  }
  program.contents[0] = program.contents[2] = F32(SHAPE(6), 0);
  expect_contents(&program);
  assert_tensor(RUN_OP("Mul", IN(F32(SCALAR, 0x1p-126)), IN(F32(SCALAR, 0.5))),
                F32(SCALAR, 0x1p-127));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(any_assignments_give_the_bits_that_they_give_apart),
      TEST(an_update_of_the_wrong_shape_changes_nothing),
      TEST(a_decaying_average_reaches_zero),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
