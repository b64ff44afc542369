/* Lookups among sound plugins: lazy opening, switches, priority, threads and the inventory. */
#include "base/array.h"
#include "loader/by_call.h"
#include "loader/inventory.h"
#include "loader/registry.h"
#include "loader/site.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ALPHA_LOADED "alpha.constructor alpha.probe alpha.init "
#define ENABLE_BETA "[plugin.beta]\nenabled = yes\n"

static const tfp_op *op;
static const tfp_device_driver *driver;

static void add_both(void) {
  site_add_plugin("alpha");
  site_add_plugin("beta");
}

static const char *kernel_order(void) {
  const tfp_kernel *const *kernels = NULL;
  size_t count = 0;
  assert_succeeds(registry_kernels("Shared", &kernels, &count, &outcome));
  const char *order = "";
  for (size_t i = 0; i < count; i++) {
    order = test_format("%s%s ", order, (const char *)kernels[i]->data);
  }
  return order;
}

static void opens_a_plugin_only_when_needed(void **state) {
  (void)state;
  add_both();
  assert_succeeds(site_start(ENABLE_BETA));
  assert_fails(registry_op("Unheard", &op, &outcome), TFP_NOT_FOUND, "op \"Unheard\"");
  assert_string_equal(site_diary(), "");
  assert_succeeds(registry_op("Only_alpha", &op, &outcome));
  assert_succeeds(registry_op("Only_alpha", &op, &outcome));
  assert_string_equal(op->data, "alpha");
  assert_string_equal(site_diary(), ALPHA_LOADED);
}

static void opens_at_once_without_a_manifest(void **state) {
  (void)state;
  site_add_library("alpha");
  site_add_library("beta");
  assert_succeeds(site_start("[plugin.alpha]\nGreeting = first\ngreeting = 'hi ; there'"));
  assert_string_equal(site_diary(), ALPHA_LOADED "alpha.hi ; there ");
  assert_fails(registry_op("Only_beta", &op, &outcome), TFP_NOT_FOUND, "holds no plugin manifests");
}

static void says_how_to_enable_a_plugin(void **state) {
  (void)state;
  add_both();
  assert_succeeds(site_start("[plugin.alpha]\nenabled = no\nrequired = yes"));
  assert_fails(registry_op("Only_alpha", &op, &outcome), TFP_FAILED_PRECONDITION,
               "plugin \"alpha\", which is disabled");
  assert_contains(outcome.message, "tfplug.conf:2 turns it off");
  assert_fails(
      registry_op("Only_beta", &op, &outcome), TFP_FAILED_PRECONDITION,
      test_format("`TFPLUG_CONFIG=%s tfplug plugins enable beta`", site_path("tfplug.conf")));
  assert_string_equal(kernel_order(), "");
  assert_string_equal(site_diary(), "");
}

static void says_which_file_is_missing(void **state) {
  (void)state;
  const char *path = site_add_plugin("cpu");
  assert_int_equal(unlink(path), 0);
  assert_succeeds(site_start(""));
  assert_fails(registry_driver("CPU", &driver, &outcome), TFP_FAILED_PRECONDITION,
               test_format("plugin \"cpu\", which did not load: its file %s is missing", path));
  const tfp_device_driver *const *drivers = NULL;
  size_t count = 1;
  assert_succeeds(registry_drivers(&drivers, &count, &outcome));
  assert_int_equal(count, 0);
}

static void a_required_plugin_fails_everything(void **state) {
  (void)state;
  add_both();
  const char *config = ENABLE_BETA "required = yes\nhardware = no";
  assert_fails(site_start(config), TFP_FAILED_PRECONDITION, "requires plugin \"beta\"");
  assert_fails(site_start(""), TFP_FAILED_PRECONDITION, "no card found");
  assert_fails(registry_op("Only_alpha", &op, &outcome), TFP_FAILED_PRECONDITION, "no card found");
}

static void a_malformed_config_loads_nothing(void **state) {
  (void)state;
  add_both();
  assert_fails(site_start("[plugin.alpha]\nenabled no"), TFP_INVALID_ARGUMENT, "tfplug.conf:2:");
  assert_fails(registry_op("Shared", &op, &outcome), TFP_INVALID_ARGUMENT, "tfplug.conf:2:");
  assert_string_equal(site_diary(), "");
}

