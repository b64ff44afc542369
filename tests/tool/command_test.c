/* The tfplug command, run as a user would run it. */
#include "model/fixtures.h"
#include "npy.h"
#include "tool/invoke.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *array(const char *name) {
  return fixture(test_format("npy/%s.npy", name));
}

static const char *named(const char *name, const char *path) {
  return test_format("%s=%s", name, path);
}

static TF_Tensor *load(const char *path) {
  return test_own(npy_load(path, test_status()));
}

static size_t count_matches(const char *pattern) {
  glob_t found = {0};
  size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
  globfree(&found);
  return count;
}

static void help_and_version(void **state) {
  (void)state;
  assert_contains(output_of(TFPLUG("--help")), "plugins list");
  assert_contains(output_of(TFPLUG("run", "--help")), "--output [NAME=]FILE");
  assert_contains(output_of(TFPLUG("new", "--help", "device")), "-h, --help");
  assert_contains(output_of(TFPLUG("conform", "-h")), "-v, --verbose");
  assert_contains(output_of(TFPLUG("--version")), "tfplug " PACKAGE_VERSION);
}

static void wrong_usage_exits_with_2(void **state) {
  (void)state;
  expect_exit(TFPLUG(NULL), 2, "Usage");
  expect_exit(TFPLUG("walk"), 2, "unknown command 'walk'");
  expect_exit(TFPLUG("plugins"), 2, "plugins list");
  expect_exit(TFPLUG("run"), 2, "folder of a SavedModel");
  expect_exit(TFPLUG("run", "a", "b"), 2, "unexpected argument 'b'");
  expect_exit(TFPLUG("run", "a", "--input"), 2, "'--input' needs a value");
  expect_exit(TFPLUG("run", "a", "-d", ""), 2, "'--device' needs a value");
  expect_exit(TFPLUG("run", "a", "ram://me:hush@b"), 2, "argument 'ram://");
  assert_null(strstr(TFPLUG("run", "a", "ram://me:hush@b").err, "hush"));
  expect_exit(TFPLUG("conform", "a", "b"), 2, "unexpected argument 'b'");
  assert_null(strstr(TFPLUG("conform", "a", "ram://me:hush@b").err, "hush"));
  expect_exit(TFPLUG("conform", "a", "-xv"), 2, "unknown option '-xv'");
  expect_exit(TFPLUG("conform", "a", "--only"), 2, "no value for the option '--only'");
  expect_exit(TFPLUG("run", "a", "--threads", "0"), 2, "from 1 to");
  expect_exit(TFPLUG("inspect", "a", "--runs=3"), 2, "unknown option '--runs=3'");
}

static void runs_with_several_inputs_and_outputs(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *y = path_in(folder, "y.npy");
  const char *words = path_in(folder, "words.npy");
  const char *out = output_of(TFPLUG("run", "--threads=2", fixture("branches"), "--input",
                                     named("x", fixture("branches/cases/2.in.x.npy")), "--input",
                                     named("which", fixture("branches/cases/2.in.which.npy")), "-i",
                                     named("note", fixture("branches/cases/2.in.note.npy")),
                                     "--output", named("y", y), "-o", named("words", words)));
  assert_string_equal(out, "");
  assert_close(load(y), load(fixture("branches/cases/2.out.y.npy")), 1e-5);
  assert_tensor(load(words), load(fixture("branches/cases/2.out.words.npy")));
}

static void a_lone_input_or_output_needs_no_name(void **state) {
  (void)state;
  const char *path = path_in(temp_folder(), "rate=0.5.npy");
  output_of(TFPLUG("run", fixture("echo"), "--signature", "int32", "--input",
                   array("int32-big-endian-fortran"), "--output", path));
  output_of(TFPLUG("run", fixture("echo"), "-s", "int32", "-i", path, "-o", path));
  assert_tensor(load(path), iota(TF_INT32, SHAPE(2, 3, 4)));
}

static const char *summary(const char *type, const char *file) {
  return output_of(TFPLUG("run", fixture("echo"), "-s", type, "-i", array(file)));
}

static void without_outputs_it_prints_a_summary(void **state) {
  (void)state;
  assert_string_equal(summary("float16", "float16"), "y: float16 [2,3,4]\n"
                                                     "  0 1 2 3 4 5 6 7 8 9 ...\n"
                                                     "  min 0, mean 11.5, max 23 at [1,2,3]\n");
  assert_string_equal(summary("float32", "vector"), "y: float32 [3]\n  1 nan -3\n");
  assert_string_equal(summary("float32", "empty"), "y: float32 [2,0,3]\n");
  assert_contains(summary("string", "string"), "\"\" \"a\\x00b\" ");
  assert_contains(summary("complex64", "complex64"), "0+1i 2+3i ");
  assert_contains(summary("bool", "bool"), "false true ");
}

