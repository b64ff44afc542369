/* The image plugin's descriptor: ops that decode and encode pictures. */
#include "sdk/strings/numerals.h"

extern const struct op_rows decode_rows, encode_rows;

const struct op_rows *const plugin_rows[] = {&decode_rows, &encode_rows, NULL};

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {ROWS_PLUGIN("image", numerals_init)};
  return &descriptor;
}
