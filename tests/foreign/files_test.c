/* Each call of the VFS on a filesystem plugin for TensorFlow, which is linked into this test. */
#include "foreign/filesystem.h"
#include "host/host.h"
#include "support/support.h"
#include "vfs/vfs.h"

#include <string.h>
#include <tensorflow/c/experimental/filesystem/filesystem_interface.h>

static tfp_status status;

static void expect(tfp_code code, tfp_code expected, const char *fragment) {
  assert_int_equal(code, expected);
  assert_contains(status_message(&status), fragment);
  status_clear(&status);
}
#define assert_done(call) AT_THIS_LINE(expect(call, TFP_OK, ""))

static int start(void **state) {
  (void)state;
  return host_start(&status) != TFP_OK ||
         foreign_start_filesystems((void (*)(void))TF_InitPlugin, "shelf", &status) != TFP_OK;
}

static void write_text(const char *uri, tfp_write_mode mode, const char *text) {
  tfp_writer *writer = NULL;
  assert_done(vfs_writer_open(uri, mode, &writer, &status));
  assert_done(vfs_writer_append(writer, text, strlen(text), &status));
  assert_done(vfs_writer_sync(writer, &status));
  assert_done(vfs_writer_close(writer, &status));
}

static tfp_code note_entry(void *context, const char *name, uint32_t flags, tfp_status *own) {
  (void)own;
  char **text = context;
  *text = test_format("%s %s%s ", *text, name, flags == TFP_FILE_IS_DIRECTORY ? "/" : "");
  return TFP_OK;
}

static void writes_moves_lists_and_removes(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *shelf = test_format("SHELF://host%s", folder);
  write_text(path_in(shelf, "a"), TFP_WRITE_REPLACE, "one");
  write_text(path_in(shelf, "a"), TFP_WRITE_APPEND, " two");
  assert_done(vfs_make_directory(path_in(shelf, "d"), &status));
  expect(vfs_make_directory(path_in(shelf, "d"), &status), TFP_ALREADY_EXISTS, shelf);
  assert_done(vfs_rename(path_in(shelf, "a"), path_in(shelf, "b"), &status));
  assert_done(vfs_copy(path_in(shelf, "b"), path_in(shelf, "d/c"), &status));
  assert_string_equal(read_whole_file(path_in(folder, "d/c"), NULL), "one two");
  char *entries = "";
  assert_done(vfs_list(shelf, note_entry, &entries, &status));
  assert_contains(entries, " b ");
  assert_contains(entries, " d/ ");
  assert_int_equal(strlen(entries), 7);
  expect(vfs_remove_directory(path_in(shelf, "d"), &status), TFP_FAILED_PRECONDITION, "refuses");
  assert_done(vfs_remove_file(path_in(shelf, "d/c"), &status));
  assert_done(vfs_remove_directory(path_in(shelf, "d"), &status));
  expect(vfs_list(path_in(shelf, "d"), note_entry, &entries, &status), TFP_NOT_FOUND, shelf);
}

static void makes_do_with_few_slots(void **state) {
  (void)state;
  const char *folder = temp_folder();
  write_whole_file(path_in(folder, "a"), "abcdef", 6);
  const char *rack = test_format("rack:/%s", folder);
  tfp_file_info info;
  assert_done(vfs_stat(rack, &info, &status));
  assert_int_equal(info.flags, TFP_FILE_IS_DIRECTORY);
  tfp_reader *reader = NULL;
  assert_done(vfs_open(path_in(rack, "a"), &reader, &status));
  assert_int_equal(vfs_info(reader)->size, 6);
  char bytes[8] = "";
  uint64_t count = 0;
  assert_done(vfs_read(reader, 4, 7, bytes, &count, &status));
  assert_string_equal(bytes, "ef");
  assert_int_equal(count, 2);
  assert_done(vfs_read(reader, 9, 1, bytes, &count, &status));
  assert_int_equal(count, 0);
  vfs_close(reader);
  expect(vfs_open(path_in(rack, "b"), &reader, &status), TFP_NOT_FOUND, rack);
  tfp_writer *writer = NULL;
  expect(vfs_writer_open(path_in(rack, "b"), TFP_WRITE_REPLACE, &writer, &status),
         TFP_UNIMPLEMENTED, "rack");
  assert_done(vfs_copy(path_in(rack, "a"), test_format("shelf://%s/b", folder), &status));
  assert_string_equal(read_whole_file(path_in(folder, "b"), NULL), "abcdef");
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(writes_moves_lists_and_removes),
                                     TEST(makes_do_with_few_slots)};
  return cmocka_run_group_tests(tests, start, NULL);
}
