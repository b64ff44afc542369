/* An input's value, from a file of any of the formats that docs/command.md describes. */
#ifndef TOOLS_INPUT_FILE_H
#define TOOLS_INPUT_FILE_H

#include "failure.h"

#include <tfplug.h>

TF_Tensor *input_load(const char *path, const tfp_signature_tensor *input, TF_Status *status);

#endif