static void priority_beats_the_order_of_loading(void **state) {
  (void)state;
  add_both();
  assert_succeeds(site_start(ENABLE_BETA "priority = 1"));
  assert_succeeds(registry_op("Only_alpha", &op, &outcome));
  assert_string_equal(kernel_order(), "beta1 beta2 alpha1 alpha2 ");
  assert_succeeds(registry_op("Shared", &op, &outcome));
  assert_string_equal(op->data, "beta");
  const tfp_device_driver *const *drivers = NULL;
  size_t count = 0;
  assert_succeeds(registry_drivers(&drivers, &count, &outcome));
  assert_int_equal(count, 1);
  int32_t devices = 0;
  assert_succeeds(drivers[0]->count(-1, &devices, &outcome));
  assert_int_equal(devices, strlen("beta"));
}

static void a_tie_is_settled_by_name_or_reported(void **state) {
  (void)state;
  add_both();
  assert_succeeds(site_start(ENABLE_BETA));
  assert_succeeds(registry_op("Only_beta", &op, &outcome));
  assert_string_equal(kernel_order(), "alpha1 alpha2 beta1 beta2 ");
  assert_fails(registry_driver("SAMPLE", &driver, &outcome), TFP_FAILED_PRECONDITION,
               "\"alpha\" and \"beta\" both provide device type \"SAMPLE\"");
}

static void kernels_tie_only_between_plugins(void **state) {
  (void)state;
  add_both();
  assert_succeeds(site_start(ENABLE_BETA));
  const tfp_kernel *const *kernels = NULL;
  size_t count = 0;
  assert_succeeds(registry_kernels("Shared", &kernels, &count, &outcome));
  assert_succeeds(registry_check_kernel_tie(kernels[0], kernels[1], &outcome));
  assert_fails(registry_check_kernel_tie(kernels[0], kernels[2], &outcome), TFP_FAILED_PRECONDITION,
               "\"alpha\" and \"beta\" both provide");
}

static void orders_patterns_by_stage(void **state) {
  (void)state;
  add_both();
  assert_succeeds(site_start(ENABLE_BETA "priority = 1"));
  const tfp_fusion *const *fusions = NULL;
  size_t count = 0;
  assert_succeeds(registry_fusions(&fusions, &count, &outcome));
  const char *const expected[] = {"beta.early", "alpha.early", "beta.late", "alpha.late"};
  assert_int_equal(count, COUNT_OF(expected));
  for (size_t i = 0; i < COUNT_OF(expected); i++) {
    assert_string_equal(fusions[i]->name, expected[i]);
  }
}

static void two_paths_load_once(void **state) {
  (void)state;
  const char *path = site_add_plugin("alpha");
  assert_int_equal(symlink(path, site_path("plugins/again.so")), 0);
  assert_int_equal(link(path, site_path("hard.so")), 0);
  assert_succeeds(site_start("[plugin.again]\nrequired = yes\n[plugin.more]\npath = ../hard.so"));
  assert_string_equal(kernel_order(), "alpha1 alpha2 ");
  assert_succeeds(registry_driver("SAMPLE", &driver, &outcome));
  assert_string_equal(site_diary(), ALPHA_LOADED);
}

static void names_a_stale_manifest(void **state) {
  (void)state;
  site_add_library("alpha");
  const char *manifest = "[manifest]\nversion = 0\non_by_default = yes\nops = Gone\nlater_key = 1";
  write_whole_file(site_path("manifests/alpha.conf"), manifest, strlen(manifest));
  assert_succeeds(site_start(""));
  assert_fails(registry_op("Gone", &op, &outcome), TFP_FAILED_PRECONDITION, "does not have it");
}

static void a_damaged_manifest_fails_only_its_plugin(void **state) {
  (void)state;
  add_both();
  write_whole_file(site_path("manifests/beta.conf"), "[manif", 6);
  assert_succeeds(site_start(ENABLE_BETA));
  assert_succeeds(registry_op("Shared", &op, &outcome));
  assert_fails(registry_op("Only_beta", &op, &outcome), TFP_NOT_FOUND, "manifest is damaged");
}

static const tfp_op *own_op_at(uint32_t index) {
  static const tfp_op own = {TFP_OP_SIZE, "Own", .data = "program"};
  return index == 0 ? &own : NULL;
}

