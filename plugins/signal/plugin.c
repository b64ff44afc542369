/* The signal plugin's descriptor: Fourier transforms, audio features and WAV files. */
#include "sdk/strings/numerals.h"

extern const struct op_rows feature_rows, fourier_rows, wav_rows;

const struct op_rows *const plugin_rows[] = {&feature_rows, &fourier_rows, &wav_rows, NULL};

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {ROWS_PLUGIN("signal", numerals_init)};
  return &descriptor;
}
