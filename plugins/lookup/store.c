#include "lookup/store.h"

#include "sdk/strings/murmur.h"

#include <stdlib.h>

enum { LEAST_CAPACITY = 8, MOST_ENTRIES = 1 << 30 };

/* Open addressing with linear probing. */
struct store_slot {
  uint32_t hash;
  uint32_t row_after; /* the row plus one; 0 in a free slot */
};

struct row_type row_type_of(tfp_dtype dtype, int64_t width) {
  bool is_plain = dtype != TFP_STRING && dtype != TFP_VARIANT && dtype != TFP_RESOURCE;
  return (struct row_type){dtype, width, width * (int64_t)host->tensor->dtype_size(dtype),
                           is_plain};
}

bool rows_equal(const struct row_type *type, const void *a, const void *b) {
  if (type->dtype != TFP_STRING) {
    return type->bytes == 0 || memcmp(a, b, (size_t)type->bytes) == 0;
  }
  for (int64_t i = 0; i < type->width; i++) {
    if (!bytes_equal(host->tensor->string_view((const tfp_string *)a + i),
                     host->tensor->string_view((const tfp_string *)b + i))) {
      return false;
    }
  }
  return true;
}

tfp_code row_copy(const struct row_type *type, void *to, const void *from, tfp_status *status) {
  if (!type->is_plain) {
    return host->tensor->copy_elements(type->dtype, to, from, type->width, status);
  }
  if (type->bytes > 0) {
    memcpy(to, from, (size_t)type->bytes);
  }
  return TFP_OK;
}

static uint32_t key_hash(const struct row_type *type, const void *key) {
  if (type->dtype != TFP_STRING) {
    return (uint32_t)murmur_hash((tfp_bytes){key, (uint64_t)type->bytes});
  }
  uint64_t hash = 0;
  for (int64_t i = 0; i < type->width; i++) {
    tfp_bytes text = host->tensor->string_view((const tfp_string *)key + i);
    hash = hash * MURMUR_FACTOR + murmur_hash(text);
  }
  return (uint32_t)hash;
}

static uint32_t slot_mask(const struct store *store) {
  return (uint32_t)(2 * store->capacity - 1);
}

/* The key's slot, or the free one where it would go. */
static struct store_slot *slot_for(const struct store *store, const void *key, uint32_t hash) {
  for (uint32_t i = hash;; i++) {
    struct store_slot *slot = &store->slots[i & slot_mask(store)];
    if (slot->row_after == 0 ||
        (slot->hash == hash &&
         rows_equal(&store->key, key, row_in(&store->key, store->keys, slot->row_after - 1)))) {
      return slot;
    }
  }
}

void store_clear(struct store *store) {
  host->tensor->release(store->keys);
  host->tensor->release(store->values);
  host->reallocate(store->slots, 0);
  *store = (struct store){store->key, store->value};
}

/* Strings and objects move with their bytes, and zeros own nothing. */
static void move_rows(void *to, void *from, int64_t bytes) {
  if (bytes > 0) {
    memcpy(to, from, (size_t)bytes);
    memset(from, 0, (size_t)bytes);
  }
}

static tfp_code allocate_parts(struct store *store, tfp_status *status) {
  TRY(host->tensor->create(store->key.dtype, 2, (int64_t[]){store->capacity, store->key.width},
                           &store->keys, status));
  TRY(host->tensor->create(store->value.dtype, 2, (int64_t[]){store->capacity, store->value.width},
                           &store->values, status));
  store->slots = host->reallocate(NULL, 2 * (uint64_t)store->capacity * sizeof *store->slots);
  return store->slots == NULL ? no_memory(status) : TFP_OK;
}

static void move_entries(struct store *to, struct store *from) {
  move_rows(to->keys->data, from->keys->data, from->count * from->key.bytes);
  move_rows(to->values->data, from->values->data, from->count * from->value.bytes);
  for (int64_t i = 0; i < 2 * from->capacity; i++) {
    uint32_t place = from->slots[i].hash;
    if (from->slots[i].row_after != 0) {
      while (to->slots[place & slot_mask(to)].row_after != 0) {
        place++;
      }
      to->slots[place & slot_mask(to)] = from->slots[i];
    }
  }
}

tfp_code store_reserve(struct store *store, int64_t count, tfp_status *status) {
  if (count <= store->capacity) {
    return TFP_OK;
  }
  if (count > MOST_ENTRIES) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "a table holds at most %d entries", MOST_ENTRIES);
  }
  struct store larger = {store->key, store->value, store->count, LEAST_CAPACITY};
  while (larger.capacity < count) {
    larger.capacity *= 2;
  }
  tfp_code code = allocate_parts(&larger, status);
  if (code != TFP_OK) {
    store_clear(&larger);
    return code;
  }
  if (store->count > 0) {
    move_entries(&larger, store);
  }
  store_clear(store);
  *store = larger;
  return TFP_OK;
}

int64_t store_find(const struct store *store, const void *key) {
  if (store->count == 0) {
    return -1;
  }
  return (int64_t)slot_for(store, key, key_hash(&store->key, key))->row_after - 1;
}

tfp_code store_put(struct store *store, const void *key, const void *value, tfp_status *status) {
  TRY(store_reserve(store, store->count + 1, status));
  uint32_t hash = key_hash(&store->key, key);
  struct store_slot *slot = slot_for(store, key, hash);
  int64_t row = slot->row_after == 0 ? store->count : slot->row_after - 1;
  TRY(row_copy(&store->value, row_in(&store->value, store->values, row), value, status));
  if (slot->row_after == 0) {
    TRY(row_copy(&store->key, row_in(&store->key, store->keys, row), key, status));
    *slot = (struct store_slot){hash, (uint32_t)++store->count};
  }
  return TFP_OK;
}

/* Frees the slot, and moves up those whose probing passed over it. */
static void free_slot(struct store *store, uint32_t hole) {
  uint32_t mask = slot_mask(store);
  for (uint32_t i = (hole + 1) & mask; store->slots[i].row_after != 0; i = (i + 1) & mask) {
    if (((i - store->slots[i].hash) & mask) >= ((i - hole) & mask)) {
      store->slots[hole] = store->slots[i];
      hole = i;
    }
  }
  store->slots[hole].row_after = 0;
}

/* Drops what a row owns, and moves the last row there. */
static void replace_row(const struct row_type *type, const tfp_tensor *tensor, int64_t row,
                        int64_t last) {
  void *elements = row_in(type, tensor, row);
  for (int64_t i = 0; !type->is_plain && i < type->width; i++) {
    if (type->dtype == TFP_STRING) {
      host->tensor->string_reset((tfp_string *)elements + i, 0);
    } else {
      host->tensor->object_unref(((tfp_object **)elements)[i]);
      ((tfp_object **)elements)[i] = NULL;
    }
  }
  if (row != last) {
    move_rows(elements, row_in(type, tensor, last), type->bytes);
  }
}

void store_remove(struct store *store, const void *key) {
  int64_t row = store_find(store, key);
  if (row < 0) {
    return;
  }
  int64_t last = store->count - 1;
  const void *last_key = row_in(&store->key, store->keys, last);
  struct store_slot *slot = slot_for(store, key, key_hash(&store->key, key));
  slot_for(store, last_key, key_hash(&store->key, last_key))->row_after = (uint32_t)row + 1;
  free_slot(store, (uint32_t)(slot - store->slots));
  replace_row(&store->key, store->keys, row, last);
  replace_row(&store->value, store->values, row, last);
  store->count = last;
}
