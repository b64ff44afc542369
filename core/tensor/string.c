#include "tensor/string.h"

#include "base/budget.h"

#include <stdlib.h>
#include <string.h>

/* The low two bits of the first byte give the form, and the size sits above them. */
enum form { SMALL, LARGE, OFFSET, VIEW };
enum { FORM_BITS = 2, FORM_MASK = 3, SMALL_CAPACITY = sizeof(tfp_string) - 2 };

/* A large string that counts towards a session's cap has its charge after its NUL. It states this
 * capacity, which no other large one can have, and which makes TensorFlow's code reallocate. */
enum { CHARGED_CAPACITY = 1 };

union layout {
  tfp_string whole;
  struct {
    uint8_t size;
    char bytes[SMALL_CAPACITY + 1];
  } small;
  struct {
    size_t size;
    size_t capacity;
    char *bytes;
  } large;
  struct {
    uint32_t size;
    uint32_t distance;
  } offset;
  struct {
    size_t size;
    const char *bytes;
  } view;
};

static enum form form_of(const tfp_string *string) {
  return (enum form)(*(const uint8_t *)string & FORM_MASK);
}

tfp_bytes string_view(const tfp_string *string) {
  const char *start = (const char *)string;
  if (form_of(string) == SMALL) {
    return (tfp_bytes){start + 1, (uint8_t)start[0] >> FORM_BITS};
  }
  union layout layout;
  memcpy(&layout, string, sizeof layout);
  switch (form_of(string)) {
  case LARGE:
    return (tfp_bytes){layout.large.bytes, layout.large.size >> FORM_BITS};
  case OFFSET:
    return (tfp_bytes){start + layout.offset.distance, layout.offset.size >> FORM_BITS};
  default:
    return (tfp_bytes){layout.view.bytes, layout.view.size >> FORM_BITS};
  }
}

void string_discharge(tfp_string *string) {
  union layout layout;
  memcpy(&layout, string, sizeof layout);
  if (budgets_are_used() && form_of(string) == LARGE && layout.large.capacity == CHARGED_CAPACITY) {
    struct charge charge;
    layout.large.capacity = layout.large.size >> FORM_BITS;
    memcpy(&charge, layout.large.bytes + layout.large.capacity + 1, sizeof charge);
    charge_drop(&charge);
    memcpy(string, &layout, sizeof layout);
  }
}

void string_free(tfp_string *string) {
  if (form_of(string) == LARGE) {
    string_discharge(string);
    union layout layout;
    memcpy(&layout, string, sizeof layout);
    free(layout.large.bytes);
  }
  memset(string, 0, sizeof *string);
}

char *string_reset(tfp_string *string, uint64_t size) {
  string_free(string);
  if (size <= SMALL_CAPACITY) {
    char *start = (char *)string;
    start[0] = (char)(size << FORM_BITS | SMALL);
    start[size + 1] = '\0';
    return start + 1;
  }
  struct charge charge = {0};
  bool fits = size <= SIZE_MAX >> FORM_BITS && charge_add(&charge, size + 1 + sizeof charge);
  size_t trailer = charge.budget == NULL ? 0 : sizeof charge;
  char *bytes = fits ? malloc(size + 1 + trailer) : NULL;
  if (bytes == NULL) {
    charge_drop(&charge);
    return NULL;
  }
  bytes[size] = '\0';
  memcpy(bytes + size + 1, &charge, trailer);
  union layout layout = {
      .large = {size << FORM_BITS | LARGE, trailer == 0 ? size : CHARGED_CAPACITY, bytes}};
  memcpy(string, &layout, sizeof *string);
  return bytes;
}

bool string_assign(tfp_string *string, const char *data, uint64_t size) {
  char *bytes = string_reset(string, size);
  if (bytes != NULL && size > 0) {
    memcpy(bytes, data, size);
  }
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the string owns the bytes */
  return bytes != NULL;
}

bool strings_copy(tfp_string *to, const tfp_string *from, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    if (form_of(&from[i]) == SMALL && form_of(&to[i]) != LARGE) {
      to[i] = from[i];
      continue;
    }
    tfp_bytes text = string_view(&from[i]);
    if (!string_assign(&to[i], text.data, text.size)) {
      return false;
    }
  }
  return true;
}

void strings_destroy(tfp_string *strings, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (form_of(&strings[i]) == LARGE) {
      string_free(&strings[i]);
    }
  }
}
