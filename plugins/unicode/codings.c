/* The ops that turn encoded text into code points and back. */
#include "sdk/strings/strings.h"

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

enum output_form { AS_NUMBERS, AS_UTF8, AS_UTF16, AS_UTF32 };

struct coder {
  bool is_strict;
  bool drops_faults;
  bool refuses_controls;
  UChar32 replacement;
  enum output_form form;
  UConverter *converter;
  bool saw_fault;
  struct buffer *offsets; /* or NULL */
};

static tfp_code read_attrs(tfp_call *call, struct coder *coder) {
  const char *errors = attr_string(call->attrs, "errors");
  int64_t replacement = attr_int(call->attrs, "replacement_char");
  if (replacement < 0 || replacement > UCHAR_MAX_VALUE) {
    return INVALID(call, "replacement_char %" PRId64 " is no code point", replacement);
  }
  *coder = (struct coder){.is_strict = strcmp(errors, "strict") == 0,
                          .drops_faults = strcmp(errors, "ignore") == 0,
                          .refuses_controls =
                              attr_int_or(call->attrs, "replace_control_characters", 0) != 0,
                          .replacement = (UChar32)replacement};
  if (call->outputs[0]->dtype == TFP_STRING) {
    const char *name = attr_string(call->attrs, "output_encoding");
    coder->form = strcmp(name, "UTF-8") == 0       ? AS_UTF8
                  : strcmp(name, "UTF-16-BE") == 0 ? AS_UTF16
                                                   : AS_UTF32;
  }
  return TFP_OK;
}

static void add_big_endian(struct buffer *out, uint32_t unit, int size) {
  for (int i = size - 1; i >= 0; i--) {
    buffer_add_byte(out, (char)(unit >> (8 * i)));
  }
}

static void add_code_point(struct buffer *out, enum output_form form, UChar32 point) {
  if (form == AS_NUMBERS) {
    buffer_append(out, &point, sizeof point);
  } else if (form == AS_UTF8) {
    uint8_t bytes[U8_MAX_LENGTH];
    uint64_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, U_IS_SURROGATE(point) ? REPLACEMENT_CHARACTER : point);
    buffer_append(out, bytes, size);
  } else if (form == AS_UTF16 && !U_IS_BMP(point)) {
    add_big_endian(out, U16_LEAD(point), 2);
    add_big_endian(out, U16_TRAIL(point), 2);
  } else {
    add_big_endian(out, (uint32_t)point, form == AS_UTF16 ? 2 : 4);
  }
}

static void note_fault(const void *context, UConverterToUnicodeArgs *arguments, const char *bytes,
                       int32_t size, UConverterCallbackReason reason, UErrorCode *error) {
  (void)bytes;
  (void)size;
  if (reason <= UCNV_IRREGULAR) {
    ((struct coder *)context)->saw_fault = true;
    *error = U_ZERO_ERROR;
    ucnv_cbToUWriteSub(arguments, 0, error);
  }
}

static tfp_code decode(void *context, tfp_bytes text, struct buffer *out) {
  struct coder *coder = context;
  if (text.size > INT32_MAX) {
    return INVALID(out->call, "a string exceeds %d bytes", INT32_MAX);
  }
  ucnv_reset(coder->converter);
  const char *end = text.data + text.size;
  for (const char *next = text.data; next < end;) {
    int64_t offset = next - text.data;
    UErrorCode error = U_ZERO_ERROR;
    coder->saw_fault = false;
    UChar32 point = ucnv_getNextUChar(coder->converter, &next, end, &error);
    if (error == U_INDEX_OUTOFBOUNDS_ERROR) {
      break; /* only a byte order mark or a change of state was left */
    }
    if (U_FAILURE(error)) {
      next = text.data + offset + 1;
      ucnv_reset(coder->converter);
    }
    if (U_FAILURE(error) || coder->saw_fault || (coder->refuses_controls && point < ' ')) {
      if (coder->is_strict) {
        return INVALID(out->call, "byte %" PRId64 " of a string starts no valid character", offset);
      }
      if (coder->drops_faults) {
        continue;
      }
      point = coder->replacement;
    }
    add_code_point(out, coder->form, point);
    if (coder->offsets != NULL) {
      buffer_append(coder->offsets, &offset, sizeof offset);
    }
  }
  return TFP_OK;
}

static tfp_code output_buffer(const struct buffer *buffer, int32_t output) {
  TRY(buffer_check(buffer));
  tfp_call *call = buffer->call;
  TRY(make_vector(call, output, (int64_t)buffer->size / element_size(call->outputs[output])));
  if (buffer->size > 0) {
    memcpy(call->outputs[output]->data, buffer->data, buffer->size);
  }
  return TFP_OK;
}

