/* The linalg plugin's descriptor: matrix factorisations and solvers. */
#include "sdk/rows.h"

extern const struct op_rows factor_rows, solve_rows, spectrum_rows;

const struct op_rows *const plugin_rows[] = {&factor_rows, &solve_rows, &spectrum_rows, NULL};

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {ROWS_PLUGIN("linalg", keep_host)};
  return &descriptor;
}
