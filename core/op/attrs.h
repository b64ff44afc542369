/* A set of attributes. Once built it does not change, and any thread may read it. */
#ifndef CORE_OP_ATTRS_H
#define CORE_OP_ATTRS_H

#include "base/arena.h"
#include "base/status.h"

#include <stdbool.h>
#include <tf_plugin/attr.h>

/* The most attributes in one set. */
enum { MAX_ATTRS = 1024 };

/* Every tfp_attr in a set is the head of one of these. */
struct attr {
  tfp_attr view;
  /* FUNC: each function's own attributes. The array, or any entry, may be NULL. */
  const tfp_attrs *const *function_attrs;
  /* In a function's body: the function's attribute that supplies the value. Then `kind` is 0, as
   * it is for an empty list until attrs_settle has seen it. */
  const char *placeholder;
};

struct tensor;

/* Zero, plus an arena, is an empty set. Everything that it holds lives in that arena, except the
 * elements of tensors, which attrs_free drops. */
struct tfp_attrs {
  struct arena *arena;
  const struct attr **items;
  int32_t count;
  int32_t capacity;
  struct attr_tensor *owned_tensors;
};

/* NULL if absent. Accepts NULL for `attrs`. */
const tfp_attr *attrs_find(const tfp_attrs *attrs, const char *name);

/* These add or replace one attribute. The first two make a deep copy, sharing tensors' elements. */
tfp_code attrs_set(tfp_attrs *attrs, const tfp_attr *attr, tfp_status *status);
tfp_code attrs_set_copy(tfp_attrs *attrs, const char *name, const struct attr *attr,
                        tfp_status *status);
/* No copy: `attr` must outlive the set. */
tfp_code attrs_borrow(tfp_attrs *attrs, const struct attr *attr, tfp_status *status);
/* A single INT, BOOL or TYPE. */
tfp_code attrs_set_int(tfp_attrs *attrs, const char *name, tfp_attr_kind kind, int64_t value,
                       tfp_status *status);

/* An empty header that the set will clear, or NULL if memory ran out. */
struct tensor *attrs_new_tensor(tfp_attrs *attrs);

/* As definitions spell it: "int", "shape". Never NULL. */
const char *attr_kind_name(tfp_attr_kind kind);

/* The bytes of one element in the array that belongs to a kind. */
size_t attr_value_size(tfp_attr_kind kind);
/* Sets the one array that belongs to the attribute's kind. */
void attr_point_at(tfp_attr *attr, const void *values);

static inline const struct attr *attr_of(const tfp_attr *view) {
  return (const struct attr *)view;
}

/* The attributes of the function at `index` in a FUNC, or NULL. */
static inline const tfp_attrs *attr_function_attrs(const tfp_attr *view, int32_t index) {
  const struct attr *attr = attr_of(view);
  return attr->function_attrs == NULL ? NULL : attr->function_attrs[index];
}

void attrs_free(tfp_attrs *attrs);

#endif
