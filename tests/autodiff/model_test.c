/* Differentiating, tuning and saving SavedModels. */
#include "autodiff/tapes.h"
#include "model/fixtures.h"

#include <tfplug_steps.h>
#include <unistd.h>

/* The variables of `tunable`, in the order of their use. */
enum { TABLE, SCALE, FROZEN };

static const tfp_model_variable *const *variables_of(tfp_model *model) {
  TF_Status *status = test_status();
  const tfp_model_variable *const *variables = tfp_model_variables(model, NULL, status);
  assert_ok(status);
  return variables;
}

static struct execution *try_call(tfp_model *model, const handle *inputs, int count) {
  struct execution *result = new_execution();
  int output_count = tfp_model_signature(model, NULL, result->status)->output_count;
  tfp_model_call(model, test_context(), NULL, inputs, count, result->out, output_count,
                 result->status);
  return result;
}

static TF_Tensor *run(tfp_model *model, TF_Tensor *ids) {
  TF_Status *status = test_status();
  TF_Tensor *y = NULL;
  tfp_model_run(model, NULL, NULL, &ids, 1, NULL, &y, 1, status);
  assert_ok(status);
  return test_own(y);
}

static void variables_say_whether_they_are_trainable(void **state) {
  (void)state;
  const tfp_model_variable *const *variables = variables_of(open_model(fixture("tunable"), 1));
  assert_string_equal(variables[TABLE]->name, "table");
  assert_int_equal(variables[TABLE]->dtype, TF_FLOAT);
  assert_true(dims_equal(dims_from(variables[TABLE]->dims, variables[TABLE]->rank), SHAPE(3)));
  assert_true(variables[TABLE]->trainable && variables[SCALE]->trainable);
  assert_false(variables[FROZEN]->trainable);
  assert_tensor(resolve(value_of(variables[FROZEN]->handle)), F32(SCALAR, 10));
  assert_null(variables[FROZEN + 1]);
}

static void a_saved_custom_gradient_outlives_its_model(void **state) {
  (void)state;
  tfp_model *model = tfp_model_open(fixture("tunable"), NULL, test_status());
  handle table = EAGER("Identity", USE(variables_of(model)[TABLE]->handle));
  handle scale = EAGER("Identity", USE(variables_of(model)[SCALE]->handle));
  tfp_tape *tape = new_tape(TFP_TAPE_WATCH_VARIABLES);
  handle y = accepted(try_call(model, HANDLES(on_host(VECTOR(2, 0, 2)))));
  tfp_model_close(model);
  assert_tensor(resolve(y), F32(SHAPE(3), 60, 20, 60));
  handle *gradients = GRADIENTS(tape, y, table, scale);
  assert_tensor(resolve(gradients[0]), F32(SHAPE(3), 120, 0, 720));
  assert_tensor(resolve(gradients[1]), F32(SCALAR, 1140));
}

static void components_share_a_model_s_variables(void **state) {
  (void)state;
  tfp_model *model = open_model(fixture("tunable"), 1);
  const tfp_model_variable *const *variables = variables_of(model);
  tfp_tape *tape = new_tape(TFP_TAPE_WATCH_VARIABLES);
  handle y = accepted(try_call(model, HANDLES(PACK("PARALLEL:0", VECTOR(2, 0), VECTOR(2)))));
  assert_components(y, F32(SHAPE(2), 60, 20), F32(SHAPE(1), 60));
  handle *gradients = GRADIENTS(tape, y, variables[TABLE]->handle, variables[SCALE]->handle);
  assert_tensor(resolve(gradients[0]), F32(SHAPE(3), 120, 0, 720));
  assert_tensor(resolve(gradients[1]), F32(SCALAR, 1140));
}

static TF_Status *save(tfp_model *model, const char *folder) {
  TF_Status *status = test_status();
  tfp_model_save(model, folder, status);
  return status;
}

