/* What the probe plugin counts: the elements of ProbeCounts's output. */
#ifndef TESTS_EXEC_PROBE_COUNTS_H
#define TESTS_EXEC_PROBE_COUNTS_H

enum probe_count {
  PROBE_CREATES,
  PROBE_PACKS, /* creates that found the factor to be a constant */
  PROBE_PLANS,
  PROBE_RUNS,
  PROBE_IN_PLACE,
  PROBE_RELEASED, /* runs in which the host no longer held the factor */
  PROBE_DESTROYS,
  PROBE_COUNTS
};

#endif
