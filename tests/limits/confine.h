/* Does a test's work in a child process with little stack, memory and CPU time. */
#ifndef TESTS_LIMITS_CONFINE_H
#define TESTS_LIMITS_CONFINE_H

#include "support/support.h"

#ifdef __SANITIZE_ADDRESS__
#define IS_SANITIZED true
#elif defined(__has_feature)
#define IS_SANITIZED __has_feature(address_sanitizer)
#else
#define IS_SANITIZED false
#endif

/* Fails the test unless `work` returns, on a stack of 256 KiB, having added at most `mebibytes` to
 * the peak of memory. Its CPU time is capped far above what it needs, even under an emulator. It
 * may use the helpers that fail a test, but cannot skip one. */
void confine(void (*work)(const void *context), const void *context, long mebibytes);

#endif
