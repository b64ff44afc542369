/* The syntax that configs and manifests share.
 *
 * A parsed file keeps its bytes and says where each line and value lies in them, so an edit can be
 * a splice that leaves comments, order and line ends alone. */
#ifndef CORE_LOADER_INI_H
#define CORE_LOADER_INI_H

#include "base/arena.h"
#include "base/status.h"
#include "base/text.h"

#include <stdbool.h>

/* Pasted text brings it, and it counts as a blank. */
#define NO_BREAK_SPACE "\xc2\xa0"

enum { INI_LARGEST_FILE = 4 << 20, INI_LONGEST_HEADING = 200 };

struct ini_span {
  size_t start;
  size_t end;
};

/* A section heading or an assignment. Other lines say nothing. */
struct ini_line {
  struct ini_line *next;
  const char *path;
  int number;
  const char *section;        /* in lower case */
  const char *key;            /* in lower case; NULL in a heading */
  const char *value;          /* without its quotes */
  struct ini_span span;       /* with the line end */
  struct ini_span value_span; /* with the quotes */
};

struct ini_file {
  const char *path;
  const char *text; /* NULL if the file does not exist */
  size_t size;
  struct ini_line *lines;
};

/* All that `file` comes to point to is in the arena. Any line that is not understood is
 * INVALID_ARGUMENT, with its place. */
tfp_code ini_parse(struct arena *arena, const char *path, const char *text, size_t size,
                   struct ini_file *file, tfp_status *status);
/* A file that does not exist has no lines. One that cannot be read is an error. */
tfp_code ini_read(struct arena *arena, const char *path, struct ini_file *file, tfp_status *status);

/* INVALID_ARGUMENT: the line's place, its assignment, and what was `expected` instead. */
tfp_code ini_reject(const struct ini_line *line, const char *expected, tfp_status *status);
tfp_code ini_bool(const struct ini_line *line, bool *value, tfp_status *status);
tfp_code ini_int(const struct ini_line *line, int64_t lowest, int64_t highest, int64_t *value,
                 tfp_status *status);

/* Appends the value in quotes, so that it reads back unchanged. It must not hold a line end. */
void ini_append_quoted(struct text *text, const char *value);

#endif
