/* A lookup table, which is the payload of a resource. */
#ifndef PLUGINS_LOOKUP_TABLE_H
#define PLUGINS_LOOKUP_TABLE_H

#include "lookup/store.h"

#include <pthread.h>

#define TABLE_READS (TFP_OP_STATEFUL | TFP_OP_READS_ONLY)

enum table_kind { TABLE_FIXED, TABLE_MUTABLE, TABLE_DENSE };

struct table {
  /* These never change. A key or value is a scalar, or a vector as wide as the store's rows. */
  enum table_kind kind;
  int32_t key_rank;
  int32_t value_rank;
  struct row_type key;
  struct row_type value;
  /* Dense tables only. The oldest op has no `deleted_key`. */
  tfp_tensor *empty_key;
  tfp_tensor *deleted_key;
  float max_load;

  pthread_rwlock_t lock;
  struct store store;
  bool is_initialized;
  int64_t bucket_count; /* of a dense table's export */
};

static inline struct store empty_store(const struct table *table) {
  return (struct store){table->key, table->value};
}

/* The table of input 0, which is a resource or TensorFlow 1's pair of names. It stays valid until
 * the phase ends. */
tfp_code table_of_input(tfp_call *call, struct table **table);
/* Input 0 has the shape of either kind of handle. */
tfp_code infer_handle_input(tfp_call *call);

/* Adds an entry for a fixed table. FAILED_PRECONDITION if the key has another value. */
tfp_code add_fixed_entry(tfp_call *call, struct store *store, const void *key, const void *value);
/* Gives a table its contents, and clears `store`. A fixed table takes only the first, and says in
 * `count_held` how many entries it has. */
void table_install(struct table *table, struct store *store, int64_t *count_held);

/* A dense table's checkpoint is TensorFlow's array of buckets. */
tfp_code dense_configure(tfp_call *call, struct table *table);
bool dense_is_marker(const struct table *table, const void *key);
/* These two need the lock. */
void dense_expect_more(struct table *table, int64_t count);
tfp_code dense_export(tfp_call *call, const struct table *table);

#endif
