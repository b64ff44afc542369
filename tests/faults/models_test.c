/* Loading, running and saving models while memory runs out and files fail. */
#include "api/protos.h"
#include "faults/sweep.h"
#include "model/fixtures.h"
#include "support/archives.h"
#include "support/folders.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tensorflow/c/env.h>
#include <tfplug_tape.h>

enum { THREADS = 2, FREE_SIZE = 2, MOST_DIMS = 4 };

static const char *model_uri;
static const char *signature_name;

static TF_Tensor *some_input(const tfp_signature_tensor *declared) {
  int64_t dims[MOST_DIMS];
  int64_t count = 1;
  for (int i = 0; i < declared->rank; i++) {
    /* An image must be large enough for the windows that go over it. */
    dims[i] =
        declared->dims[i] >= 0 ? declared->dims[i] : FREE_SIZE + (declared->rank == 4) * i * 2;
    count *= dims[i];
  }
  size_t size =
      declared->dtype == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(declared->dtype);
  TF_Tensor *tensor = TF_AllocateTensor(declared->dtype, dims, declared->rank, count * size);
  for (int64_t i = 0; i < count; i++) {
    char *element = (char *)TF_TensorData(tensor) + i * size;
    memset(element, 0, size);
    if (declared->dtype == TF_FLOAT) {
      memcpy(element, &(float){(float)(i % 5 + 1) / 4}, size);
    } else if (declared->dtype != TF_STRING) {
      element[0] = 1;
    }
  }
  return tensor;
}

static void run_signature(tfp_model *model, const char *name) {
  const tfp_signature *signature = NULL;
  ATTEMPT(signature = tfp_model_signature(model, name, status));
  TF_Tensor *inputs[MAX_PORTS];
  TF_Tensor *outputs[MAX_PORTS];
  for (int i = 0; i < signature->input_count; i++) {
    inputs[i] = some_input(signature->inputs[i]);
  }
  ATTEMPT(tfp_model_run(model, name, NULL, inputs, signature->input_count, NULL, outputs,
                        signature->output_count, status));
  for (int i = 0; i < signature->output_count; i++) {
    observe_tensor(outputs[i]);
  }
  for (int i = 0; i < signature->input_count; i++) {
    TF_DeleteTensor(inputs[i]);
  }
}

static tfp_model *load(void) {
  tfp_model *model = NULL;
  const tfp_model_options options = {sizeof options, THREADS};
  ATTEMPT(model = tfp_model_open(model_uri, &options, status));
  return model;
}

/* The second run shows what the first has left in the caches. */
static void load_and_run(void) {
  tfp_model *model = load();
  run_signature(model, signature_name);
  run_signature(model, signature_name);
  ATTEMPT(tfp_model_close(model));
}

static void choose_model(const char *uri, const char *signature) {
  model_uri = uri;
  signature_name = signature;
}

static void the_config_and_the_plugins_are_tried_again(void **state) {
  (void)state;
  choose_model(fixture("updating"), "predict");
  sweep_first_use(load_and_run);
}

static void a_saved_model_runs(void **state) {
  choose_model(fixture(*state), NULL);
  sweep(load_and_run);
}

static void weights_are_read_when_a_run_needs_them(void **state) {
  (void)state;
  choose_model(enlarged_copy("updating"), "predict");
  sweep(load_and_run);
}

static void load_as_tensorflow_does(void) {
  TF_SessionOptions *options = NULL;
  TF_Buffer *meta_graph = NULL;
  TF_Graph *graph = NULL;
  TF_Session *session = NULL;
  ATTEMPT_NEW(options, TF_NewSessionOptions());
  ATTEMPT_NEW(meta_graph, TF_NewBuffer());
  ATTEMPT({
    TF_DeleteGraph(graph);
    attempt_made(graph = TF_NewGraph());
    if (graph != NULL) {
      session = TF_LoadSessionFromSavedModel(options, NULL, model_uri, (const char *[]){"serve"}, 1,
                                             graph, meta_graph, status);
    }
  });
  observe((double)meta_graph->length);
  TF_Output path = {TF_GraphOperationByName(graph, "path"), 0};
  TF_Tensor *value = NULL;
  ATTEMPT(TF_SessionRun(session, NULL, NULL, NULL, 0, &path, &value, 1, NULL, 0, NULL, status));
  observe_tensor(value);
  ATTEMPT(TF_DeleteSession(session, status));
  TF_DeleteGraph(graph);
  TF_DeleteBuffer(meta_graph);
  TF_DeleteSessionOptions(options);
}

static void a_model_with_assets_loads_into_a_session(void **state) {
  (void)state;
  choose_model(fixture("legacy"), NULL);
  sweep(load_as_tensorflow_does);
}

static void sweep_file(const char *name, struct pb bytes) {
  choose_model(path_in(temp_folder(), name), NULL);
  write_whole_file(model_uri, bytes.data, bytes.size);
  sweep(load_and_run);
}

static void a_frozen_graph_runs(void **state) {
  (void)state;
  sweep_file("graph.pb",
             PB(PRODUCER(100), placeholder_node("x", SHAPE(-1)), scalar_node("two", 2),
                LIBRARY(unary_function("Flip", "Neg", "y")), NODE("flipped", "Flip", INPUT("x")),
                NODE("y", "Mul", INPUT("flipped"), INPUT("two"), T_FLOAT)));
}

static void a_graph_in_the_text_format_runs(void **state) {
  (void)state;
  sweep_file("graph.pbtxt",
             PB_RAW("node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT "
                    "} } attr { key: 'shape' value { shape { dim { size: 2 } } } } }\n"
                    "node { name: 'y' op: 'Neg' input: 'x' attr { key: 'T' value { type: DT_FLOAT "
                    "} } }"));
}

