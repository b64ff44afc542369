/* What a branch or a loop makes of its condition. */
#ifndef CORE_TENSOR_TRUTH_H
#define CORE_TENSOR_TRUTH_H

#include "tensor/tensor.h"

/* A scalar in host memory is true unless it is zero or the empty string; any other tensor unless it
 * is empty. INVALID_ARGUMENT for a type that is neither. */
tfp_code tensor_truth(const tfp_tensor *tensor, bool *truth, tfp_status *status);

#endif
