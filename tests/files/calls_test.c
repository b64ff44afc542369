/* tfplug_files.h, and what is particular to ram:// and gzip://. */
#include "support/support.h"

#include <string.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tfplug_files.h>
#include <unistd.h>

static void put(const char *uri, const void *data, size_t size) {
  TF_Status *status = test_status();
  TF_WritableFileHandle *file = tfp_file_replace(uri, status);
  assert_ok(status);
  TF_AppendWritableFile(file, data, size, status);
  TF_CloseWritableFile(file, status);
  assert_ok(status);
}

static void close_file(void *file) {
  tfp_file_close(file);
}

static tfp_file *open_file(const char *uri) {
  TF_Status *status = test_status();
  tfp_file *file = tfp_file_open(uri, status);
  assert_ok(status);
  return test_defer(close_file, file);
}

static const char *text_of(const char *uri) {
  TF_Status *status = test_status();
  char *text = test_memory(100, 1);
  tfp_file_read(open_file(uri), 0, 99, text, status);
  assert_ok(status);
  return text;
}

static const char *joined(TF_StringStream *stream) {
  const char *all = "";
  for (const char *name; TF_StringStreamNext(stream, &name);) {
    all = test_format("%s%s|", all, name);
  }
  TF_StringStreamDone(stream);
  return all;
}

static const char *matches(const char *pattern) {
  TF_Status *status = test_status();
  const char *all = joined(tfp_file_glob(pattern, status));
  assert_ok(status);
  return all;
}

static void globs_match_name_by_name(void **state) {
  (void)state;
  static const char *const names[] = {"a/x.pb", "a/y.txt", "b/x.pb", "b/deep/x.pb", "c*", "cc"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    put(test_format("ram://glob/%s", names[i]), "", 0);
  }
  assert_string_equal(matches("ram://glob/*/x.pb"), "ram://glob/a/x.pb|ram://glob/b/x.pb|");
  assert_string_equal(matches("ram://glob/[!b]/?.t*"), "ram://glob/a/y.txt|");
  assert_string_equal(matches("ram://glob/c\\*"), "ram://glob/c*|");
  assert_string_equal(matches("ram://glob/absent/*"), "");
  assert_string_equal(joined(tfp_file_list("ram://glob/b", test_status())), "deep/|x.pb|");
  TF_Status *status = test_status();
  joined(tfp_file_glob("s3://bucket/*", status));
  assert_int_not_equal(TF_GetCode(status), TF_OK);
}

static void a_replacement_shows_only_when_it_is_closed(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *folder = temp_folder();
  const char *path = path_in(folder, "file");
  put(path, "old", 3);
  TF_WritableFileHandle *file = tfp_file_replace(path, status);
  TF_AppendWritableFile(file, "new", 3, status);
  TF_SyncWritableFile(file, status);
  assert_string_equal(text_of(path), "old");
  tfp_file_discard(file);
  assert_string_equal(joined(TF_GetChildren(folder, status)), "file|");
  assert_string_equal(text_of(path), "old");
}

static void note_progress(void *latest, uint64_t done, uint64_t total) {
  *(uint64_t *)latest = done == total ? done : 0;
}

static void copies_and_renames_between_filesystems(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *path = path_in(temp_folder(), "100% a+b #1 \xc3\xa9");
  uint64_t copied = 0;
  put("ram://from", "contents", 8);
  tfp_file_copy("ram://from", path, note_progress, &copied, status);
  assert_ok(status);
  assert_int_equal(copied, 8);
  tfp_file_rename(path, "ram://to", status);
  assert_ok(status);
  assert_int_not_equal(access(path, F_OK), 0);
  tfp_file_copy(path, "ram://to", NULL, NULL, status);
  assert_error(status, TF_NOT_FOUND, "a+b");
  assert_string_equal(text_of("ram://to"), "contents");
}

static void count_release(void *count) {
  ++*(int *)count;
}

static void a_mounted_buffer_is_used_in_place_until_nothing_needs_it(void **state) {
  (void)state;
  TF_Status *status = test_status();
  char bytes[] = "first";
  int releases = 0;
  tfp_file_mount("ram://mounted/file", bytes, 5, count_release, &releases, status);
  assert_ok(status);
  tfp_file_mount("ram://mounted", bytes, 5, count_release, &releases, status);
  assert_error(status, TF_FAILED_PRECONDITION, "directory");
  tfp_file_mount(path_in(temp_folder(), "file"), bytes, 5, count_release, &releases, status);
  assert_error(status, TF_UNIMPLEMENTED, "mount");
  tfp_file *file = tfp_file_open("ram://mounted/file", status);
  TF_DeleteFile("ram://mounted/file", status);
  bytes[0] = 'w';
  char read[8] = "";
  assert_int_equal(tfp_file_read(file, 0, 7, read, status), 5);
  assert_string_equal(read, "wirst");
  assert_int_equal(releases, 0);
  tfp_file_close(file);
  assert_int_equal(releases, 1);
}

static void need_gzip(void) {
  TF_Status *status = test_status();
  TF_FileStat("gzip://ram://", &(TF_FileStatistics){0}, status);
  if (TF_GetCode(status) == TF_UNIMPLEMENTED) {
    skip();
  }
}

