/* The cpu plugin's descriptor: it strings the families' tables together. */
#include "cpu/cpu.h"

static const struct cpu_family *const *const folders[] = {
    cpu_array_families, cpu_math_families,   cpu_random_families,   cpu_dense_families,
    cpu_index_families, cpu_vision_families, cpu_sequence_families, cpu_training_families,
};

/* Finds the family that holds row `*index` of all ops or of all fusions, and makes the index its
 * own. */
static const struct cpu_family *family_of(size_t *index, bool fusions) {
  for (size_t i = 0; i < COUNT_OF(folders); i++) {
    for (const struct cpu_family *const *family = folders[i]; *family != NULL; family++) {
      size_t count = fusions ? (*family)->fusion_count : (*family)->op_count;
      if (*index < count) {
        return *family;
      }
      *index -= count;
    }
  }
  return NULL;
}

static const struct cpu_op *row_at(size_t index) {
  const struct cpu_family *family = family_of(&index, false);
  return family == NULL ? NULL : &family->ops[index];
}

static const tfp_op *op_at(uint32_t index) {
  const struct cpu_op *row = row_at(index);
  return row == NULL ? NULL : &row->op;
}

static const tfp_kernel *kernel_at(uint32_t index) {
  const struct cpu_op *row = row_at(index);
  return row == NULL ? NULL : &row->kernel;
}

static const tfp_fusion *fusion_at(uint32_t index) {
  size_t own_index = index;
  const struct cpu_family *family = family_of(&own_index, true);
  return family == NULL ? NULL : &family->fusions[own_index];
}

static const tfp_device_driver *driver_at(uint32_t index) {
  return index == 0 ? &cpu_driver : NULL;
}

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option options[] = {
      {TFP_OPTION_SIZE, "isa", "The instruction set; auto takes the best that the CPU has", "auto",
       TFP_OPTION_CHOICE, .choices = "auto portable avx2 avx512 neon"},
      {TFP_OPTION_SIZE, "precision", "What the factors of float32 products are rounded to",
       "float32", TFP_OPTION_CHOICE, .choices = "float32 bfloat16"},
      {TFP_OPTION_SIZE, "device_count", "The number of CPU devices, unless a session gives one",
       "1", TFP_OPTION_INT, .lowest = 1, .highest = CPU_MOST_DEVICES},
  };
  return index < COUNT_OF(options) ? &options[index] : NULL;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  TRY(cpu_level_choose(options, status));
  return cpu_driver_configure(options, status);
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("cpu"),  .flags = TFP_PLUGIN_ON_BY_DEFAULT,
      .init = init,           .op_at = op_at,
      .kernel_at = kernel_at, .fusion_at = fusion_at,
      .driver_at = driver_at, .option_at = option_at,
  };
  return &descriptor;
}
