#include "tensor/string.h"

#include <stdlib.h>
#include <string.h>

/* The low two bits of the first byte give the form, and the size sits above them. */
enum form { SMALL, LARGE, OFFSET, VIEW };
enum { FORM_BITS = 2, FORM_MASK = 3, SMALL_CAPACITY = sizeof(tfp_string) - 2 };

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

static enum form form_of(const union layout *layout) {
  return (enum form)(layout->small.size & FORM_MASK);
}

tfp_bytes string_view(const tfp_string *string) {
  union layout layout;
  memcpy(&layout, string, sizeof layout);
  const char *start = (const char *)string;
  switch (form_of(&layout)) {
  case SMALL:
    return (tfp_bytes){start + 1, layout.small.size >> FORM_BITS};
  case LARGE:
    return (tfp_bytes){layout.large.bytes, layout.large.size >> FORM_BITS};
  case OFFSET:
    return (tfp_bytes){start + layout.offset.distance, layout.offset.size >> FORM_BITS};
  default:
    return (tfp_bytes){layout.view.bytes, layout.view.size >> FORM_BITS};
  }
}

void string_free(tfp_string *string) {
  union layout layout;
  memcpy(&layout, string, sizeof layout);
  if (form_of(&layout) == LARGE) {
    free(layout.large.bytes);
  }
  memset(string, 0, sizeof *string);
}

char *string_reset(tfp_string *string, uint64_t size) {
  string_free(string);
  if (size <= SMALL_CAPACITY) {
    char *start = (char *)string;
    start[0] = (char)(size << FORM_BITS | SMALL);
    return start + 1;
  }
  char *bytes = size > SIZE_MAX >> FORM_BITS ? NULL : malloc(size + 1);
  if (bytes == NULL) {
    return NULL;
  }
  bytes[size] = '\0';
  union layout layout = {.large = {size << FORM_BITS | LARGE, size, bytes}};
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
