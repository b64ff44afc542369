#include "pjrt/create_options.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

static const char *skip_blanks(const char *text) {
  return text + strspn(text, BLANKS);
}

static size_t trimmed_size(const char *text, const char *stops) {
  size_t size = strcspn(text, stops);
  while (size > 0 && strchr(BLANKS, text[size - 1]) != NULL) {
    size--;
  }
  return size;
}

static bool is_word(const char *text, size_t size, const char *word) {
  size_t same = 0;
  while (same < size && word[same] != '\0' && (text[same] | 0x20) == word[same]) {
    same++;
  }
  return same == size && word[same] == '\0';
}

/* Each reader returns where the value ends, or NULL if it is malformed. */

static const char *read_integer(const char *text, int64_t *value) {
  char *end = NULL;
  errno = 0;
  *value = strtoll(text, &end, 10);
  return end == text || errno != 0 ? NULL : end;
}

static const char *read_real(const char *text, float *value) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  char *end = NULL;
  if (plain != NULL) {
    *value = strtof_l(text, &end, plain);
    freelocale(plain);
  }
  return end;
}

static const char *read_list(const char *text, struct create_options *options,
                             struct pjrt_named_value *value) {
  value->kind = PJRT_INT_LIST;
  value->integers = &options->integers[options->integer_count];
  value->count = 0;
  for (text = skip_blanks(text); *text != ']'; value->count++) {
    text = read_integer(text, &options->integers[options->integer_count++]);
    if (text == NULL) {
      return NULL;
    }
    text = skip_blanks(text);
    text = *text == ',' ? skip_blanks(text + 1) : text;
  }
  return text + 1;
}

static const char *read_quoted(const char *text, struct pjrt_named_value *value) {
  const char *end = strchr(text + 1, text[0]);
  value->kind = PJRT_STRING;
  value->string = text + 1;
  value->count = end == NULL ? 0 : (size_t)(end - value->string);
  return end == NULL ? NULL : end + 1;
}

static const char *read_bare(const char *text, struct pjrt_named_value *value) {
  size_t size = trimmed_size(text, ",");
  bool is_true = is_word(text, size, "true") || is_word(text, size, "yes");
  if (size == 0 || memchr(text, '=', size) != NULL) {
    return NULL;
  }
  value->count = 1;
  if (is_true || is_word(text, size, "false") || is_word(text, size, "no")) {
    value->kind = PJRT_BOOL;
    value->truth = is_true;
    return text + size;
  }
  if (strspn(text, "+-0123456789") >= size) {
    value->kind = PJRT_INT;
    return read_integer(text, &value->integer);
  }
  if (strspn(text, "+-0123456789.eE") >= size && read_real(text, &value->real) == text + size) {
    value->kind = PJRT_FLOAT;
    return text + size;
  }
  value->kind = PJRT_STRING;
  value->string = text;
  value->count = size;
  return text + size;
}

static const char *read_item(const char *text, struct create_options *options) {
  struct pjrt_named_value *value = &options->values[options->count++];
  *value = (struct pjrt_named_value){PJRT_HEAD(pjrt_named_value, count), text,
                                     strcspn(text, "=," BLANKS)};
  text = skip_blanks(text + value->name_size);
  if (value->name_size == 0 || *text != '=') {
    return NULL;
  }
  text = skip_blanks(text + 1);
  if (*text == '[') {
    return read_list(text + 1, options, value);
  }
  return *text == '\'' || *text == '"' ? read_quoted(text, value) : read_bare(text, value);
}

tfp_code create_options_parse(const char *text, struct create_options *options,
                              tfp_status *status) {
  if (text == NULL) {
    return TFP_OK;
  }
  /* Each item, and each integer, takes at least a character. */
  options->values = calloc(strlen(text) + 1, sizeof *options->values);
  options->integers = calloc(strlen(text) + 1, sizeof *options->integers);
  if (options->values == NULL || options->integers == NULL) {
    return no_memory(status);
  }
  for (text = skip_blanks(text); *text != '\0';) {
    const char *end = read_item(text, options);
    end = end == NULL ? NULL : skip_blanks(end);
    if (end == NULL || (*end != ',' && *end != '\0')) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "create_options cannot be read from \"%.60s\" on; write NAME=VALUE with commas "
                  "between, as in: count=2, share=0.5, eager=true, name='text', ids=[0, 1]",
                  text);
    }
    text = skip_blanks(end + (*end == ','));
  }
  return TFP_OK;
}

void create_options_free(struct create_options *options) {
  free(options->values);
  free(options->integers);
}
