#include "files.h"

#include "base/text.h"
#include "pattern.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE = 300007, MARKED_BYTES = 16, MARK_SEED = 9999 };

const char *child_uri(const char *folder, const char *name) {
  return check_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

static char *allocate(size_t size) {
  char *bytes = malloc(size + 1);
  EXPECT(bytes != NULL, "out of memory");
  return bytes;
}

bool place_has(const struct place *place, uint32_t flag) {
  uint32_t flags = 0;
  tfp_status status = {0};
  check_code(vfs_abilities(place->folder, &flags, &status), TFP_OK, &status, "abilities");
  return (flags & flag) != 0;
}

void append_pattern(tfp_writer *writer, uint64_t seed, uint64_t offset, uint64_t size) {
  char *bytes = allocate(size);
  pattern_fill(bytes, seed, offset, size);
  MUST(vfs_writer_append(writer, bytes, size, check_status()), "writer_append");
  /* They were only borrowed. */
  memset(bytes, 0, size);
  free(bytes);
}

void write_pattern(const char *uri, uint64_t seed, uint64_t size) {
  tfp_writer *writer = NULL;
  MUST(vfs_writer_open(uri, TFP_WRITE_REPLACE, &writer, check_status()), "writer_open");
  for (uint64_t done = 0; done < size; done += PIECE) {
    append_pattern(writer, seed, done, size - done < PIECE ? size - done : PIECE);
  }
  MUST(vfs_writer_close(writer, check_status()), "writer_close");
}

void expect_read(tfp_reader *reader, uint64_t seed, uint64_t file_size, uint64_t offset,
                 uint64_t size) {
  char *bytes = allocate(size + MARKED_BYTES);
  pattern_fill(bytes, MARK_SEED, 0, size + MARKED_BYTES);
  uint64_t left = offset < file_size ? file_size - offset : 0;
  uint64_t wanted = size < left ? size : left;
  uint64_t count = 0;
  MUST(vfs_read(reader, offset, size, bytes, &count, check_status()),
       wanted < size ? "reader_read beyond the end" : "reader_read");
  EXPECT(count == wanted,
         "reading %" PRIu64 " bytes at %" PRIu64 " of the %" PRIu64 " in %s gave %" PRIu64
         " instead of %" PRIu64,
         size, offset, file_size, vfs_uri(reader), count, wanted);
  size_t wrong = pattern_mismatch(bytes, seed, offset, count);
  EXPECT(wrong == count, "byte %" PRIu64 " of %s is wrong in a read that starts at %" PRIu64,
         offset + wrong, vfs_uri(reader), offset);
  EXPECT(pattern_mismatch(bytes + size, MARK_SEED, size, MARKED_BYTES) == MARKED_BYTES,
         "reader_read wrote past the %" PRIu64 " bytes that it was asked for", size);
  free(bytes);
}

void expect_pattern(const char *uri, uint64_t seed, uint64_t size) {
  tfp_reader *reader = NULL;
  MUST(vfs_open(uri, &reader, check_status()), "reader_open");
  const tfp_file_info *info = vfs_info(reader);
  EXPECT(info->size == size || info->size == TFP_UNKNOWN_FILE_SIZE,
         "reader_open gives %s a size of %" PRIu64 " instead of %" PRIu64, uri, info->size, size);
  for (uint64_t offset = 0; offset <= size; offset += PIECE) {
    expect_read(reader, seed, size, offset, PIECE);
  }
  vfs_close(reader);
}

void expect_refusal(tfp_code code, tfp_code expected, tfp_code or_else, const char *action,
                    const char *uri) {
  /* Only its last part, since the rest may hold a secret. */
  const char *name = strrchr(uri, '/') + 1;
  const char *message = check_format("%s", status_message(check_status()));
  MUST_FAIL(code, code == or_else ? or_else : expected, action);
  EXPECT(strstr(message, name) != NULL, "%s failed without naming %s: %s", action, uri, message);
}

void expect_absent(const char *uri, const char *when) {
  tfp_file_info info;
  MUST_FAIL(vfs_stat(uri, &info, check_status()), TFP_NOT_FOUND, check_format("stat %s", when));
}

typedef ARRAY_OF(const char *) name_array;

static tfp_code collect_name(void *context, const char *name, uint32_t flags, tfp_status *status) {
  name_array *names = context;
  const char *copy = check_format("%s%s|", name, (flags & TFP_FILE_IS_DIRECTORY) != 0 ? "/" : "");
  return ARRAY_PUSH(names, copy) ? TFP_OK : status_no_memory(status);
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *listing_of(const char *uri) {
  name_array names = {0};
  tfp_code code = vfs_list(uri, collect_name, &names, check_status());
  if (code == TFP_UNIMPLEMENTED && names.items == NULL) {
    check_skip("%s", status_message(check_status()));
    return NULL;
  }
  MUST(code, "list");
  if (names.count > 1) {
    qsort(names.items, names.count, sizeof *names.items, compare_names);
  }
  struct text text = {0};
  for (size_t i = 0; i < names.count; i++) {
    text_format(&text, "%s", names.items[i]);
  }
  const char *listing = check_format("%s", text_string(&text));
  text_free(&text);
  free(names.items);
  return listing;
}