static void a_tuned_model_runs_and_is_saved_as_tuned(void **state) {
  (void)state;
  skip_without_plugin("text");
  const char *folder = enlarged_copy("tunable");
  tfp_model *model = open_model(folder, 1);
  assert_tensor(run(model, VECTOR(1)), F32(SHAPE(1), 40));
  handle scale = variables_of(model)[SCALE]->handle;
  tfp_tape *tape = new_tape(0);
  watch(tape, scale);
  handle gradient = GRADIENT(tape, accepted(try_call(model, HANDLES(on_host(VECTOR(0))))), scale);
  EAGER("ResourceApplyGradientDescent", USE(scale), IN(F32(SCALAR, 0.25)), USE(gradient));
  assert_tensor(run(model, VECTOR(1)), F32(SHAPE(1), -260));
  const char *const places[] = {path_in(temp_folder(), "new/deep/"), "ram://tuned", folder};
  for (int i = 0; i < 3; i++) {
    test_case("in %s", places[i]);
    assert_ok(save(model, places[i]));
    assert_tensor(run(open_model(places[i], 1), VECTOR(1)), F32(SHAPE(1), -260));
  }
  assert_int_equal(access(path_in(places[0], "assets/notes.txt"), R_OK), 0);
  assert_int_not_equal(access(path_in(folder, "fingerprint.pb"), F_OK), 0);
  assert_error(save(model, path_in(folder, "saved_model.pb")), TF_FAILED_PRECONDITION,
               "cannot save");
  assert_tensor(run(open_model(folder, 1), VECTOR(1)), F32(SHAPE(1), -260));
}

static double dot(const TF_Tensor *a, const TF_Tensor *b) {
  double sum = 0;
  for (int64_t i = 0; i < TF_TensorElementCount(a); i++) {
    sum += value_at(a, i) * value_at(b, i);
  }
  return sum;
}

/* A fixture's first output on its second case, times random weights. */
struct objective {
  tfp_model *model;
  struct recorded_case recorded;
  TF_Tensor *weights;
};

static double evaluate(const struct objective *objective) {
  TF_Tensor *outputs[MAX_PORTS] = {NULL};
  const struct recorded_case *recorded = &objective->recorded;
  tfp_model_run(objective->model, NULL, NULL, recorded->inputs, recorded->input_count, NULL,
                outputs, recorded->output_count, test_status());
  for (int i = 0; i < recorded->output_count; i++) {
    test_own(outputs[i]);
  }
  return dot(outputs[0], objective->weights);
}

static void check_against_a_difference(const struct objective *objective, handle variable,
                                       const TF_Tensor *gradient) {
  const double step = 1e-3;
  handle value = value_of(variable);
  TF_Tensor *change = random_tensor(TF_FLOAT, dims_of(gradient), -step, step);
  EAGER("AssignVariableOp", USE(variable), USE(EAGER("AddV2", USE(value), IN(change))));
  double above = evaluate(objective);
  EAGER("AssignVariableOp", USE(variable), USE(EAGER("Sub", USE(value), IN(change))));
  double slope = (above - evaluate(objective)) / (2 * step);
  EAGER("AssignVariableOp", USE(variable), USE(value));
  assert_close(F64(SCALAR, dot(gradient, change) / step), F64(SCALAR, slope), 2e-2);
}

static void keras_models_have_the_gradients_of_their_values(void **state) {
  (void)state;
  const char *const names[] = {"convnet", "attention", "bilstm"};
  for (int n = 0; n < 3; n++) {
    struct objective objective = {open_model(fixture(names[n]), 1)};
    objective.recorded = read_case(objective.model, names[n], 1);
    objective.weights = random_tensor(TF_FLOAT, dims_of(objective.recorded.outputs[0]), -1, 1);
    handle inputs[MAX_PORTS];
    for (int i = 0; i < objective.recorded.input_count; i++) {
      inputs[i] = on_host(objective.recorded.inputs[i]);
    }
    tfp_tape *tape = new_tape(TFP_TAPE_PERSISTENT | TFP_TAPE_WATCH_VARIABLES);
    handle y = accepted(try_call(objective.model, inputs, objective.recorded.input_count));
    assert_close(resolve(y), objective.recorded.outputs[0], 1e-5);
    y = EAGER("Mul", USE(y), IN(objective.weights));
    tfp_tape_stop(tape, test_status());
    int checked = 0;
    for (const tfp_model_variable *const *next = variables_of(objective.model); *next != NULL;
         next++) {
      test_case("%s, %s", names[n], (*next)->name);
      handle gradient = GRADIENT(tape, y, (*next)->handle);
      if (gradient != NULL) {
        check_against_a_difference(&objective, (*next)->handle, resolve(gradient));
        checked++;
      }
    }
    assert_true(checked >= 6);
  }
}

static void close_session(void *session) {
  TF_Status *status = TF_NewStatus();
  TF_DeleteSession(session, status);
  TF_DeleteStatus(status);
}

