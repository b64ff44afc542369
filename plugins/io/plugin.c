/* The io plugin's descriptor: ops that print, or reach files. */
#include "sdk/strings/numerals.h"

extern const struct op_rows file_rows, print_rows;

const struct op_rows *const plugin_rows[] = {&file_rows, &print_rows, NULL};

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {ROWS_PLUGIN("io", numerals_init)};
  return &descriptor;
}
