/* The lookup plugin's descriptor: lookup tables. */
#include "sdk/strings/numerals.h"

extern const struct op_rows access_rows, handle_rows, vocabulary_rows;

const struct op_rows *const plugin_rows[] = {&access_rows, &handle_rows, &vocabulary_rows, NULL};

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {ROWS_PLUGIN("lookup", numerals_init)};
  return &descriptor;
}
