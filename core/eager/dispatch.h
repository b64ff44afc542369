/* Decides where and when a client's op runs. */
#ifndef CORE_EAGER_DISPATCH_H
#define CORE_EAGER_DISPATCH_H

#include "eager/op.h"

/* `*output_count` is the room in `outputs`, and becomes the number of outputs. An op that gets as
 * far as running gives up its inputs and keeps the rest. */
tfp_code op_execute(struct op *op, tfp_handle **outputs, int32_t *output_count, tfp_status *status);

#endif
