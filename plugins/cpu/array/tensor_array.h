/* The resource behind TensorFlow 1's TensorArray: items that are each written once.
 *
 * A gradient array instead adds up what is written to an item. An item that was never written
 * reads as zeros, if its shape is known. */
#ifndef PLUGINS_CPU_ARRAY_TENSOR_ARRAY_H
#define PLUGINS_CPU_ARRAY_TENSOR_ARRAY_H

#include "sdk/arguments.h"

#include <pthread.h>

struct array_item {
  tfp_tensor *value;
  bool was_read;
  /* Outlives a value that reading has cleared. In a gradient, the shape of the zeros. */
  int32_t rank;
  int64_t *dims; /* NULL until the shape is known */
};

struct tensor_array {
  pthread_mutex_t lock;
  tfp_dtype dtype;
  bool grows;
  bool clears;
  bool has_one_shape;
  bool is_closed;
  bool has_sums;
  int64_t count;
  int64_t capacity;
  struct array_item *items;
  tfp_object *first_gradient;
  /* Only in a gradient. */
  char *source;
  tfp_object *next_gradient;
  struct partial_shape element_shape;
};

/* One reference to a new array, set up by the call's attributes. */
tfp_code array_create(tfp_call *call, int64_t count, tfp_object **object);
/* NULL if the object is something else. */
struct tensor_array *array_of(const tfp_object *object);

/* The rest need the lock. */

/* Sets an item to the elements of `source` from `first` on. */
tfp_code array_write(tfp_call *call, struct tensor_array *array, int64_t index,
                     const tfp_tensor *source, int64_t first, tfp_shape shape);
/* Gives the item's value without counting as a read. Borrowed until array_finish_read. */
tfp_code array_peek(tfp_call *call, struct tensor_array *array, int64_t index,
                    const tfp_tensor **value);
void array_finish_read(struct tensor_array *array, int64_t index);
/* Finds or makes the gradient array of the call's `source`. Borrowed from the array. */
tfp_code array_gradient(tfp_call *call, struct tensor_array *array, tfp_shape prefix,
                        tfp_object **gradient);
void array_close(struct tensor_array *array);

#endif
