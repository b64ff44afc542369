#include "tasks.h"

/* A smaller task would take less time than handing it to another thread. */
enum { LEAST_TASK_COST = 32768, TASKS_PER_THREAD = 2 };

struct division divide_work(const tfp_call *call, int64_t units, int64_t elements_per_unit,
                            int64_t cost) {
  int64_t fewest_units = divide_up(LEAST_TASK_COST / cost + 1, max_i64(elements_per_unit, 1));
  int64_t tasks = min_i64(units / fewest_units, (int64_t)call->threads * TASKS_PER_THREAD);
  if (tasks < 2 || call->threads == 1) {
    return (struct division){units, units, units > 0};
  }
  if (tasks > call->threads) {
    tasks -= tasks % call->threads;
  }
  int64_t units_per_task = divide_up(units, tasks);
  return (struct division){units, units_per_task, divide_up(units, units_per_task)};
}

struct divided_job {
  const struct division *division;
  range_task task;
  void *context;
};

static void run_range(void *context, int64_t index, int32_t worker) {
  const struct divided_job *job = context;
  int64_t first = index * job->division->units_per_task;
  int64_t end = min_i64(first + job->division->units_per_task, job->division->units);
  job->task(job->context, first, end, worker);
}

void run_divided(const tfp_call *call, const struct division *division, range_task task,
                 void *context) {
  if (division->tasks == 1) {
    task(context, 0, division->units, 0);
  } else if (division->tasks > 1) {
    struct divided_job job = {division, task, context};
    host->call->parallel_for(call->pool, division->tasks, run_range, &job);
  }
}
