/* Plugins that are older, newer, broken or tampered with. */
#include "base/array.h"
#include "loader/registry.h"
#include "loader/site.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const tfp_op *op;

static void an_older_plugin_gets_defaults(void **state) {
  (void)state;
  site_add_library("older");
  assert_succeeds(site_start("[plugin.older]\nrequired = yes"));
  assert_succeeds(registry_op("Old", &op, &outcome));
  assert_string_equal(op->inputs, "x: float");
  assert_true(TFP_HAS_FIELD(tfp_op, op, infer));
  assert_null(op->data);
  assert_null(op->infer);
  const tfp_kernel *const *kernels = NULL;
  size_t count = 0;
  assert_succeeds(registry_kernels("Old", &kernels, &count, &outcome));
  assert_int_equal(count, 1);
  assert_string_equal(kernels[0]->type_attr, "T");
  assert_int_equal(kernels[0]->run(NULL), TFP_ABORTED);
  kernels[0]->destroy(&count);
}

static void a_newer_plugin_is_cut_to_size(void **state) {
  (void)state;
  site_add_library("newer");
  assert_succeeds(site_start("[plugin.newer]\nrequired = yes"));
  assert_succeeds(registry_op("New", &op, &outcome));
  assert_string_equal(op->inputs, "x: float");
  assert_int_equal(op->struct_size, sizeof *op);
}

struct refusal {
  const char *cause;
  const char *message;
};

static void try_each(CMUnitTestFunction function, const struct refusal *cases, size_t count) {
  for (size_t i = 0; i < count; i++) {
    run_case_alone(function, &cases[i]);
  }
}

static void refuses_fault(void **state) {
  const struct refusal *refusal = *state;
  site_add_plugin("faulty");
  site_add_plugin("alpha");
  setenv("FAULT", refusal->cause, 1);
  assert_succeeds(site_start("[plugin.faulty]\nenabled = yes"));
  assert_fails(registry_op("Sound", &op, &outcome), TFP_FAILED_PRECONDITION, refusal->message);
  const tfp_device_driver *const *drivers = NULL;
  size_t count = 0;
  assert_succeeds(registry_drivers(&drivers, &count, &outcome));
  assert_int_equal(count, 1);
  assert_string_equal(drivers[0]->type, "SAMPLE");
}

static void refuses_faulty_tables(void **state) {
  (void)state;
  static const struct refusal cases[] = {
      {"later major", "built for plugin ABI 2.0, and this tfplug speaks 1."},
      {"null", "descriptor is NULL"},
      {"unsized", "`struct_size`"},
      {"version", "mandatory slot `version`"},
      {"other name", "under [plugin.impostor]"},
      {"endless", "does not end"},
      {"op name", "for op \"Two words\""},
      {"kernel", "mandatory slot `run`"},
      {"fusion", "mandatory slot `rewrite`"},
      {"copies", "mandatory slot `copy_to_device`"},
      {"streams", "mandatory slot `stream_destroy`"},
      {"short driver", "mandatory slot `deallocate`"},
      {"scheme", "lower-case URI scheme"},
      {"writer", "mandatory slot `writer_append`"},
  };
  try_each(refuses_fault, cases, COUNT_OF(cases));
}

static void leaves_nothing_behind(void **state) {
  const struct refusal *refusal = *state;
  site_add_plugin("alpha");
  assert_succeeds(site_start(test_format("[plugin.alpha]\n%s", refusal->cause)));
  assert_fails(registry_op("Shared", &op, &outcome), TFP_FAILED_PRECONDITION, refusal->message);
  const char *diary = site_diary();
  const tfp_kernel *const *kernels = NULL;
  const tfp_fusion *const *fusions = NULL;
  const tfp_device_driver *driver = NULL;
  size_t count = 1;
  assert_succeeds(registry_kernels("Shared", &kernels, &count, &outcome));
  assert_int_equal(count, 0);
  assert_succeeds(registry_fusions(&fusions, &count, &outcome));
  assert_int_equal(count, 0);
  assert_fails(registry_driver("SAMPLE", &driver, &outcome), TFP_FAILED_PRECONDITION,
               refusal->message);
  assert_string_equal(site_diary(), diary);
  assert_int_equal(strstr(diary, "init") == NULL, strstr(refusal->cause, "hardware") != NULL);
}

static void a_failed_probe_or_init_registers_nothing(void **state) {
  (void)state;
  static const struct refusal cases[] = {
      {"hardware = no", "cannot work on this machine: no card found"},
      {"hardware = perhaps", "tfplug.conf:2: hardware is \"perhaps\""},
      {"init_code = 13", "could not start: it gave no reason"},
      {"init_code = 99", "a whole number from 0 to 16"},
      {"read = /", "while it is being loaded"},
  };
  try_each(leaves_nothing_behind, cases, COUNT_OF(cases));
}

