/* Plugins for TensorFlow under a config, and those that are refused. The tests share one config,
 * and run in order. */
#include "foreign/plugins.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char *copy_plugin(const char *name, const char *folder, const char *copy_name) {
  size_t size = 0;
  const char *bytes = read_whole_file(plugin_path(name), &size);
  const char *path = path_in(folder, copy_name);
  write_whole_file(path, bytes, size);
  return path;
}

static const char *sha256_of(const char *path) {
  char *digest = test_memory(65, 1);
  FILE *output = popen(test_format("sha256sum <'%s'", path), "r");
  assert_non_null(output);
  assert_int_equal(fread(digest, 1, 64, output), 64);
  assert_int_equal(pclose(output), 0);
  return digest;
}

static const char *section(const char *name, const char *path, const char *lines) {
  return test_format("[plugin.%s]\npath = \"%s\"\n%s\n", name, path, lines);
}

static const char *pinned(const char *name, const char *path) {
  return section(name, path, test_format("enabled = yes\nsha256 = %s", sha256_of(path)));
}

static void refuses_to_load(const char *path, TF_Code code, const char *fragment) {
  TF_Status *status = test_status();
  /* The second attempt finds the file mapped, and must come to the same. */
  for (int i = 0; i < 2; i++) {
    assert_null(TF_LoadLibrary(path, status));
    assert_error(status, code, fragment);
  }
}

static void follows_the_config(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *tampered = copy_plugin("ops", folder, "tampered.so");
  const char *off = copy_plugin("ops", folder, "off.so");
  const char *config =
      test_format("%s%s%s%s", pinned("toy", copy_plugin("device", folder, "toy.so")),
                  pinned("tampered", tampered), section("off", off, "enabled = no"),
                  section("shelf", plugin_path("filesystem"), "enabled = yes"));
  FILE *file = fopen(tampered, "a");
  assert_non_null(file);
  fputc(0, file);
  fclose(file);
  write_whole_file(path_in(folder, "tfplug.conf"), config, strlen(config));
  setenv("TFPLUG_CONFIG", path_in(folder, "tfplug.conf"), 1);
  setenv("TOY_FAULT", "lean", 1);

  /* The upload lies in a run's arena, so the device has to copy it without `memcpy_dtod`. */
  TF_Output x = OP("Neg", IN(fed(F32(SHAPE(2), 1, 2))));
  TF_Output sum = OP("ToyAxpy", IN(x), IN(x), CONSTANT(F32(SCALAR, 3)));
  assert_tensor(fetch(OP("AddV2", IN(sum), IN(x))), F32(SHAPE(2), -5, -10));
  TF_Status *status = test_status();
  new_graph();
  TF_LoadSessionFromSavedModel(test_session_options(1), NULL, "shelf:///nowhere", NULL, 0,
                               test_graph(), NULL, status);
  assert_error(status, TF_NOT_FOUND, "shelf:///nowhere");

  refuses_to_load(tampered, TF_FAILED_PRECONDITION, "sha256");
  refuses_to_load(off, TF_FAILED_PRECONDITION, "is disabled");
  assert_null(getenv("OPS_PLUGIN_HAS_RUN"));
}

static void refuses_a_file_that_anyone_can_change(void **state) {
  (void)state;
  const char *path = copy_plugin("ops", temp_folder(), "open.so");
  assert_int_equal(chmod(path, 0666), 0);
  refuses_to_load(path, TF_FAILED_PRECONDITION, "any user");
  assert_null(getenv("OPS_PLUGIN_HAS_RUN"));
  assert_int_equal(chmod(path, 0644), 0);
  TF_Status *status = test_status();
  TF_DeleteLibraryHandle(TF_LoadLibrary(path, status));
  assert_ok(status);
  assert_non_null(getenv("OPS_PLUGIN_HAS_RUN"));
}

static void refuses_cxx(void **state) {
  (void)state;
  refuses_to_load(plugin_path("cxx"), TF_FAILED_PRECONDITION,
                  "needs TensorFlow's C++ symbols, such as _ZN10tensorflow10OpRegistry6GlobalEv");
}

static void refuses_faulty_devices(void **state) {
  (void)state;
  const char *folder = temp_folder();
  setenv("TOY_FAULT", "slot", 1);
  refuses_to_load(copy_plugin("device", folder, "a.so"), TF_FAILED_PRECONDITION,
                  "SP_StreamExecutor.memcpy_htod");
  setenv("TOY_FAULT", "status", 1);
  refuses_to_load(copy_plugin("device", folder, "b.so"), TF_FAILED_PRECONDITION,
                  "the toy is in its box");
  unsetenv("TOY_FAULT");
  refuses_to_load(copy_plugin("device", folder, "c.so"), TF_ALREADY_EXISTS, "plugin \"toy\"");
}

int main(void) {
  umask(022);
  const struct CMUnitTest tests[] = {TEST(follows_the_config),
                                     TEST(refuses_a_file_that_anyone_can_change), TEST(refuses_cxx),
                                     TEST(refuses_faulty_devices)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
