/* The records plugin's descriptor: ops that parse serialized data. */
#include "sdk/strings/numerals.h"

extern const struct op_rows csv_rows, example_rows, raw_rows;

const struct op_rows *const plugin_rows[] = {&csv_rows, &example_rows, &raw_rows, NULL};

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {ROWS_PLUGIN("records", numerals_init)};
  return &descriptor;
}
