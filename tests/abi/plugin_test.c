/* A program and a plugin that were both built against the headers of 0.1 work with today's library.
 * The plugin is found through the manifest that 0.1 wrote for it. */
#include "autodiff/tapes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tfplug_files.h>
#include <tfplug_steps.h>

#define ON_CPU ON_DEVICE("/device:CPU:0")
#define ON_VETERAN ON_DEVICE("/device:VETERAN:0")

enum { LONGEST_MESSAGE = 200 };

static int enable_veteran(void **state) {
  (void)state;
  const char *manifests = temp_copy(BUILD_ROOT "/plugins.d");
  const char *manifest = read_whole_file(source_path("tests/abi/0.1/veteran.conf"), NULL);
  write_whole_file(path_in(manifests, "veteran.conf"), manifest, strlen(manifest));
  const char *config = test_format("[core]\nmanifest_dir = \"%s\"\n"
                                   "[plugin.veteran]\nenabled = yes\nfactor = 3\n"
                                   "path = \"" BUILD_ROOT "/tests/abi/.libs/veteran.so\"\n",
                                   manifests);
  const char *path = path_in(temp_folder(), "tfplug.conf");
  write_whole_file(path, config, strlen(config));
  return setenv("TFPLUG_CONFIG", path, 1);
}

static void free_list(void *list) {
  tfp_list_free(list);
}

static void it_opens_for_an_op_of_its_manifest(void **state) {
  (void)state;
  CHECK_OP(F32(SHAPE(2), 3, -6), "VeteranScale", IN(F32(SHAPE(2), 1, -2)), ON_CPU);
  TF_Status *status = test_status();
  const tfp_plugin_summary *const *plugin = test_defer(free_list, (void *)tfp_list_plugins(status));
  assert_ok(status);
  while (*plugin != NULL && strcmp((*plugin)->name, "veteran") != 0) {
    plugin++;
  }
  if (*plugin == NULL) {
    fail_msg("the plugin is not listed");
    return;
  }
  assert_string_equal((*plugin)->state, "loaded");
  assert_string_equal((*plugin)->options[0]->key, "factor");
  assert_string_equal((*plugin)->transports[0], "veteran");
}

static void its_pattern_fuses_and_its_gradient_flows(void **state) {
  (void)state;
  TF_Output x = fed(F32(SHAPE(2), 1, -2));
  TF_Output y = OP("VeteranScale", IN(OP("VeteranScale", IN(x), ON_CPU)), ON_CPU);
  assert_tensor(fetch(y), F32(SHAPE(2), 9, -18));
  assert_int_equal(count_steps(y, "VeteranScale"), 1);
  assert_tensor(fetch(ADD_GRADIENT(y, x)), F32(SHAPE(2), 9));

  tfp_tape *tape = new_tape(0);
  handle input = watch(tape, on_host(F32(SCALAR, 5)));
  handle output = EAGER("VeteranScale", USE(input), ATTR_INT("times", 3), ON_CPU);
  assert_tensor(resolve(GRADIENT(tape, output, input)), F32(SCALAR, 27));
}

static void keep_message(void *context, int32_t level, const char *message) {
  (void)level;
  snprintf(context, LONGEST_MESSAGE, "%s", message);
}

static void its_device_runs_what_its_pass_has_seen(void **state) {
  (void)state;
  static char heard[LONGEST_MESSAGE];
  tfp_set_log_hook(keep_message, heard, TFP_LEVEL_WARNING);
  TF_Output y = OP("VeteranScale", FED(F32(SHAPE(2), 1, -2)), ON_VETERAN, NAMED("there"));
  assert_tensor(fetch(y), F32(SHAPE(2), 3, -6));
  tfp_set_log_hook(NULL, NULL, TFP_LEVEL_ERROR);
  assert_contains(heard, "the pass saw 1 fetch: there");

  handle held = EAGER("VeteranScale", IN(F32(SHAPE(2), 1)), ON_VETERAN);
  assert_tensor(resolve(held), F32(SHAPE(2), 3));
  TF_Status *status = test_status();
  const tfp_device_summary *const *all = test_defer(free_list, (void *)tfp_list_devices(status));
  assert_ok(status);
  assert_string_equal(all[1]->description, "old hardware");
  assert_int_equal(all[1]->memory_bytes, 1 << 20);
  assert_true(all[1]->used_bytes >= 2 * sizeof(float));
}

static void its_wrapper_forwards(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *device = tfp_context_add_device(test_context(), "CLOAK", "devices = CPU:0", status);
  assert_ok(status);
  handle result = EAGER("Neg", IN(F32(SHAPE(2), 1, -2)), ON_DEVICE(device));
  assert_string_equal(device_of(result), device);
  assert_tensor(resolve(EAGER("Neg", USE(result))), F32(SHAPE(2), 1, -2));
  char summary[LONGEST_MESSAGE];
  tfp_handle_summary(result, summary, sizeof summary, status);
  assert_contains(summary, "some float32");
}

static void its_kernels_reach_the_hosts_state(void **state) {
  (void)state;
  assert_tensor(resolve(EAGER("VeteranCount", NOTHING)), I32(SCALAR, 1));
  assert_tensor(resolve(EAGER("VeteranCount", NOTHING)), I32(SCALAR, 2));

  handle variable = new_variable("kept", on_host(F32(SHAPE(2), 0)));
  assert_ok(FAILURE_OF("VeteranStash", USE(variable), IN(F32(SHAPE(2), 4, 5)),
                       ATTR_STRING("prefix", path_in(temp_folder(), "stash"))));
  assert_tensor(resolve(value_of(variable)), F32(SHAPE(2), 4, 5));
}

static void its_transport_carries(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_int_equal(tfp_rank(status), 1);
  assert_int_equal(tfp_rank_count(status), 3);
  TF_Tensor *message = INTEGERS(TF_UINT8, SHAPE(3), 7, 8, 9);
  assert_tensor(RUN_OP("VeteranEcho", IN(message)), message);
}

static void close_model(void *model) {
  tfp_model_close(model);
}

static void its_filesystem_serves_a_model(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *uri = test_format("veteran://%s", source_path("examples/shapes"));
  const tfp_model_options options = {sizeof options, .threads = 1, .device = "CPU:0"};
  tfp_model *model = test_defer(close_model, tfp_model_open(uri, &options, status));
  assert_ok(status);
  const tfp_signature *signature = tfp_model_signature(model, NULL, status);
  assert_ok(status);
  assert_string_equal(signature->inputs[0]->name, "picture");
  const tfp_step *const *steps = tfp_model_explain(model, NULL, status);
  test_defer(free_list, (void *)steps);
  assert_ok(status);
  assert_int_equal(steps[0]->kind, TFP_STEP_INPUT);
  assert_string_equal(steps[0]->name, "picture");

  const char *copy = path_in(temp_folder(), "copy");
  tfp_file_copy(path_in(uri, "saved_model.pb"), test_format("veteran://%s", copy), NULL, NULL,
                status);
  assert_ok(status);
  assert_contains(read_whole_file(copy, NULL), "\x08\x01");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(it_opens_for_an_op_of_its_manifest),     TEST(its_pattern_fuses_and_its_gradient_flows),
      TEST(its_device_runs_what_its_pass_has_seen), TEST(its_wrapper_forwards),
      TEST(its_kernels_reach_the_hosts_state),      TEST(its_transport_carries),
      TEST(its_filesystem_serves_a_model),
  };
  return cmocka_run_group_tests(tests, enable_veteran, NULL);
}
