#include "loader/site.h"

#include "base/forks.h"
#include "base/log.h"
#include "loader/options.h"
#include "loader/registry.h"
#include "vfs/services.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

tfp_status outcome;

static const char *site;

static bool passes_alone(const struct CMUnitTest *test) {
  fflush(NULL);
  pid_t child = fork();
  if (child == 0) {
    const struct CMUnitTest one[] = {*test};
    exit(cmocka_run_group_tests(one, NULL, NULL));
  }
  int result = 0;
  return child > 0 && waitpid(child, &result, 0) == child && result == 0;
}

int run_each_alone(const struct CMUnitTest *tests, size_t count) {
  int failures = 0;
  for (size_t i = 0; i < count; i++) {
    failures += !passes_alone(&tests[i]);
  }
  return failures;
}

void run_case_alone(CMUnitTestFunction function, const void *state) {
  const struct CMUnitTest test = {"case", function, NULL, test_teardown, (void *)state};
  assert_true(passes_alone(&test));
}

static void forget_site(void *unused) {
  (void)unused;
  site = NULL;
}

const char *site_path(const char *name) {
  if (site == NULL) {
    umask(022);
    site = temp_folder();
    test_defer(forget_site, NULL);
  }
  return path_in(site, name);
}

/* Looks among the tests' plugins first, and then among the bundled ones. */
static const char *copy_built(const char *built, const char *to) {
  const char *from = test_format("%s/tests/loader/plugins/%s", BUILD_ROOT, built);
  size_t size = 0;
  const char *bytes =
      read_whole_file(access(from, F_OK) == 0 ? from : path_in(BUILD_ROOT, built), &size);
  write_whole_file(to, bytes, size);
  return to;
}

const char *site_add_library(const char *name) {
  return copy_built(test_format(".libs/%s.so", name),
                    site_path(test_format("plugins/%s.so", name)));
}

const char *site_add_plugin(const char *name) {
  copy_built(test_format("plugins.d/%s.conf", name),
             site_path(test_format("manifests/%s.conf", name)));
  return site_add_library(name);
}

tfp_code site_start(const char *config) {
  static const tfp_host host = {
      .struct_size = TFP_HOST_SIZE,
      .abi_major = TFP_ABI_MAJOR,
      .abi_minor = TFP_ABI_MINOR,
      .fail = status_format,
      .status_message = status_message,
      .log = log_message,
      .option = options_string,
      .option_bool = options_bool,
      .option_int = options_int,
      .file = &vfs_services,
      .hold_forks = forks_hold,
      .release_forks = forks_release,
  };
  const char *text =
      test_format("%s\n[core]\nplugin_dir = plugins\nmanifest_dir = manifests\n", config);
  write_whole_file(site_path("tfplug.conf"), text, strlen(text));
  setenv("TFPLUG_CONFIG", site_path("tfplug.conf"), 1);
  setenv("SAMPLE_DIARY", site_path("diary"), 1);
  return registry_start(&host, NULL, &outcome);
}

const char *site_diary(void) {
  return access(site_path("diary"), F_OK) == 0 ? read_whole_file(site_path("diary"), NULL) : "";
}

void expect_outcome(tfp_code actual, tfp_code expected, const char *fragment) {
  if (actual != expected || (expected != TFP_OK && outcome.code != expected)) {
    test_fail("expected code %d, but got %d: %s", expected, actual, status_message(&outcome));
  }
  expect_contains(status_message(&outcome), fragment);
}
