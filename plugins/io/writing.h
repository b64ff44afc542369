/* Writing a whole file in one call. */
#ifndef PLUGINS_IO_WRITING_H
#define PLUGINS_IO_WRITING_H

#include "sdk/strings/files.h"

tfp_code append_to_file(const char *uri, tfp_bytes contents, tfp_status *status);
/* Makes the directories above it. A reader sees the old contents or the new. */
tfp_code replace_file(tfp_call *call, char *uri, tfp_bytes contents);

#endif