static void gzip_reads_anywhere_in_a_large_file(void **state) {
  (void)state;
  enum { COUNT = 3 << 20 };
  need_gzip();
  TF_Status *status = test_status();
  uint32_t *values = test_memory(COUNT, sizeof *values);
  for (uint32_t i = 0; i < COUNT; i++) {
    values[i] = i / 50;
  }
  put("gzip://ram://large", values, COUNT * sizeof *values);
  assert_true(tfp_file_size(open_file("ram://large")) < COUNT);
  tfp_file *file = open_file("gzip://ram://large");
  assert_int_equal(tfp_file_size(file), -1);
  for (int round = 0; round < 20; round++) {
    uint32_t found[100];
    size_t first = (size_t)random_int(0, COUNT - 100);
    assert_int_equal(tfp_file_read(file, first * sizeof *found, sizeof found, found, status),
                     sizeof found);
    assert_memory_equal(found, values + first, sizeof found);
  }
}

static void damage_to_a_gzip_file_never_looks_like_its_end(void **state) {
  (void)state;
  need_gzip();
  TF_Status *status = test_status();
  static const char text[] = "a text that is long enough to be worth a few damaged copies";
  char packed[200];
  char found[200];
  put("gzip://ram://whole", text, sizeof text);
  size_t size = tfp_file_read(open_file("ram://whole"), 0, sizeof packed, packed, status);
  for (size_t cut = 0; cut < size; cut++) {
    test_case("byte %zu", cut);
    put("ram://damaged", packed, cut);
    tfp_file_read(open_file("gzip://ram://damaged"), 0, sizeof found, found, status);
    assert_error(status, TF_DATA_LOSS, "gzip://ram://damaged");
    packed[cut] ^= 0x10;
    put("ram://damaged", packed, size);
    packed[cut] ^= 0x10;
    size_t count = tfp_file_read(open_file("gzip://ram://damaged"), 0, sizeof found, found, status);
    assert_true(TF_GetCode(status) == TF_DATA_LOSS ||
                (count == sizeof text && strcmp(found, text) == 0));
  }
  tfp_file_open("gzip://gzip://gzip://gzip://gzip://gzip://gzip://gzip://ram://whole", status);
  assert_error(status, TF_INVALID_ARGUMENT, "more than 8");
}

static void messages_lose_the_secrets_of_uris(void **state) {
  (void)state;
  static const char *const pairs[][2] = {
      {"read x://me:p@ss@host/a@b: gone", "read x://*@host/a@b: gone"},
      {"x://host/a b?sig=1&k=2: gone", "x://host/a b?*: gone"},
      {"y://x://host/a.zip?s=1!/inner", "y://x://host/a.zip?*!/inner"},
      {"x://host/what? or x://h/?a?b=c", "x://host/what? or x://h/?*"},
      {"is a=b? me@example.org", "is a=b? me@example.org"},
  };
  for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
    char *text = test_format("%s", pairs[i][0]);
    tfp_hide_secrets(text);
    assert_string_equal(text, pairs[i][1]);
  }
}

static void save(const char *prefix, float value) {
  RUN_TARGETS(OP("SaveV2", FED(STRINGS(SCALAR, prefix)), FED(STRINGS(SHAPE(1), "v")),
                 FED(STRINGS(SHAPE(1), "")), LIST(FED(F32(SHAPE(2), value)))));
}

static void expect_saved(const char *prefix, float value) {
  TF_Status *status = test_status();
  TF_CheckpointReader *reader = TF_NewCheckpointReader(prefix, status);
  assert_ok(status);
  TF_Tensor *tensor = TF_CheckpointReaderGetTensor(reader, "v", status);
  TF_DeleteCheckpointReader(reader);
  assert_ok(status);
  assert_tensor(test_own(tensor), F32(SHAPE(2), value));
}

/* These are the states that a save passes through when it replaces a checkpoint. */
static void a_save_that_is_killed_leaves_one_checkpoint_whole(void **state) {
  (void)state;
#define DATA ".data-00000-of-00001"
  static const char *const renames[][2] = {
      {"new" DATA, "saved" DATA ".next"},
      {"new.index", "saved.index.next"},
      {"saved" DATA ".next", "saved" DATA},
  };
  for (size_t done = 1; done <= sizeof renames / sizeof *renames; done++) {
    test_case("after %zu renames", done);
    TF_Status *status = test_status();
    const char *folder = temp_folder();
    const char *prefix = path_in(folder, "saved");
    save(prefix, 1);
    save(path_in(folder, "new"), 2);
    for (size_t i = 0; i < done; i++) {
      tfp_file_rename(path_in(folder, renames[i][0]), path_in(folder, renames[i][1]), status);
      assert_ok(status);
    }
    expect_saved(prefix, done == 1 ? 1 : 2);
    save(prefix, 3);
    expect_saved(prefix, 3);
    assert_string_equal(matches(test_format("%s*", prefix)),
                        test_format("%s" DATA "|%s.index|", prefix, prefix));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(globs_match_name_by_name),
      TEST(a_replacement_shows_only_when_it_is_closed),
      TEST(copies_and_renames_between_filesystems),
      TEST(a_mounted_buffer_is_used_in_place_until_nothing_needs_it),
      TEST(gzip_reads_anywhere_in_a_large_file),
      TEST(damage_to_a_gzip_file_never_looks_like_its_end),
      TEST(messages_lose_the_secrets_of_uris),
      TEST(a_save_that_is_killed_leaves_one_checkpoint_whole),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
