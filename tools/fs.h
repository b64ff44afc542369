/* What the actions of tfplug fs share. */
#ifndef TOOLS_FS_H
#define TOOLS_FS_H

#include "command.h"
#include "files.h"

typedef bool (*file_action)(const char *path, const struct arguments *arguments, TF_Status *status);

/* For the first `count` operands. One that names nothing and has wildcards stands for its matches.
 */
bool for_each_match(const struct arguments *arguments, int count, file_action act,
                    TF_Status *status);

#endif
