/* SHA-256 pins on plugin files. `path` is only for messages. */
#ifndef CORE_LOADER_PIN_H
#define CORE_LOADER_PIN_H

#include "base/status.h"
#include "loader/ini.h"

enum { PIN_DIGITS = 64 };

/* A new descriptor for a copy of the file, in memory, that nobody can change. */
tfp_code pin_seal(int file, const char *path, int *copy, tfp_status *status);

/* The file's SHA-256, in lower case. */
tfp_code pin_digest(int file, const char *path, char digest[PIN_DIGITS + 1], tfp_status *status);

/* FAILED_PRECONDITION, with both sums and the `command` that pins it again, unless the digest is
 * the one that the config line gives. */
tfp_code pin_compare(const char *digest, const char *path, const struct ini_line *pin,
                     const char *command, tfp_status *status);

/* INVALID_ARGUMENT unless the line's value is a SHA-256. */
tfp_code pin_check_line(const struct ini_line *line, tfp_status *status);

#endif