static void mistakes_name_the_remedy(void **state) {
  (void)state;
  const char *model = fixture("convnet");
  const char *image = fixture("convnet/cases/0.in.image.npy");
  expect_exit(TFPLUG("run", fixture("absent")), 1, "no such folder");
  expect_exit(TFPLUG("run", model), 1, "'image' (float32 [?,?,?,3])");
  expect_exit(TFPLUG("run", model, "-s", "other"), 1, "choose one of: serving_default");
  expect_exit(TFPLUG("run", model, "--tags", "train"), 1, "{serve}");
  expect_exit(TFPLUG("run", model, "-i", named("img", image)), 1, "name one of: image");
  expect_exit(TFPLUG("run", model, "-i", image, "-i", image), 1, "once");
  expect_exit(TFPLUG("run", model, "-i", image, "-o", path_in(temp_folder(), "y.npy")), 1,
              "features, scores");
  expect_exit(TFPLUG("sum", model, "-m", "/dev/full"), 1, "cannot write /dev/full");
  expect_exit(TFPLUG("run", model, "-i", array("absent")), 1, "absent.npy");
  expect_exit(TFPLUG("run", model, "-i", array("float64")), 1, "float32, but is float64");
  expect_exit(TFPLUG("run", model, "-i", array("float32")), 1, "[?,?,?,3], but has [2,3,4]");
}

static void a_failure_leaves_old_outputs_alone(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *old = path_in(folder, "old.npy");
  const char *image = fixture("convnet/cases/0.in.image.npy");
  write_whole_file(old, "old", 3);
  expect_exit(TFPLUG("run", fixture("convnet"), "-i", image, "-o", named("features", old), "-o",
                     named("scores", path_in(folder, "absent/new.npy"))),
              1, "absent/new.npy");
  expect_exit(TFPLUG("run", fixture("convnet"), "-i", image, "-o", named("features", old), "-o",
                     named("scores", old)),
              1, "its own file");
  expect_exit(TFPLUG("run", fixture("convnet"), "-i", image, "-o",
                     named("features", path_in(folder, "new.npy")), "-o",
                     named("scores", path_in(folder, "./new.npy"))),
              1, "its own file");
  assert_string_equal(read_whole_file(old, NULL), "old");
  assert_int_equal(count_matches(path_in(folder, ".[!.]*")), 0);
}

static void replacing_keeps_links_and_modes(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *file = path_in(folder, "file.npy");
  const char *link = path_in(folder, "link.npy");
  write_whole_file(file, "old", 3);
  assert_int_equal(chmod(file, 0640), 0);
  assert_int_equal(symlink("file.npy", link), 0);
  output_of(TFPLUG("run", fixture("echo"), "-s", "float32", "-i", array("scalar"), "-o", link));
  assert_tensor(load(file), F32(SCALAR, 2.5));
  struct stat info;
  assert_int_equal(stat(file, &info), 0);
  assert_int_equal(info.st_mode & 0777, 0640);
}

static void a_file_that_the_shell_opened_is_added_to(void **state) {
  (void)state;
  const char *path = path_in(temp_folder(), "log");
  write_whole_file(path, "old", 3);
  int descriptor = open(path, O_WRONLY | O_APPEND);
  output_of(TFPLUG("run", fixture("echo"), "-s", "float32", "-i", array("scalar"), "-o",
                   test_format("/dev/fd/%d", descriptor)));
  close(descriptor);
  assert_contains(read_whole_file(path, NULL), "old\x93NUMPY");
}

static void a_directory_is_not_copied_into_itself_under_another_name(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *link = path_in(temp_folder(), "link");
  assert_int_equal(symlink(folder, link), 0);
  expect_exit(TFPLUG("fs", "cp", "-r", path_in(folder, "."), path_in(folder, "backup")), 1,
              "lies inside");
  expect_exit(TFPLUG("fs", "cp", "-r", folder, path_in(link, "backup")), 1, "lies inside");
  assert_int_equal(count_matches(path_in(folder, "*")), 0);
}

static void a_walk_follows_links_but_not_in_a_circle(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *other = temp_folder();
  write_whole_file(path_in(other, "file"), "", 0);
  assert_int_equal(symlink(other, path_in(folder, "a")) | symlink(other, path_in(folder, "b")), 0);
  assert_string_equal(output_of(TFPLUG("fs", "ls", "-r", folder)), "a\na/file\nb\nb/file\n");
  assert_int_equal(symlink(folder, path_in(other, "back")), 0);
  struct result result = TFPLUG("fs", "ls", "-r", folder);
  assert_int_equal(result.exit_code, 1);
  assert_contains(result.err, path_in(folder, "a/back leads back"));
}

