/* What a writable filesystem must do, as far as its flags and slots say that it can. */
#include "files.h"
#include "pattern.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Beyond the 5 MiB at which object stores begin to take a file in parts. */
enum { LARGE_SIZE = (6 << 20) + 13, SMALL_SIZE = 5000, FILES_PER_THREAD = 4 };

/* False if the check has been skipped. */
static bool needs(bool is_there, const char *ability) {
  if (!is_there) {
    check_skip("it does not declare %s", ability);
  }
  return is_there;
}

static const char *own_folder(const struct place *place, const char *name) {
  const char *folder = child_uri(place->folder, name);
  MUST(vfs_make_directory(folder, check_status()), "make_directory");
  return folder;
}

static tfp_writer *open_writer(const char *uri, tfp_write_mode mode) {
  tfp_writer *writer = NULL;
  MUST(vfs_writer_open(uri, mode, &writer, check_status()), "writer_open");
  return writer;
}

static uint64_t token_of(const char *uri) {
  tfp_file_info info;
  MUST(vfs_stat(uri, &info, check_status()), "stat");
  return info.change_token;
}

static void replace(const void *place) {
  static const uint64_t sizes[] = {SMALL_SIZE, 10, 0, 70000};
  const char *uri = child_uri(own_folder(place, "replace"), "file");
  uint64_t token = 0;
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    write_pattern(uri, i, sizes[i]);
    expect_pattern(uri, i, sizes[i]);
    uint64_t old_token = token;
    token = token_of(uri);
    EXPECT(token == 0 || token != old_token, "the change_token stayed when the contents changed");
  }
}

static void write_large(const void *place) {
  const char *uri = child_uri(own_folder(place, "large"), "file");
  write_pattern(uri, 1, LARGE_SIZE);
  expect_pattern(uri, 1, LARGE_SIZE);
}

static void flush_and_sync(const void *place) {
  const char *uri = child_uri(own_folder(place, "flush"), "file");
  tfp_writer *writer = open_writer(uri, TFP_WRITE_REPLACE);
  MUST(vfs_writer_flush(writer, check_status()), "writer_flush");
  append_pattern(writer, 1, 0, 1);
  MUST(vfs_writer_flush(writer, check_status()), "writer_flush");
  append_pattern(writer, 1, 1, SMALL_SIZE);
  MUST(vfs_writer_sync(writer, check_status()), "writer_sync");
  append_pattern(writer, 1, SMALL_SIZE + 1, 2);
  MUST(vfs_writer_close(writer, check_status()), "writer_close");
  expect_pattern(uri, 1, SMALL_SIZE + 3);
}

static void append(const void *place) {
  if (!needs(place_has(place, TFP_FILESYSTEM_APPENDS), "TFP_FILESYSTEM_APPENDS")) {
    return;
  }
  const char *uri = child_uri(own_folder(place, "append"), "file");
  for (uint64_t i = 0; i < 3; i++) {
    tfp_writer *writer = open_writer(uri, TFP_WRITE_APPEND);
    append_pattern(writer, 1, i * SMALL_SIZE, SMALL_SIZE);
    MUST(vfs_writer_close(writer, check_status()), "writer_close");
    expect_pattern(uri, 1, (i + 1) * SMALL_SIZE);
  }
}

static void discard(const void *place) {
  const char *uri = child_uri(own_folder(place, "discard"), "file");
  tfp_writer *writer = open_writer(uri, TFP_WRITE_REPLACE);
  append_pattern(writer, 1, 0, SMALL_SIZE);
  vfs_writer_discard(writer);
  write_pattern(uri, 2, 10);
  expect_pattern(uri, 2, 10);
}

static void atomic_write(const void *subject) {
  const struct place *place = subject;
  if (!needs(place_has(place, TFP_FILESYSTEM_ATOMIC_WRITE), "TFP_FILESYSTEM_ATOMIC_WRITE")) {
    return;
  }
  const char *folder = own_folder(place, "atomic");
  const char *old_file = child_uri(folder, "old");
  const char *new_file = child_uri(folder, "new");
  write_pattern(old_file, 1, SMALL_SIZE);
  tfp_writer *writers[] = {open_writer(old_file, TFP_WRITE_REPLACE),
                           open_writer(new_file, TFP_WRITE_REPLACE)};
  for (size_t i = 0; i < COUNT_OF(writers); i++) {
    append_pattern(writers[i], 2, 0, i == 0 ? 10 : LARGE_SIZE);
    MUST(vfs_writer_flush(writers[i], check_status()), "writer_flush");
  }
  expect_pattern(old_file, 1, SMALL_SIZE);
  expect_absent(new_file, "of a file whose writer is still open");
  vfs_writer_discard(writers[0]);
  vfs_writer_discard(writers[1]);
  expect_pattern(old_file, 1, SMALL_SIZE);
  expect_absent(new_file, "of a file whose writer was discarded");
  const char *listing = place->filesystem->list == NULL ? NULL : listing_of(folder);
  EXPECT(listing == NULL || strcmp(listing, "old|") == 0, "discarded writers left %s", listing);
}

