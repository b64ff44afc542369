/* The limits of docs/limits.md on graphs: what is just within one works on a small stack, and what
 * is far beyond it is refused in little memory. */
#include "api/protos.h"
#include "limits/confine.h"

#include <sys/mman.h>
#include <tfplug_tape.h>

enum {
  LITTLE_MIB = 64,
  CALL_DEPTH = 100,
  GRADIENT_DEPTH = 32,
  CONDITION_DEPTH = 1000,
  MOST_NODES = 4000000
};

static void run_confined(void **state) {
  confine(*(void (**)(const void *)) * state, NULL, LITTLE_MIB);
}

#define CONFINED(work)                                                                             \
  {                                                                                                \
#work, run_confined, NULL, test_teardown, &(void (*)(const void *)) {                          \
      work                                                                                         \
    }                                                                                              \
  }
#define WORK(name) static void name(__attribute__((unused)) const void *unused)

static struct pb repeated(struct pb piece, size_t count) {
  char *bytes = test_memory(count, piece.size);
  for (size_t i = 0; i < count; i++) {
    memcpy(bytes + i * piece.size, piece.data, piece.size);
  }
  return (struct pb){bytes, count * piece.size};
}

/* Messages. */

WORK(a_message_of_over_2_gib_is_refused_unread) {
  size_t size = (size_t)INT32_MAX + 1;
  void *bytes = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  TF_Status *status = test_status();
  TF_GraphImportGraphDef(test_graph(), &(TF_Buffer){bytes, size}, test_import_options(), status);
  assert_error(status, TF_RESOURCE_EXHAUSTED, "2 GiB");
}

WORK(too_many_nodes_are_refused) {
  struct pb nodes = repeated(PB_RAW("\x0a\x01\x0a"), MOST_NODES + 1);
  assert_error(import_with(nodes, NULL), TF_RESOURCE_EXHAUSTED, "more than 4000000 nodes");
}

WORK(too_many_outputs_are_refused) {
  struct pb body =
      PB(SIGNATURE("Wide", ARGUMENT("x", TF_FLOAT), RESULT("y", TF_FLOAT)), RETURN("y", "x"));
  for (int i = 0; i < 100; i++) {
    body = PB(body, BODY_NODE(test_format("n%d", i), "Unpack", INPUT("x"), T_FLOAT,
                              ATTR("num", pb_int(3, 1000000))));
  }
  assert_ok(IMPORT(LIBRARY(body), scalar_node("x", 1), NODE("y", "Wide", INPUT("x"))));
  assert_error(TRY_FETCH(output_named("y")).status, TF_RESOURCE_EXHAUSTED, "outputs in all");
}

WORK(a_rank_of_254_is_the_highest) {
  struct pb dim = PB_MESSAGE(2, pb_int(1, 1));
  for (int rank = 254; rank <= 255; rank++) {
    struct pb value =
        PB_MESSAGE(8, pb_int(1, TF_FLOAT), pb_field(2, repeated(dim, rank)), pb_float(5, 3));
    new_graph();
    TF_Status *status =
        IMPORT(NODE("x", "Const", TYPE_ATTR("dtype", TF_FLOAT), ATTR("value", value)),
               unary_node("y", "Neg", "x"));
    assert_error(status, rank == 254 ? TF_OK : TF_INVALID_ARGUMENT, rank == 254 ? "" : "254");
    assert_true(rank == 255 || value_at(fetch(output_named("y")), 0) == -3);
  }
}

WORK(attributes_nest_32_deep) {
  struct pb value = pb_int(3, 1);
  for (int depth = 1; depth <= 1000; depth++) {
    if (depth == 32 || depth == 33 || depth == 1000) {
      TF_Status *status = IMPORT(NODE(test_format("n%d", depth), "NoOp", ATTR("_deep", value)));
      assert_error(status, depth == 32 ? TF_OK : TF_INVALID_ARGUMENT, depth == 32 ? "" : "32 deep");
    }
    value = PB_MESSAGE(10, pb_string(1, "f"), PB_MESSAGE(2, pb_string(1, "a"), pb_field(2, value)));
  }
}

