/* The VFS over the posix plugin, and over filesystems that leave most slots to the defaults. */
#include "loader/site.h"
#include "vfs/services.h"
#include "vfs/vfs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opens the plugins while their files exist. */
static int start(void **state) {
  site_add_plugin("posix");
  site_add_plugin("wrapping");
  site_add_plugin("faulty");
  tfp_code code = site_start("[plugin.posix]\nrequired = yes\n"
                             "[plugin.wrapping]\nenabled = yes\nrequired = yes");
  test_teardown(state);
  return code;
}

static const char *file_with(const char *name, const char *text) {
  const char *path = site_path(name);
  write_whole_file(path, text, strlen(text));
  return path;
}

static const char *under(const char *scheme, const char *uri) {
  return test_format("%s://%s", scheme, uri);
}

static void close_reader(void *reader) {
  vfs_close(reader);
}

static tfp_reader *reader_of(const char *uri) {
  tfp_reader *reader = NULL;
  assert_succeeds(vfs_open(uri, &reader, &outcome));
  return test_defer(close_reader, reader);
}

static const char *contents(const char *uri) {
  char *data = NULL;
  size_t size = 0;
  assert_succeeds(vfs_read_file(uri, 1 << 24, &data, &size, &outcome));
  assert_int_equal(size, strlen(data));
  return test_defer(free, data);
}

static void routes_by_scheme(void **state) {
  (void)state;
  const char *path = file_with("a b+%20#\xc3\xa9", "text");
  assert_string_equal(contents(path), "text");
  assert_string_equal(contents(under("FILE", path)), "text");
  assert_string_equal(contents(test_format("file://localhost%s", path)), "text");
  assert_string_equal(contents(under("stream", under("flat", under("file", path)))), "text");
  file_with("odd:/name", "odd");
  assert_string_equal(contents(site_path("odd://name")), "odd");
  bool exists = false;
  assert_fails(vfs_exists("gopher://x", &exists, &outcome), TFP_UNIMPLEMENTED, "\"gopher\"");
  assert_fails(vfs_exists("faulty://x", &exists, &outcome), TFP_FAILED_PRECONDITION,
               "tfplug plugins enable faulty");
  assert_fails(vfs_exists("file://tmp/x", &exists, &outcome), TFP_INVALID_ARGUMENT,
               "three slashes");
}

static void what_is_written_reads_back_from_any_offset(void **state) {
  (void)state;
  enum { SIZE = 600000 };
  unsigned char *bytes = test_memory(SIZE, 1);
  unsigned char *copy = test_memory(SIZE, 1);
  for (size_t i = 0; i < SIZE; i++) {
    bytes[i] = (unsigned char)random_bits();
  }
  tfp_writer *writer = NULL;
  assert_succeeds(vfs_writer_open(file_with("f", "old"), TFP_WRITE_REPLACE, &writer, &outcome));
  for (int64_t done = 0, size = 0; done < SIZE; done += size) {
    size = random_int(0, random_int(0, 5) == 0 ? 150000 : 9000);
    size = size < SIZE - done ? size : SIZE - done;
    assert_succeeds(vfs_writer_append(writer, bytes + done, (uint64_t)size, &outcome));
  }
  assert_succeeds(vfs_writer_close(writer, &outcome));
  tfp_reader *reader = reader_of(site_path("f"));
  assert_int_equal(vfs_info(reader)->size, SIZE);
  uint64_t count = 0;
  for (int round = 0; round < 200; round++) {
    uint64_t offset = (uint64_t)random_int(0, SIZE);
    uint64_t size = (uint64_t)random_int(0, SIZE / 4);
    assert_succeeds(vfs_read(reader, offset, size, copy, &count, &outcome));
    assert_int_equal(count, offset + size > SIZE ? SIZE - offset : size);
    assert_int_equal(memcmp(copy, bytes + offset, count), 0);
  }
  assert_succeeds(vfs_read(reader, UINT64_MAX - 3, 8, copy, &count, &outcome));
  assert_int_equal(count, 0);
  assert_fails(vfs_read_exactly(reader, SIZE - 1, 2, copy, &outcome), TFP_DATA_LOSS, "truncated");
}

static void whole_files_respect_the_limit(void **state) {
  (void)state;
  enum { SIZE = 70000 };
  const char *path = file_with("f", memset(test_memory(SIZE + 1, 1), 'x', SIZE));
  const char *const uris[] = {path, under("stream", path)};
  for (size_t i = 0; i < 2; i++) {
    char *data = NULL;
    size_t size = 0;
    assert_fails(vfs_read_file(uris[i], SIZE - 1, &data, &size, &outcome), TFP_RESOURCE_EXHAUSTED,
                 "limit of 69999 bytes");
    assert_succeeds(vfs_read_file(uris[i], SIZE, &data, &size, &outcome));
    assert_int_equal(strspn(test_defer(free, data), "x"), SIZE);
    assert_int_equal(size, SIZE);
  }
  assert_string_equal(contents(file_with("empty", "")), "");
}

