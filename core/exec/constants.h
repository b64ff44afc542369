/* Constants are computed, or read from a checkpoint, only when something asks for their elements.
 * So a model's weights pass through memory one kernel at a time. */
#ifndef CORE_EXEC_CONSTANTS_H
#define CORE_EXEC_CONSTANTS_H

#include "exec/ir.h"

/* A constant with these elements, which may be stored. */
tfp_code constant_create(struct compilation *compilation, const struct tensor *tensor,
                         tfp_value **created, tfp_status *status);
/* A bool or int32 scalar. */
tfp_code constant_integer(struct compilation *compilation, tfp_dtype dtype, int32_t integer,
                          tfp_value **value, tfp_status *status);
/* A zero scalar that stands in for the value of a port that has none. */
tfp_code constant_dead(struct compilation *compilation, tfp_dtype dtype, tfp_value **value,
                       tfp_status *status);
/* Marks a value whose producer has only constant inputs, or whose `outer` is a constant. */
void constant_mark(tfp_value *value);
/* Gives a constant's fact its value. */
tfp_code constant_resolve(tfp_value *value, tfp_status *status);

#endif
