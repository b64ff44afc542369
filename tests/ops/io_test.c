/* The ops that touch files. */
#include "support/support.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

static TF_Tensor *text(const char *string) {
  return STRINGS(SCALAR, string);
}

static void files_are_written_found_and_read(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *first = path_in(folder, "a/b/1.txt");
  const char *second = path_in(folder, "a/c/2.txt");
  TF_Output read = OP("ReadFile", CONSTANT(text(first)));
  assert_error(TRY_FETCH(read).status, TF_NOT_FOUND, "1.txt");
  RUN_TARGETS(OP("WriteFile", IN(text(second)), IN(text(""))));
  for (int version = 0; version < 2; version++) {
    TF_Tensor *contents = text(test_format("version %d", version));
    RUN_TARGETS(OP("WriteFile", IN(text(first)), IN(contents)));
    assert_tensor(fetch(read), contents);
  }
  assert_tensor(RUN_OP("MatchingFiles", IN(text(path_in(folder, "a/*/*")))),
                STRINGS(SHAPE(2), first, second));
  assert_shape(RUN_OP("MatchingFiles", IN(text(path_in(folder, "none/*")))), SHAPE(0));
}

static void folders_are_made_inside_the_innermost_uri(void **state) {
  (void)state;
  skip_without_plugin("gzip");
  const char *folder = temp_folder();
  const char *uris[] = {test_format("gzip://file://%s/a/b/file", folder),
                        test_format("gzip://file://localhost%s/c/file", folder), "gzip://d/e/file"};
  struct outcome outcomes[3];
  int before = open(".", O_RDONLY);
  assert_int_equal(chdir(folder), 0);
  for (int i = 0; i < 3; i++) {
    TF_Output writing = OP("WriteFile", IN(text(uris[i])), IN(text("contents")));
    outcomes[i] = TRY_FETCH(OP("ReadFile", IN(text(uris[i])), AFTER(writing)));
  }
  assert_int_equal(fchdir(before), 0);
  close(before);
  for (int i = 0; i < 3; i++) {
    assert_tensor(outputs_of(outcomes[i])[0], text("contents"));
  }
  assert_tensor(
      RUN_OP("MatchingFiles", IN(text(path_in(folder, "*")))),
      STRINGS(SHAPE(3), path_in(folder, "a"), path_in(folder, "c"), path_in(folder, "d")));
}

static void print_appends_to_a_file(void **state) {
  (void)state;
  const char *path = path_in(temp_folder(), "log");
  TF_Output print =
      OP("PrintV2", IN(text("%s")), ATTR_STRING("output_stream", test_format("file://%s", path)));
  RUN_TARGETS(print);
  RUN_TARGETS(print);
  assert_string_equal(read_whole_file(path, NULL), "%s\n%s\n");
  print = OP("PrintV2", IN(text("")), ATTR_STRING("output_stream", "printer"));
  assert_error(try_run(NULL, 0, &print, 1).status, TF_INVALID_ARGUMENT, "printer");
}

static void print_stops_after_first_n(void **state) {
  (void)state;
  const char *path = path_in(temp_folder(), "stderr");
  TF_Output print = OP("Print", IN(F32(SCALAR, 7)), LIST(IN(VECTOR(1, 2, 3, 4))),
                       ATTR_STRING("message", "m"), ATTR_INT("first_n", 1));
  int kept = dup(STDERR_FILENO);
  int file = creat(path, S_IRWXU);
  assert_int_equal(dup2(file, STDERR_FILENO), STDERR_FILENO);
  struct outcome runs[] = {TRY_FETCH(print), TRY_FETCH(print)};
  dup2(kept, STDERR_FILENO);
  close(kept);
  close(file);
  assert_tensor(outputs_of(runs[1])[0], F32(SCALAR, 7));
  assert_string_equal(read_whole_file(path, NULL), "m[1 2 3...]\n");
}

static void a_timestamp_is_the_time(void **state) {
  (void)state;
  time_t before = time(NULL);
  double stamp = value_at(fetch(OP("Timestamp", NOTHING)), 0);
  assert_in_range((time_t)stamp, before, time(NULL) + 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(files_are_written_found_and_read), TEST(folders_are_made_inside_the_innermost_uri),
      TEST(print_appends_to_a_file),          TEST(print_stops_after_first_n),
      TEST(a_timestamp_is_the_time),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
