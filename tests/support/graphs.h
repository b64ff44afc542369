/* Building and running graphs. Each test has a current graph, with one session on it. */
#ifndef TESTS_SUPPORT_GRAPHS_H
#define TESTS_SUPPORT_GRAPHS_H

#include "support/tensors.h"

/* One input or attribute of a node. Make it with the macros below. */
struct node_part {
  enum node_part_kind {
    PART_NONE,
    PART_OUTPUT,
    PART_INPUT,
    PART_FED,
    PART_CONSTANT,
    PART_LIST,
    PART_AFTER,
    PART_NAME,
    PART_DEVICE,
    PART_INT,
    PART_FLOAT,
    PART_BOOL,
    PART_TYPE,
    PART_STRING,
    PART_SHAPE,
    PART_TENSOR,
    PART_FUNCTION,
    PART_INTS,
    PART_FLOATS,
    PART_BOOLS,
    PART_TYPES,
    PART_STRINGS,
    PART_SHAPES,
    PART_PROTO
  } kind;
  const char *name;
  const void *values;
  int count;
  TF_Output output;
  TF_Tensor *tensor;
};

/* A TF_Output or a tensor. The tensor is fed, except that CHECK_OP tries it as a constant too. */
#define IN(input) _Generic((input), TF_Output : part_from_output, default : part_from_tensor)(input)
#define FED(value) ((struct node_part){PART_FED, .tensor = (value)})
#define CONSTANT(value) ((struct node_part){PART_CONSTANT, .tensor = (value)})
/* One argument that takes several tensors: LIST(IN(a), IN(b)). */
#define LIST(...) PART(PART_LIST, NULL, COUNTED(const struct node_part, __VA_ARGS__))
#define LIST_OF(parts, count) PART(PART_LIST, NULL, parts, count)
/* A control input on the node of a TF_Output. */
#define AFTER(other) ((struct node_part){PART_AFTER, .output = (other)})
#define NAMED(name) PART(PART_NAME, name, NULL, 0)
#define ON_DEVICE(name) PART(PART_DEVICE, name, NULL, 0)
/* For a node with neither inputs nor attributes, or in place of an optional part. */
#define NOTHING ((struct node_part){PART_NONE})

#define ATTR_INT(name, value) PART(PART_INT, name, COUNTED(const int64_t, value))
#define ATTR_FLOAT(name, value) PART(PART_FLOAT, name, COUNTED(const float, value))
#define ATTR_BOOL(name, value) PART(PART_BOOL, name, COUNTED(const unsigned char, value))
#define ATTR_TYPE(name, value) PART(PART_TYPE, name, COUNTED(const TF_DataType, value))
#define ATTR_STRING(name, value) PART(PART_STRING, name, value, 1)
#define ATTR_SHAPE(name, value) PART(PART_SHAPE, name, COUNTED(const struct dims, value))
#define ATTR_TENSOR(attr, value) ((struct node_part){PART_TENSOR, attr, .tensor = (value)})
#define ATTR_FUNCTION(name, value) PART(PART_FUNCTION, name, value, 1)
#define ATTR_INTS(name, ...) PART(PART_INTS, name, COUNTED(const int64_t, __VA_ARGS__))
#define ATTR_FLOATS(name, ...) PART(PART_FLOATS, name, COUNTED(const float, __VA_ARGS__))
#define ATTR_BOOLS(name, ...) PART(PART_BOOLS, name, COUNTED(const unsigned char, __VA_ARGS__))
#define ATTR_TYPES(name, ...) PART(PART_TYPES, name, COUNTED(const TF_DataType, __VA_ARGS__))
#define ATTR_STRINGS(name, ...) PART(PART_STRINGS, name, COUNTED(const char *const, __VA_ARGS__))
#define ATTR_SHAPES(name, ...) PART(PART_SHAPES, name, COUNTED(const struct dims, __VA_ARGS__))
/* From an int64_t array, which may be empty. */
#define ATTR_INTS_OF(name, values, count) PART(PART_INTS, name, values, count)
/* A serialized AttrValue. */
#define ATTR_PROTO(name, bytes, size) PART(PART_PROTO, name, bytes, size)
/* The general form: a kind, a name, an array and its length. */
#define PART(...) node_part_from(__VA_ARGS__)

struct node_part node_part_from(enum node_part_kind kind, const char *name, const void *values,
                                int count);
struct node_part part_from_output(TF_Output output);
struct node_part part_from_tensor(TF_Tensor *tensor);

/* The current graph. */

TF_Graph *test_graph(void);
/* Starts an empty one, with no feeds. */
void new_graph(void);
/* Made at first use. */
TF_Session *test_session(void);
/* The thread count from here to the end of the test, which starts with 1. Starts a new session. */
void use_threads(int threads);

