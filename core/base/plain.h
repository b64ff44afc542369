/* The C library's text functions as they work in the "C" locale. The program's may have a decimal
 * comma, or an 'I' that is not the capital of 'i'. */
#ifndef CORE_BASE_PLAIN_H
#define CORE_BASE_PLAIN_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <tf_plugin/base.h>

int plain_vasprintf(char **text, const char *format, va_list arguments) TFP_PRINTF(2, 0);
/* Whether fnmatch finds a match. */
bool plain_matches(const char *pattern, const char *name, int flags);
/* Whether strncasecmp finds no difference. */
bool plain_alike(const char *a, const char *b, size_t size);

#endif