/* The gradient of a fixture's only output with respect to a node, in its own graph. */
static TF_Tensor *gradient_in_graph(const char *name, const char *node, TF_Tensor *input) {
  TF_Status *status = test_status();
  const tfp_signature *signature = tfp_model_signature(open_model(fixture(name), 1), NULL, status);
  new_graph();
  TF_Session *session =
      TF_LoadSessionFromSavedModel(test_session_options(1), NULL, fixture(name),
                                   (const char *[]){"serve"}, 1, test_graph(), NULL, status);
  assert_ok(status);
  test_defer(close_session, session);
  TF_Output x = named_output(test_graph(), signature->inputs[0]->graph_name);
  TF_Output gradient = ADD_GRADIENT(named_output(test_graph(), signature->outputs[0]->graph_name),
                                    node == NULL ? x : named_output(test_graph(), node));
  TF_Tensor *result = NULL;
  TF_SessionRun(session, NULL, &x, &input, 1, &gradient, &result, 1, NULL, 0, NULL, status);
  assert_ok(status);
  return test_own(result);
}

static void a_model_s_graph_agrees_with_the_tape(void **state) {
  (void)state;
  assert_tensor(gradient_in_graph("tunable", "table", VECTOR(2, 0, 2)), F32(SHAPE(3), 120, 0, 720));
  TF_Tensor *series = random_tensor(TF_FLOAT, SHAPE(2, 5, 3), -1, 1);
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, on_host(series));
  handle y = accepted(try_call(open_model(fixture("bilstm"), 1), HANDLES(x)));
  assert_close(gradient_in_graph("bilstm", NULL, series), resolve(GRADIENT(tape, y, x)), 1e-5);
}

static void bad_calls_get_a_status(void **state) {
  (void)state;
  tfp_model *model = open_model(fixture("tunable"), 1);
  handle ids = on_host(VECTOR(0));
  assert_error(try_call(model, HANDLES(ids, ids))->status, TF_INVALID_ARGUMENT, "1 inputs");
  assert_error(try_call(model, HANDLES(on_host(F32(SHAPE(1), 0))))->status, TF_INVALID_ARGUMENT,
               "'ids' must be int32");
  assert_error(try_call(model, HANDLES(on_host(VECTOR(7))))->status, TF_INVALID_ARGUMENT, "7");
  assert_error(save(model, ""), TF_INVALID_ARGUMENT, "folder");
  assert_error(save(NULL, "anywhere"), TF_INVALID_ARGUMENT, "model");
  TF_Status *status = test_status();
  assert_null(tfp_model_variables(model, "absent", status));
  assert_error(status, TF_NOT_FOUND, "serving_default");
  assert_null(tfp_model_variables(open_model(fixture("frames"), 1), NULL, status));
  assert_error(status, TF_UNIMPLEMENTED, "reference variable");
  model = tfp_model_inspect(fixture("tunable"), NULL, status);
  assert_null(tfp_model_variables(model, NULL, status));
  tfp_model_close(model);
  assert_error(status, TF_FAILED_PRECONDITION, "inspected");
}

static void a_model_that_did_not_open_gets_a_status(void **state) {
  (void)state;
  TF_Status *status = test_status();
  tfp_model *model = tfp_model_open(path_in(temp_folder(), "absent"), NULL, status);
  assert_null(tfp_model_profile(model, NULL, NULL, NULL, 0, NULL, NULL, 0, status));
  assert_error(status, TF_NOT_FOUND, "absent");
  assert_null(tfp_model_explain(model, NULL, status));
  assert_error(status, TF_INVALID_ARGUMENT, "model is NULL");
  assert_int_equal(tfp_signature_input(tfp_model_signature(model, NULL, status), NULL, status), -1);
  assert_error(status, TF_INVALID_ARGUMENT, "signature is NULL");
  assert_null(tfp_model_tensor(model, "x", status));
  assert_error(status, TF_INVALID_ARGUMENT, "model is NULL");
  assert_int_equal(tfp_signature_output(NULL, NULL, status), -1);
  assert_error(status, TF_INVALID_ARGUMENT, "signature is NULL");
  assert_null(tfp_model_ops(model, status));
  assert_error(status, TF_INVALID_ARGUMENT, "model is NULL");
}

int main(void) {
  use_config("devices.conf");
  const struct CMUnitTest tests[] = {
      TEST(variables_say_whether_they_are_trainable),
      TEST(a_saved_custom_gradient_outlives_its_model),
      TEST(components_share_a_model_s_variables),
      TEST(a_tuned_model_runs_and_is_saved_as_tuned),
      TEST(keras_models_have_the_gradients_of_their_values),
      TEST(a_model_s_graph_agrees_with_the_tape),
      TEST(bad_calls_get_a_status),
      TEST(a_model_that_did_not_open_gets_a_status),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
