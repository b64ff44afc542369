/* tfplug explain and tfplug profile, and the calls behind them. */
#include "model/fixtures.h"
#include "tool/invoke.h"

#include <jansson.h>
#include <string.h>
#include <tfplug_steps.h>

#define WITH_SIM "[plugin.sim]\npath = \"" SIM_PLUGIN "\"\n"

static void release_list(void *list) {
  tfp_list_free(list);
}

static void release_json(void *value) {
  json_decref(value);
}

/* It outlives the model. */
static const tfp_step *const *plan_of(const char *name) {
  TF_Status *status = test_status();
  tfp_model *model = tfp_model_open(fixture(name), NULL, status);
  assert_ok(status);
  const tfp_step *const *steps = tfp_model_explain(model, NULL, status);
  tfp_model_close(model);
  assert_ok(status);
  return test_defer(release_list, (void *)steps);
}

/* As a step, or fused into one. */
static int count_op(const tfp_step *const *steps, const char *op) {
  int count = 0;
  for (; *steps != NULL; steps++) {
    count += (*steps)->fused[0] == NULL && strcmp((*steps)->op, op) == 0;
    for (const char *const *fused = (*steps)->fused; *fused != NULL; fused++) {
      count += strcmp(*fused, op) == 0;
    }
  }
  return count;
}

static void a_plan_accounts_for_the_models_ops(void **state) {
  (void)state;
  const tfp_step *const *steps = plan_of("convnet");
  assert_int_equal(steps[0]->kind, TFP_STEP_INPUT);
  assert_string_equal(steps[0]->name, "image");
  assert_string_equal(steps[0]->outputs, "float32 [?,?,?,3]");
  assert_int_equal(count_op(steps, "Conv2D"), 2);
  assert_int_equal(count_op(steps, "Softmax"), 1);
  assert_string_equal(steps[1]->fused[0], "Conv2D");
  assert_non_null(steps[1]->fused[1]);
  assert_string_equal(steps[1]->plugin, "cpu");
  assert_string_equal(steps[1]->device, "CPU:0");
  assert_string_equal(steps[1]->fallback, "");
}

static void sources_come_earlier_and_from_the_same_region(void **state) {
  (void)state;
  const tfp_step *const *steps = plan_of("branches");
  int nested = 0;
  for (int32_t i = 0; steps[i] != NULL; i++) {
    const tfp_step *step = steps[i];
    nested += step->parent >= 0;
    assert_true(step->parent < 0 || steps[step->parent]->kind == TFP_STEP_CONTROL);
    for (int32_t k = 0; k < step->source_count; k++) {
      assert_in_range(step->sources[k], 0, i - 1);
      if (step->sources[k] != step->parent) {
        assert_int_equal(steps[step->sources[k]]->parent, step->parent);
        assert_string_equal(steps[step->sources[k]]->region, step->region);
      }
    }
  }
  assert_true(nested > 0);
}

static void an_inspected_model_has_no_plan(void **state) {
  (void)state;
  TF_Status *status = test_status();
  tfp_model *model = tfp_model_inspect(fixture("convnet"), NULL, status);
  assert_null(tfp_model_explain(model, NULL, status));
  tfp_model_close(model);
  assert_error(status, TF_FAILED_PRECONDITION, "only inspected");
}

static void a_profile_counts_each_moment_once(void **state) {
  (void)state;
  TF_Status *status = test_status();
  tfp_model *model = open_model(fixture("branches"), 1);
  struct recorded_case recorded = read_case(model, "branches", 1);
  TF_Tensor *outputs[3] = {0};
  const tfp_step_time *const *times =
      tfp_model_profile(model, NULL, NULL, recorded.inputs, 3, NULL, outputs, 3, status);
  assert_ok(status);
  test_defer(release_list, (void *)times);
  check_outputs(outputs, &recorded);
  int64_t own = 0;
  int64_t end = 0;
  int controls = 0;
  for (size_t i = 0; times[i] != NULL; i++) {
    const tfp_step_time *time = times[i];
    bool is_control = time->step->kind == TFP_STEP_CONTROL;
    controls += is_control;
    assert_int_equal(time->own_ns < time->duration_ns, is_control);
    assert_true(time->own_ns >= 0 && time->start_ns + time->duration_ns >= end);
    end = time->start_ns + time->duration_ns;
    own += time->own_ns;
  }
  assert_int_equal(controls, 3);
  assert_true(own > 0 && own <= end - times[0]->start_ns);

  assert_null(tfp_model_profile(model, NULL, NULL, NULL, 0, NULL, outputs, 3, status));
  assert_error(status, TF_INVALID_ARGUMENT, "has 3 inputs");
}

