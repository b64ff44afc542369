/* Attention as one op: softmax(queries * keys * scale) * values, with masks around the softmax. */
#ifndef PLUGINS_CPU_DENSE_ATTENTION_H
#define PLUGINS_CPU_DENSE_ATTENTION_H

#include "cpu/dense/subscripts.h"

/* `subscripts` has the labels of each tensor below. The queries end in the depth, the scores in the
 * keys' position, and the result in the values' own axis. `row_label` is the queries' position,
 * and the other labels of the scores count batches. The masks broadcast with the scores, and
 * `mask_uses` says what each does. */
#define ATTENTION "_Attention"

enum attention_tensor {
  ATTENTION_QUERIES,
  ATTENTION_KEYS,
  ATTENTION_VALUES,
  ATTENTION_SCORES,
  ATTENTION_RESULT,
  ATTENTION_TENSORS
};
enum { ATTENTION_FIRST_MASK = 3, ATTENTION_MOST_MASKS = 4 };

/* Selecting keeps a score where the mask is true, and puts its entry of `fills` elsewhere. The
 * first `masks_before` masks come before the softmax. */
enum mask_use { MASK_ADD, MASK_SUBTRACT, MASK_SELECT, MASK_MULTIPLY };

/* Strides are in elements, and 0 where a tensor lacks the axis or is broadcast along it. Those of
 * the masks follow those of the tensors above. */
struct attention_axis {
  int64_t size;
  int64_t strides[ATTENTION_TENSORS + ATTENTION_MOST_MASKS];
};

struct attention_axes {
  struct attention_axis batches[MOST_LABELS];
  int32_t batch_count;
  struct attention_axis rows;
  struct attention_axis keys;
  struct attention_axis depth;
  struct attention_axis columns;
  /* The keys that one softmax spans: all, or 1 if only a mask after it widens the scores. */
  int64_t softmax_length;
  int32_t result_rank;
  int64_t result_dims[MOST_LABELS];
};

/* Any phase. The strides hold only for exact shapes. */
tfp_code attention_resolve(tfp_call *call, struct attention_axes *axes);
tfp_code infer_attention(tfp_call *call);
uint64_t rows_of_attention(tfp_call *call);

extern const struct cpu_family cpu_attention_family;

#endif