static void refuses_file(void **state) {
  const struct refusal *refusal = *state;
  size_t size = 0;
  const char *bytes = read_whole_file(site_add_plugin("alpha"), &size);
  site_add_library("stranger");
  site_add_library("unresolved");
  const char *script =
      "dlname='alpha.so'\nlibrary_names='alpha.so'\nold_library=''\ninstalled=yes\n";
  write_whole_file(site_path("plugins/alpha.la"), script, strlen(script));
  write_whole_file(site_path("plugins/empty.so"), "", 0);
  write_whole_file(site_path("plugins/truncated.so"), bytes, 5000);
  write_whole_file(site_path("plugins/open.so"), bytes, size);
  assert_int_equal(chmod(site_path("plugins/open.so"), 0666), 0);
  assert_int_equal(mkfifo(site_path("plugins/pipe.so"), 0644), 0);
  assert_succeeds(site_start(test_format("[plugin.alpha]\npath = %s", refusal->cause)));
  assert_fails(registry_op("Shared", &op, &outcome), TFP_FAILED_PRECONDITION, refusal->message);
  assert_contains(outcome.message, site_path(path_in("plugins", refusal->cause)));
  assert_string_equal(site_diary(), "");
}

static void gives_the_true_reason_for_a_bad_file(void **state) {
  (void)state;
  static const struct refusal cases[] = {
      {"absent.so", "is missing"},
      {"empty.so", "is not a shared library"},
      {"alpha.la", "is not a shared library"},
      {"truncated.so", "is truncated"},
      {"stranger.so", "does not export tfp_plugin_descriptor"},
      {"unresolved.so", "vendor_runtime_descriptor"},
      {"open.so", "can be changed by any user"},
      {"pipe.so", "is not a regular file"},
      {".", "is not a regular file"},
  };
  try_each(refuses_file, cases, COUNT_OF(cases));
}

/* From sha256sum, which is what the messages tell people to use. */
static const char *pin_line(const char *path) {
  FILE *output = popen(test_format("sha256sum <'%s'", path), "r");
  assert_non_null(output);
  char sum[65] = "";
  assert_int_equal(fscanf(output, "%64s", sum), 1);
  assert_int_equal(pclose(output), 0);
  return test_format("sha256 = %s\n", sum);
}

static void tamper(const char *path) {
  size_t size = 0;
  const char *bytes = read_whole_file(path, &size);
  write_whole_file(path, bytes, size + 1);
}

static void refuses_tampering(void **state) {
  const char *path = site_add_plugin("alpha");
  const char *pin = pin_line(path);
  assert_succeeds(site_start(test_format("[plugin.alpha]\n%s%s", pin, (const char *)*state)));
  tamper(path);
  assert_fails(registry_op("Shared", &op, &outcome), TFP_FAILED_PRECONDITION,
               "tfplug.conf:2 pins sha256");
  assert_contains(outcome.message, test_format("%.64s", pin_line(path) + strlen("sha256 = ")));
  assert_string_equal(site_diary(), "");
}

static void a_tampered_plugin_never_runs(void **state) {
  (void)state;
  run_case_alone(refuses_tampering, "");
  run_case_alone(refuses_tampering, "sealed = no");
}

static void pinned_plugins_run_from_sealed_copies(void **state) {
  (void)state;
  const char *alpha = site_add_plugin("alpha");
  const char *beta = site_add_plugin("beta");
  assert_succeeds(site_start(
      test_format("[core]\nverify = required\n[plugin.alpha]\n%s[plugin.beta]\nenabled = on\n%s",
                  pin_line(alpha), pin_line(beta))));
  assert_succeeds(registry_op("Only_alpha", &op, &outcome));
  /* Had the file itself been mapped, reading the op's strings would now be fatal. */
  assert_int_equal(truncate(alpha, 0), 0);
  assert_string_equal(op->data, "alpha");
  assert_succeeds(registry_op("Only_beta", &op, &outcome));
  assert_string_equal(op->data, "beta");
}

static void an_unsealed_pin_loads_by_path(void **state) {
  (void)state;
  const char *path = site_add_plugin("alpha");
  assert_succeeds(site_start(test_format("[plugin.alpha]\nsealed = no\n%s", pin_line(path))));
  assert_succeeds(registry_op("Shared", &op, &outcome));
  assert_int_equal(system(test_format("grep -q ' /.*/plugins/alpha.so$' /proc/%d/maps", getpid())),
                   0);
}

static void verify_required_refuses_the_unpinned(void **state) {
  (void)state;
  site_add_plugin("alpha");
  assert_succeeds(site_start("[core]\nverify = required"));
  assert_fails(registry_op("Shared", &op, &outcome), TFP_FAILED_PRECONDITION, "is not pinned");
  assert_string_equal(site_diary(), "");
}

static void verify_off_ignores_pins(void **state) {
  (void)state;
  const char *path = site_add_plugin("alpha");
  assert_succeeds(
      site_start(test_format("[plugin.alpha]\n%s[core]\nverify = off", pin_line(path))));
  tamper(path);
  assert_succeeds(registry_op("Shared", &op, &outcome));
  assert_contains(site_diary(), "alpha.constructor");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(an_older_plugin_gets_defaults),
      TEST(a_newer_plugin_is_cut_to_size),
      TEST(refuses_faulty_tables),
      TEST(a_failed_probe_or_init_registers_nothing),
      TEST(gives_the_true_reason_for_a_bad_file),
      TEST(a_tampered_plugin_never_runs),
      TEST(pinned_plugins_run_from_sealed_copies),
      TEST(an_unsealed_pin_loads_by_path),
      TEST(verify_required_refuses_the_unpinned),
      TEST(verify_off_ignores_pins),
  };
  return RUN_EACH_ALONE(tests);
}
