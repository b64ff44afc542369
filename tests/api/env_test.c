/* The file calls of env.h, on local files. */
#include "api/protos.h"

#include <stdlib.h>
#include <tensorflow/c/env.h>
#include <unistd.h>

static void writes_a_file(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *path = path_in(temp_folder(), "a file");
  write_whole_file(path, "what was there", 14);
  TF_WritableFileHandle *file = NULL;
  TF_NewWritableFile(path, &file, status);
  TF_AppendWritableFile(file, "one", 3, status);
  TF_FlushWritableFile(file, status);
  assert_string_equal(read_whole_file(path, NULL), "one");
  TF_AppendWritableFile(file, " two", 4, status);
  TF_SyncWritableFile(file, status);
  TF_CloseWritableFile(file, status);
  assert_ok(status);
  TF_FileStatistics statistics;
  TF_FileStat(path, &statistics, status);
  assert_true(statistics.length == 7 && !statistics.is_directory);
  assert_true(statistics.mtime_nsec / 1000000000 > (int64_t)TF_NowSeconds() - 3600);
  TF_DeleteFile(path, status);
  assert_ok(status);
  TF_DeleteFile(path, status);
  assert_error(status, TF_NOT_FOUND, "a file");
  TF_FileStat(path, &statistics, status);
  assert_error(status, TF_NOT_FOUND, "a file");
  TF_NewWritableFile(path_in(path, "below"), &file, status);
  assert_error(status, TF_NOT_FOUND, "below");
}

static void a_close_that_fails_frees_the_handle(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_WritableFileHandle *file = NULL;
  TF_NewWritableFile("/dev/full", &file, status);
  assert_ok(status);
  TF_AppendWritableFile(file, "x", 1, status);
  TF_CloseWritableFile(file, status);
  assert_error(status, TF_RESOURCE_EXHAUSTED, "/dev/full");
}

static void makes_lists_and_deletes_directories(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *folder = path_in(temp_folder(), "folder");
  TF_CreateDir(folder, status);
  assert_ok(status);
  TF_CreateDir(folder, status);
  assert_error(status, TF_ALREADY_EXISTS, "folder");
  TF_CreateDir(path_in(folder, "two/levels"), status);
  assert_error(status, TF_NOT_FOUND, "levels");
  write_whole_file(path_in(folder, "inner/leaf"), "", 0);
  TF_DeleteDir(folder, status);
  assert_error(status, TF_FAILED_PRECONDITION, "folder");

  const char *name = NULL;
  TF_StringStream *children = TF_GetChildren(folder, status);
  assert_true(TF_StringStreamNext(children, &name));
  assert_string_equal(name, "inner");
  assert_false(TF_StringStreamNext(children, &name));
  TF_StringStreamDone(children);

  int64_t files = -1;
  int64_t directories = -1;
  TF_DeleteRecursively(folder, &files, &directories, status);
  assert_ok(status);
  assert_true(files == 0 && directories == 0);
  TF_DeleteRecursively(folder, &files, &directories, status);
  assert_error(status, TF_NOT_FOUND, "folder");
  assert_true(files == 0 && directories == 1);
  children = TF_GetChildren(folder, status);
  assert_error(status, TF_NOT_FOUND, "folder");
  assert_false(TF_StringStreamNext(children, &name));
  TF_StringStreamDone(children);
}

static void deleting_follows_no_link(void **state) {
  (void)state;
  only_on_tfplug();
  TF_Status *status = test_status();
  const char *kept = temp_folder();
  const char *doomed = temp_folder();
  write_whole_file(path_in(kept, "file"), "kept", 4);
  assert_int_equal(symlink(kept, path_in(doomed, "one")), 0);
  assert_int_equal(symlink(kept, path_in(doomed, "two")), 0);
  TF_DeleteRecursively(path_in(doomed, "one"), &(int64_t){0}, &(int64_t){0}, status);
  assert_ok(status);
  TF_DeleteRecursively(doomed, &(int64_t){0}, &(int64_t){0}, status);
  assert_ok(status);
  assert_string_equal(read_whole_file(path_in(kept, "file"), NULL), "kept");
}

static void names_temporary_files(void **state) {
  (void)state;
  const char *folder = temp_folder();
  setenv("TEST_TMPDIR", folder, 1);
  TF_StringStream *folders = TF_GetLocalTempDirectories();
  char *one = test_defer(free, TF_GetTempFileName("txt"));
  char *other = test_defer(free, TF_GetTempFileName("txt"));
  unsetenv("TEST_TMPDIR");
  const char *first = NULL;
  assert_true(TF_StringStreamNext(folders, &first));
  assert_string_equal(first, test_format("%s/", folder));
  TF_StringStreamDone(folders);
  assert_contains(one, folder);
  assert_string_equal(strrchr(one, '.'), ".txt");
  assert_string_not_equal(one, other);
  assert_int_equal(access(one, W_OK), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(writes_a_file),
      TEST(a_close_that_fails_frees_the_handle),
      TEST(makes_lists_and_deletes_directories),
      TEST(deleting_follows_no_link),
      TEST(names_temporary_files),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
