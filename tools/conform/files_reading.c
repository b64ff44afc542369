/* What every filesystem must do with the fixture. */
#include "files.h"
#include "fixture.h"
#include "pattern.h"
#include "random.h"
#include "settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { RANDOM_READS = 12, LONGEST_READ = 70000 };

static const char *fixture_uri(const struct place *place, int index) {
  return child_uri(place->folder, fixture[index].path);
}

/* A plain web server has no notion of them. */
static bool shows_folders(const struct place *place) {
  return listing_of(place->folder) != NULL;
}

static void stat_files(const void *place) {
  for (int i = 0; i < FIXTURE_COUNT; i++) {
    if (fixture[i].is_folder) {
      continue;
    }
    const char *uri = fixture_uri(place, i);
    tfp_file_info info;
    tfp_file_info again;
    MUST(vfs_stat(uri, &info, check_status()), "stat");
    MUST(vfs_stat(uri, &again, check_status()), "stat");
    EXPECT((info.flags & TFP_FILE_IS_DIRECTORY) == 0, "stat calls the file %s a directory", uri);
    EXPECT(info.size == fixture[i].size || info.size == TFP_UNKNOWN_FILE_SIZE,
           "stat gives %s a size of %" PRIu64 " instead of %" PRIu64, uri, info.size,
           fixture[i].size);
    EXPECT(info.change_token == again.change_token, "the change_token of %s changes by itself",
           uri);
  }
}

static void struct_sizes(const void *subject) {
  static const uint32_t sizes[] = {TFP_SIZE_THROUGH(tfp_file_info, size), TFP_FILE_INFO_SIZE + 32};
  const struct place *place = subject;
  const char *uri = fixture_uri(place, FIXTURE_SMALL);
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    tfp_file_info *info = sized_struct(sizes[i]);
    MUST(place->filesystem->stat(uri, info, check_status()), "stat");
    expect_within_size(info, sizes[i], "stat");
    EXPECT(info->size != 0, "stat gives no size when struct_size is %u", sizes[i]);
    void *reader = NULL;
    info = sized_struct(sizes[i]);
    MUST(place->filesystem->reader_open(uri, &reader, info, check_status()), "reader_open");
    expect_within_size(info, sizes[i], "reader_open");
    place->filesystem->reader_close(reader);
  }
}

static void read_whole(const void *place) {
  for (int i = 0; i < FIXTURE_COUNT; i++) {
    if (!fixture[i].is_folder) {
      expect_pattern(fixture_uri(place, i), (uint64_t)i, fixture[i].size);
    }
  }
}

static tfp_reader *open_large(const struct place *place) {
  tfp_reader *reader = NULL;
  MUST(vfs_open(fixture_uri(place, FIXTURE_LARGE), &reader, check_status()), "reader_open");
  return reader;
}

static void read_large(tfp_reader *reader, uint64_t offset, uint64_t size) {
  expect_read(reader, FIXTURE_LARGE, fixture[FIXTURE_LARGE].size, offset, size);
}

static void read_end(const void *place) {
  uint64_t size = fixture[FIXTURE_LARGE].size;
  tfp_reader *reader = open_large(place);
  read_large(reader, 0, size - 10);
  read_large(reader, size - 10, 100);
  read_large(reader, size, 1);
  if ((vfs_info(reader)->flags & TFP_FILE_READ_ONCE) == 0) {
    read_large(reader, size + 1000, 10);
    read_large(reader, (UINT64_C(1) << 32) + 5, 10);
    read_large(reader, UINT64_MAX - 10, 10);
  }
  vfs_close(reader);
}

static void read_at_random(void *reader, int thread) {
  struct random random = {(uint64_t)settings.seed * CHECK_THREADS + (uint64_t)thread};
  for (int i = 0; i < RANDOM_READS; i++) {
    read_large(reader, (uint64_t)random_int(&random, 0, (int64_t)fixture[FIXTURE_LARGE].size),
               (uint64_t)random_int(&random, 1, i % 2 == 0 ? 9 : LONGEST_READ));
  }
}

/* NULL if the check has been skipped. */
static tfp_reader *open_for_seeking(const struct place *place) {
  tfp_reader *reader = open_large(place);
  if ((vfs_info(reader)->flags & TFP_FILE_READ_ONCE) == 0) {
    return reader;
  }
  check_skip("its files are TFP_FILE_READ_ONCE");
  vfs_close(reader);
  return NULL;
}

static void read_anywhere(const void *place) {
  tfp_reader *reader = open_for_seeking(place);
  if (reader != NULL) {
    read_at_random(reader, 0);
  }
  vfs_close(reader);
}

static void shared_reader(const void *place) {
  tfp_reader *reader = open_for_seeking(place);
  if (reader != NULL) {
    check_threads(read_at_random, reader);
  }
  vfs_close(reader);
}

static void read_own_copy(void *uri, int thread) {
  (void)thread;
  expect_pattern(uri, FIXTURE_LARGE, fixture[FIXTURE_LARGE].size);
}

