/* What a plugin offers, written down so that the core can know it without opening the plugin. */
#ifndef CORE_LOADER_MANIFEST_H
#define CORE_LOADER_MANIFEST_H

#include "base/text.h"
#include "loader/declaration.h"
#include "loader/inventory.h"
#include "loader/tables.h"

struct manifest {
  const char *version;
  bool on_by_default;
  const char *library; /* what a bridge needs installed, or NULL */
  struct name_list provides[TABLE_KIND_COUNT];
  struct declaration declaration;
};

/* Names that commas or spaces separate, in the arena. */
tfp_code name_list_split(struct arena *arena, const char *value, struct name_list *list,
                         tfp_status *status);

/* The results point into the arena. `descriptor` is a checked copy. */
tfp_code manifest_read(struct arena *arena, const char *path, struct manifest *manifest,
                       tfp_status *status);
tfp_code manifest_describe(struct arena *arena, const tfp_plugin *descriptor,
                           struct manifest *manifest, tfp_status *status);

void manifest_write(const struct manifest *manifest, struct text *text);

#endif
