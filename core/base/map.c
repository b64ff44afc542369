#include "base/map.h"

#include <stdlib.h>
#include <string.h>

enum { SMALLEST_CAPACITY = 16 };

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return hash ^ (hash >> 29);
}

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed) {
  const unsigned char *bytes = data;
  uint64_t hash = mix(seed, size);
  for (; size >= sizeof hash; size -= sizeof hash, bytes += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    hash = mix(hash, word);
  }
  uint64_t tail = 0;
  for (size_t i = 0; i < size; i++) {
    tail = tail << 8 | bytes[i];
  }
  return mix(mix(hash, tail), 0);
}

/* The key's entry, or the free one where it belongs. */
static struct map_entry *slot_of(const struct map *map, const char *key, size_t size,
                                 uint64_t hash) {
  size_t mask = map->capacity - 1;
  for (size_t i = hash & mask;; i = (i + 1) & mask) {
    struct map_entry *entry = &map->entries[i];
    if (entry->key == NULL ||
        (entry->hash == hash && entry->key_size == size && memcmp(entry->key, key, size) == 0)) {
      return entry;
    }
  }
}

void *map_find(const struct map *map, const char *key, size_t key_size) {
  if (map->count == 0) {
    return NULL;
  }
  return slot_of(map, key, key_size, hash_bytes(key, key_size, 0))->value;
}

bool map_reserve(struct map *map, size_t extra) {
  if (extra > SIZE_MAX / 8 - map->count) {
    return false;
  }
  size_t needed = (map->count + extra) * 2;
  if (needed <= map->capacity) {
    return true;
  }
  struct map grown = {.count = map->count, .capacity = SMALLEST_CAPACITY};
  while (grown.capacity < needed) {
    grown.capacity *= 2;
  }
  grown.entries = calloc(grown.capacity, sizeof *grown.entries);
  if (grown.entries == NULL) {
    return false;
  }
  for (size_t i = 0; i < map->capacity; i++) {
    const struct map_entry *entry = &map->entries[i];
    if (entry->key != NULL) {
      *slot_of(&grown, entry->key, entry->key_size, entry->hash) = *entry;
    }
  }
  free(map->entries);
  *map = grown;
  return true;
}

bool map_put(struct map *map, const char *key, size_t key_size, void *value) {
  if (!map_reserve(map, 1)) {
    return false;
  }
  uint64_t hash = hash_bytes(key, key_size, 0);
  struct map_entry *entry = slot_of(map, key, key_size, hash);
  map->count += entry->key == NULL;
  *entry = (struct map_entry){key, key_size, hash, value};
  return true;
}

void map_remove(struct map *map, const char *key, size_t key_size) {
  if (map->count == 0) {
    return;
  }
  struct map_entry *entry = slot_of(map, key, key_size, hash_bytes(key, key_size, 0));
  if (entry->key == NULL) {
    return;
  }
  map->count--;
  *entry = (struct map_entry){0};
  /* The entries after it may have probed past this slot, so they are placed again. */
  size_t mask = map->capacity - 1;
  for (size_t i = ((size_t)(entry - map->entries) + 1) & mask; map->entries[i].key != NULL;
       i = (i + 1) & mask) {
    struct map_entry moved = map->entries[i];
    map->entries[i] = (struct map_entry){0};
    *slot_of(map, moved.key, moved.key_size, moved.hash) = moved;
  }
}

void map_free(struct map *map) {
  free(map->entries);
  *map = (struct map){0};
}
