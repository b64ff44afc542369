/* The kinds of table that a plugin offers: how to fetch, check and complete each. */
#ifndef CORE_LOADER_TABLES_H
#define CORE_LOADER_TABLES_H

#include "base/arena.h"
#include "base/status.h"

#include <stdbool.h>
#include <tf_plugin/plugin.h>

enum table_kind {
  TABLE_DRIVER,
  TABLE_FILESYSTEM,
  TABLE_OP,
  TABLE_KERNEL,
  TABLE_FUSION,
  TABLE_WRAPPER,
  TABLE_PASS,
  TABLE_GRADIENT,
  TABLE_TRANSPORT,
  TABLE_KIND_COUNT
};

struct table_type {
  const char *noun;         /* what a table's key names, for messages */
  const char *manifest_key; /* under which a manifest lists those keys */
  bool exclusive;           /* two plugins with one key need different priorities */
  size_t size;
  size_t key_offset; /* of the string by which it is looked up */
  const void *(*at)(const tfp_plugin *descriptor, uint32_t index);
  /* Fills in the defaults. Returns what is wrong with the table, or NULL. */
  const char *(*complete)(void *table);
};

extern const struct table_type table_types[TABLE_KIND_COUNT];

const char *table_key(enum table_kind kind, const void *table);

bool is_plugin_name(const char *name);

/* What the plugin's version of a struct lacks stays zero, and what ours lacks is left out. */
void tables_copy_sized(void *copy, size_t size, const void *theirs);

/* Checks a plugin's descriptor and makes a full-sized copy of it. */
tfp_code tables_copy_descriptor(const tfp_plugin *theirs, tfp_plugin *copy, tfp_status *status);

/* A checked and completed copy of a table of such a descriptor, or NULL past the last. */
tfp_code tables_copy(struct arena *arena, const tfp_plugin *descriptor, enum table_kind kind,
                     uint32_t index, const void **table, tfp_status *status);

#endif
