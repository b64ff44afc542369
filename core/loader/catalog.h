/* The plugins that the manifests and the config name, and what the config says about each. */
#ifndef CORE_LOADER_CATALOG_H
#define CORE_LOADER_CATALOG_H

#include "base/array.h"
#include "base/map.h"
#include "loader/ini.h"
#include "loader/layout.h"
#include "loader/limits.h"
#include "loader/manifest.h"

enum verify_mode { VERIFY_OFF, VERIFY_PINNED, VERIFY_REQUIRED };

struct tfp_options {
  ARRAY_OF(const struct ini_line *) lines;
};

/* [plugin.NAME.N], which describes a wrapper device. */
struct device_section {
  const struct ini_line *heading;
  int32_t ordinal;
  tfp_options options;
  struct device_section *next;
};

struct plugin {
  const char *name;
  const char *path;

  /* From the config. */
  const struct ini_line *heading;      /* its first section, or NULL */
  const struct ini_line *enabled_line; /* NULL leaves it to the manifest */
  const struct ini_line *pin;
  const char *pin_command; /* that pins it again; NULL without a pin */
  bool enabled;
  bool required;
  bool sealed;
  int64_t priority;
  tfp_options options;
  struct device_section *sections; /* by ordinal */

  const char *manifest_path; /* NULL if it has none */
  struct manifest manifest;

  bool by_call;     /* no config or manifest knows it */
  bool is_unknown;  /* only a heading names it: it has no manifest, `path` or file */
  bool is_unfit;    /* its probe failed */
  bool may_recover; /* its failure was a passing one */
  enum plugin_state state;
  const char *decided_by;
  tfp_status reason;     /* why it is disabled or failed */
  tfp_plugin descriptor; /* once it is loaded */
  struct arena tables;
};

/* Zero is empty. */
struct catalog {
  struct arena arena;
  struct layout layout;
  const char *config_path; /* the main file, which need not exist */
  bool is_named_by_environment;
  ARRAY_OF(const char *) files; /* of the config, as they were read */
  struct map lines;             /* for settings_line */
  enum verify_mode verify;
  bool strict_placement;
  struct model_limits limits;
  const char *checksums;             /* or NULL */
  ARRAY_OF(struct plugin *) plugins; /* in name order */
  ARRAY_OF(struct plugin *) known;   /* those that have a manifest or a file */
  struct map by_name;
};

/* Reads the config in force and the manifests. Any flaw in the config fails the whole of it; a bad
 * manifest fails only its plugin. Even after a failure the catalog needs catalog_free. */
tfp_code catalog_read(struct catalog *catalog, tfp_status *status);
void catalog_free(struct catalog *catalog);

/* NULL if there is none. */
struct plugin *catalog_find(const struct catalog *catalog, const char *name);
/* Finds or adds it. NULL if memory ran out. */
struct plugin *catalog_plugin(struct catalog *catalog, const char *name);

/* Where its file is unless the config says otherwise. NULL if memory ran out. */
const char *catalog_default_path(struct catalog *catalog, const char *name);

/* FAILED_PRECONDITION if the config demands pins, and the plugin or its library has none. */
tfp_code catalog_check_pinned(struct catalog *catalog, const struct plugin *plugin,
                              tfp_status *status);

#endif
