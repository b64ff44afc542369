/* The files in which AWS's tools keep credentials and settings. */
#ifndef PLUGINS_S3_PROFILES_H
#define PLUGINS_S3_PROFILES_H

#include "sdk/files.h"

/* Is told of each key of the profile, in lower case. */
typedef void (*profile_visitor)(void *context, const char *key, const char *value);

/* The visitor's strings last until `*text` is freed, which the caller does after a failure too. A
 * file that is absent has no profiles. `*found` is set if it has this one. */
tfp_code profile_read(const char *path, const char *profile, profile_visitor visit, void *context,
                      char **text, bool *found, tfp_status *status);

#endif