static void keeps_what_the_program_added_before_the_start(void **state) {
  (void)state;
  add_both();
  assert_succeeds(loader_add_tables(&(tfp_plugin){TFP_PLUGIN_SIZE, .op_at = own_op_at}, &outcome));
  assert_succeeds(site_start(""));
  assert_succeeds(registry_op("Own", &op, &outcome));
  assert_string_equal(op->data, "program");
}

static pthread_barrier_t barrier;

static void *look_up(void *unused) {
  (void)unused;
  pthread_barrier_wait(&barrier);
  tfp_status status = {0};
  const tfp_kernel *const *kernels = NULL;
  bool sound = true;
  for (int round = 0; round < 200; round++) {
    const tfp_op *found = NULL;
    size_t count = 0;
    sound = sound && registry_op(round % 2 ? "Only_alpha" : "Only_beta", &found, &status) == 0 &&
            registry_kernels("Shared", &kernels, &count, &status) == TFP_OK && count == 4;
  }
  status_clear(&status);
  return sound ? (void *)kernels : NULL;
}

static void many_threads_load_once(void **state) {
  (void)state;
  add_both();
  assert_succeeds(site_start(ENABLE_BETA));
  pthread_t threads[16];
  void *lists[COUNT_OF(threads)];
  pthread_barrier_init(&barrier, NULL, COUNT_OF(threads));
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, look_up, NULL), 0);
  }
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    pthread_join(threads[i], &lists[i]);
    assert_non_null(lists[i]);
    assert_ptr_equal(lists[i], lists[0]);
  }
  assert_string_equal(site_diary(), "beta.constructor beta.probe beta.init " ALPHA_LOADED);
}

static struct inventory_entry *take_inventory(bool open_enabled, size_t expected) {
  struct inventory_entry *entries = NULL;
  size_t count = 0;
  assert_succeeds(inventory_list(open_enabled, &entries, &count, &outcome));
  assert_int_equal(count, expected);
  return test_defer(free, entries);
}

static void lists_every_plugin(void **state) {
  (void)state;
  add_both();
  site_add_plugin("posix");
  assert_succeeds(site_start("\n[plugin.ghost]"));
  const struct inventory_entry *entries = take_inventory(false, 4);
  assert_string_equal(site_diary(), "");
  assert_string_equal(entries[0].name, "alpha");
  assert_string_equal(entries[0].version, "1.2 \"beta\" ; #3");
  assert_string_equal(inventory_state_name(entries[0].state), "enabled");
  assert_string_equal(entries[0].devices.names[0], "SAMPLE");
  assert_int_equal(entries[0].ops.count, 2);
  assert_int_equal(entries[0].kernels.count, 1);
  assert_int_equal(entries[1].state, PLUGIN_DISABLED);
  assert_string_equal(entries[1].decided_by, site_path("manifests/beta.conf"));
  assert_int_equal(entries[2].state, PLUGIN_FAILED);
  assert_string_equal(entries[2].decided_by, site_path("tfplug.conf:2"));
  assert_contains(entries[2].reason, "ghost.so is missing");
  assert_string_equal(entries[3].schemes.names[0], "");
  assert_string_equal(entries[3].schemes.names[1], "file");

  entries = take_inventory(true, 4);
  assert_int_equal(entries[0].state, PLUGIN_LOADED);
  assert_string_equal(entries[0].reason, "");
  assert_int_equal(entries[0].ops.count, 2);
  assert_string_equal(site_diary(), ALPHA_LOADED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(opens_a_plugin_only_when_needed),
      TEST(opens_at_once_without_a_manifest),
      TEST(says_how_to_enable_a_plugin),
      TEST(says_which_file_is_missing),
      TEST(a_required_plugin_fails_everything),
      TEST(a_malformed_config_loads_nothing),
      TEST(priority_beats_the_order_of_loading),
      TEST(a_tie_is_settled_by_name_or_reported),
      TEST(kernels_tie_only_between_plugins),
      TEST(orders_patterns_by_stage),
      TEST(two_paths_load_once),
      TEST(names_a_stale_manifest),
      TEST(a_damaged_manifest_fails_only_its_plugin),
      TEST(keeps_what_the_program_added_before_the_start),
      TEST(many_threads_load_once),
      TEST(lists_every_plugin),
  };
  return RUN_EACH_ALONE(tests);
}
