#include "npy_header.h"

#include "elements.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum { MAGIC_SIZE = 6, MAX_TEXT_SIZE = 65535, ALIGNMENT = 64 };
enum { MAX_WORD = 32, MAX_TEXT_BESIDE_SHAPE = 128 };

/* The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
 * Each `take` skips spaces, and moves the cursor past what it finds. */

static void skip_spaces(const char **cursor) {
  *cursor += strspn(*cursor, " \t\r\n");
}

static bool take(const char **cursor, const char *word) {
  skip_spaces(cursor);
  bool found = strncmp(*cursor, word, strlen(word)) == 0;
  *cursor += found ? strlen(word) : 0;
  return found;
}

static bool take_string(const char **cursor, char word[MAX_WORD]) {
  skip_spaces(cursor);
  char quote = **cursor;
  const char *end = quote == '\'' || quote == '"' ? strchr(*cursor + 1, quote) : NULL;
  if (end == NULL || end - *cursor > MAX_WORD) {
    return false;
  }
  snprintf(word, MAX_WORD, "%.*s", (int)(end - *cursor - 1), *cursor + 1);
  *cursor = end + 1;
  return true;
}

static bool take_size(const char **cursor, int64_t *size) {
  skip_spaces(cursor);
  if (!isdigit((unsigned char)**cursor)) {
    return false;
  }
  char *end;
  errno = 0;
  *size = strtoll(*cursor, &end, 10);
  /* Python 2 marks long integers. */
  *cursor = end + (*end == 'L');
  return errno == 0;
}

static bool take_shape(const char **cursor, struct npy_header *header) {
  if (!take(cursor, "(")) {
    return false;
  }
  header->rank = 0;
  bool more = true;
  while (!take(cursor, ")")) {
    if (!more || header->rank == NPY_MAX_RANK ||
        !take_size(cursor, &header->dims[header->rank++])) {
      return false;
    }
    more = take(cursor, ",");
  }
  return true;
}

static bool take_order(const char **cursor, struct npy_header *header) {
  header->fortran_order = take(cursor, "True");
  return header->fortran_order || take(cursor, "False");
}

static bool malformed(TF_Status *status) {
  return FAILURE(status, TF_DATA_LOSS, "its header is malformed; save it again with numpy.save");
}

static bool parse_type(const char *descr, struct npy_header *header, TF_Status *status) {
  const char *next = descr + (descr[0] != '\0' && strchr("<>|=", descr[0]) != NULL);
  header->big_endian = descr[0] == '>';
  header->kind = *next;
  if (header->kind == 'O') {
    return FAILURE(status, TF_INVALID_ARGUMENT,
                   "it holds pickled Python objects; convert the array to numbers or strings with "
                   "astype, and save it again");
  }
  int64_t size = 0;
  next += header->kind != '\0';
  header->dtype = 0;
  if (take_size(&next, &size) && *next == '\0' && size > 0 && size <= INT32_MAX / 4) {
    bool is_text = header->kind == 'S' || header->kind == 'U';
    header->item_size = (size_t)size * (header->kind == 'U' ? 4 : 1);
    header->dtype = is_text ? TF_STRING : type_of_kind(header->kind, header->item_size);
  }
  if (header->dtype == 0) {
    return FAILURE(
        status, TF_INVALID_ARGUMENT,
        "no tensor has NumPy's type '%s'; convert the array with astype, and save it again", descr);
  }
  return true;
}

static bool parse_fields(const char *cursor, struct npy_header *header, TF_Status *status) {
  char descr[MAX_WORD];
  bool has_type = false;
  bool has_order = false;
  bool has_shape = false;
  if (!take(&cursor, "{")) {
    return malformed(status);
  }
  for (bool more = true; !take(&cursor, "}"); more = take(&cursor, ",")) {
    char key[MAX_WORD];
    bool ok = more && take_string(&cursor, key) && take(&cursor, ":");
    if (ok && strcmp(key, "descr") == 0) {
      if (take(&cursor, "[")) {
        return FAILURE(status, TF_INVALID_ARGUMENT,
                       "it holds a structured array; save each field as a file of its own");
      }
      ok = has_type = take_string(&cursor, descr);
    } else if (ok && strcmp(key, "fortran_order") == 0) {
      ok = has_order = take_order(&cursor, header);
    } else {
      ok = has_shape = ok && strcmp(key, "shape") == 0 && take_shape(&cursor, header);
    }
    if (!ok) {
      return malformed(status);
    }
  }
  skip_spaces(&cursor);
  if (!has_type || !has_order || !has_shape || *cursor != '\0') {
    return malformed(status);
  }
  return parse_type(descr, header, status);
}

