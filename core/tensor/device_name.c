#include "tensor/device_name.h"

#include "base/plain.h"

#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

static bool skip(const char **text, const char *prefix) {
  bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
  *text += found ? strlen(prefix) : 0;
  return found;
}

/* A number, or -1 for "*". */
static bool read_number(const char **text, int32_t *number) {
  enum { MOST_DIGITS = 9 };
  if (skip(text, "*")) {
    *number = -1;
    return true;
  }
  size_t size = strspn(*text, DIGITS);
  if (size == 0 || size > MOST_DIGITS) {
    return false;
  }
  for (*number = 0; size > 0; size--, (*text)++) {
    *number = *number * 10 + (**text - '0');
  }
  return true;
}

/* A word, or the empty one for "*". */
static bool read_word(const char **text, tfp_bytes *word) {
  *word = (tfp_bytes){*text, 0};
  if (skip(text, "*")) {
    return true;
  }
  word->size = strspn(*text, LETTERS) == 0 ? 0 : strspn(*text, LETTERS DIGITS "_");
  *text += word->size;
  return word->size > 0;
}

static bool is_word(tfp_bytes word, const char *expected) {
  return word.size == strlen(expected) && plain_alike(word.data, expected, word.size);
}

static bool read_part(const char **text, struct device_name *name) {
  if (skip(text, "job:")) {
    tfp_bytes job;
    bool valid = read_word(text, &job);
    name->remote = name->remote || (job.size > 0 && !is_word(job, "localhost"));
    return valid;
  }
  if (skip(text, "replica:") || skip(text, "task:")) {
    int32_t number = 0;
    bool valid = read_number(text, &number);
    name->remote = name->remote || number > 0;
    return valid;
  }
  bool needs_ordinal = !skip(text, "device:");
  if (!read_word(text, &name->type)) {
    return false;
  }
  return skip(text, ":") ? read_number(text, &name->ordinal) : !needs_ordinal;
}

tfp_code device_name_parse(const char *text, struct device_name *name, tfp_status *status) {
  *name = (struct device_name){.ordinal = -1};
  const char *rest = text;
  skip(&rest, "/");
  while (*rest != '\0') {
    if (!read_part(&rest, name) || (*rest != '\0' && !skip(&rest, "/"))) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "'%s' is not a device name; write one like /device:CPU:0", text);
    }
  }
  return TFP_OK;
}

bool device_name_matches(const struct device_name *name, const char *type, int32_t ordinal) {
  return !name->remote && (name->type.size == 0 || is_word(name->type, type)) &&
         (name->ordinal < 0 || name->ordinal == ordinal);
}

int32_t device_names_need(const char *const *names, size_t count, const char *type) {
  int32_t needed = 0;
  for (size_t i = 0; i < count; i++) {
    tfp_status status = {0};
    struct device_name name;
    if (device_name_parse(names[i], &name, &status) == TFP_OK && name.ordinal >= needed &&
        device_name_matches(&name, type, name.ordinal)) {
      needed = name.ordinal + 1;
    }
    status_clear(&status);
  }
  return needed;
}