static void a_change_in_place_is_data_loss(void **state) {
  (void)state;
  const char *path = file_with("f", "first");
  tfp_reader *reader = reader_of(path);
  char text[6] = "";
  assert_succeeds(vfs_rename(file_with("g", "other"), path, &outcome));
  vfs_close(vfs_retain(reader));
  assert_succeeds(vfs_read_exactly(reader, 0, 5, text, &outcome));
  assert_string_equal(text, "first");
  tfp_file_info info;
  assert_succeeds(vfs_stat(path, &info, &outcome));
  assert_int_not_equal(info.change_token, vfs_info(reader)->change_token);

  reader = reader_of(path);
  assert_int_equal(info.change_token, vfs_info(reader)->change_token);
  file_with("f", "a longer one");
  assert_fails(vfs_read_exactly(reader, 0, 5, text, &outcome), TFP_DATA_LOSS, "has changed");
}

static void reads_a_pipe_forwards(void **state) {
  (void)state;
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  assert_int_equal(write(ends[1], "abcdef", 6), 6);
  tfp_reader *reader = reader_of(test_format("/dev/fd/%d", ends[0]));
  close(ends[0]);
  close(ends[1]);
  assert_int_equal(vfs_info(reader)->flags, TFP_FILE_READ_ONCE);
  char text[8] = "";
  assert_succeeds(vfs_read_exactly(reader, 0, 2, text, &outcome));
  assert_fails(vfs_read_exactly(reader, 0, 2, text, &outcome), TFP_FAILED_PRECONDITION, "a pipe");
  assert_succeeds(vfs_read_exactly(reader, 2, 4, text + 2, &outcome));
  assert_string_equal(text, "abcdef");
}

static void appends_flushes_and_discards(void **state) {
  (void)state;
  const char *path = file_with("f", "a");
  tfp_writer *writer = NULL;
  assert_succeeds(vfs_writer_open(path, TFP_WRITE_APPEND, &writer, &outcome));
  assert_succeeds(vfs_writer_append(writer, "b", 1, &outcome));
  assert_succeeds(vfs_writer_flush(writer, &outcome));
  assert_string_equal(contents(path), "ab");
  assert_succeeds(vfs_writer_append(writer, "c", 1, &outcome));
  assert_succeeds(vfs_writer_sync(writer, &outcome));
  assert_succeeds(vfs_writer_append(writer, "d", 1, &outcome));
  vfs_writer_discard(writer);
  assert_string_equal(contents(path), "abc");
}

static void a_full_disk_fails_every_later_call(void **state) {
  (void)state;
  tfp_writer *writer = NULL;
  assert_succeeds(vfs_writer_open("/dev/full", TFP_WRITE_REPLACE, &writer, &outcome));
  assert_succeeds(vfs_writer_append(writer, "a", 1, &outcome));
  assert_fails(vfs_writer_flush(writer, &outcome), TFP_RESOURCE_EXHAUSTED, "/dev/full");
  assert_fails(vfs_writer_append(writer, "a", 1, &outcome), TFP_RESOURCE_EXHAUSTED, "/dev/full");
  assert_fails(vfs_writer_close(writer, &outcome), TFP_RESOURCE_EXHAUSTED, "/dev/full");
}

static tfp_code note_entry(void *context, const char *name, uint32_t flags, tfp_status *status) {
  const char **listing = context;
  *listing = test_format("%s<%s:%u>", *listing, name, flags);
  return strcmp(name, "stop") == 0 ? FAIL(status, TFP_CANCELLED, "seen enough") : TFP_OK;
}

static const char *listing_of(const char *uri) {
  const char *listing = "";
  assert_succeeds(vfs_list(uri, note_entry, &listing, &outcome));
  return listing;
}

static void directories_give_the_documented_codes(void **state) {
  (void)state;
  const char *folder = site_path("d");
  tfp_reader *reader = NULL;
  assert_fails(vfs_make_directory(site_path("d/e"), &outcome), TFP_NOT_FOUND, "d/e");
  assert_succeeds(vfs_make_directory(folder, &outcome));
  assert_fails(vfs_make_directory(folder, &outcome), TFP_ALREADY_EXISTS, folder);
  assert_succeeds(vfs_make_directory(site_path("d/e"), &outcome));
  assert_int_equal(symlink("e", site_path("d/l")), 0);
  const char *file = file_with("d/f", "");
  const char *listing = listing_of(folder);
  assert_int_equal(strlen(listing), strlen("<e:1><l:2><f:0>"));
  assert_contains(listing, "<e:1>");
  assert_contains(listing, "<l:2>");
  assert_contains(listing, "<f:0>");
  assert_fails(vfs_open(folder, &reader, &outcome), TFP_FAILED_PRECONDITION, folder);
  assert_fails(vfs_list(file, note_entry, &listing, &outcome), TFP_FAILED_PRECONDITION, file);
  assert_fails(vfs_remove_directory(folder, &outcome), TFP_FAILED_PRECONDITION, folder);
  assert_fails(vfs_remove_file(folder, &outcome), TFP_FAILED_PRECONDITION, folder);
  assert_succeeds(vfs_remove_file(site_path("d/l"), &outcome));
  assert_succeeds(vfs_remove_directory(site_path("d/e"), &outcome));
  assert_succeeds(vfs_remove_file(file, &outcome));
  assert_fails(vfs_open(file, &reader, &outcome), TFP_NOT_FOUND, file);
  bool exists = true;
  assert_succeeds(vfs_exists(file, &exists, &outcome));
  assert_false(exists);
  file_with("d/stop", "");
  assert_fails(vfs_list(folder, note_entry, &listing, &outcome), TFP_CANCELLED, "seen enough");
}

