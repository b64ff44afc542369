/* Loading a model opens its archive many times in a row, so an index is kept for a few seconds
 * after its last use. Safe from any thread. */
#ifndef PLUGINS_ARCHIVE_CACHE_H
#define PLUGINS_ARCHIVE_CACHE_H

#include "archive/index.h"

/* A reference to the index of the archive as it is now. */
tfp_code cache_get(const char *archive_uri, struct index **index, tfp_status *status);

#endif
