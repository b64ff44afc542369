/* A growing string, for messages and encodings. */
#ifndef CORE_BASE_TEXT_H
#define CORE_BASE_TEXT_H

#include "base/arena.h"

#include <stdbool.h>
#include <tf_plugin/base.h>

/* Zero is empty. If memory runs out it stops growing and sets `failed`, so one check at the end
 * is enough. */
struct text {
  char *data;
  size_t size;
  size_t capacity;
  bool failed;
};

void text_append(struct text *text, const void *data, size_t size);
void text_format(struct text *text, const char *format, ...) TFP_PRINTF(2, 3);
/* NUL-terminated and never NULL. */
const char *text_string(const struct text *text);
/* Frees the text, and returns a copy in the arena. NULL if memory ran out, now or before. */
const char *text_keep(struct text *text, struct arena *arena);
void text_free(struct text *text);

#endif
