/* The words, strings and punctuation of protobuf's text format. */
#ifndef CORE_GRAPH_TEXT_SCANNER_H
#define CORE_GRAPH_TEXT_SCANNER_H

#include "graph/wire.h"

struct text_scanner {
  const char *start;
  const char *next;
  const char *end;
  tfp_status *status;
};

/* Each of these first passes over white space and comments. */

/* The next character, or 0 at the end. */
char text_scan_peek(struct text_scanner *scanner);
/* Whether it came next. */
bool text_scan_take(struct text_scanner *scanner, char punctuation);
/* A name or a number. Empty if neither comes next. */
tfp_bytes text_scan_word(struct text_scanner *scanner);
bool text_scan_is_at_string(struct text_scanner *scanner);
/* Appends its bytes. */
tfp_code text_scan_string(struct text_scanner *scanner, struct text *out);

/* INVALID_ARGUMENT, with the line and what stands there. */
tfp_code text_scan_expected(const struct text_scanner *scanner, const char *what);

#endif
