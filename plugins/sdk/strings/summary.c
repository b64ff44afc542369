#include "sdk/strings/summary.h"

#include "sdk/strings/numerals.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static void add_escaped(struct buffer *out, tfp_bytes text) {
  static const char special[] = "\n\r\t\"'\\";
  static const char letters[] = "nrt\"'\\";
  for (uint64_t i = 0; i < text.size; i++) {
    unsigned char c = (unsigned char)text.data[i];
    const char *found = memchr(special, c, sizeof special - 1);
    if (found != NULL) {
      buffer_format(out, "\\%c", letters[found - special]);
    } else if (c < ' ' || c == 0x7f) {
      buffer_format(out, "\\%03o", c);
    } else {
      buffer_append(out, &c, 1);
    }
  }
}

/* With few digits if those read back as the same number. */
static void add_real(struct buffer *out, double value, bool is_double) {
  if (isnan(value)) {
    buffer_add_text(out, signbit(value) ? "-nan" : "nan");
    return;
  }
  uint64_t start = out->size;
  buffer_format(out, "%.*g%c", is_double ? DBL_DIG : FLT_DIG, value, '\0');
  if (out->failed) {
    return;
  }
  const char *text = out->data + start;
  double read = is_double ? strtod_l(text, NULL, c_locale) : strtof_l(text, NULL, c_locale);
  out->size--;
  if (read != value) {
    out->size = start;
    buffer_format(out, "%.*g", is_double ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG, value);
  }
}

static void add_element(struct buffer *out, const tfp_tensor *tensor, int64_t index,
                        const char *quote) {
  uint64_t type = TFP_TYPE_BIT(tensor->dtype);
  if (type == TYPE(STRING)) {
    buffer_add_text(out, quote);
    add_escaped(out, string_at(tensor, index));
    buffer_add_text(out, quote);
  } else if ((type & FLOAT_TYPES) != 0) {
    add_real(out, real_at(tensor, index), type == TYPE(DOUBLE));
  } else if (type == TYPE(UINT64)) {
    buffer_format(out, "%" PRIu64, (uint64_t)index_at(tensor, index));
  } else {
    buffer_format(out, "%" PRId64, index_at(tensor, index));
  }
}

static bool is_opaque(const tfp_tensor *tensor) {
  return (TFP_TYPE_BIT(tensor->dtype) & (COMPLEX_TYPES | TYPE(RESOURCE) | TYPE(VARIANT))) != 0;
}

static void add_opaque(struct buffer *out, const tfp_tensor *tensor, int64_t limit) {
  int64_t shown = min_i64(limit, tensor->count);
  for (int64_t i = 0; i < shown; i++) {
    buffer_add_text(out, i == 0 ? "?" : " ?");
  }
  buffer_add_text(out, shown < tensor->count ? "..." : "");
}

static void add_gap(struct buffer *out, int32_t axis, int32_t rank) {
  for (int32_t i = axis + 1; i < rank; i++) {
    buffer_add_text(out, "\n");
  }
  buffer_format(out, "%*s", axis + 1 == rank ? 1 : axis + 1, "");
}

/* `block` counts the blocks of this axis and those after it, from the start of the tensor. */
static void add_ends(struct buffer *out, const tfp_tensor *tensor, int64_t limit, int32_t axis,
                     uint64_t block) {
  if (axis == tensor->rank) {
    add_element(out, tensor, (int64_t)block, "\"");
    return;
  }
  int64_t length = tensor->dims[axis];
  buffer_add_text(out, "[");
  for (int64_t i = 0; i < length && !out->failed; i++) {
    if (i > 0 || limit == 0) {
      add_gap(out, axis, tensor->rank);
    }
    if (i == limit && length - limit > limit) {
      buffer_add_text(out, "...");
      i = length - limit - 1;
    } else {
      add_ends(out, tensor, limit, axis + 1, block * (uint64_t)length + (uint64_t)i);
    }
  }
  buffer_add_text(out, "]");
}

void summarize_ends(struct buffer *out, const tfp_tensor *tensor, int64_t limit) {
  limit = limit < 0 ? tensor->count : limit;
  if (is_opaque(tensor)) {
    buffer_add_text(out, "[");
    add_opaque(out, tensor, limit);
    buffer_add_text(out, "]");
  } else if (tensor->rank == 0 && limit == 0) {
    buffer_add_text(out, "...");
  } else {
    add_ends(out, tensor, limit, 0, 0);
  }
}

static void add_start(struct buffer *out, const tfp_tensor *tensor, int64_t limit, int32_t axis,
                      int64_t *next) {
  int64_t length = tensor->rank == 0 ? 1 : tensor->dims[axis];
  bool is_last = axis + 1 >= tensor->rank;
  int64_t i = 0;
  for (; i < length && *next < limit; i++) {
    if (is_last) {
      buffer_add_text(out, i == 0 ? "" : " ");
      add_element(out, tensor, (*next)++, "");
    } else {
      buffer_add_text(out, "[");
      add_start(out, tensor, limit, axis + 1, next);
      buffer_add_text(out, "]");
    }
  }
  buffer_add_text(out, is_last && axis > 0 && i < length ? "..." : "");
}

void summarize_start(struct buffer *out, const tfp_tensor *tensor, int64_t limit) {
  limit = limit < 0 ? tensor->count : min_i64(limit, tensor->count);
  if (is_opaque(tensor)) {
    add_opaque(out, tensor, limit);
    return;
  }
  int64_t next = 0;
  add_start(out, tensor, limit, 0, &next);
  buffer_add_text(out, limit < tensor->count ? "..." : "");
}
