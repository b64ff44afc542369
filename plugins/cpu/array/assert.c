/* Assert. */
#include "cpu/array/families.h"
#include "cpu/array/numbers.h"
#include "sdk/arguments.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>

/* What does not fit is cut off. */
struct message {
  size_t used;
  char text[4096];
};

static bool is_full(const struct message *message) {
  return message->used + 1 >= sizeof message->text;
}

static TFP_PRINTF(2, 3) void append(struct message *message, const char *format, ...) {
  if (is_full(message)) {
    return;
  }
  /* The program's locale may have a decimal comma. */
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  locale_t own = uselocale(plain);
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(message->text + message->used, sizeof message->text - message->used,
                         format, arguments);
  va_end(arguments);
  uselocale(own);
  if (plain != (locale_t)0) {
    freelocale(plain);
  }
  message->used += (size_t)max_i64(length, 0);
}

static void append_element(struct message *message, const tfp_tensor *tensor, int64_t index) {
  if (tensor->dtype == TFP_STRING) {
    tfp_bytes bytes = host->tensor->string_view((const tfp_string *)tensor->data + index);
    append(message, "%.*s", (int)min_i64((int64_t)bytes.size, sizeof message->text), bytes.data);
    return;
  }
  if (!type_among(tensor->dtype, NUMBER_TYPES | TYPE(BOOL))) {
    append(message, "<%s>", host->tensor->dtype_name(tensor->dtype));
    return;
  }
  union wide_number number = number_at(tensor, index);
  switch (wide_type(tensor->dtype)) {
  case TFP_FLOAT:
    append(message, "%.9g", number.single);
    break;
  case TFP_DOUBLE:
    append(message, "%.17g", number.parts[0]);
    break;
  case TFP_COMPLEX128:
    append(message, "(%g,%g)", number.parts[0], number.parts[1]);
    break;
  case TFP_UINT64:
    append(message, "%" PRIu64, number.natural);
    break;
  default:
    append(message, "%" PRId64, number.whole);
  }
}

static tfp_code infer_assert(tfp_call *call) {
  const tfp_tensor *condition = call->inputs[0];
  if (condition->rank > 1 || (condition->count != 1 && condition->count != TFP_UNKNOWN_SIZE)) {
    return INVALID(call, "condition must be a scalar, but has shape %s",
                   shape_text(condition).text);
  }
  return TFP_OK;
}

static tfp_code run_assert(tfp_call *call) {
  if (*(const uint8_t *)call->inputs[0]->data != 0) {
    return TFP_OK;
  }
  int64_t most = attr_int(call->attrs, "summarize");
  struct message message = {0};
  for (int32_t i = 1; i < call->input_count; i++) {
    const tfp_tensor *tensor = call->inputs[i];
    int64_t shown = most < 0 ? tensor->count : min_i64(most, tensor->count);
    append(&message, " [");
    for (int64_t j = 0; j < shown && !is_full(&message); j++) {
      append(&message, "%s", j == 0 ? "" : " ");
      append_element(&message, tensor, j);
    }
    append(&message, "%s]", shown < tensor->count ? "..." : "");
  }
  return INVALID(call, "assertion failed:%s", message.text);
}

static const struct cpu_op ops[] = {
    {CPU_OP("Assert", "condition: bool; data: T", NULL, "T: list(type) >= 1; summarize: int = 3"),
     .op.flags = TFP_OP_STATEFUL, .op.infer = infer_assert, .kernel.run = run_assert},
};

const struct cpu_family assert_family = {CPU_OPS(ops)};
