/* Strings as the bytes of numbers, or as compressed data. */
#include "sdk/strings/strings.h"

#define ZLIB_CONST
#include <zlib.h>

static void swap_bytes(const tfp_tensor *tensor) {
  int64_t parts = (TFP_TYPE_BIT(tensor->dtype) & COMPLEX_TYPES) != 0 ? 2 : 1;
  int64_t size = element_size(tensor) / parts;
  for (int64_t i = 0; i < tensor->count * parts; i++) {
    char *bytes = (char *)tensor->data + i * size;
    for (int64_t low = 0, high = size - 1; low < high; low++, high--) {
      char kept = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = kept;
    }
  }
}

/* Each string is cut, or padded with zeros, to `size` bytes. */
static tfp_code decode_raw(tfp_call *call, int64_t size) {
  const tfp_tensor *input = call->inputs[0];
  int64_t dims[TFP_MAX_RANK + 1];
  for (int32_t i = 0; i <= input->rank; i++) {
    dims[i] = i < input->rank ? input->dims[i] : size / element_size(call->outputs[0]);
  }
  TRY(make_output(call, 0, input->rank + 1, dims));
  const tfp_tensor *output = call->outputs[0];
  unsigned char *bytes = output->data;
  for (int64_t i = 0; size > 0 && i < input->count; i++) {
    tfp_bytes text = string_at(input, i);
    int64_t kept = min_i64((int64_t)text.size, size);
    memcpy(bytes + i * size, text.data, (size_t)kept);
    memset(bytes + i * size + kept, 0, (size_t)(size - kept));
  }
  for (int64_t i = 0; output->dtype == TFP_BOOL && i < output->count; i++) {
    bytes[i] = bytes[i] != 0;
  }
  if (attr_int(call->attrs, "little_endian") == 0) {
    swap_bytes(output);
  }
  return TFP_OK;
}

static tfp_code check_whole_elements(tfp_call *call, int64_t size) {
  if (size % element_size(call->outputs[0]) != 0) {
    return INVALID(call, "%" PRId64 " bytes are not a whole number of %s elements", size,
                   host->tensor->dtype_name(call->outputs[0]->dtype));
  }
  return TFP_OK;
}

static tfp_code run_raw(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  uint64_t size = input->count == 0 ? 0 : string_at(input, 0).size;
  for (int64_t i = 1; i < input->count; i++) {
    if (string_at(input, i).size != size) {
      return INVALID(call, "string %" PRId64 " has %" PRIu64 " bytes, but the first has %" PRIu64,
                     i, string_at(input, i).size, size);
    }
  }
  TRY(check_whole_elements(call, (int64_t)size));
  return decode_raw(call, (int64_t)size);
}

static tfp_code infer_raw(tfp_call *call) {
  return set_longer_shape(call, TFP_UNKNOWN_SIZE);
}

static tfp_code run_padded(tfp_call *call) {
  return decode_raw(call, index_at(call->inputs[1], 0));
}

static tfp_code infer_padded(tfp_call *call) {
  TRY(expect_rank(call, 1, "fixed_length", 0, 0));
  const int64_t *size = host->call->input_ints(call, 1);
  if (size == NULL || *size == TFP_UNKNOWN_INT) {
    return infer_raw(call);
  }
  if (*size <= 0) {
    return INVALID(call, "fixed_length must be positive, but is %" PRId64, *size);
  }
  TRY(check_whole_elements(call, *size));
  return set_longer_shape(call, *size / element_size(call->outputs[0]));
}

static tfp_code decompress(void *context, tfp_bytes bytes, struct buffer *out) {
  enum { PIECE = 1 << 14, LARGEST = 1 << 30 };
  z_stream *stream = context;
  if (bytes.size > LARGEST) {
    return INVALID(out->call, "a string exceeds 1 GiB");
  }
  inflateReset(stream);
  stream->next_in = (const Bytef *)bytes.data;
  stream->avail_in = (uInt)bytes.size;
  while (bytes.size > 0) {
    stream->next_out = buffer_extend(out, PIECE);
    stream->avail_out = PIECE;
    TRY(buffer_check(out));
    int result = inflate(stream, Z_NO_FLUSH);
    out->size -= stream->avail_out;
    if (result == Z_MEM_ERROR) {
      return no_memory(out->call->status);
    }
    if (result != Z_OK && result != Z_STREAM_END) {
      return FAIL(out->call->status, TFP_DATA_LOSS, "the compressed data is damaged: %s",
                  stream->msg == NULL ? "it ends early" : stream->msg);
    }
    if (out->size > LARGEST) {
      return FAIL(out->call->status, TFP_RESOURCE_EXHAUSTED, "a string expands beyond 1 GiB");
    }
    if (result == Z_STREAM_END && stream->avail_in == 0) {
      break;
    }
    if (result == Z_STREAM_END) {
      inflateReset(stream);
    }
  }
  return TFP_OK;
}

static tfp_code run_compressed(tfp_call *call) {
  enum { GZIP_FORMAT = 16 };
  const char *type = attr_string(call->attrs, "compression_type");
  if (type[0] == '\0') {
    return host->tensor->copy_elements(TFP_STRING, call->outputs[0]->data, call->inputs[0]->data,
                                       call->inputs[0]->count, call->status);
  }
  bool is_gzip = strcmp(type, "GZIP") == 0;
  if (!is_gzip && strcmp(type, "ZLIB") != 0) {
    return host->fail(call->status,
                      strcmp(type, "ZSTD") == 0 ? TFP_UNIMPLEMENTED : TFP_INVALID_ARGUMENT,
                      "compression_type must be '', 'ZLIB' or 'GZIP', but is '%s'", type);
  }
  z_stream stream = {0};
  if (inflateInit2(&stream, MAX_WBITS + (is_gzip ? GZIP_FORMAT : 0)) != Z_OK) {
    return no_memory(call->status);
  }
  tfp_code code = map_strings(call, decompress, &stream);
  inflateEnd(&stream);
  return code;
}

#define PLAIN_TYPES "half, float, double, int32, uint16, uint8, int16, int8, int64"
#define BYTE_ORDER_ATTR "little_endian: bool = true"

static const struct cpu_op rows[] = {
    {CPU_OP("DecodeRaw", "bytes: string", "output: out_type",
            "out_type: {" PLAIN_TYPES ", complex64, complex128, bool, bfloat16}; " BYTE_ORDER_ATTR),
     .op.infer = infer_raw, .kernel.run = run_raw},
    {CPU_OP("DecodePaddedRaw", "input_bytes: string; fixed_length: int32", "output: out_type",
            "out_type: {" PLAIN_TYPES ", bfloat16}; " BYTE_ORDER_ATTR),
     .op.infer = infer_padded, .kernel.run = run_padded},
    {CPU_OP("DecodeCompressed", "bytes: string", "output: string", "compression_type: string = ''"),
     .op.infer = infer_like_input, .kernel.run = run_compressed},
};

const struct op_rows raw_rows = {rows, COUNT_OF(rows)};