static void copies_and_renames_between_filesystems(void **state) {
  (void)state;
  enum { SIZE = (2 << 20) + 5 };
  const char *text = memset(test_memory(SIZE + 1, 1), 'x', SIZE);
  const char *a = file_with("a", text);
  const char *b = file_with("b", "old");
  assert_fails(vfs_copy(site_path("absent"), b, &outcome), TFP_NOT_FOUND, "absent");
  assert_string_equal(contents(b), "old");
  assert_succeeds(vfs_copy(under("stream", a), b, &outcome));
  assert_succeeds(vfs_copy(under("file", b), b, &outcome));
  assert_succeeds(vfs_rename(b, under("file", b), &outcome));
  assert_succeeds(vfs_rename(under("flat", b), under("flat", b), &outcome));
  assert_succeeds(vfs_rename(b, under("flat", site_path("c")), &outcome));
  assert_succeeds(vfs_rename(under("flat", site_path("c")), under("flat", a), &outcome));
  assert_int_equal(strcmp(contents(a), text), 0);
  assert_string_equal(listing_of(site_path("")), "<a:0>");
}

static void renaming_a_file_to_its_other_name_keeps_it(void **state) {
  (void)state;
  const char *path = file_with("f", "kept");
  assert_succeeds(vfs_rename(under("flat", path), path, &outcome));
  assert_string_equal(contents(path), "kept");
  assert_string_equal(listing_of(site_path("")), "<f:0>");
}

static void missing_slots_have_defaults_or_are_named(void **state) {
  (void)state;
  const char *path = file_with("f", "kept");
  const char *read_only = under("stream", path);
  tfp_writer *writer = NULL;
  assert_fails(vfs_writer_open(read_only, TFP_WRITE_REPLACE, &writer, &outcome), TFP_UNIMPLEMENTED,
               "cannot write stream://");
  assert_fails(vfs_writer_open(under("flat", path), TFP_WRITE_APPEND, &writer, &outcome),
               TFP_UNIMPLEMENTED, "cannot append");
  assert_fails(vfs_list(read_only, note_entry, NULL, &outcome), TFP_UNIMPLEMENTED, "cannot list");
  assert_fails(vfs_remove_file(read_only, &outcome), TFP_UNIMPLEMENTED, "cannot remove");
  assert_fails(vfs_rename(read_only, site_path("g"), &outcome), TFP_UNIMPLEMENTED, "cannot rename");
  assert_fails(vfs_make_directory(read_only, &outcome), TFP_UNIMPLEMENTED, "\"stream\"");
  assert_succeeds(vfs_make_directory(under("flat", site_path("d")), &outcome));
  assert_string_equal(listing_of(site_path("")), "<f:0>");
}

static void services_fill_only_what_an_older_plugin_has(void **state) {
  (void)state;
  tfp_file_info info = {.struct_size = TFP_SIZE_THROUGH(tfp_file_info, size), .modified_ns = 7};
  assert_succeeds(vfs_services.stat(file_with("f", "four"), &info, &outcome));
  assert_int_equal(info.struct_size, TFP_SIZE_THROUGH(tfp_file_info, size));
  assert_int_equal(info.size, 4);
  assert_int_equal(info.modified_ns, 7);
}

static void joins_with_one_slash(void **state) {
  (void)state;
  assert_string_equal(test_defer(free, vfs_join("a", "b")), "a/b");
  assert_string_equal(test_defer(free, vfs_join("ram://", "b")), "ram://b");
  assert_string_equal(test_defer(free, vfs_join("", "b")), "b");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(routes_by_scheme),
      TEST(what_is_written_reads_back_from_any_offset),
      TEST(whole_files_respect_the_limit),
      TEST(a_change_in_place_is_data_loss),
      TEST(reads_a_pipe_forwards),
      TEST(appends_flushes_and_discards),
      TEST(a_full_disk_fails_every_later_call),
      TEST(directories_give_the_documented_codes),
      TEST(copies_and_renames_between_filesystems),
      TEST(renaming_a_file_to_its_other_name_keeps_it),
      TEST(missing_slots_have_defaults_or_are_named),
      TEST(services_fill_only_what_an_older_plugin_has),
      TEST(joins_with_one_slash),
  };
  return cmocka_run_group_tests(tests, start, NULL);
}
