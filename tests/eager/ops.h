/* Eager ops, written like the nodes of support/graphs.h. */
#ifndef TESTS_EAGER_OPS_H
#define TESTS_EAGER_OPS_H

#include "exec/builders.h"

#include <tensorflow/c/eager/c_api_experimental.h>

typedef TFE_TensorHandle *handle;

/* Who works in the background. A test that is listed with IN_EVERY_MODE runs once in each. */
enum { ASYNC_DEVICE = 1, ASYNC_EXECUTOR = 2 };
#define IN_MODE(function, suffix, mode)                                                            \
  {                                                                                                \
    .name = #function suffix, function, enter_mode, test_teardown, &(int) {                        \
      mode                                                                                         \
    }                                                                                              \
  }
#define SYNC_AND_ASYNC(function)                                                                   \
  IN_MODE(function, "", 0), IN_MODE(function, " (async executor)", ASYNC_EXECUTOR)
#define IN_EVERY_MODE(function)                                                                    \
  IN_MODE(function, "", 0), IN_MODE(function, " (async device)", ASYNC_DEVICE),                    \
      IN_MODE(function, " (async executor)", ASYNC_EXECUTOR),                                      \
      IN_MODE(function, " (both async)", ASYNC_DEVICE | ASYNC_EXECUTOR)
int enter_mode(void **state);
bool device_is_async(void);

/* The full name of CPU:`ordinal`. */
const char *cpu(int ordinal);
/* Long enough for another thread to reach its wait. No outcome may depend on that. */
void pause_briefly(void);

/* Made at first use, with four threads. */
TFE_Context *test_context(void);
/* Gives the context that many CPU devices. */
void use_cpus(int count);
/* Makes a function of the whole current graph, for the context. */
void add_function(const char *name, const TF_Output *args, int arg_count, const TF_Output *results,
                  int result_count);

/* An input. IN(tensor) is one on the first CPU. */
#define USE(input) ((struct node_part){PART_INPUT, .values = (input)})
#define NEW_OP(type, ...) AT_THIS_LINE(new_op(type, NODE_PARTS(__VA_ARGS__)))
TFE_Op *new_op(const char *type, const struct node_part *parts, int count);

enum { MOST_OUTPUTS = 24 };
struct execution {
  TF_Status *status;
  handle out[MOST_OUTPUTS];
};

/* One with no outputs yet, which are deleted when the test ends. */
struct execution *new_execution(void);

/* The first output of an op that the context accepts. */
#define EAGER(type, ...) accepted(execute(NEW_OP(type, __VA_ARGS__)))
/* The op's failure, whether it comes at once or in the background. */
#define FAILURE_OF(type, ...) settled(execute(NEW_OP(type, __VA_ARGS__)))
struct execution *execute(TFE_Op *op);
handle accepted(const struct execution *execution);
TF_Status *settled(const struct execution *execution);
/* What TFE_ContextAsyncWait says. */
TF_Status *wait_for_context(void);

/* On a thread of its own, which also waits for the first output. */
struct errand *start_op(TFE_Op *op);
bool has_returned(const struct errand *errand);
struct execution *finish_op(struct errand *errand);
TFE_CancellationManager *make_cancellable(TFE_Op *op);

handle own_handle(handle made);
handle on_host(TF_Tensor *tensor);
TF_Tensor *resolve(handle value);
const char *device_of(handle value);

/* A float32 variable with this first value, on the value's device. */
handle new_variable(const char *name, handle value);
handle value_of(handle variable);

#endif
