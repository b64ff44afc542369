/* The tfp_model calls: descriptions, names, and inputs that do not fit. */
#include "model/fixtures.h"
#include "support/models.h"

#include <string.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__})

static tfp_model *inspect(const char *folder, const char *tags) {
  TF_Status *status = test_status();
  const tfp_model_options options = {sizeof options, .tags = tags};
  tfp_model *model = tfp_model_inspect(folder, &options, status);
  assert_ok(status);
  return test_defer(close_model, model);
}

static void signatures_are_described(void **state) {
  (void)state;
  const tfp_signature *const *signatures = tfp_model_signatures(inspect(fixture("branches"), NULL));
  assert_string_equal(signatures[0]->name, "serving_default");
  assert_string_equal(signatures[0]->method, "tensorflow/serving/predict");
  assert_null(signatures[1]);
  assert_int_equal(signatures[0]->input_count, 3);
  assert_int_equal(signatures[0]->output_count, 3);

  const tfp_signature_tensor *const *inputs = signatures[0]->inputs;
  assert_string_equal(inputs[0]->name, "note");
  assert_int_equal(inputs[0]->dtype, TF_STRING);
  assert_int_equal(inputs[1]->rank, 0);
  assert_string_equal(inputs[2]->graph_name, "serving_default_x:0");
  assert_true(dims_equal(dims_from(inputs[2]->dims, inputs[2]->rank), SHAPE(-1, 3)));
  assert_null(inputs[3]);
  assert_int_equal(tfp_model_signatures(inspect(fixture("echo"), NULL))[0]->inputs[0]->rank, -1);
}

static void tags_default_to_serving(void **state) {
  (void)state;
  assert_string_equal(tfp_model_tags(inspect(fixture("legacy"), NULL)), "serve");
  assert_string_equal(tfp_model_tags(inspect(fixture("legacy"), "gpu, serve")), "serve,gpu");
}

static void wrong_names_list_the_right_ones(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_null(tfp_model_signature(inspect(fixture("updating"), NULL), NULL, status));
  assert_error(status, TF_NOT_FOUND, "add_to_bias, predict, set_weights");

  const tfp_signature *signature =
      tfp_model_signature(inspect(fixture("branches"), NULL), NULL, status);
  assert_ok(status);
  assert_int_equal(tfp_signature_input(signature, "which", status), 1);
  assert_int_equal(tfp_signature_input(signature, "y", status), -1);
  assert_error(status, TF_INVALID_ARGUMENT, "no input 'y'; name one of: note, which, x");
  assert_int_equal(tfp_signature_output(signature, NULL, status), -1);
  assert_error(status, TF_INVALID_ARGUMENT, "steps, words, y");
}

static void names_may_come_in_any_order(void **state) {
  (void)state;
  tfp_model *model = open_model(fixture("branches"), 1);
  struct recorded_case recorded = read_case(model, "branches", 2);
  TF_Tensor *inputs[] = {recorded.inputs[2], recorded.inputs[0], recorded.inputs[1]};
  TF_Tensor *outputs[2];
  TF_Status *status = test_status();
  tfp_model_run(model, "serving_default", NAMES("x", "note", "which"), inputs, 3,
                NAMES("y", "steps"), outputs, 2, status);
  assert_ok(status);
  assert_close(test_own(outputs[0]), recorded.outputs[2], 1e-5);
  assert_tensor(test_own(outputs[1]), recorded.outputs[0]);
}

static void an_input_with_a_default_is_optional(void **state) {
  (void)state;
  tfp_model *model = open_model(fixture("legacy"), 1);
  TF_Tensor *inputs[] = {F32(SHAPE(1), 2), F32(SCALAR, 100)};
  TF_Status *status = test_status();
  for (int count = 1; count <= 2; count++) {
    TF_Tensor *y;
    tfp_model_run(model, NULL, NAMES("x", "shift"), inputs, count, NAMES("y"), &y, 1, status);
    assert_ok(status);
    assert_tensor(test_own(y), F32(SHAPE(1), count == 1 ? 6 : 106));
  }
}

