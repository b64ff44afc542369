/* Runs of the test's session on threads of their own, and nodes that talk to each other. */
#ifndef TESTS_PARALLEL_RUNS_H
#define TESTS_PARALLEL_RUNS_H

#include "eager/ops.h"

/* Before anything else: makes a file in tests/parallel the process's config. */
void use_config(const char *name);

/* Fetches one output, `repeats` times or until that fails. `value` may be NULL for no feed. */
struct run *start_run(TF_Output output, TF_Output input, TF_Tensor *value, int repeats);
#define START(output) start_run(output, (TF_Output){0}, NULL, 1)
/* Has the result of every repeat. */
struct outcome finish_run(struct run *run);

#define KEY(name, from, to)                                                                        \
  ATTR_STRING("tensor_name", name), ATTR_STRING("send_device", cpu(from)),                         \
      ATTR_STRING("recv_device", cpu(to)), ATTR_INT("send_device_incarnation", 1)
/* From CPU:0 to CPU:1. */
TF_Output send_as(const char *name, TF_Output value);
TF_Output receive(const char *name, TF_DataType dtype);

#define GROUP_ATTRS(size, key, instance)                                                           \
  ATTR_INT("group_size", size), ATTR_INT("group_key", key), ATTR_INT("instance_key", instance)
#define GROUP_INPUTS(size, key, instance)                                                          \
  CONSTANT(I32(SCALAR, size)), CONSTANT(I32(SCALAR, key)), CONSTANT(I32(SCALAR, instance))
#define NO_TOKENS LIST_OF(NULL, 0)
#define MERGE(merge, final) ATTR_STRING("merge_op", merge), ATTR_STRING("final_op", final)
/* A member of group 1 on CPU:`ordinal`, or on no device if that is negative. */
TF_Output sum_across(TF_Output value, int ordinal, int size, int instance);

/* Fails, as a run reaches it, if `fails` is not 0. Otherwise it is the float 1. */
TF_Output one_unless(TF_Output fails);
#define INJECTED_FAILURE "indices"

#endif