static void many_readers(const void *place) {
  check_threads(read_own_copy, (void *)fixture_uri(place, FIXTURE_LARGE));
}

static void scheme_case(const void *subject) {
  const struct place *place = subject;
  char *uri = check_format("%s", fixture_uri(place, FIXTURE_SMALL));
  for (size_t i = 0; place->filesystem->scheme[i] != '\0'; i++) {
    uri[i] = (char)toupper((unsigned char)uri[i]);
  }
  check_doing("reading %s", uri);
  expect_pattern(uri, FIXTURE_SMALL, fixture[FIXTURE_SMALL].size);
}

static void missing_files(const void *subject) {
  /* The last two are only the start of a name that exists. */
  static const char *const names[] = {"absent", "absent/child", "small.bin/child", "small", "fold"};
  const struct place *place = subject;
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const char *uri = child_uri(place->folder, names[i]);
    tfp_code or_else = strstr(names[i], ".bin/") ? TFP_FAILED_PRECONDITION : TFP_NOT_FOUND;
    tfp_file_info info;
    tfp_reader *reader = NULL;
    check_doing("%s, which does not exist", uri);
    expect_refusal(vfs_stat(uri, &info, check_status()), TFP_NOT_FOUND, or_else, "stat", uri);
    expect_refusal(vfs_open(uri, &reader, check_status()), TFP_NOT_FOUND, or_else, "reader_open",
                   uri);
  }
}

static void expect_listing(const char *uri, const char *wanted) {
  const char *listing = listing_of(uri);
  EXPECT(listing == NULL || strcmp(listing, wanted) == 0, "listing %s gave %s instead of %s", uri,
         listing, wanted);
}

static void list_folders(const void *subject) {
  const struct place *place = subject;
  expect_listing(place->folder, check_format("%s|empty|folder/|large.bin|small.bin|",
                                             fixture[FIXTURE_ODD_NAME].path));
  expect_listing(fixture_uri(place, FIXTURE_FOLDER), "deeper/|inner.bin|");
  expect_listing(child_uri(place->folder, "folder/deeper/"), "leaf.bin|");
}

/* Looks at the entry, as a visitor may, and then fails. */
struct visits {
  const char *folder;
  int count;
};

static tfp_code stop_listing(void *context, const char *name, uint32_t flags, tfp_status *status) {
  (void)flags;
  struct visits *visits = context;
  tfp_file_info info;
  visits->count++;
  TRY(vfs_stat(child_uri(visits->folder, name), &info, status));
  return FAIL(status, TFP_ABORTED, "the visitor has seen enough");
}

static void list_visitor(const void *subject) {
  const struct place *place = subject;
  struct visits visits = {place->folder};
  if (shows_folders(place)) {
    MUST_FAIL(vfs_list(place->folder, stop_listing, &visits, check_status()), TFP_ABORTED,
              "a listing whose visitor uses the filesystem and then fails");
    EXPECT(visits.count == 1, "list went on after its visitor failed");
  }
}

static void folders(const void *subject) {
  const struct place *place = subject;
  if (!shows_folders(place)) {
    return;
  }
  /* Where a directory is only a prefix, "X" and "X/" are unrelated names. */
  tfp_code or_else =
      place_has(place, TFP_FILESYSTEM_DIRECTORIES) ? TFP_FAILED_PRECONDITION : TFP_NOT_FOUND;
  const char *folder = fixture_uri(place, FIXTURE_FOLDER);
  const char *file = fixture_uri(place, FIXTURE_SMALL);
  const char *absent = child_uri(place->folder, "absent");
  tfp_file_info info;
  tfp_reader *reader = NULL;
  struct visits visits = {place->folder};
  MUST(vfs_stat(folder, &info, check_status()), "stat of a directory");
  EXPECT((info.flags & TFP_FILE_IS_DIRECTORY) != 0, "stat calls the directory %s a file", folder);
  expect_refusal(vfs_open(folder, &reader, check_status()), TFP_FAILED_PRECONDITION, or_else,
                 "reader_open of a directory", folder);
  expect_refusal(vfs_list(file, stop_listing, &visits, check_status()), TFP_FAILED_PRECONDITION,
                 or_else, "listing a file", file);
  expect_refusal(vfs_list(absent, stop_listing, &visits, check_status()), TFP_NOT_FOUND,
                 TFP_NOT_FOUND, "listing what does not exist", absent);
}

void check_reading(const char *group, const struct place *place) {
  static const struct named_check checks[] = {
      {"stat", stat_files},
      {"struct-sizes", struct_sizes},
      {"read", read_whole},
      {"read-end", read_end},
      {"read-anywhere", read_anywhere},
      {"shared-reader", shared_reader},
      {"many-readers", many_readers},
      {"scheme-case", scheme_case},
      {"missing-files", missing_files},
      {"list", list_folders},
      {"list-visitor", list_visitor},
      {"folders", folders},
  };
  check_run_all(group, checks, COUNT_OF(checks), place);
}