static tfp_code decode_all(tfp_call *call, struct coder *coder) {
  struct buffer points = {call};
  const tfp_tensor *splits = call->outputs[0];
  index_set(splits, 0, 0);
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    TRY(decode(coder, string_at(call->inputs[0], i), &points));
    int64_t total = (int64_t)(points.size / sizeof(UChar32));
    TRY(check_splits_type(call, splits->dtype, total));
    index_set(splits, i + 1, total);
  }
  TRY(output_buffer(&points, 1));
  return coder->offsets == NULL ? TFP_OK : output_buffer(coder->offsets, 2);
}

static tfp_code run_decode(tfp_call *call) {
  struct coder coder;
  TRY(read_attrs(call, &coder));
  struct buffer offsets = {call};
  coder.offsets = call->output_count > 2 ? &offsets : NULL;
  const char *encoding = attr_string(call->attrs, "input_encoding");
  UErrorCode error = U_ZERO_ERROR;
  coder.converter = ucnv_open(encoding, &error);
  if (error == U_MEMORY_ALLOCATION_ERROR) {
    return no_memory(call->status);
  }
  if (U_FAILURE(error)) {
    return INVALID(call, "input_encoding '%s' is unknown", encoding);
  }
  ucnv_setToUCallBack(coder.converter, note_fault, &coder, NULL, NULL, &error);
  tfp_code code =
      coder.form == AS_NUMBERS ? decode_all(call, &coder) : map_strings(call, decode, &coder);
  ucnv_close(coder.converter);
  return code;
}

static tfp_code infer_decode(tfp_call *call) {
  int64_t count = call->inputs[0]->count;
  TRY(set_vector_shape(call, 0, count == TFP_UNKNOWN_SIZE ? count : count + 1));
  for (int32_t i = 1; i < call->output_count; i++) {
    TRY(set_vector_shape(call, i, TFP_UNKNOWN_SIZE));
  }
  return TFP_OK;
}

static tfp_code run_encode(tfp_call *call) {
  struct coder coder;
  TRY(read_attrs(call, &coder));
  const tfp_tensor *splits = call->inputs[1];
  TRY(check_splits(call, splits, call->inputs[0]->count));
  struct buffer out = {call};
  for (int64_t row = 0; row + 1 < splits->count; row++) {
    for (int64_t i = index_at(splits, row); i < index_at(splits, row + 1); i++) {
      UChar32 point = (UChar32)index_at(call->inputs[0], i);
      bool is_valid = U_IS_UNICODE_CHAR(point);
      if (!is_valid && coder.is_strict) {
        return INVALID(call, "%d is not the code point of a character", point);
      }
      if (is_valid || !coder.drops_faults) {
        add_code_point(&out, coder.form, is_valid ? point : coder.replacement);
      }
    }
    TRY(buffer_store(&out, call->outputs[0], row));
  }
  return TFP_OK;
}

static tfp_code infer_encode(tfp_call *call) {
  TRY(expect_rank(call, 0, "input_values", 1, 1));
  TRY(expect_rank(call, 1, "input_splits", 1, 1));
  int64_t count = call->inputs[1]->count;
  if (count == 0) {
    return INVALID(call, "input_splits must not be empty");
  }
  return set_vector_shape(call, 0, count == TFP_UNKNOWN_SIZE ? count : count - 1);
}

#define FAULTS                                                                                     \
  "errors: {'strict', 'replace', 'ignore'} = 'replace'; replacement_char: int = 65533; "           \
  "replace_control_characters: bool = false"
#define OUTPUT_ENCODING "output_encoding: {'UTF-8', 'UTF-16-BE', 'UTF-32-BE'}; "
#define SPLITS "Tsplits: {int32, int64} = DT_INT64"
#define DECODING "input_encoding: string; " FAULTS "; " SPLITS
#define POINTS "row_splits: Tsplits; char_values: int32"

static const struct cpu_op rows[] = {
    {CPU_OP("UnicodeDecode", "input: string", POINTS, DECODING), .op.infer = infer_decode,
     .kernel.run = run_decode},
    {CPU_OP("UnicodeDecodeWithOffsets", "input: string", POINTS "; char_to_byte_starts: int64",
            DECODING),
     .op.infer = infer_decode, .kernel.run = run_decode},
    {CPU_OP("UnicodeTranscode", "input: string", "output: string",
            "input_encoding: string; " OUTPUT_ENCODING FAULTS),
     .op.infer = infer_like_input, .kernel.run = run_decode},
    {CPU_OP("UnicodeEncode", "input_values: int32; input_splits: Tsplits", "output: string",
            "errors: {'ignore', 'replace', 'strict'} = 'replace'; " OUTPUT_ENCODING
            "replacement_char: int = 65533; " SPLITS),
     .op.infer = infer_encode, .kernel.run = run_encode},
};

const struct op_rows coding_rows = {rows, COUNT_OF(rows)};
