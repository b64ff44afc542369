/* What the simulated accelerator counts: the elements of SimCounts's output. */
#ifndef TESTS_ACCELERATOR_SIM_COUNTS_H
#define TESTS_ACCELERATOR_SIM_COUNTS_H

enum sim_count {
  SIM_KERNELS,
  SIM_UPLOADS,
  SIM_DOWNLOADS,
  SIM_ALLOCATIONS,
  SIM_BYTES_IN_USE,
  SIM_RECORDINGS, /* those that exist */
  SIM_REPLAYS,
  SIM_LAST_OPENED, /* the ordinal */
  SIM_COUNTS
};

#endif
