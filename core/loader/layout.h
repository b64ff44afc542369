/* Where this installation keeps its files. */
#ifndef CORE_LOADER_LAYOUT_H
#define CORE_LOADER_LAYOUT_H

#include "base/arena.h"
#include "base/status.h"

/* Absolute paths. */
struct layout {
  const char *plugin_dir;
  const char *manifest_dir;
  const char *config_dir;
};

/* The configured directories, moved along with the library if that is not in its place. */
tfp_code layout_find(struct arena *arena, struct layout *layout, tfp_status *status);

/* For a program that has the core linked in: the folder of the library that it belongs with. */
void layout_assume_library_dir(const char *directory);

/* Where `directory` is, given that `libdir` has turned up at `found`. It has moved too only if all
 * that distinguishes `libdir` from it came along: a lone copy of the library must not make some
 * stranger's folder its config. NULL if memory ran out. */
const char *layout_relocate(struct arena *arena, const char *libdir, const char *found,
                            const char *directory);

/* `path` if it is absolute, or else `path` under `directory`. NULL if memory ran out. */
const char *layout_resolve(struct arena *arena, const char *directory, const char *path);

#endif
