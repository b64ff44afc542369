/* Letter case and scripts. */
#include "sdk/strings/strings.h"

#include <unicode/uscript.h>
#include <unicode/ustring.h>

struct letter_case {
  char first_changed;
  int32_t (*convert)(UChar *to, int32_t room, const UChar *from, int32_t length, const char *locale,
                     UErrorCode *error);
};

static const struct letter_case lower_case = {'A', u_strToLower};
static const struct letter_case upper_case = {'a', u_strToUpper};

static tfp_code change_ascii(void *context, tfp_bytes text, struct buffer *out) {
  (void)context;
  const struct letter_case *wanted = out->call->data;
  buffer_add(out, text);
  for (uint64_t i = 0; i < out->size; i++) {
    if (out->data[i] >= wanted->first_changed &&
        out->data[i] <= wanted->first_changed + 'z' - 'a') {
      out->data[i] ^= 'a' ^ 'A';
    }
  }
  return TFP_OK;
}

static tfp_code change_utf8(void *context, tfp_bytes text, struct buffer *out) {
  /* A change of case triples a length at most, and so does the step from UTF-16 to UTF-8. */
  enum { GROWTH = 3, LONGEST = INT32_MAX / (GROWTH * GROWTH) - 1, REPLACEMENT_CHARACTER = 0xfffd };
  const struct letter_case *wanted = out->call->data;
  if (text.size > LONGEST) {
    return INVALID(out->call, "a string exceeds %d bytes", LONGEST);
  }
  int32_t room = (int32_t)text.size + 1;
  struct buffer *scratch = context;
  scratch->size = 0;
  UChar *before = buffer_extend(scratch, (1 + GROWTH) * sizeof(UChar) * (size_t)room);
  TRY(buffer_check(scratch));
  UChar *after = before + room;
  UErrorCode error = U_ZERO_ERROR;
  int32_t length = 0;
  u_strFromUTF8WithSub(before, room, &length, text.data, room - 1, REPLACEMENT_CHARACTER, NULL,
                       &error);
  length = wanted->convert(after, GROWTH * room, before, length, "", &error);
  char *bytes = buffer_extend(out, GROWTH * (uint64_t)length);
  TRY(buffer_check(out));
  u_strToUTF8(bytes, GROWTH * length, &length, after, length, &error);
  out->size = (uint64_t)length;
  return U_SUCCESS(error)
             ? TFP_OK
             : FAIL(out->call->status, TFP_INTERNAL, "ICU gave %s", u_errorName(error));
}

static tfp_code run_case(tfp_call *call) {
  const char *encoding = attr_string(call->attrs, "encoding");
  if (encoding[0] != '\0' && strcmp(encoding, "utf-8") != 0) {
    return INVALID(call, "encoding must be '' or 'utf-8', but is '%s'", encoding);
  }
  struct buffer scratch = {call};
  return map_strings(call, encoding[0] == '\0' ? change_ascii : change_utf8, &scratch);
}

static tfp_code run_script(tfp_call *call) {
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    UErrorCode error = U_ZERO_ERROR;
    UScriptCode script = uscript_getScript((UChar32)index_at(call->inputs[0], i), &error);
    index_set(call->outputs[0], i, U_SUCCESS(error) ? script : USCRIPT_INVALID_CODE);
  }
  return TFP_OK;
}

static const struct cpu_op rows[] = {
    {CPU_OP("StringLower", "input: string", "output: string", "encoding: string = ''"),
     .op.infer = infer_like_input, .kernel.data = &lower_case, .kernel.run = run_case},
    {CPU_OP("StringUpper", "input: string", "output: string", "encoding: string = ''"),
     .op.infer = infer_like_input, .kernel.data = &upper_case, .kernel.run = run_case},
    {CPU_OP("UnicodeScript", "input: int32", "output: int32", NULL), .op.infer = infer_like_input,
     .kernel.run = run_script},
};

const struct op_rows letter_rows = {rows, COUNT_OF(rows)};