/* The reader may keep the old contents or say that they are gone, but must not mix the two. */
static void changed_file(const void *place) {
  enum { OLD_SIZE = 400000, FIRST_READ = 100 };
  const char *uri = child_uri(own_folder(place, "changed"), "file");
  write_pattern(uri, 1, OLD_SIZE);
  tfp_reader *reader = NULL;
  MUST(vfs_open(uri, &reader, check_status()), "reader_open");
  expect_read(reader, 1, OLD_SIZE, 0, FIRST_READ);
  write_pattern(uri, 2, OLD_SIZE / 2);
  char *bytes = check_memory(OLD_SIZE, 1);
  uint64_t count = 0;
  tfp_code code = vfs_read(reader, FIRST_READ, OLD_SIZE, bytes, &count, check_status());
  check_code(code, code == TFP_OK ? TFP_OK : TFP_DATA_LOSS, check_status(),
             "reading a file that has been replaced");
  EXPECT(code != TFP_OK || (count == OLD_SIZE - FIRST_READ &&
                            pattern_mismatch(bytes, 1, FIRST_READ, count) == count),
         "a reader mixed a file's old and new contents, instead of giving DATA_LOSS");
  vfs_close(reader);
}

static void odd_names(const void *subject) {
  /* In sorted order. Decoding would make some of them one. */
  static const char *const names[] = {".hidden", "A b", "a b", "a#b",         "a%20b",
                                      "a&b=c",   "a+b", "a?b", "\xe6\x97\xa5"};
  const struct place *place = subject;
  const char *folder = own_folder(place, "odd names");
  const char *wanted = "";
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    write_pattern(child_uri(folder, names[i]), i, 10 + i);
    wanted = check_format("%s%s|", wanted, names[i]);
  }
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    expect_pattern(child_uri(folder, names[i]), i, 10 + i);
  }
  const char *listing = place->filesystem->list == NULL ? NULL : listing_of(folder);
  EXPECT(listing == NULL || strcmp(listing, wanted) == 0, "the listing is %s instead of %s",
         listing, wanted);
}

static void refused(tfp_code code, tfp_code expected, const char *action, const char *uri) {
  expect_refusal(code, expected, expected, action, uri);
}

static void remove_files(const void *subject) {
  const struct place *place = subject;
  if (!needs(place->filesystem->remove_file != NULL, "remove_file")) {
    return;
  }
  const char *folder = own_folder(place, "remove");
  const char *uri = child_uri(folder, "file");
  const char *neighbour = child_uri(folder, "file2");
  write_pattern(uri, 1, 10);
  write_pattern(neighbour, 2, 10);
  MUST(vfs_remove_file(uri, check_status()), "remove_file");
  expect_absent(uri, "of a removed file");
  refused(vfs_remove_file(uri, check_status()), TFP_NOT_FOUND, "remove_file of no file", uri);
  expect_refusal(vfs_remove_file(folder, check_status()), TFP_FAILED_PRECONDITION,
                 place_has(place, TFP_FILESYSTEM_DIRECTORIES) ? TFP_FAILED_PRECONDITION
                                                              : TFP_NOT_FOUND,
                 "remove_file of a directory", folder);
  expect_pattern(neighbour, 2, 10);
}

/* An atomic writer may find out only when it closes. */
static tfp_code try_to_write(const char *uri) {
  tfp_writer *writer = NULL;
  TRY(vfs_writer_open(uri, TFP_WRITE_REPLACE, &writer, check_status()));
  return vfs_writer_close(writer, check_status());
}