/* As in NumPy, the size must be representable even if another dimension makes it 0. */
static bool count_elements(struct npy_header *header, TF_Status *status) {
  ptrdiff_t bytes = (ptrdiff_t)header->item_size;
  header->count = 1;
  for (int i = 0; i < header->rank; i++) {
    if (header->dims[i] > 0 && __builtin_mul_overflow(bytes, header->dims[i], &bytes)) {
      return malformed(status);
    }
    header->count *= (size_t)header->dims[i];
  }
  return true;
}

bool npy_ended_early(FILE *file, TF_Status *status) {
  if (ferror(file)) {
    return FAILURE(status, TF_FAILED_PRECONDITION, "%s", strerror(errno));
  }
  return FAILURE(status, TF_DATA_LOSS, "it is truncated; copy or save it again");
}

static bool read_text_size(FILE *file, uint32_t *size, TF_Status *status) {
  unsigned char start[MAGIC_SIZE + 2] = {0};
  size_t got = fread(start, 1, sizeof start, file);
  if (memcmp(start, "PK", 2) == 0) {
    return FAILURE(status, TF_INVALID_ARGUMENT,
                   "it is a .npz or another zip archive; unzip it, and give the .npy files");
  }
  if (memcmp(start, MAGIC, got < MAGIC_SIZE ? got : MAGIC_SIZE) != 0) {
    return FAILURE(status, TF_INVALID_ARGUMENT,
                   "it is not a .npy file; save the array with numpy.save");
  }
  if (got < sizeof start) {
    return npy_ended_early(file, status);
  }
  int version = start[MAGIC_SIZE];
  if (version < 1 || version > 3 || start[MAGIC_SIZE + 1] != 0) {
    return FAILURE(status, TF_UNIMPLEMENTED,
                   "its format is version %d.%d; save it as version 1.0, 2.0 or 3.0", version,
                   start[MAGIC_SIZE + 1]);
  }
  *size = 0;
  return fread(size, version == 1 ? 2 : 4, 1, file) == 1 || npy_ended_early(file, status);
}

bool npy_header_read(FILE *file, struct npy_header *header, TF_Status *status) {
  uint32_t size = 0;
  if (!read_text_size(file, &size, status)) {
    return false;
  }
  if (size > MAX_TEXT_SIZE) {
    return FAILURE(status, TF_INVALID_ARGUMENT,
                   "its header is longer than %d bytes; save a plain array with numpy.save",
                   MAX_TEXT_SIZE);
  }
  char *text = calloc(size + 1, 1);
  if (text == NULL) {
    return NO_MEMORY(status);
  }
  bool ok = fread(text, 1, size, file) == size
                ? parse_fields(text, header, status) && count_elements(header, status)
                : npy_ended_early(file, status);
  free(text);
  return ok;
}

void npy_header_write(FILE *file, const struct npy_header *header) {
  char text[MAX_TEXT_BESIDE_SHAPE + NPY_MAX_RANK * sizeof "9223372036854775807, "];
  char order = header->kind == 'S' || header->item_size == 1 ? '|' : '<';
  int used = sprintf(text, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (", order,
                     header->kind, header->item_size);
  for (int i = 0; i < header->rank; i++) {
    used += sprintf(text + used, "%s%" PRId64, i > 0 ? ", " : "", header->dims[i]);
  }
  used += sprintf(text + used, "%s), }", header->rank == 1 ? "," : "");

  /* Spaces and a newline fill it up, so that the elements are aligned. */
  const int prefix_size = MAGIC_SIZE + 4;
  int size = (prefix_size + used + ALIGNMENT) / ALIGNMENT * ALIGNMENT - prefix_size;
  fprintf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, size & 0xff, size >> 8, size - 1, text);
}
