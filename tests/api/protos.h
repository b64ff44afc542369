/* Hand-made protobufs, and what the API tests share. */
#ifndef TESTS_API_PROTOS_H
#define TESTS_API_PROTOS_H

#include "support/support.h"

#include <string.h>

/* These tests also pass on TensorFlow's library, whose messages are its own. */
bool on_tfplug(void);
/* Skips the test there. */
void only_on_tfplug(void);
#define assert_refused(status, code, fragment)                                                     \
  assert_error(status, code, on_tfplug() ? (fragment) : "")

/* Some fields of a message. They last as long as the test. */
struct pb {
  const char *data;
  size_t size;
};

#define PB(...) pb_join(COUNTED(const struct pb, __VA_ARGS__))
#define PB_MESSAGE(number, ...) pb_field(number, PB(__VA_ARGS__))
#define PB_RAW(literal) ((struct pb){literal, sizeof(literal) - 1})
#define PB_NOTHING PB_RAW("")
struct pb pb_join(const struct pb *parts, int count);
struct pb pb_field(int number, struct pb bytes);
struct pb pb_string(int number, const char *string);
struct pb pb_int(int number, int64_t value);
struct pb pb_float(int number, float value);
struct pb pb_of(const TF_Buffer *buffer);
bool pb_contains(struct pb whole, struct pb part);

/* The fields of a TensorShapeProto. */
struct pb pb_shape(struct dims shape);

/* The fields of a NodeDef, and such a node in a GraphDef and in a FunctionDef. */
#define NODE_DEF(name, op, ...) PB(pb_string(1, name), pb_string(2, op), __VA_ARGS__)
#define NODE(...) pb_field(1, NODE_DEF(__VA_ARGS__))
#define BODY_NODE(...) pb_field(3, NODE_DEF(__VA_ARGS__))
#define INPUT(name) pb_string(3, name)
#define ATTR(name, ...) PB_MESSAGE(5, pb_string(1, name), PB_MESSAGE(2, __VA_ARGS__))
#define TYPE_ATTR(name, dtype) ATTR(name, pb_int(6, dtype))
#define TYPES_ATTR(name, dtype) ATTR(name, PB_MESSAGE(1, pb_int(6, dtype)))
#define FUNCTION_ATTR(name, function, ...)                                                         \
  ATTR(name, PB_MESSAGE(10, pb_string(1, function), __VA_ARGS__))
#define T_FLOAT TYPE_ATTR("T", TF_FLOAT)
#define PRODUCER(producer) PB_MESSAGE(4, pb_int(1, producer))

/* Nodes of a GraphDef. `values` are the fields of the TensorProto that hold the elements. */
struct pb placeholder_node(const char *name, struct dims shape);
struct pb const_node(const char *name, TF_DataType dtype, struct dims shape, struct pb values);
struct pb scalar_node(const char *name, float value);
struct pb unary_node(const char *name, const char *op, const char *input);

/* The fields of a FunctionDef. */
#define SIGNATURE(name, ...) PB_MESSAGE(1, pb_string(1, name), __VA_ARGS__)
#define ARGUMENT(name, dtype) PB_MESSAGE(2, pb_string(1, name), pb_int(3, dtype))
#define RESULT(name, dtype) PB_MESSAGE(3, pb_string(1, name), pb_int(3, dtype))
#define RETURN(name, tensor) PB_MESSAGE(4, pb_string(1, name), pb_string(2, tensor))
/* A function in a GraphDef. */
#define LIBRARY(...) PB_MESSAGE(2, PB_MESSAGE(1, __VA_ARGS__))
/* NAME(x: float) -> y: float, which applies one op. */
struct pb unary_function(const char *name, const char *op, const char *output);

/* Into the current graph. `options` may be NULL. */
TF_Status *import_with(struct pb graph_def, const TF_ImportGraphDefOptions *options);
#define IMPORT(...) import_with(PB(__VA_ARGS__), NULL)
TF_Output output_named(const char *name);
int count_operations(TF_Graph *graph);
/* Deleted when the test ends. */
TF_Buffer *test_buffer(void);
TF_Buffer *own_buffer(TF_Buffer *buffer);
TF_ImportGraphDefOptions *test_import_options(void);

#endif
