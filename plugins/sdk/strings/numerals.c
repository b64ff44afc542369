#include "sdk/strings/numerals.h"

#include "sdk/half.h"

#include <stdlib.h>

locale_t c_locale;

tfp_code numerals_init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  TRY(keep_host(services, options, status));
  c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  return c_locale == (locale_t)0 ? no_memory(status) : TFP_OK;
}

static bool parse_integer(tfp_bytes text, tfp_dtype dtype, void *number) {
  bool negative = text.data[0] == '-';
  uint64_t first = negative || text.data[0] == '+';
  uint64_t size = 0;
  for (uint64_t i = first; i < text.size; i++) {
    if (!is_digit(text.data[i]) || __builtin_mul_overflow(size, 10, &size) ||
        __builtin_add_overflow(size, text.data[i] - '0', &size)) {
      return false;
    }
  }
  uint64_t bytes = host->tensor->dtype_size(dtype);
  bool is_signed = dtype == TFP_INT32 || dtype == TFP_INT64;
  uint64_t highest = UINT64_MAX >> (64 - 8 * bytes + is_signed);
  if (first == text.size || (negative && !is_signed) || size > highest + negative) {
    return false;
  }
  uint64_t bits = negative ? 0 - size : size;
  memcpy(number, &bits, bytes);
  return true;
}

bool parse_number(tfp_bytes text, tfp_dtype dtype, void *number, struct buffer *scratch) {
  text = bytes_strip(text);
  if (text.size == 0) {
    return false;
  }
  if (dtype != TFP_FLOAT && dtype != TFP_DOUBLE) {
    return parse_integer(text, dtype, number);
  }
  scratch->size = 0;
  buffer_add(scratch, text);
  buffer_append(scratch, "", 1);
  if (scratch->failed) {
    return false;
  }
  char *end;
  if (dtype == TFP_FLOAT) {
    *(float *)number = strtof_l(scratch->data, &end, c_locale);
  } else {
    *(double *)number = strtod_l(scratch->data, &end, c_locale);
  }
  return end == scratch->data + text.size;
}