static void inspect_says_what_is_missing(void **state) {
  (void)state;
  const char *folder = temp_copy(fixture("convnet"));
  rename_in_model(folder, "SaveV2", "SaveV9");
  const char *out = output_of(TFPLUG("inspect", folder));
  assert_contains(out, "signature serving_default\n  input   image: float32 [?,?,?,3]");
  assert_contains(out, "output  scores: float32 [?,5]");
  assert_contains(out, "Conv2D (2)");
  assert_contains(out, "SaveV9 (1, missing)");
  assert_contains(out, "All the ops that the model needs are available");

  rename_in_model(folder, "Softmax", "Softmix");
  rename_in_model(folder, "AvgPool", "OddPool");
  assert_contains(output_of(TFPLUG("inspect", folder)), "missing ops that the model needs\n"
                                                        "  OddPool: no plugin provides it\n"
                                                        "  Softmix: no plugin provides it\n");
}

static void a_model_cannot_steer_the_terminal(void **state) {
  (void)state;
  const char *folder = temp_copy(fixture("convnet"));
  rename_in_model(folder, "scores", "\033[2Jes");
  assert_contains(output_of(TFPLUG("inspect", folder)), "output  ?[2Jes: float32");
  expect_exit(TFPLUG("run", folder, "-o", "other=x.npy"), 1, "?[2Jes");
}

static void bench_makes_up_inputs(void **state) {
  (void)state;
  const char *out = output_of(TFPLUG("bench", fixture("attention"), "--runs", "7", "-t", "1"));
  assert_contains(out, "ids: int32 [1,1] (made up)");
  assert_contains(out, "first run");
  assert_contains(out, "of 7\n");
  expect_exit(TFPLUG("bench", fixture("echo"), "-s", "int8"), 1, "give --input x=FILE.npy");
}

static void lists_devices_and_plugins(void **state) {
  (void)state;
  assert_contains(output_of(TFPLUG("devices")), "/device:CPU:0");
  const char *out = output_of(TFPLUG("plugins", "list"));
  assert_contains(out, "cpu " PACKAGE_VERSION ": loaded");
  assert_contains(out, "plain paths");
}

static void a_plugin_that_cannot_load_is_explained(void **state) {
  (void)state;
  use_config("[plugin.cpu]\npath = gone.so\n");
  assert_contains(output_of(TFPLUG("plugins", "list")), "cpu " PACKAGE_VERSION ": failed");
  assert_contains(output_of(TFPLUG("inspect", fixture("convnet"))), "gone.so");
  expect_exit(TFPLUG("run", fixture("convnet"), "-i", fixture("convnet/cases/0.in.image.npy")), 1,
              "gone.so");
}

static void splits_a_batch_over_a_parallel_device(void **state) {
  (void)state;
  const char *input = fixture("bilstm/cases/1.in.series.npy");
  const char *output = path_in(temp_folder(), "states.npy");
  expect_exit(TFPLUG("run", fixture("bilstm"), "-i", input, "-d", "PARALLEL:0", "-b"), 1, "enable");
  use_config("[plugin.parallel]\nenabled = yes\ndevices = CPU:0, CPU:1, CPU:2\n");
  output_of(TFPLUG("run", fixture("bilstm"), "-i", input, "-o", output, "--device", "PARALLEL:0",
                   "--split-batch"));
  assert_close(load(output), load(fixture("bilstm/cases/1.out.states.npy")), 2e-5);
  expect_exit(TFPLUG("run", fixture("bilstm"), "-i", input, "--device", "PARALLEL:0"), 1,
              "--split-batch");
  assert_contains(output_of(TFPLUG("devices")), "PARALLEL:0  wraps CPU:0, CPU:1, CPU:2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(help_and_version),
      TEST(wrong_usage_exits_with_2),
      TEST(runs_with_several_inputs_and_outputs),
      TEST(splits_a_batch_over_a_parallel_device),
      TEST(a_lone_input_or_output_needs_no_name),
      TEST(without_outputs_it_prints_a_summary),
      TEST(mistakes_name_the_remedy),
      TEST(a_failure_leaves_old_outputs_alone),
      TEST(replacing_keeps_links_and_modes),
      TEST(a_file_that_the_shell_opened_is_added_to),
      TEST(a_directory_is_not_copied_into_itself_under_another_name),
      TEST(a_walk_follows_links_but_not_in_a_circle),
      TEST(inspect_says_what_is_missing),
      TEST(a_model_cannot_steer_the_terminal),
      TEST(bench_makes_up_inputs),
      TEST(lists_devices_and_plugins),
      TEST(a_plugin_that_cannot_load_is_explained),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
