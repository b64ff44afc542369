/* The hash plugin's descriptor: fingerprints, buckets and feature crosses. */
#include "sdk/strings/numerals.h"

extern const struct op_rows bucket_rows, cross_rows;

const struct op_rows *const plugin_rows[] = {&bucket_rows, &cross_rows, NULL};

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {ROWS_PLUGIN("hash", numerals_init)};
  return &descriptor;
}
