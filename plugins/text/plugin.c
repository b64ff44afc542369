/* The text plugin's descriptor: ops on strings of bytes, and regular expressions. */
#include "sdk/strings/numerals.h"

extern const struct op_rows base64_rows, conversion_rows, join_rows, piece_rows, regex_rows;

const struct op_rows *const plugin_rows[] = {&base64_rows, &conversion_rows, &join_rows,
                                             &piece_rows,  &regex_rows,      NULL};

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {ROWS_PLUGIN("text", numerals_init)};
  return &descriptor;
}
