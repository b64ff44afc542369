/* Variants that hold a few tensors and never change. */
#ifndef PLUGINS_CPU_ARRAY_TUPLE_H
#define PLUGINS_CPU_ARRAY_TUPLE_H

#include "sdk/arguments.h"

struct tuple {
  int32_t count;
  tfp_tensor *items[];
};

/* The `destroy` of a tuple's object type. */
void tuple_destroy(void *payload);

/* Makes an element of a variant tensor a new tuple, whose NULL items the caller then sets. */
tfp_code tuple_create(tfp_call *call, const tfp_object_type *type, int32_t count,
                      const tfp_tensor *variants, int64_t index, struct tuple **tuple);
/* Makes output 0, a scalar, a tuple of the call's inputs. */
tfp_code tuple_of_inputs(tfp_call *call, const tfp_object_type *type);
/* INVALID_ARGUMENT if the element of input 0 holds something else. */
tfp_code tuple_at(tfp_call *call, const tfp_object_type *type, int64_t index,
                  const struct tuple **tuple);
/* INVALID_ARGUMENT unless the items have the types of the last outputs. */
tfp_code tuple_check_types(tfp_call *call, const struct tuple *tuple, int32_t count);
/* Supplies every output. */
tfp_code tuple_to_outputs(tfp_call *call, const struct tuple *tuple);

#endif
