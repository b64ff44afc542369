#include "cpu/array/combine.h"

#include "cpu/array/numbers.h"

struct combiner combiner_for(const struct function *function, tfp_dtype dtype) {
  struct combiner combiner = {dtype, type_size(dtype)};
  if (function == NULL) {
    return combiner;
  }
  tfp_dtype wide = wide_type(dtype);
  combiner.loop = function_loop(function, wide);
  if (wide != dtype) {
    combiner.widen = conversion_loop(dtype, wide);
    combiner.narrow = conversion_loop(wide, dtype);
  }
  return combiner;
}

static const char *combine_widened(const struct combiner *combiner, char *to, const char *from,
                                   int64_t count) {
  enum { BLOCK = 256 };
  union wide_number results[BLOCK];
  union wide_number terms[BLOCK];
  struct span span = {.out = results, .in = {results, terms}};
  for (int64_t first = 0; first < count; first += BLOCK) {
    int64_t offset = first * combiner->size;
    span.count = min_i64(BLOCK, count - first);
    convert_elements(combiner->widen, 0, results, to + offset, span.count);
    convert_elements(combiner->widen, 0, terms, from + offset, span.count);
    combiner->loop(&span);
    convert_elements(combiner->narrow, 0, to + offset, results, span.count);
  }
  return span.error;
}

tfp_code combine(const struct combiner *combiner, void *to, const void *from, int64_t count,
                 tfp_status *status) {
  if (combiner->loop == NULL) {
    return host->tensor->copy_elements(combiner->dtype, to, from, count, status);
  }
  struct span span = {.out = to, .in = {to, from}, .count = count};
  if (combiner->widen == NULL) {
    combiner->loop(&span);
  } else {
    span.error = combine_widened(combiner, to, from, count);
  }
  return span.error == NULL ? TFP_OK : FAIL(status, TFP_INVALID_ARGUMENT, "%s", span.error);
}
