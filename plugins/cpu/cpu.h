/* What the parts of the cpu plugin share. */
#ifndef PLUGINS_CPU_CPU_H
#define PLUGINS_CPU_CPU_H

#include "sdk/batches.h"
#include "sdk/patterns/stages.h"
#include "sdk/rows.h"

#include <tf_plugin/device.h>

#define CPU_FUSION(fusion_name)                                                                    \
  .struct_size = TFP_FUSION_SIZE, .name = (fusion_name), .device_type = CPU_DEVICE_TYPE

/* The tables of one source file. */
struct cpu_family {
  const struct cpu_op *ops;
  size_t op_count;
  const tfp_fusion *fusions;
  size_t fusion_count;
};
#define CPU_OPS(table) .ops = (table), .op_count = COUNT_OF(table)
#define CPU_FUSIONS(table) .fusions = (table), .fusion_count = COUNT_OF(table)

/* The families of each folder, ended by NULL. */
extern const struct cpu_family *const cpu_array_families[];
extern const struct cpu_family *const cpu_dense_families[];
extern const struct cpu_family *const cpu_index_families[];
extern const struct cpu_family *const cpu_math_families[];
extern const struct cpu_family *const cpu_random_families[];
extern const struct cpu_family *const cpu_sequence_families[];
extern const struct cpu_family *const cpu_training_families[];
extern const struct cpu_family *const cpu_vision_families[];

/* The instruction set in use. It is fixed by `init`, before any kernel is created. */
enum cpu_level { CPU_PORTABLE, CPU_AVX2, CPU_AVX512, CPU_NEON, CPU_LEVEL_COUNT };
extern enum cpu_level cpu_level;
const char *cpu_level_name(void);
tfp_code cpu_level_choose(const tfp_options *options, tfp_status *status);

enum { CPU_MOST_DEVICES = 1024 };
extern const tfp_device_driver cpu_driver;
tfp_code cpu_driver_configure(const tfp_options *options, tfp_status *status);

#endif
