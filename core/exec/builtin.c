#include "exec/builtin.h"

#include "base/array.h"

/* An op's `data` points at its role's byte. No plugin's op can, so none can claim a role. */
const char role_tags[ROLE_COUNT];

enum role role_of(const struct op_def *def) {
  uintptr_t role = def->op == NULL ? ROLE_KERNEL : (uintptr_t)def->op->data - (uintptr_t)role_tags;
  return role < ROLE_COUNT ? (enum role)role : ROLE_KERNEL;
}

static const struct builtin_table *const tables[] = {&builtin_values, &builtin_variables,
                                                     &builtin_flow, &builtin_dataflow};

static const struct builtin *row_at(size_t index, bool needs_kernel) {
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    for (size_t j = 0; j < tables[i]->count; j++) {
      const struct builtin *row = &tables[i]->rows[j];
      bool counts = !needs_kernel || row->kernel.run != NULL || row->kernel.plan != NULL;
      if (counts && index-- == 0) {
        return row;
      }
    }
  }
  return NULL;
}

static const tfp_op *op_at(uint32_t index) {
  const struct builtin *row = row_at(index, false);
  return row == NULL ? NULL : &row->op;
}

static const tfp_kernel *kernel_at(uint32_t index) {
  const struct builtin *row = row_at(index, true);
  return row == NULL ? NULL : &row->kernel;
}

const tfp_plugin builtin_plugin = {
    .struct_size = TFP_PLUGIN_SIZE,
    .abi_major = TFP_ABI_MAJOR,
    .abi_minor = TFP_ABI_MINOR,
    .name = "core",
    .version = PACKAGE_VERSION,
    .op_at = op_at,
    .kernel_at = kernel_at,
};