static void directories(const void *subject) {
  const struct place *place = subject;
  if (!needs(place_has(place, TFP_FILESYSTEM_DIRECTORIES), "TFP_FILESYSTEM_DIRECTORIES")) {
    return;
  }
  tfp_status *status = check_status();
  const char *folder = own_folder(place, "directories");
  const char *file = child_uri(folder, "file");
  const char *inner = child_uri(folder, "inner");
  const char *deep = child_uri(inner, "deep");
  write_pattern(file, 1, 10);
  refused(vfs_make_directory(folder, status), TFP_ALREADY_EXISTS, "make_directory again", folder);
  refused(vfs_make_directory(file, status), TFP_ALREADY_EXISTS, "make_directory on a file", file);
  refused(vfs_make_directory(deep, status), TFP_NOT_FOUND, "make_directory of two levels", deep);
  refused(try_to_write(deep), TFP_NOT_FOUND, "writing in a missing directory", deep);
  refused(try_to_write(folder), TFP_FAILED_PRECONDITION, "writing to a directory", folder);
  MUST(vfs_make_directory(inner, status), "make_directory");
  tfp_file_info info;
  MUST(vfs_stat(inner, &info, status), "stat of an empty directory");
  EXPECT((info.flags & TFP_FILE_IS_DIRECTORY) != 0, "stat calls an empty directory a file");
  if (place->filesystem->remove_directory == NULL) {
    return;
  }
  MUST(vfs_remove_directory(inner, status), "remove_directory");
  expect_absent(inner, "of a removed directory");
  refused(vfs_remove_directory(inner, status), TFP_NOT_FOUND, "remove_directory again", inner);
  refused(vfs_remove_directory(folder, status), TFP_FAILED_PRECONDITION,
          "remove_directory of a full one", folder);
  refused(vfs_remove_directory(file, status), TFP_FAILED_PRECONDITION, "remove_directory of a file",
          file);
  expect_pattern(file, 1, 10);
}

static void transfer(const struct place *place, bool moves) {
  const char *action = moves ? "rename" : "copy";
  tfp_code (*call)(const char *, const char *, tfp_status *) = moves ? vfs_rename : vfs_copy;
  const char *folder = own_folder(place, action);
  const char *from = child_uri(folder, "from +%20");
  const char *to = child_uri(folder, "to +%20");
  refused(call(from, to, check_status()), TFP_NOT_FOUND, check_format("%s of no file", action),
          from);
  expect_absent(to, "of the target of a failure");
  for (uint64_t round = 1; round <= 2; round++) {
    check_doing("%s to a file that %s", action, round == 1 ? "is new" : "exists");
    write_pattern(from, round, SMALL_SIZE / round);
    MUST(call(from, to, check_status()), action);
    if (moves) {
      expect_absent(from, "of a file's old name");
    } else {
      expect_pattern(from, round, SMALL_SIZE / round);
      write_pattern(from, 3, 10);
    }
    expect_pattern(to, round, SMALL_SIZE / round);
  }
  check_doing("%s of a file to itself", action);
  MUST(call(to, to, check_status()), action);
  expect_pattern(to, 2, SMALL_SIZE / 2);
}

static void rename_files(const void *subject) {
  const struct place *place = subject;
  const tfp_filesystem *filesystem = place->filesystem;
  EXPECT(filesystem->rename != NULL || !place_has(place, TFP_FILESYSTEM_ATOMIC_RENAME),
         "it declares TFP_FILESYSTEM_ATOMIC_RENAME and has no rename");
  if (needs(filesystem->rename != NULL || filesystem->remove_file != NULL, "rename")) {
    transfer(place, true);
  }
}

static void copy_files(const void *place) {
  transfer(place, false);
}

static void write_own_files(void *folder, int thread) {
  for (int i = 0; i < FILES_PER_THREAD; i++) {
    uint64_t seed = (uint64_t)thread * FILES_PER_THREAD + (uint64_t)i;
    char *uri = NULL;
    EXPECT(asprintf(&uri, "%s/%d-%d", (const char *)folder, thread, i) >= 0, "out of memory");
    write_pattern(uri, seed, SMALL_SIZE + seed);
    expect_pattern(uri, seed, SMALL_SIZE + seed);
    free(uri);
  }
}

static void many_writers(const void *place) {
  check_threads(write_own_files, (void *)own_folder(place, "threads"));
}

void check_writing(const char *group, const struct place *place) {
  static const struct named_check checks[] = {
      {"replace", replace},           {"large", write_large},
      {"flush", flush_and_sync},      {"append", append},
      {"discard", discard},           {"atomic-write", atomic_write},
      {"changed-file", changed_file}, {"odd-names", odd_names},
      {"remove", remove_files},       {"directories", directories},
      {"rename", rename_files},       {"copy", copy_files},
      {"many-writers", many_writers},
  };
  check_run_all(group, checks, COUNT_OF(checks), place);
}