/* Adds a node and gives its first output. */
#define OP(type, ...) AT_THIS_LINE(add_op(NULL, type, NODE_PARTS(__VA_ARGS__)))
/* The same, but a failure goes to `status`. */
#define TRY_ADD_OP(status, type, ...) AT_THIS_LINE(add_op(status, type, NODE_PARTS(__VA_ARGS__)))
#define NODE_PARTS(...) COUNTED(const struct node_part, __VA_ARGS__)
TF_Output add_op(TF_Status *status, const char *type, const struct node_part *parts, int count);
/* Another output of the same node. */
TF_Output nth_output(TF_Output first, int index);
/* By "name" or "name:1". */
TF_Output named_output(TF_Graph *graph, const char *name);

TF_Output constant(TF_Tensor *value);
TF_Output placeholder(TF_DataType dtype, struct dims shape);
/* Sets what every later run feeds to `output`. NULL stops feeding it. */
void feed(TF_Output output, TF_Tensor *value);
/* A placeholder of the value's type and shape that is fed with it. */
TF_Output fed(TF_Tensor *value);
/* What shape inference knows. */
struct dims static_shape(TF_Output output);
#define assert_static_shape(output, shape) AT_THIS_LINE(expect_static_shape(output, shape))
void expect_static_shape(TF_Output output, struct dims shape);

/* `out` has `count` tensors if the status is TF_OK. */
struct outcome {
  TF_Status *status;
  TF_Tensor **out;
  int count;
};

#define fetch(output) (FETCH_ALL(output)[0])
#define FETCH_ALL(...) AT_THIS_LINE(outputs_of(TRY_FETCH(__VA_ARGS__)))
#define TRY_FETCH(...) try_run(COUNTED(const TF_Output, __VA_ARGS__), NULL, 0)
/* Runs the nodes of these outputs for their effects. */
#define RUN_TARGETS(...) assert_ok(try_run(NULL, 0, COUNTED(const TF_Output, __VA_ARGS__)).status)
struct outcome try_run(const TF_Output *fetches, int fetch_count, const TF_Output *targets,
                       int target_count);
/* How many steps of this op a run that fetches `output` takes, once it is compiled. */
int count_steps(TF_Output output, const char *op);
/* Fails the test unless the run succeeded. */
TF_Tensor **outputs_of(struct outcome outcome);

/* Single ops, each in a graph of its own. Their inputs are tensors. */

/* What becomes of the IN tensors. */
enum input_mode {
  INPUTS_FED,
  INPUTS_FED_SHAPELESS, /* through placeholders of unknown rank */
  INPUTS_FIRST_FED,     /* and the rest constant, like weights */
  INPUTS_CONSTANT,
  INPUT_MODE_COUNT
};

/* The first output, all of them, or the outcome, whether building or running failed. */
#define RUN_OP(type, ...) (RUN_OP_ALL(type, __VA_ARGS__)[0])
#define RUN_OP_ALL(type, ...) AT_THIS_LINE(outputs_of(TRY_OP(type, __VA_ARGS__)))
#define TRY_OP(type, ...) TRY_OP_AS(INPUTS_FED, type, __VA_ARGS__)
#define TRY_OP_AS(mode, type, ...) try_op(mode, type, NODE_PARTS(__VA_ARGS__))
struct outcome try_op(enum input_mode mode, const char *type, const struct node_part *parts,
                      int count);

/* These try every input mode, run twice in each, and check that the inferred shapes fit. */
#define CHECK_OP(expected, type, ...) CHECK_OP_CLOSE(expected, 0, type, __VA_ARGS__)
#define CHECK_OP_CLOSE(expected, tolerance, type, ...)                                             \
  CHECK_OP_ALL(OUTPUTS(expected), tolerance, type, __VA_ARGS__)
/* `expected` is OUTPUTS(first, second, ...), in which NULL skips one. */
#define CHECK_OP_ALL(expected, tolerance, type, ...)                                               \
  AT_THIS_LINE(check_op(expected, tolerance, type, NODE_PARTS(__VA_ARGS__)))
#define OUTPUTS(...) COUNTED(TF_Tensor *const, __VA_ARGS__)
#define CHECK_OP_FAILS(code, fragment, type, ...)                                                  \
  AT_THIS_LINE(check_op_fails(code, fragment, type, NODE_PARTS(__VA_ARGS__)))
void check_op(TF_Tensor *const *expected, int expected_count, double tolerance, const char *type,
              const struct node_part *parts, int count);
void check_op_fails(TF_Code code, const char *fragment, const char *type,
                    const struct node_part *parts, int count);

/* Feeds damaged copies of a scalar string to `input`. Each run of `result` must succeed or be
 * INVALID_ARGUMENT, and some must be. */
void check_damage(TF_Output input, const TF_Tensor *intact, TF_Output result);

/* Options for a session with this many threads. */
TF_SessionOptions *test_session_options(int threads);

#endif
