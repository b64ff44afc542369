/* Functions without a graph, and the ops that a GraphDef uses. */
#include "api/protos.h"
#include "graph/library.h"
#include "graph/usage.h"
#include "host/host.h"

static tfp_bytes bytes_from(struct pb message) {
  return (tfp_bytes){message.data, message.size};
}

static void a_library_needs_no_graph_and_decodes_once(void **state) {
  (void)state;
  tfp_status *status = (tfp_status *)test_status();
  assert_int_equal(host_start(status), TFP_OK);
  struct library *library = library_create();
  struct function_batch batch = {0};
  assert_int_equal(batch_add(&batch, library, bytes_from(unary_function("f", "Identity", "output")),
                             NULL, status),
                   TFP_OK);
  assert_null(library_find(library, "f"));
  assert_int_equal(batch_commit(&batch, library, status), TFP_OK);
  batch_free(&batch);

  const struct function_body *body = NULL;
  const struct function_body *again = NULL;
  assert_int_equal(function_instantiate(library_find(library, "f"), NULL, &body, status), TFP_OK);
  assert_int_equal(function_instantiate(library_find(library, "f"), NULL, &again, status), TFP_OK);
  assert_ptr_equal(body, again);
  assert_true(body->arg_count == 1 && body->node_count == 2 && body->control_result_count == 0);
  assert_ptr_equal(body->results[0].node->inputs[0].node, body->nodes[0]);
  library_destroy(library);
}

static void the_fingerprint_ignores_the_order_of_attributes_but_not_of_inputs(void **state) {
  (void)state;
  struct pb n = ATTR("N", pb_int(3, 2));
  uint64_t first = function_def_fingerprint(
      bytes_from(BODY_NODE("n", "Op", INPUT("a"), INPUT("b"), T_FLOAT, n)));
  assert_true(first == function_def_fingerprint(
                           bytes_from(BODY_NODE("n", "Op", INPUT("a"), INPUT("b"), n, T_FLOAT))));
  assert_true(first != function_def_fingerprint(
                           bytes_from(BODY_NODE("n", "Op", INPUT("b"), INPUT("a"), T_FLOAT, n))));
}

/* "A:2 B:1 ", or the failure. */
static const char *usage_from(const char *root) {
  struct pb branches = ATTR("branches", PB_MESSAGE(1, PB_MESSAGE(9, pb_string(1, "left")),
                                                   PB_MESSAGE(9, pb_string(1, "loop"))));
  struct pb graph_def = PB(
      NODE("a", "A", INPUT("b")), NODE("b", "A", INPUT("a:1")),
      NODE("pick", "Pick", INPUT("^a"), branches), NODE("direct", "left", PB_NOTHING),
      NODE("save", "Call", FUNCTION_ATTR("f", "saver", PB_NOTHING)),
      LIBRARY(unary_function("left", "B", "y")), LIBRARY(unary_function("loop", "loop", "y")),
      LIBRARY(unary_function("saver", "Save", "y")), LIBRARY(unary_function("idle", "Idle", "y")));
  TF_Status *status = test_status();
  struct op_usage usage = {0};
  op_usage_list(bytes_from(graph_def), root == NULL ? NULL : &root, 1, &usage,
                (tfp_status *)status);
  const char *text = TF_Message(status);
  for (size_t i = 0; i < usage.ops.count; i++) {
    text = test_format("%s%s:%zu ", text, usage.ops.items[i].op, usage.ops.items[i].count);
  }
  op_usage_free(&usage);
  return text;
}

static void usage_follows_edges_and_calls(void **state) {
  (void)state;
  assert_string_equal(usage_from("pick:0"), "A:2 B:1 Pick:1 ");
  assert_string_equal(usage_from("direct"), "B:1 ");
  assert_string_equal(usage_from(NULL), "A:2 B:1 Call:1 Pick:1 Save:1 ");
  assert_contains(usage_from("absent"), "no node 'absent'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_library_needs_no_graph_and_decodes_once),
      TEST(the_fingerprint_ignores_the_order_of_attributes_but_not_of_inputs),
      TEST(usage_follows_edges_and_calls),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
