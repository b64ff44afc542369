/* A form is a recipe, checked and prepared: its attributes, its types, and its kernels or plans.
 * It is counted, and shared by all threads of a context, so a seeded op has one stream. */
#ifndef CORE_EAGER_FORM_H
#define CORE_EAGER_FORM_H

#include "eager/functions.h"
#include "op/kernel.h"

struct form {
  atomic_int references;
  struct arena arena;
  tfp_bytes recipe;
  tfp_attrs attrs;
  struct op_use use;
  const tfp_dtype *input_types;
  const tfp_dtype *output_types;
  int32_t first_resource; /* among the inputs, or -1 */

  /* Both are NULL for an op that has a kernel, and set for one that must be compiled. */
  struct edition *edition;
  struct compiled_op *compiled;

  pthread_mutex_t lock; /* guards `kernels` */
  struct device_kernel *kernels;
};

/* A bounded set of forms. */
struct form_cache {
  pthread_mutex_t lock;
  struct map by_recipe;
  size_t limit;
  /* Changes when forms are dropped that other caches must drop too. */
  atomic_uint_least64_t generation;
};

void form_cache_init(struct form_cache *cache);
void form_cache_free(struct form_cache *cache);
/* Drops every form, or only those that use functions. */
void form_cache_clear(struct form_cache *cache, bool only_compiled);
/* One reference to the recipe's form. */
tfp_code form_cache_get(struct form_cache *cache, struct functions *functions, tfp_bytes recipe,
                        struct form **form, tfp_status *status);

/* False for a form that would keep a large constant alive. */
bool form_is_worth_keeping(const struct form *form);

struct form *form_ref(struct form *form);
/* Accepts NULL. */
void form_unref(struct form *form);

/* Like kernel_find. An op that only passes its inputs on has a kernel for every device. */
tfp_code form_find_table(const struct form *form, const tfp_device *device,
                         const tfp_kernel **table, tfp_status *status);
/* Created at first use; it lasts as long as the form. NOT_FOUND if there is none. */
tfp_code form_kernel(struct form *form, tfp_device *device, const struct environment *environment,
                     const struct kernel **kernel, tfp_status *status);

#endif
