#include "base/text.h"

#include "base/array.h"
#include "base/plain.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void text_append(struct text *text, const void *data, size_t size) {
  if (text->failed || size >= SIZE_MAX - text->size ||
      !array_reserve(&text->data, &text->capacity, text->size + size + 1, 1)) {
    text->failed = true;
    return;
  }
  if (size > 0) {
    memcpy(text->data + text->size, data, size);
  }
  text->size += size;
  text->data[text->size] = '\0';
}

void text_format(struct text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *piece = NULL;
  int size = plain_vasprintf(&piece, format, arguments);
  va_end(arguments);
  if (size < 0) {
    text->failed = true;
    return;
  }
  text_append(text, piece, (size_t)size);
  free(piece);
}

const char *text_string(const struct text *text) {
  return text->data == NULL ? "" : text->data;
}

const char *text_keep(struct text *text, struct arena *arena) {
  const char *kept = text->failed ? NULL : arena_string(arena, text_string(text), text->size);
  text_free(text);
  return kept;
}

void text_free(struct text *text) {
  free(text->data);
  *text = (struct text){0};
}
