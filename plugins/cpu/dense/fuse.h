/* The patterns that absorb a product's neighbours into it. */
#ifndef PLUGINS_CPU_DENSE_FUSE_H
#define PLUGINS_CPU_DENSE_FUSE_H

#include "cpu/dense/activation.h"
#include "cpu/dense/conv_parts.h"
#include "sdk/patterns/tail.h"

/* What comes before a convolution, as far as it can do that while it reads its source. */
struct head {
  /* The parts that the source joins along its channels. None if there is nothing to absorb. */
  tfp_value *parts[CONV_MOST_PARTS];
  int32_t count;
  int64_t channels;
  /* One for each channel, or both NULL. */
  double *scale;
  double *offset;
  int64_t activation;
};

/* Without `may_adjust` it takes only joins. Call head_free afterwards, whatever the result. */
tfp_code head_follow(tfp_graph *graph, tfp_value *source, bool may_adjust, struct head *head,
                     tfp_status *status);
void head_free(struct head *head);

/* Whether each pixel of the result comes from all channels of the same pixel of the source. */
bool convolution_is_pointwise(const tfp_node *node);

extern const struct cpu_family cpu_attention_fusion_family;
extern const struct cpu_family cpu_block_fusion_family;
extern const struct cpu_family cpu_dilation_family;
extern const struct cpu_family cpu_transpose_fusion_family;
extern const struct cpu_family cpu_product_fusion_family;

#endif