WORK(text_nests_100_deep) {
  struct pb text = PB(PB_RAW("node { "), repeated(PB_RAW("attr { value { func { "), 100000));
  TF_Status *status = test_status();
  tfp_model_open_memory(&(tfp_memory_file){"graph.pbtxt", text.data, text.size}, 1, NULL, status);
  assert_error(status, TF_INVALID_ARGUMENT, "100");
}

/* Constants. */

WORK(a_constant_may_not_expand_beyond_2_gib) {
  assert_error(IMPORT(const_node("x", TF_FLOAT, SHAPE(1 << 20, 1 << 20), pb_float(5, 1))),
               TF_INVALID_ARGUMENT, "2 GiB");
  struct pb long_string = pb_field(8, repeated(PB_RAW("s"), 100000));
  assert_error(IMPORT(const_node("x", TF_STRING, SHAPE(100000), long_string)), TF_INVALID_ARGUMENT,
               "2 GiB");
}

WORK(constants_may_not_expand_beyond_8_gib_together) {
  struct pb nodes = PB_NOTHING;
  for (int i = 0; i < 100; i++) {
    nodes = PB(nodes,
               const_node(test_format("n%d", i), TF_FLOAT, SHAPE(1 << 26), pb_float(5, (float)i)));
  }
  assert_error(import_with(nodes, NULL), TF_RESOURCE_EXHAUSTED, "8 GiB");
}

static struct pb unary_body(const char *name, struct pb nodes, const char *result) {
  return LIBRARY(SIGNATURE(name, ARGUMENT("x", TF_FLOAT), RESULT("y", TF_FLOAT)), nodes,
                 RETURN("y", result));
}

static struct pb body_constant(const char *name, TF_DataType dtype, struct dims shape,
                               struct pb values) {
  return BODY_NODE(
      name, "Const", TYPE_ATTR("dtype", dtype),
      ATTR("value", PB_MESSAGE(8, pb_int(1, dtype), pb_field(2, pb_shape(shape)), values)));
}

static struct pb branch_fields(const char *op, const char *condition, const char *then_name,
                               const char *else_name) {
  return PB(pb_string(2, op), INPUT(condition), INPUT("x"), TYPE_ATTR("Tcond", TF_FLOAT),
            TYPES_ATTR("Tin", TF_FLOAT), TYPES_ATTR("Tout", TF_FLOAT),
            FUNCTION_ATTR("then_branch", then_name, PB_NOTHING),
            FUNCTION_ATTR("else_branch", else_name, PB_NOTHING));
}

WORK(a_huge_fill_in_a_branch_that_is_not_taken_is_not_folded) {
  struct pb nodes =
      PB(body_constant("size", TF_INT32, SHAPE(1), pb_int(7, 1 << 28)),
         body_constant("one", TF_FLOAT, SCALAR, pb_float(5, 1)),
         BODY_NODE("ones", "Fill", INPUT("size:output:0"), INPUT("one:output:0"), T_FLOAT));
  assert_ok(
      IMPORT(PRODUCER(100), unary_body("Huge", nodes, "ones:output:0"),
             LIBRARY(unary_function("Flip", "Neg", "y")), placeholder_node("x", SCALAR),
             PB_MESSAGE(1, pb_string(1, "y"), branch_fields("StatelessIf", "x", "Flip", "Huge"))));
  feed(output_named("x"), F32(SCALAR, 2));
  assert_tensor(fetch(output_named("y")), F32(SCALAR, -2));
}

/* Functions. */

/* The body of F<level>, which uses the function `next`. */
typedef struct pb (*nesting)(const char *name, const char *next);

static struct pb calls_once(const char *name, const char *next) {
  return unary_body(name, BODY_NODE("a", next, INPUT("x")), "a:y:0");
}

