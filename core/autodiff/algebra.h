/* The arithmetic that the core needs, which plugins supply among their gradients. The calls fail
 * and lend their results as a builder's do. */
#ifndef CORE_AUTODIFF_ALGEBRA_H
#define CORE_AUTODIFF_ALGEBRA_H

#include "autodiff/builder.h"

/* The results of an entry such as TFP_GRADIENT_POP. `attrs` may be NULL. */
tfp_term **algebra_results(struct builder *builder, const char *entry, const tfp_attrs *attrs,
                           tfp_term *const *operands, int32_t count);
/* The first of those. */
tfp_term *algebra_apply(struct builder *builder, const char *entry, tfp_term *const *operands,
                        int32_t count);

/* Either may be NULL, which stands for zeros, as the result may. If `a` has only one reference, it
 * may be spent. */
tfp_term *algebra_sum(struct builder *builder, tfp_term *a, tfp_term *b);
/* The zero gradient of `like`. For a variable, `dtype` is the type of its value, or TFP_NO_TYPE to
 * go by the handle's content. */
tfp_term *algebra_zeros(struct builder *builder, tfp_term *like, tfp_dtype dtype);
/* The term itself unless it is rows. Accepts NULL. */
tfp_term *algebra_dense(struct builder *builder, tfp_term *term);
/* The rows of several such terms, as one. */
tfp_term *algebra_join_rows(struct builder *builder, tfp_term *const *terms, int32_t count);

struct reduce_group {
  int32_t size;
  int32_t key;
  int32_t instance_key;
  bool takes_mean;
  float timeout_seconds;
};

/* Sets the attributes of TFP_GRADIENT_ALL_REDUCE. */
tfp_code algebra_describe_group(tfp_attrs *attrs, const struct reduce_group *group,
                                tfp_status *status);

#endif
