#include "api/protos.h"

bool on_tfplug(void) {
  return strstr(TF_Version(), "tfplug") != NULL;
}

void only_on_tfplug(void) {
  if (!on_tfplug()) {
    skip();
  }
}

struct pb pb_join(const struct pb *parts, int count) {
  size_t size = 0;
  for (int i = 0; i < count; i++) {
    size += parts[i].size;
  }
  char *data = test_memory(size + 1, 1);
  char *next = data;
  for (int i = 0; i < count; i++) {
    next = mempcpy(next, parts[i].data, parts[i].size);
  }
  return (struct pb){data, size};
}

static struct pb varint(uint64_t value) {
  unsigned char *bytes = test_memory(10, 1);
  size_t size = 0;
  do {
    bytes[size++] = (value & 0x7f) | (value > 0x7f ? 0x80 : 0);
    value >>= 7;
  } while (value != 0);
  return (struct pb){(const char *)bytes, size};
}

struct pb pb_field(int number, struct pb bytes) {
  return PB(varint(number * 8 + 2), varint(bytes.size), bytes);
}

struct pb pb_string(int number, const char *string) {
  return pb_field(number, (struct pb){string, strlen(string)});
}

struct pb pb_int(int number, int64_t value) {
  return PB(varint((uint64_t)number * 8), varint((uint64_t)value));
}

struct pb pb_float(int number, float value) {
  return PB(varint(number * 8 + 5), {(const char *)&value, sizeof value});
}

struct pb pb_of(const TF_Buffer *buffer) {
  return buffer->length == 0 ? PB_NOTHING : (struct pb){buffer->data, buffer->length};
}

bool pb_contains(struct pb whole, struct pb part) {
  return memmem(whole.data, whole.size, part.data, part.size) != NULL;
}

struct pb pb_shape(struct dims shape) {
  struct pb fields = shape.rank < 0 ? pb_int(3, 1) : PB_NOTHING;
  for (int i = 0; i < shape.rank; i++) {
    fields = PB(fields, PB_MESSAGE(2, pb_int(1, shape.size[i])));
  }
  return fields;
}

struct pb placeholder_node(const char *name, struct dims shape) {
  return NODE(name, "Placeholder", TYPE_ATTR("dtype", TF_FLOAT),
              ATTR("shape", pb_field(7, pb_shape(shape))));
}

struct pb const_node(const char *name, TF_DataType dtype, struct dims shape, struct pb values) {
  return NODE(name, "Const", TYPE_ATTR("dtype", dtype),
              ATTR("value", PB_MESSAGE(8, pb_int(1, dtype), pb_field(2, pb_shape(shape)), values)));
}

struct pb scalar_node(const char *name, float value) {
  return const_node(name, TF_FLOAT, SCALAR, pb_float(5, value));
}

struct pb unary_node(const char *name, const char *op, const char *input) {
  return NODE(name, op, INPUT(input), T_FLOAT);
}

struct pb unary_function(const char *name, const char *op, const char *output) {
  return PB(SIGNATURE(name, ARGUMENT("x", TF_FLOAT), RESULT("y", TF_FLOAT)),
            BODY_NODE("step", op, INPUT("x"), T_FLOAT),
            RETURN("y", test_format("step:%s:0", output)));
}

static void delete_buffer(void *buffer) {
  TF_DeleteBuffer(buffer);
}

TF_Buffer *test_buffer(void) {
  return test_defer(delete_buffer, TF_NewBuffer());
}

static void delete_options(void *options) {
  TF_DeleteImportGraphDefOptions(options);
}

TF_ImportGraphDefOptions *test_import_options(void) {
  return test_defer(delete_options, TF_NewImportGraphDefOptions());
}

TF_Status *import_with(struct pb graph_def, const TF_ImportGraphDefOptions *options) {
  TF_Status *status = test_status();
  /* Freed at once, to show that the graph keeps nothing of it. */
  TF_Buffer *buffer = TF_NewBufferFromString(graph_def.data, graph_def.size);
  TF_GraphImportGraphDef(test_graph(), buffer, options == NULL ? test_import_options() : options,
                         status);
  TF_DeleteBuffer(buffer);
  return status;
}

TF_Output output_named(const char *name) {
  return named_output(test_graph(), name);
}

int count_operations(TF_Graph *graph) {
  int count = 0;
  for (size_t position = 0; TF_GraphNextOperation(graph, &position) != NULL;) {
    count++;
  }
  return count;
}

TF_Buffer *own_buffer(TF_Buffer *buffer) {
  assert_non_null(buffer);
  return test_defer(delete_buffer, buffer);
}