static struct pb calls_twice(const char *name, const char *next) {
  return unary_body(
      name, PB(BODY_NODE("a", next, INPUT("x")), BODY_NODE("b", next, INPUT("a:y:0"))), "b:y:0");
}

/* Only one of the calls is needed. */
static struct pb branches_beside_an_idle_call(const char *name, const char *next) {
  return unary_body(
      name,
      PB(BODY_NODE("idle", next, INPUT("x")),
         PB_MESSAGE(3, pb_string(1, "a"), branch_fields("StatelessIf", "x", next, "Flip"))),
      "a:output:0");
}

static struct pb branches(const char *name, const char *next) {
  return unary_body(
      name, PB_MESSAGE(3, pb_string(1, "a"), branch_fields("StatelessIf", "x", next, "Flip")),
      "a:output:0");
}

/* It runs once, since it turns a positive number into a negative one. */
static struct pb loops(const char *name, const char *next) {
  return unary_body(name,
                    BODY_NODE("a", "StatelessWhile", INPUT("x"), TYPES_ATTR("T", TF_FLOAT),
                              FUNCTION_ATTR("cond", "Positive", PB_NOTHING),
                              FUNCTION_ATTR("body", next, PB_NOTHING)),
                    "a:output:0");
}

/* A graph in which y is -x, by way of that many functions inside each other. */
static struct pb nested(nesting nest, int depth) {
  struct pb *parts = test_memory((size_t)depth + 1, sizeof *parts);
  for (int i = 1; i < depth; i++) {
    parts[i] = nest(test_format("F%d", i), i + 1 < depth ? test_format("F%d", i + 1) : "Flip");
  }
  parts[0] = PB(PRODUCER(100), LIBRARY(unary_function("Flip", "Neg", "y")),
                LIBRARY(unary_function("Positive", "Relu", "activations")));
  parts[depth] = PB(placeholder_node("x", SCALAR), NODE("y", "F1", INPUT("x")));
  return pb_join(parts, depth + 1);
}

static void start_with(struct pb graph_def) {
  new_graph();
  assert_ok(import_with(graph_def, NULL));
  feed(output_named("x"), F32(SCALAR, 2));
}

static TF_Status *differentiate(TF_Output *gradient) {
  TF_Status *status = test_status();
  TF_AddGradients(test_graph(), (TF_Output[]){output_named("y")}, 1,
                  (TF_Output[]){output_named("x")}, 1, NULL, status, gradient);
  return status;
}

/* Runs y op by op under a tape. */
static TF_Status *record(struct pb graph_def) {
  TF_Status *status = test_status();
  tfp_model *model = tfp_model_open_memory(
      &(tfp_memory_file){"graph.pb", graph_def.data, graph_def.size}, 1, NULL, status);
  assert_ok(status);
  TFE_Context *context = TFE_NewContext(TFE_NewContextOptions(), status);
  TFE_TensorHandle *x = TFE_NewTensorHandle(F32(SCALAR, 2), status);
  tfp_tape *tape = tfp_tape_new(context, 0, status);
  tfp_tape_watch(tape, x, status);
  assert_ok(status);
  tfp_model_call(model, context, NULL, &x, 1, &(TFE_TensorHandle *){NULL}, 1, status);
  tfp_tape_delete(tape);
  return status;
}

WORK(calls_branches_and_loops_nest_100_deep) {
  const nesting ways[] = {calls_once, branches, loops};
  for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
    test_case("way %zu", i);
    start_with(nested(ways[i], CALL_DEPTH));
    assert_tensor(fetch(output_named("y")), F32(SCALAR, -2));
    assert_ok(record(nested(ways[i], CALL_DEPTH - 1)));
    for (int depth = CALL_DEPTH + 1; depth < 20 * CALL_DEPTH; depth *= 10) {
      start_with(nested(ways[i], depth));
      assert_error(TRY_FETCH(output_named("y")).status, TF_UNIMPLEMENTED, "100 deep");
      assert_error(differentiate(&(TF_Output){0}), TF_UNIMPLEMENTED, " deep");
      assert_error(record(nested(ways[i], depth)), TF_UNIMPLEMENTED, "100 deep");
      test_release();
    }
  }
}

