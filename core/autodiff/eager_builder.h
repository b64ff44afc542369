/* A builder that runs each op at once. The thread's tapes record them. */
#ifndef CORE_AUTODIFF_EAGER_BUILDER_H
#define CORE_AUTODIFF_EAGER_BUILDER_H

#include "autodiff/builder.h"
#include "eager/context.h"

struct eager_builder {
  struct builder base;
  struct context *context;
  tfp_cancellation *cancellation; /* or NULL */
  /* What a loaded model's ops may reach: its folders, and the strings among the arguments. */
  struct model_folders folders;
  tfp_term *const *arguments;
  int32_t argument_count;
};

/* builder_free ends it. */
struct eager_builder eager_builder_make(struct context *context, tfp_status *status);

/* The terms of some handles, borrowed from the builder. A NULL handle gives a NULL term. */
tfp_term **eager_terms(struct builder *builder, tfp_handle *const *handles, int32_t count);
/* The reverse, which makes rows dense. It hands over references, or none if it fails. */
tfp_code eager_handles(struct builder *builder, tfp_term *const *terms, int32_t count,
                       tfp_handle **handles);

/* The same for a function's results. Each is a new handle, on the builder's wrapper if it has one.
 */
tfp_code eager_results(struct builder *builder, tfp_term **terms, int32_t count,
                       tfp_handle **handles);

/* The first wrapper that one of the terms is on, or NULL. */
tfp_wrapper_device *eager_wrapper_of(tfp_term *const *terms, int32_t count);

/* The components of a term on a wrapper that packs, with NULL after the last. */
tfp_term **eager_unpack(struct builder *builder, tfp_term *packed);

#endif
