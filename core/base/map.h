/* A hash table from borrowed byte strings to pointers. Many may read, or one may write. */
#ifndef CORE_BASE_MAP_H
#define CORE_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
  const char *key; /* NULL in a free slot */
  size_t key_size;
  uint64_t hash;
  void *value;
};

/* Zero is an empty map. To visit it, walk `capacity` entries and skip the free ones. */
struct map {
  struct map_entry *entries;
  size_t count;
  size_t capacity;
};

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);

/* NULL if the key is absent. */
void *map_find(const struct map *map, const char *key, size_t key_size);
/* Adds or replaces. The key must outlive the entry. False if memory ran out. */
bool map_put(struct map *map, const char *key, size_t key_size, void *value);
/* Makes room, so that the next `extra` calls of map_put cannot fail. */
bool map_reserve(struct map *map, size_t extra);
void map_remove(struct map *map, const char *key, size_t key_size);
void map_free(struct map *map);

#endif
