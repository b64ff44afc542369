#include "graph/tensor_proto.h"

#include "graph/fields.h"
#include "graph/leaves.pb-c.h"
#include "graph/shape_proto.h"
#include "tensor/string.h"

#define LARGEST_CONSTANT (INT64_C(1) << 31)
#define LARGEST_EXPANSION (UINT64_C(8) << 30)

/* A typed list of the message: `count` elements, `stride` bytes apart. */
struct value_list {
  const void *data;
  size_t count;
  size_t stride;
};

#define LIST(message, field, parts)                                                                \
  ((struct value_list){(message)->field, (message)->n_##field / (parts),                           \
                       sizeof *(message)->field * (parts)})

static struct value_list values_of(const Pb__TensorProto *message, tfp_dtype dtype) {
  switch (dtype) {
  case TFP_FLOAT:
    return LIST(message, float_val, 1);
  case TFP_DOUBLE:
    return LIST(message, double_val, 1);
  case TFP_COMPLEX64:
    return LIST(message, scomplex_val, 2);
  case TFP_COMPLEX128:
    return LIST(message, dcomplex_val, 2);
  case TFP_INT64:
    return LIST(message, int64_val, 1);
  case TFP_UINT32:
    return LIST(message, uint32_val, 1);
  case TFP_UINT64:
    return LIST(message, uint64_val, 1);
  case TFP_BOOL:
    return LIST(message, bool_val, 1);
  case TFP_HALF:
  case TFP_BFLOAT16:
    return LIST(message, half_val, 1);
  default:
    return LIST(message, int_val, 1);
  }
}

static void fill_numbers(struct tensor *tensor, struct value_list list) {
  char *data = tensor->view.data;
  size_t size = dtype_size(tensor->view.dtype);
  size_t total = tensor_bytes(tensor);
  size_t given = list.count < total / size ? list.count : total / size;
  if (given == 0) {
    memset(data, 0, total);
    return;
  }
  /* A narrow type takes the low bytes of its int32. */
  for (size_t i = 0; i < given; i++) {
    memcpy(data + i * size, (const char *)list.data + i * list.stride, size);
  }
  char *last = data + (given - 1) * size;
  size_t wanted = total - (given - 1) * size;
  for (size_t done = size; done < wanted; done *= 2) {
    memcpy(last + done, last, done < wanted - done ? done : wanted - done);
  }
}

static tfp_code too_large(const struct tensor *tensor, tfp_status *status) {
  return FAIL(status, TFP_INVALID_ARGUMENT, "a %s constant of shape %s is above the limit of 2 GiB",
              dtype_name(tensor->view.dtype), shape_text(shape_of(&tensor->view)).text);
}

static tfp_code fill_strings(struct tensor *tensor, const Pb__TensorProto *message,
                             tfp_status *status) {
  size_t given = message->n_string_val;
  size_t count = (size_t)tensor->view.count;
  if (given == 0) {
    return TFP_OK;
  }
  if (count > given && message->string_val[given - 1].len > LARGEST_CONSTANT / (count - given)) {
    return too_large(tensor, status);
  }
  tfp_string *strings = tensor->view.data;
  for (size_t i = 0; i < count; i++) {
    ProtobufCBinaryData value = message->string_val[i < given ? i : given - 1];
    if (value.len > 0 && !string_assign(&strings[i], (const char *)value.data, value.len)) {
      return status_no_memory(status);
    }
  }
  return TFP_OK;
}

static tfp_code fill_from_lists(struct tensor *tensor, tfp_bytes proto, struct arena *scratch,
                                tfp_status *status) {
  const Pb__TensorProto *message =
      wire_unpack(&pb__tensor_proto__descriptor, proto, scratch, status);
  if (message == NULL) {
    return status->code;
  }
  TRY(tensor_allocate(tensor, status));
  if (tensor->view.dtype == TFP_STRING) {
    return fill_strings(tensor, message, status);
  }
  fill_numbers(tensor, values_of(message, tensor->view.dtype));
  return TFP_OK;
}

static tfp_code wrong_content(const struct tensor *tensor, tfp_bytes content, tfp_status *status) {
  return FAIL(status, TFP_INVALID_ARGUMENT, "%llu bytes are not the content of a %s tensor %s",
              (unsigned long long)content.size, dtype_name(tensor->view.dtype),
              shape_text(shape_of(&tensor->view)).text);
}

/* All the lengths come first, as varints, and then all the bytes. */
static tfp_code fill_packed_strings(struct tensor *tensor, tfp_bytes content, tfp_status *status) {
  struct wire lengths = wire_open(content);
  uint64_t total = 0;
  uint64_t size = 0;
  for (int64_t i = 0; i < tensor->view.count; i++) {
    if (!wire_varint(&lengths, &size) || __builtin_add_overflow(total, size, &total)) {
      return wrong_content(tensor, content, status);
    }
  }
  if (total != lengths.left) {
    return wrong_content(tensor, content, status);
  }
  TRY(tensor_allocate(tensor, status));
  tfp_string *strings = tensor->view.data;
  const char *next = (const char *)lengths.next;
  lengths = wire_open(content);
  for (int64_t i = 0; i < tensor->view.count && wire_varint(&lengths, &size); i++) {
    if (!string_assign(&strings[i], next, size)) {
      return status_no_memory(status);
    }
    next += size;
  }
  return TFP_OK;
}

