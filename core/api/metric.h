/* A metric is a set of cells, one for each combination of its labels' values. Safe from any thread.
 */
#ifndef CORE_API_METRIC_H
#define CORE_API_METRIC_H

#include "base/text.h"

#include <pthread.h>
#include <stdatomic.h>

struct metric;

/* The upper limits of a histogram's buckets. */
struct buckets {
  size_t count;
  double limits[];
};

struct cell {
  atomic_int_least64_t number; /* of a counter, or of a gauge of integers or truths */
  pthread_mutex_t lock;        /* guards the rest */
  struct text string;
  const struct buckets *buckets;
  double *counts; /* for each bucket */
  double lowest;
  double highest;
  double sample_count;
  double sum;
  double sum_of_squares;
};

/* Each is NULL if memory ran out. */

/* The limits start at `scale`, and a last one takes all that is larger. To be freed. NULL too
 * unless they rise. */
struct buckets *buckets_create(double scale, double growth, int count);
/* It copies the buckets, which only a sampler has. */
struct metric *metric_create(const struct buckets *buckets);
/* It lasts as long as the metric. */
struct cell *metric_cell(struct metric *metric, const char *const *labels, int label_count);

/* Accepts NULL. */
void metric_destroy(struct metric *metric);

void cell_add_sample(struct cell *cell, double value);
/* Appends the fields of a HistogramProto. */
void cell_encode_samples(struct cell *cell, struct text *out);

#endif
