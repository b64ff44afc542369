/* From what a client calls a model to where its files can be read. */
#ifndef CORE_MODEL_ORIGIN_H
#define CORE_MODEL_ORIGIN_H

#include "base/arena.h"
#include "model/memory_folder.h"

#include <stdbool.h>

/* Zero is empty. */
struct origin {
  const char *uri;
  bool is_file; /* and no archive: it may be a frozen graph */
  struct memory_folder checked;
};

/* `uri` is a folder, an archive that holds one SavedModel, or a file. `checksums` is the URI of a
 * manifest, or NULL for what the config says. The caller removes `checked`, after a failure too. */
tfp_code origin_find(const char *uri, const char *checksums, struct arena *arena,
                     struct origin *origin, tfp_status *status);

/* Whether a URI's path ends so, in any letter case, with or without a query after it. */
bool uri_ends_with(const char *uri, const char *ending);

#endif