static TF_Status *refusal(tfp_model *model, const char *const *names, TF_Tensor *const *inputs,
                          int count) {
  TF_Status *status = test_status();
  TF_Tensor *output = inputs[0];
  tfp_model_run(model, NULL, names, inputs, count, NULL, &output, 1, status);
  assert_null(output);
  return status;
}

static void inputs_that_do_not_fit_are_refused(void **state) {
  (void)state;
  tfp_model *model = open_model(fixture("attention"), 1);
  TF_Tensor *ids = zeros(TF_INT32, SHAPE(1, 2));
  TF_Tensor *mask = zeros(TF_BOOL, SHAPE(1, 2));
  assert_error(refusal(model, NULL, OUTPUTS(zeros(TF_INT64, SHAPE(1, 2)), mask)),
               TF_INVALID_ARGUMENT, "'ids' must be int32, but is int64");
  assert_error(refusal(model, NULL, OUTPUTS(ids, zeros(TF_BOOL, SHAPE(2)))), TF_INVALID_ARGUMENT,
               "'mask' must have shape [?,?], but has [2]; add a batch dimension");
  assert_error(refusal(model, NULL, OUTPUTS(ids, zeros(TF_BOOL, SHAPE(1, 2, 1)))),
               TF_INVALID_ARGUMENT, "but has [1,2,1]; reshape");
  assert_error(refusal(model, NULL, OUTPUTS(ids, NULL)), TF_INVALID_ARGUMENT, "'mask' is NULL");
  assert_error(refusal(model, NULL, OUTPUTS(ids)), TF_INVALID_ARGUMENT, "has 2 inputs, not 1");
  assert_error(refusal(model, NAMES("ids"), OUTPUTS(ids)), TF_INVALID_ARGUMENT,
               "'mask' (bool [?,?])");
  assert_error(refusal(model, NAMES("ids", "ids"), OUTPUTS(ids, ids)), TF_INVALID_ARGUMENT,
               "more than once");
  /* These fit the signature, so that only the run finds them out. */
  assert_error(refusal(model, NULL, OUTPUTS(ids, zeros(TF_BOOL, SHAPE(1, 5)))), TF_INVALID_ARGUMENT,
               "5");
  assert_error(refusal(model, NULL, OUTPUTS(I32(SHAPE(1, 2), 0, 77), mask)), TF_INVALID_ARGUMENT,
               "77");
  check_case(model, "attention", 0);

  assert_error(refusal(inspect(fixture("attention"), NULL), NULL, OUTPUTS(ids, mask)),
               TF_FAILED_PRECONDITION, "tfp_model_open");
}

static const tfp_model_op *find_op(tfp_model *model, const char *name) {
  TF_Status *status = test_status();
  const tfp_model_op *const *ops = tfp_model_ops(model, status);
  assert_ok(status);
  for (; *ops != NULL; ops++) {
    if (strcmp((*ops)->name, name) == 0) {
      return *ops;
    }
  }
  test_fail("%s is not listed", name);
}

static void ops_are_listed_with_their_purpose(void **state) {
  (void)state;
  const char *folder = temp_copy(fixture("convnet"));
  rename_in_model(folder, "Softmax", "Softmix");
  rename_in_model(folder, "SaveV2", "SaveV9");
  tfp_model *model = inspect(folder, NULL);
  assert_int_equal(find_op(model, "Conv2D")->count, 2);
  assert_string_equal(find_op(model, "Conv2D")->missing, "");
  assert_string_equal(find_op(model, "StatefulPartitionedCall")->missing, "");
  assert_int_equal(find_op(model, "Softmix")->needed, TFP_NEEDED_TO_RUN);
  assert_contains(find_op(model, "Softmix")->missing, "no plugin");
  assert_int_equal(find_op(model, "RestoreV2")->needed, TFP_NEEDED_TO_LOAD);
  assert_int_equal(find_op(model, "SaveV9")->needed, 0);
  assert_contains(find_op(model, "SaveV9")->missing, "no plugin");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(signatures_are_described),
      TEST(tags_default_to_serving),
      TEST(wrong_names_list_the_right_ones),
      TEST(names_may_come_in_any_order),
      TEST(an_input_with_a_default_is_optional),
      TEST(inputs_that_do_not_fit_are_refused),
      TEST(ops_are_listed_with_their_purpose),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
