/* Whether a URI lies within what a folder, or a string that was fed to a run, opens up. SECURITY.md
 * has the rules. Links are followed as they are at the time of the call. */
#ifndef CORE_VFS_REACH_H
#define CORE_VFS_REACH_H

#include "base/arena.h"

#include <stdbool.h>
#include <tf_plugin/base.h>

/* A name for the same place that depends on no link or working directory, or the URI itself if it
 * is not local. NULL if memory ran out. */
const char *reach_anchor(const char *uri, struct arena *arena);
/* False for all that has a scheme other than the local files' own. */
bool reach_is_local(const char *uri);

/* `uri` is `root`, or leads to something inside it. */
bool reach_within(const char *root, const char *uri);

/* `uri` is the fed string, or what a saver makes of a checkpoint's prefix. `use` has TFP_PATH_*. */
bool reach_is_named(tfp_bytes fed, const char *uri, uint32_t use);
/* It is inside the fed folder or, for reading, matches the fed pattern. */
bool reach_is_covered(tfp_bytes fed, const char *uri, uint32_t use);

#endif
