/* Files that a string tensor names. */
#ifndef PLUGINS_SDK_STRINGS_FILES_H
#define PLUGINS_SDK_STRINGS_FILES_H

#include "sdk/strings/strings.h"

#include <tf_plugin/filesystem.h>

/* A copy with a NUL after it, which lasts until the phase ends. */
tfp_code file_name(tfp_call *call, tfp_bytes name, char **uri);
/* Appends a whole file, if the node may read it. */
tfp_code read_whole(const char *uri, struct buffer *contents);

#endif
