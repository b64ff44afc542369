/* Base64 with the alphabet for URLs, which differs in two letters from the one of libcrypto. */
#include "sdk/strings/strings.h"

#include <openssl/evp.h>

static tfp_code check_size(tfp_call *call, tfp_bytes text) {
  enum { LONGEST = 1500000000 };
  return text.size <= LONGEST ? TFP_OK : INVALID(call, "a string exceeds %d bytes", LONGEST);
}

static tfp_code encode(void *context, tfp_bytes bytes, struct buffer *out) {
  const bool *pads = context;
  TRY(check_size(out->call, bytes));
  unsigned char *text = buffer_extend(out, (bytes.size + 2) / 3 * 4 + 1);
  TRY(buffer_check(out));
  out->size = (uint64_t)EVP_EncodeBlock(text, (const unsigned char *)bytes.data, (int)bytes.size);
  for (uint64_t i = 0; i < out->size; i++) {
    if (text[i] == '+' || text[i] == '/') {
      text[i] = text[i] == '+' ? '-' : '_';
    }
  }
  out->size = *pads ? out->size : (4 * bytes.size + 2) / 3;
  return TFP_OK;
}

static tfp_code run_encode(tfp_call *call) {
  bool pads = attr_int(call->attrs, "pad") != 0;
  return map_strings(call, encode, &pads);
}

static tfp_code standardize(tfp_bytes text, struct buffer *standard) {
  standard->size = 0;
  char *letters = buffer_extend(standard, (text.size + 3) / 4 * 4);
  TRY(buffer_check(standard));
  memset(letters, 'A', standard->size);
  for (uint64_t i = 0; i < text.size; i++) {
    char c = text.data[i];
    if (c == '-' || c == '_') {
      c = c == '-' ? '+' : '/';
    } else if (!is_digit(c) && !(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z')) {
      return INVALID(standard->call,
                     "byte %" PRIu64 " is 0x%02x, but web-safe base64 has only letters, digits, "
                     "'-' and '_'",
                     i, (unsigned char)c);
    }
    letters[i] = c;
  }
  return TFP_OK;
}

static tfp_code decode(void *context, tfp_bytes text, struct buffer *out) {
  struct buffer *standard = context;
  TRY(check_size(out->call, text));
  if (text.size > 0 && text.size % 4 == 0 && text.data[text.size - 1] == '=') {
    text.size -= text.data[text.size - 2] == '=' ? 2 : 1;
  }
  if (text.size % 4 == 1) {
    return INVALID(out->call, "no base64 text is %" PRIu64 " characters long", text.size);
  }
  TRY(standardize(text, standard));
  unsigned char *bytes = buffer_extend(out, standard->size);
  TRY(buffer_check(out));
  EVP_DecodeBlock(bytes, (const unsigned char *)standard->data, (int)standard->size);
  out->size = text.size * 3 / 4;
  return TFP_OK;
}

static tfp_code run_decode(tfp_call *call) {
  struct buffer standard = {call};
  return map_strings(call, decode, &standard);
}

static const struct cpu_op rows[] = {
    {CPU_OP("EncodeBase64", "input: string", "output: string", "pad: bool = false"),
     .op.infer = infer_like_input, .kernel.run = run_encode},
    {CPU_OP("DecodeBase64", "input: string", "output: string", NULL), .op.infer = infer_like_input,
     .kernel.run = run_decode},
};

const struct op_rows base64_rows = {rows, COUNT_OF(rows)};
