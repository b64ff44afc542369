/* MaxPool and AvgPool, in two and three dimensions. */
#ifndef PLUGINS_CPU_DENSE_POOL_H
#define PLUGINS_CPU_DENSE_POOL_H

#include "cpu/cpu.h"

extern const struct cpu_family cpu_pool_family;

#endif