WORK(gradients_pass_through_32_branches_or_loops) {
  const nesting ways[] = {calls_once, branches, branches_beside_an_idle_call, loops};
  for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
    test_case("way %zu", i);
    TF_Output gradient = {0};
    start_with(nested(ways[i], ways[i] == calls_once ? CALL_DEPTH - 1 : GRADIENT_DEPTH));
    assert_ok(differentiate(&gradient));
    assert_tensor(fetch(gradient), F32(SCALAR, -1));
  }
}

WORK(calls_that_double_at_each_level_are_refused_before_they_are_inlined) {
  start_with(nested(calls_twice, 60));
  assert_error(TRY_FETCH(output_named("y")).status, TF_RESOURCE_EXHAUSTED, "2000000 nodes");
  assert_error(differentiate(&(TF_Output){0}), TF_RESOURCE_EXHAUSTED, "2000000 nodes");
  assert_error(record(nested(calls_twice, 60)), TF_RESOURCE_EXHAUSTED, "2000000 nodes");
}

WORK(a_wide_node_counts_as_several) {
  struct pb wide =
      BODY_NODE("a", "AddN", repeated(INPUT("x"), 100000), T_FLOAT, ATTR("N", pb_int(3, 100000)));
  struct pb calls =
      PB(PRODUCER(100), unary_body("Wide", wide, "a:sum:0"), placeholder_node("x", SCALAR));
  const char *last = "x";
  struct pb parts[1000];
  for (int i = 0; i < 1000; i++) {
    const char *name = test_format("n%d", i);
    parts[i] = NODE(name, "Wide", INPUT(last));
    last = name;
  }
  start_with(PB(calls, pb_join(parts, 1000)));
  assert_error(TRY_FETCH(output_named(last)).status, TF_RESOURCE_EXHAUSTED, "2000000 nodes");
}

/* Two rows of Switch nodes, each with a predicate of its own, meet in one node. */
static struct outcome run_behind_switches(int count) {
  new_graph();
  TF_Output x = fed(F32(SCALAR, 2));
  TF_Output ends[] = {x, x};
  for (int i = 0; i < count; i++) {
    TF_Output *end = &ends[i > 0];
    *end = nth_output(OP("Switch", IN(*end), IN(OP("GreaterEqual", IN(x), IN(x)))), 1);
  }
  return TRY_FETCH(OP("AddV2", IN(ends[0]), IN(ends[1])));
}

WORK(a_node_may_depend_on_1000_predicates) {
  assert_tensor(outputs_of(run_behind_switches(CONDITION_DEPTH))[0], F32(SCALAR, 4));
  assert_error(run_behind_switches(5 * CONDITION_DEPTH).status, TF_UNIMPLEMENTED, "1000");
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      CONFINED(a_message_of_over_2_gib_is_refused_unread),
      CONFINED(too_many_nodes_are_refused),
      CONFINED(too_many_outputs_are_refused),
      CONFINED(a_rank_of_254_is_the_highest),
      CONFINED(attributes_nest_32_deep),
      CONFINED(text_nests_100_deep),
      CONFINED(a_constant_may_not_expand_beyond_2_gib),
      CONFINED(constants_may_not_expand_beyond_8_gib_together),
      CONFINED(a_huge_fill_in_a_branch_that_is_not_taken_is_not_folded),
      CONFINED(calls_branches_and_loops_nest_100_deep),
      CONFINED(gradients_pass_through_32_branches_or_loops),
      CONFINED(calls_that_double_at_each_level_are_refused_before_they_are_inlined),
      CONFINED(a_wide_node_counts_as_several),
      CONFINED(a_node_may_depend_on_1000_predicates),
  };
  if (argc > 1) {
    cmocka_set_test_filter(argv[1]);
  }
  return cmocka_run_group_tests(tests, NULL, NULL);
}