static void explain_shows_copies_and_fallbacks(void **state) {
  (void)state;
  assert_contains(output_of(TFPLUG("explain", fixture("convnet"))), "fallbacks: 0\n");
  assert_contains(output_of(TFPLUG("explain", fixture("branches"))), "body of ");
  assert_contains(output_of(TFPLUG("explain", fixture("bilstm"))), "_Recurrence");
  use_config(WITH_SIM);
  const char *out = output_of(TFPLUG("explain", fixture("convnet")));
  assert_contains(out, "SIM:0    sim         MatMul<float32>");
  assert_contains(out, "_CopyToDevice");
  assert_contains(out, "fallback: no accelerator has a kernel for it");
  assert_contains(output_of(TFPLUG("explain", fixture("convnet"), "--device", "SIM:0")),
                  "fallback: SIM:0 has no kernel for it");
}

static void a_device_that_is_off_names_its_plugin(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *manifest = "[manifest]\nversion = 1\ndevices = NPU\n";
  write_whole_file(path_in(folder, "npu.conf"), manifest, strlen(manifest));
  static const char *const bundled[] = {"cpu.conf", "posix.conf"};
  for (int i = 0; i < 2; i++) {
    const char *text = read_whole_file(path_in(BUILD_DIR "/plugins.d", bundled[i]), NULL);
    write_whole_file(path_in(folder, bundled[i]), text, strlen(text));
  }
  use_config(test_format("[core]\nmanifest_dir = %s\n", folder));
  expect_exit(TFPLUG("explain", fixture("convnet"), "--device", "npu:0"), 1,
              "tfplug plugins enable npu");
}

static void a_drawing_keeps_names_as_text(void **state) {
  (void)state;
  const char *folder = temp_copy(fixture("convnet"));
  rename_in_model(folder, "scores", "\"&\\N];");
  const char *out = output_of(TFPLUG("explain", folder, "--dot"));
  assert_contains(out, "digraph plan {\n");
  assert_contains(out, "output\\n\\\"&amp;\\\\N];\\nfloat32 [?,5]\"");
  assert_contains(out, "s0 -> s1;");
  assert_contains(output_of(TFPLUG("explain", fixture("branches"), "--dot")), "subgraph cluster_");
}

static void profile_prints_ops_and_writes_a_trace(void **state) {
  (void)state;
  use_config(WITH_SIM);
  const char *path = path_in(temp_folder(), "trace.json");
  const char *image = fixture("convnet/cases/0.in.image.npy");
  const char *out =
      output_of(TFPLUG("profile", fixture("convnet"), "-i", image, "-n", "3", "--trace", path));
  assert_contains(out, "means of 3\n");
  assert_contains(out, "      1  SIM:0    sim         MatMul\n");
  assert_contains(out, "      1  CPU:0    cpu         Softmax\n");
  json_t *events =
      json_object_get(test_defer(release_json, json_load_file(path, 0, NULL)), "traceEvents");
  int products = 0;
  for (size_t i = 0; i < json_array_size(events); i++) {
    const char *name = NULL;
    const char *phase = NULL;
    double start = -1;
    double duration = -1;
    assert_int_equal(json_unpack(json_array_get(events, i), "{ss ss sF sF}", "name", &name, "ph",
                                 &phase, "ts", &start, "dur", &duration),
                     0);
    assert_string_equal(phase, "X");
    assert_true(start >= 0 && duration >= 0);
    products += strcmp(name, "MatMul") == 0;
  }
  assert_int_equal(products, 1);
  struct result full =
      TFPLUG("profile", fixture("convnet"), "-i", image, "-n", "1", "-T", "/dev/full");
  assert_int_equal(full.exit_code, 1);
  assert_contains(full.err, "cannot write /dev/full");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_plan_accounts_for_the_models_ops), TEST(sources_come_earlier_and_from_the_same_region),
      TEST(an_inspected_model_has_no_plan),     TEST(a_profile_counts_each_moment_once),
      TEST(explain_shows_copies_and_fallbacks), TEST(a_device_that_is_off_names_its_plugin),
      TEST(a_drawing_keeps_names_as_text),      TEST(profile_prints_ops_and_writes_a_trace),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
