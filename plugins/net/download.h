/* Reading a file over HTTP, by ranges that grow while the reads go forwards. The slots are
 * described in tf_plugin/filesystem.h. */
#ifndef PLUGINS_NET_DOWNLOAD_H
#define PLUGINS_NET_DOWNLOAD_H

#include "net/request.h"

/* The messages of these two give only the cause. */

/* By a HEAD request. */
tfp_code download_stat(const struct service *service, const char *uri, tfp_file_info *info,
                       tfp_status *status);
tfp_code download_open(const struct service *service, const char *uri, void **handle,
                       tfp_file_info *info, tfp_status *status);

tfp_code download_read(void *handle, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                       tfp_status *status);
void download_close(void *handle);

#endif
