/* A hash map from rows of keys to rows of values, in which every kind of table keeps its entries.
 * It has no lock of its own. */
#ifndef PLUGINS_LOOKUP_STORE_H
#define PLUGINS_LOOKUP_STORE_H

#include "sdk/strings/strings.h"

/* Rows of `width` elements. */
struct row_type {
  tfp_dtype dtype;
  int64_t width;
  int64_t bytes;
  bool is_plain; /* its bytes are all there is to it */
};

struct row_type row_type_of(tfp_dtype dtype, int64_t width);
bool rows_equal(const struct row_type *type, const void *a, const void *b);
tfp_code row_copy(const struct row_type *type, void *to, const void *from, tfp_status *status);

static inline void *row_in(const struct row_type *type, const tfp_tensor *tensor, int64_t row) {
  return type->bytes == 0 ? tensor->data : (char *)tensor->data + row * type->bytes;
}

/* Empty with its two types set and the rest zero. The entries are the first `count` rows. */
struct store {
  struct row_type key;
  struct row_type value;
  int64_t count;
  int64_t capacity;
  tfp_tensor *keys;
  tfp_tensor *values;
  struct store_slot *slots; /* twice the capacity, a power of two */
};

/* Leaves it empty. */
void store_clear(struct store *store);
tfp_code store_reserve(struct store *store, int64_t count, tfp_status *status);
/* The key's row, or -1. */
int64_t store_find(const struct store *store, const void *key);
/* Adds the entry, or replaces the value. */
tfp_code store_put(struct store *store, const void *key, const void *value, tfp_status *status);
void store_remove(struct store *store, const void *key);

#endif
