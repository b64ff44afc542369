/* RE2's syntax, which TensorFlow's patterns are written in, as a pattern for PCRE2. */
#ifndef PLUGINS_TEXT_SYNTAX_H
#define PLUGINS_TEXT_SYNTAX_H

#include "sdk/strings/strings.h"

/* Appends a pattern with the same meaning and the same groups. It has a callout after each
 * repetition and each alternative, so that no backtracking goes unseen. INVALID_ARGUMENT for what
 * only PCRE2 would accept; other faults are left for PCRE2 to find. */
tfp_code translate_pattern(tfp_bytes pattern, struct buffer *out);

#endif
