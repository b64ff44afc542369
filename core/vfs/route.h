/* Finds the filesystem that serves a URI. */
#ifndef CORE_VFS_ROUTE_H
#define CORE_VFS_ROUTE_H

#include "base/status.h"

#include <tf_plugin/filesystem.h>

/* 0 for a plain path. */
size_t route_scheme_size(const char *uri);

tfp_code route(const char *uri, const tfp_filesystem **filesystem, tfp_status *status);

/* UNIMPLEMENTED: the filesystem lacks the slot to do `action`, such as "write", to the URI. */
tfp_code route_unsupported(const tfp_filesystem *filesystem, const char *action, const char *uri,
                           tfp_status *status);

#endif
