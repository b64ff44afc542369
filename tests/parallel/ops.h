/* Wrapper devices, and tensors on them. */
#ifndef TESTS_PARALLEL_OPS_H
#define TESTS_PARALLEL_OPS_H

#include "eager/ops.h"
#include "parallel/runs.h"

#include <tfplug.h>

const char *add_device(const char *type, const char *settings);
/* Over these components, in the test's mode. */
const char *add_parallel(const char *components);

#define PACK(device, ...) AT_THIS_LINE(pack_tensors(device, COUNTED(TF_Tensor *const, __VA_ARGS__)))
#define PACK_HANDLES(device, ...)                                                                  \
  AT_THIS_LINE(pack_handles(device, COUNTED(const handle, __VA_ARGS__)))
handle pack_tensors(const char *device, TF_Tensor *const *tensors, int count);
handle pack_handles(const char *device, const handle *handles, int count);
/* The same tensor on every component, those of nested devices included. */
handle everywhere(const char *device, TF_Tensor *tensor);
/* An int32 that is 1 on that component and 0 on the others. */
handle only_on(const char *device, int component);
handle component_of(handle packed, int index);
#define assert_components(packed, ...)                                                             \
  AT_THIS_LINE(expect_components(packed, COUNTED(TF_Tensor *const, __VA_ARGS__)))
void expect_components(handle packed, TF_Tensor *const *expected, int count);

/* CollectiveReduce's attributes for a sum in group 1. */
#define SUM_OF(size) GROUP_ATTRS(size, 1, 1), MERGE("Add", "Id"), ATTR_INTS("subdiv_offsets", 0)
/* Adds guarded_sum(x, fails): the sum of a float32 over `size` members, of which one whose `fails`
 * is not 0 fails before it joins. */
void add_guarded_sum(int size);

#endif
