/* Numbers as text, whatever the locale of the process. */
#ifndef PLUGINS_SDK_STRINGS_NUMERALS_H
#define PLUGINS_SDK_STRINGS_NUMERALS_H

#include "sdk/strings/strings.h"

#include <locale.h>

extern locale_t c_locale;
/* The `init` of a plugin that reads or writes numbers. */
tfp_code numerals_init(const tfp_host *services, const tfp_options *options, tfp_status *status);

/* Reads a float32, a float64 or an integer of 32 or 64 bits into `number`. Spaces may surround it.
 * False if it is no such number, or `scratch` has failed. */
bool parse_number(tfp_bytes text, tfp_dtype dtype, void *number, struct buffer *scratch);

#endif
