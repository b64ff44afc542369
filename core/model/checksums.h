/* Checks a model against a manifest in the format of sha256sum. Each file is read once, into
 * memory, and the model then loads from there. So nothing changes between check and use. */
#ifndef CORE_MODEL_CHECKSUMS_H
#define CORE_MODEL_CHECKSUMS_H

#include "model/memory_folder.h"

/* Copies the file `name` of `folder` or, if that is NULL, all that a SavedModel there is made of.
 * DATA_LOSS if a file does not match; FAILED_PRECONDITION if the manifest lacks it;
 * INVALID_ARGUMENT if the manifest is malformed. */
tfp_code checksums_copy(const char *manifest, const char *folder, const char *name,
                        struct memory_folder *copy, tfp_status *status);

#endif
