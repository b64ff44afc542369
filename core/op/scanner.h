/* The tokens of an op definition's text. Each function first skips white space. */
#ifndef CORE_OP_SCANNER_H
#define CORE_OP_SCANNER_H

#include "base/arena.h"
#include "base/status.h"

#include <stdbool.h>

struct scanner {
  const char *next;
  struct arena *arena;
  tfp_status *status;
};

/* The next character, which stays unread. NUL at the end. */
char scan_peek(struct scanner *scanner);
/* Reads the punctuation or whole word if it comes next. */
bool scan_accept(struct scanner *scanner, const char *token);

/* These fail with INVALID_ARGUMENT. Strings live in the arena. */
tfp_code scan_expect(struct scanner *scanner, const char *token);
tfp_code scan_word(struct scanner *scanner, const char **word);
tfp_code scan_int(struct scanner *scanner, int64_t *value);
tfp_code scan_float(struct scanner *scanner, float *value);
/* In single or double quotes, with C's escapes. */
tfp_code scan_string(struct scanner *scanner, tfp_bytes *string);

/* The failure "expected WHAT at ...". */
static inline tfp_code scan_expected(const struct scanner *scanner, const char *what) {
  return FAIL(scanner->status, TFP_INVALID_ARGUMENT, "expected %s at \"%.40s\"", what,
              scanner->next);
}

#endif