/* A new time keeps the plugin from using what it has decoded before. */
static void load_a_changed_archive(void) {
  static time_t seconds;
  seconds++;
  utimensat(AT_FDCWD, model_uri, (struct timespec[]){{seconds}, {seconds}}, 0);
  load_and_run();
}

static void an_archive_runs(void **state) {
  const char *const names[] = {"saved_model.pb", INDEX_FILE, DATA_FILE};
  struct archived_file files[3];
  for (int i = 0; i < 3; i++) {
    files[i].name = names[i];
    files[i].data = read_whole_file(path_in(fixture("updating"), names[i]), &files[i].size);
  }
  choose_model(write_archive(*state, files, 3), "predict");
  sweep(load_a_changed_archive);
}

/* Saving. */

static const char *saved_folder;
static const char *saved_variables;

/* With weights and a bias that are all `value`, each element of predict([1, 0]) is thrice that. */
static void set_variables(tfp_model *model, float value) {
  const tfp_model_variable *const *variables = tfp_model_variables(model, "predict", status);
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_Context *context = TFE_NewContext(options, status);
  for (; *variables != NULL; variables++) {
    size_t size = sizeof value * ((*variables)->rank == 1 ? 2 : 4);
    TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, (*variables)->dims, (*variables)->rank, size);
    memcpy(TF_TensorData(tensor), (float[]){value, value, value, value}, size);
    TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, status);
    TFE_Op *op = TFE_NewOp(context, "AssignVariableOp", status);
    TFE_OpAddInput(op, (*variables)->handle, status);
    TFE_OpAddInput(op, handle, status);
    TFE_Execute(op, NULL, &(int){0}, status);
    TFE_DeleteOp(op);
    TFE_DeleteTensorHandle(handle);
    TF_DeleteTensor(tensor);
  }
  TFE_DeleteContext(context);
  TFE_DeleteContextOptions(options);
}

static float saved_value(void) {
  TF_Status *own = TF_NewStatus();
  tfp_model *model =
      tfp_model_open(saved_folder, &(tfp_model_options){sizeof(tfp_model_options), 1}, own);
  TF_Tensor *input = TF_AllocateTensor(TF_FLOAT, (int64_t[]){1, 2}, 2, 2 * sizeof(float));
  memcpy(TF_TensorData(input), (float[]){1, 0}, 2 * sizeof(float));
  float output[2];
  tfp_model_run_into(model, "predict", NULL, &input, 1, NULL, (void *[]){output},
                     (size_t[]){sizeof output}, 1, own);
  if (TF_GetCode(own) != TF_OK) {
    complain("the saved model is no longer whole: %s", TF_Message(own));
  }
  TF_DeleteTensor(input);
  tfp_model_close(model);
  TF_DeleteStatus(own);
  return output[0] / 3;
}

enum { OLD_VALUE = 1, NEW_VALUE = 5 };

/* Once the new index is whole, files that still wait for their names are the checkpoint. */
static void check_saved_files(bool has_failed) {
  float value = saved_value();
  if (value != NEW_VALUE && !(has_failed && value == OLD_VALUE)) {
    complain("the checkpoint gives %g", value);
  }
  bool may_wait = has_failed && value == NEW_VALUE;
  int waiting = may_wait ? count_entries(saved_variables, ".next") : 0;
  const char *struck = struck_function() != NULL ? struck_function() : "";
  bool could_not_remove = sweep_kind() == FAULT_LASTING_MEMORY || strcmp(struck, "unlink") == 0 ||
                          strcmp(struck, "rmdir") == 0;
  if (!could_not_remove &&
      (count_entries(saved_folder, "") != 2 || count_entries(saved_variables, "") != 2 + waiting)) {
    complain("the save has left litter");
  }
}

static void save_over_an_older_model(void) {
  tfp_model *model =
      tfp_model_open(model_uri, &(tfp_model_options){sizeof(tfp_model_options), 1}, status);
  TF_DeleteRecursively(saved_variables, &(int64_t){0}, &(int64_t){0}, status);
  set_variables(model, OLD_VALUE);
  tfp_model_save(model, saved_folder, status);
  set_variables(model, NEW_VALUE);
  ATTEMPT({
    tfp_model_save(model, saved_folder, status);
    inject_watch(false);
    check_saved_files(TF_GetCode(status) != TF_OK);
  });
  tfp_model_close(model);
}

static void a_failed_save_leaves_a_whole_model_and_no_litter(void **state) {
  (void)state;
  skip_without_plugin("text");
  choose_model(fixture("updating"), NULL);
  saved_folder = temp_folder();
  saved_variables = path_in(saved_folder, "variables");
  sweep(save_over_an_older_model);
}

#define TEST_WITH(function, state)                                                                 \
  { #function ": " state, function, NULL, test_teardown, state }

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      TEST(the_config_and_the_plugins_are_tried_again),
      TEST_WITH(a_saved_model_runs, "branches"),
      TEST_WITH(a_saved_model_runs, "frames"),
      TEST_WITH(a_saved_model_runs, "convnet"),
      TEST_WITH(a_saved_model_runs, "attention"),
      TEST_WITH(a_saved_model_runs, "bilstm"),
      TEST(weights_are_read_when_a_run_needs_them),
      TEST(a_model_with_assets_loads_into_a_session),
      TEST(a_frozen_graph_runs),
      TEST(a_graph_in_the_text_format_runs),
      TEST_WITH(an_archive_runs, "model.zip"),
      TEST_WITH(an_archive_runs, "model.tar.gz"),
      TEST(a_failed_save_leaves_a_whole_model_and_no_litter),
  };
  if (argc > 1) {
    cmocka_set_test_filter(argv[1]);
  }
  return cmocka_run_group_tests(tests, NULL, NULL);
}
