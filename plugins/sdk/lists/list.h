/* Tensor lists: variants that hold a sequence of tensors of one type.
 *
 * A list is a value. An op that changes one reuses it only if nothing else can see it, and
 * otherwise works on a copy that shares the items. Every item agrees with the declared element
 * shape. The content that shape functions pass on holds for every item, and may say more.
 *
 * An item may be in any device's memory. */
#ifndef PLUGINS_SDK_LISTS_LIST_H
#define PLUGINS_SDK_LISTS_LIST_H

#include "sdk/arguments.h"

struct list {
  tfp_dtype dtype;
  int64_t max_count; /* for pushes; -1 is no limit */
  int64_t count;
  int64_t capacity;
  tfp_tensor **items; /* NULL until set, which reads as zeros */
  /* No item outside [set_begin, set_end) is set. A loop's gradient makes a long list with one item
   * in each iteration, and must not walk it. */
  int64_t set_begin;
  int64_t set_end;
  tfp_shape element_shape;
  int64_t element_dims[];
};

/* The place of an item that is about to be set. */
static inline tfp_tensor **list_slot(struct list *list, int64_t index) {
  bool is_first = list->set_begin >= list->set_end;
  list->set_begin = is_first ? index : min_i64(list->set_begin, index);
  list->set_end = is_first ? index + 1 : max_i64(list->set_end, index + 1);
  return &list->items[index];
}

static inline tfp_dtype element_dtype(const tfp_call *call) {
  return (tfp_dtype)attr_int(call->attrs, "element_dtype");
}

/* NULL if that variant is no list. */
const struct list *list_in(const tfp_tensor *handles, int64_t index);

/* Shape functions and runs. */

/* Adds what an element_shape input says: a vector with -1 for unknown sizes, or the scalar -1. */
tfp_code merge_element_shape(tfp_call *call, int32_t input, struct partial_shape *shape);
/* shape_merge with a message. */
tfp_code merge_item_shape(tfp_call *call, struct partial_shape *shape, tfp_shape other);

/* INVALID_ARGUMENT unless the lengths divide up this many rows. */
tfp_code check_lengths(tfp_call *call, const tfp_tensor *lengths, int64_t rows);

/* Shape functions. */

/* What is known of the items of input 0. */
void list_content_shape(tfp_call *call, struct partial_shape *shape);
/* The same, with what the element_shape input adds. */
tfp_code list_item_shape(tfp_call *call, int32_t shape_input, struct partial_shape *shape);
/* Output 0 is one list with such items. */
tfp_code list_describe(tfp_call *call, tfp_shape element_shape);
/* Output 0 holds what input 0 does. */
tfp_code list_pass_content(tfp_call *call);
/* Output 0 is one list that holds what input 0 does, and items of this shape. */
tfp_code list_describe_joined(tfp_call *call, tfp_shape item);

/* Runs. A `dtype` of TFP_NO_TYPE accepts any list. */

tfp_code list_at(tfp_call *call, const tfp_tensor *handles, int64_t index, tfp_dtype dtype,
                 const struct list **list);
/* The one list of input 0. */
tfp_code list_read(tfp_call *call, tfp_dtype dtype, const struct list **list);
/* Makes output 0 that list, and gives it for changing. */
tfp_code list_edit(tfp_call *call, tfp_dtype dtype, struct list **list);
/* Whether an input is one list that nothing else will see. */
bool list_is_spare(tfp_call *call, int32_t input);
/* Makes output 0 a list of `count` unset items. */
tfp_code list_create(tfp_call *call, tfp_shape element_shape, int64_t count, struct list **list);
/* Makes an element of a new output a copy of `original`, and gives it for changing. */
tfp_code list_copy_into(tfp_call *call, const struct list *original, const tfp_tensor *handles,
                        int64_t index, struct list **list);
tfp_code list_resize(tfp_call *call, struct list *list, int64_t count);
tfp_code list_check_index(tfp_call *call, const struct list *list, int64_t index);
/* Sets an item to the elements of `source` from `first` on. The list grows to reach `index`. */
tfp_code list_put(tfp_call *call, struct list *list, int64_t index, const tfp_tensor *source,
                  int64_t first, tfp_shape shape);
/* The same at the end, within `max_count`. */
tfp_code list_push(tfp_call *call, struct list *list, const tfp_tensor *source, int64_t first,
                   tfp_shape shape);

/* The element shape, with what the element_shape input adds. */
tfp_code list_declared_shape(tfp_call *call, const struct list *list, int32_t shape_input,
                             struct partial_shape *shape);
/* An unset item is zeros, shaped like the others if the element shape leaves a choice. */
tfp_code list_unset_shape(tfp_call *call, const struct list *list, int32_t shape_input,
                          struct partial_shape *shape);
/* INVALID_ARGUMENT unless the shape is exact, as zeros need. */
tfp_code expect_exact_item_shape(tfp_call *call, const struct partial_shape *shape);

#endif
