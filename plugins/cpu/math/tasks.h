/* Divides work among the pool's threads when there is enough of it. */
#ifndef PLUGINS_CPU_MATH_TASKS_H
#define PLUGINS_CPU_MATH_TASKS_H

#include "cpu/cpu.h"

/* Costs count in vectorised float32 additions. */
enum { COST_CHEAP = 1, COST_TRANSCENDENTAL = 4, COST_SCALAR = 8 };

struct division {
  int64_t units;
  int64_t units_per_task;
  int64_t tasks;
};

typedef void (*range_task)(void *context, int64_t first, int64_t end, int32_t worker);

struct division divide_work(const tfp_call *call, int64_t units, int64_t elements_per_unit,
                            int64_t cost);

/* How many values of `worker` the tasks may see. */
static inline int64_t division_workers(const tfp_call *call, const struct division *division) {
  return division->tasks > 1 ? call->threads : 1;
}

void run_divided(const tfp_call *call, const struct division *division, range_task task,
                 void *context);

/* Sets `bytes` aside in a scratch area of size `*used`, and returns their offset. */
static inline int64_t claim_scratch(int64_t *used, int64_t bytes) {
  int64_t offset = *used;
  *used += round_up(bytes, 64);
  return offset;
}

#endif