static tfp_code fill_from_content(struct tensor *tensor, tfp_bytes content, tfp_status *status) {
  if (tensor->view.dtype == TFP_STRING) {
    return fill_packed_strings(tensor, content, status);
  }
  if (content.size != tensor_bytes(tensor)) {
    return wrong_content(tensor, content, status);
  }
  for (size_t i = 0; tensor->view.dtype == TFP_BOOL && i < content.size; i++) {
    if ((unsigned char)content.data[i] > 1) {
      return wrong_content(tensor, content, status);
    }
  }
  TRY(tensor_allocate(tensor, status));
  memcpy(tensor->view.data, content.data, content.size);
  return TFP_OK;
}

static tfp_code describe(struct tensor *tensor, uint64_t number, tfp_shape shape,
                         tfp_status *status) {
  tfp_dtype dtype = number > INT32_MAX ? TFP_NO_TYPE : (tfp_dtype)number;
  if (dtype_size(dtype) == 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a constant has the unsupported type %llu",
                (unsigned long long)number);
  }
  if (dtype_holds_objects(dtype)) {
    return FAIL(status, TFP_UNIMPLEMENTED, "constants of type %s are not supported",
                dtype_name(dtype));
  }
  TRY(tensor_describe(tensor, dtype, shape, status));
  bool known = shape.rank >= 0;
  for (int32_t i = 0; i < shape.rank; i++) {
    known &= shape.dims[i] >= 0;
  }
  if (!known) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a constant has the incomplete shape %s",
                shape_text(shape).text);
  }
  return tensor->view.count > LARGEST_CONSTANT / (int64_t)dtype_size(dtype)
             ? too_large(tensor, status)
             : TFP_OK;
}

static tfp_code decode(tfp_bytes proto, struct tensor *tensor, struct arena *scratch,
                       tfp_status *status) {
  uint64_t dtype = 0;
  tfp_shape shape = {0};
  tfp_bytes content = {0};
  struct wire wire = wire_open(proto);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == TENSOR_DTYPE) {
      dtype = field.value;
    } else if (field.number == TENSOR_SHAPE) {
      TRY(shape_decode(field.bytes, scratch, &shape, status));
    } else if (field.number == TENSOR_CONTENT) {
      content = field.bytes;
    }
  }
  TRY(wire_check(&wire, "TensorProto", status));
  TRY(describe(tensor, dtype, shape, status));
  if (tensor->view.count == 0) {
    return tensor_allocate(tensor, status);
  }
  return content.size > 0 ? fill_from_content(tensor, content, status)
                          : fill_from_lists(tensor, proto, scratch, status);
}

tfp_code tensor_decode(tfp_bytes proto, struct tensor *tensor, tfp_status *status) {
  struct arena scratch = {0};
  tfp_code code = decode(proto, tensor, &scratch, status);
  arena_free(&scratch);
  if (code != TFP_OK) {
    tensor_clear(tensor);
  }
  return code;
}

/* It stops counting above LARGEST_CONSTANT. */
static uint64_t count_elements(tfp_bytes shape_proto) {
  uint64_t count = 1;
  struct wire shape = wire_open(shape_proto);
  for (tfp_bytes dim_proto; wire_next_bytes(&shape, SHAPE_DIM, &dim_proto);) {
    uint64_t size = 0;
    struct wire dim = wire_open(dim_proto);
    for (struct wire_field field; wire_next(&dim, &field);) {
      size = field.number == DIM_SIZE ? field.value : size;
    }
    count = count * (size <= LARGEST_CONSTANT ? size : LARGEST_CONSTANT + 1);
    count = count <= LARGEST_CONSTANT ? count : LARGEST_CONSTANT + 1;
  }
  return count;
}

tfp_code tensor_count_expansion(tfp_bytes proto, uint64_t *total, tfp_status *status) {
  uint64_t count = 1;
  uint64_t element_size = 0;
  uint64_t string_size = 0;
  struct wire wire = wire_open(proto);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == TENSOR_DTYPE) {
      element_size = field.value <= INT32_MAX ? dtype_size((tfp_dtype)field.value) : 0;
    } else if (field.number == TENSOR_SHAPE) {
      count = count_elements(field.bytes);
    } else if (field.number == TENSOR_STRING_VAL) {
      string_size = field.bytes.size;
    }
  }
  /* What is spelled out does not count, and what is too large by itself is for decoding to report.
   */
  uint64_t repeats = count * (element_size + string_size) / 8 > proto.size ? count : 0;
  if (repeats * element_size <= LARGEST_CONSTANT && repeats * string_size <= LARGEST_CONSTANT) {
    *total += repeats * (element_size + string_size);
  }
  if (*total > LARGEST_EXPANSION) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED,
                "constants that repeat one value expand to more than %d GiB in all; use Fill",
                (int)(LARGEST_EXPANSION >> 30));
  }
  return TFP_OK;
}

void tensor_encode(const tfp_tensor *tensor, struct text *out) {
  wire_put_int(out, TENSOR_DTYPE, tensor->dtype);
  size_t mark = wire_begin(out, TENSOR_SHAPE);
  shape_encode(shape_of(tensor), out);
  wire_end(out, mark);
  if (tensor->dtype == TFP_STRING) {
    for (int64_t i = 0; i < tensor->count; i++) {
      wire_put_bytes(out, TENSOR_STRING_VAL, string_view((const tfp_string *)tensor->data + i));
    }
  } else if (tensor->count > 0) {
    wire_put_bytes(out, TENSOR_CONTENT, (tfp_bytes){tensor->data, tensor_bytes(tensor_of(tensor))});
  }
}
