/* The epilogue of a product or convolution, whether or not its op is a fused one. */
#ifndef PLUGINS_SDK_ACCELERATOR_ENDING_H
#define PLUGINS_SDK_ACCELERATOR_ENDING_H

#include "sdk/accelerator/maps.h"
#include "sdk/fused_ops.h"

/* The product goes to `product`, with `finish` applied. ending_close does what that leaves out. */
struct ending {
  struct dense product;
  struct finish finish;
  /* Only if the residual has another shape than the product. */
  struct dense residual;
  enum activation_kind activation;
};

/* The index of one of the epilogue's inputs, or -1 if the node lacks it. */
int32_t epilogue_input(const tfp_call *call, int32_t which);

struct ending ending_open(const tfp_call *call, struct recipe *recipe, tfp_shape product);
tfp_code ending_close(struct recipe *recipe, const struct ending *ending);
/* For a product that was written without its finish. */
tfp_code add_finish(struct recipe *recipe, const struct ending *ending);

/* For `count` elements. The addresses may be planned ones or real ones. */
struct dispatch finish_dispatch(const struct finish *finish, struct address result, int64_t count);

#endif
