/* The unicode plugin's descriptor: encodings, letter case and scripts. */
#include "sdk/strings/numerals.h"

extern const struct op_rows coding_rows, letter_rows;

const struct op_rows *const plugin_rows[] = {&coding_rows, &letter_rows, NULL};

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {ROWS_PLUGIN("unicode", numerals_init)};
  return &descriptor;
}
