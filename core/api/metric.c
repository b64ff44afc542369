#include "api/metric.h"

#include "base/forks.h"
#include "base/map.h"
#include "graph/wire.h"

#include <float.h>
#include <stdlib.h>

struct metric {
  pthread_mutex_t lock;
  struct arena arena;
  struct map cells;
  const struct buckets *buckets;
};

static size_t buckets_size(size_t count) {
  return sizeof(struct buckets) + count * sizeof(double);
}

struct buckets *buckets_create(double scale, double growth, int count) {
  bool rises = scale > 0 && growth > 1 && count > 0;
  struct buckets *buckets = rises ? malloc(buckets_size((size_t)count + 1)) : NULL;
  if (buckets == NULL) {
    return NULL;
  }
  buckets->count = 0;
  for (int i = 0; i < count && scale < DBL_MAX; i++) {
    buckets->limits[buckets->count++] = scale;
    scale *= growth;
  }
  buckets->limits[buckets->count++] = DBL_MAX;
  return buckets;
}

struct metric *metric_create(const struct buckets *buckets) {
  struct metric *metric = calloc(1, sizeof *metric);
  if (metric == NULL) {
    return NULL;
  }
  pthread_mutex_init(&metric->lock, NULL);
  if (buckets != NULL) {
    metric->buckets = arena_copy(&metric->arena, buckets, buckets_size(buckets->count));
  }
  if (buckets != NULL && metric->buckets == NULL) {
    metric_destroy(metric);
    return NULL;
  }
  return metric;
}

void metric_destroy(struct metric *metric) {
  if (metric == NULL) {
    return;
  }
  for (size_t i = 0; i < metric->cells.capacity; i++) {
    struct cell *cell = metric->cells.entries[i].value;
    if (metric->cells.entries[i].key != NULL) {
      text_free(&cell->string);
      pthread_mutex_destroy(&cell->lock);
    }
  }
  map_free(&metric->cells);
  arena_free(&metric->arena);
  pthread_mutex_destroy(&metric->lock);
  free(metric);
}

static struct cell *add_cell(struct metric *metric, const struct text *key) {
  struct cell *cell = arena_zeroed(&metric->arena, 1, sizeof *cell);
  const char *kept = arena_copy(&metric->arena, key->data, key->size);
  double *counts = arena_zeroed(
      &metric->arena, metric->buckets == NULL ? 0 : metric->buckets->count, sizeof *counts);
  if (cell == NULL || kept == NULL || counts == NULL ||
      !map_put(&metric->cells, kept, key->size, cell)) {
    return NULL;
  }
  pthread_mutex_init(&cell->lock, NULL);
  cell->buckets = metric->buckets;
  cell->counts = counts;
  cell->lowest = DBL_MAX;
  cell->highest = -DBL_MAX;
  return cell;
}

struct cell *metric_cell(struct metric *metric, const char *const *labels, int label_count) {
  struct text key = {0};
  for (int i = 0; i < label_count; i++) {
    text_append(&key, labels[i], strlen(labels[i]) + 1);
  }
  mutex_lock(&metric->lock);
  struct cell *cell = key.failed ? NULL : map_find(&metric->cells, text_string(&key), key.size);
  cell = cell == NULL && !key.failed ? add_cell(metric, &key) : cell;
  mutex_unlock(&metric->lock);
  text_free(&key);
  return cell;
}

void cell_add_sample(struct cell *cell, double value) {
  size_t bucket = 0;
  while (bucket + 1 < cell->buckets->count && !(value < cell->buckets->limits[bucket])) {
    bucket++;
  }
  mutex_lock(&cell->lock);
  cell->counts[bucket]++;
  cell->lowest = value < cell->lowest ? value : cell->lowest;
  cell->highest = value > cell->highest ? value : cell->highest;
  cell->sample_count++;
  cell->sum += value;
  cell->sum_of_squares += value * value;
  mutex_unlock(&cell->lock);
}

void cell_encode_samples(struct cell *cell, struct text *out) {
  enum { HISTOGRAM_LIMITS = 6, HISTOGRAM_COUNTS = 7 };
  size_t size = cell->buckets->count * sizeof(double);
  mutex_lock(&cell->lock);
  const double first_fields[] = {cell->lowest, cell->highest, cell->sample_count, cell->sum,
                                 cell->sum_of_squares};
  for (uint32_t i = 0; i < sizeof first_fields / sizeof *first_fields; i++) {
    if (first_fields[i] != 0) {
      wire_put_double(out, i + 1, first_fields[i]);
    }
  }
  wire_put_bytes(out, HISTOGRAM_LIMITS, (tfp_bytes){(const char *)cell->buckets->limits, size});
  wire_put_bytes(out, HISTOGRAM_COUNTS, (tfp_bytes){(const char *)cell->counts, size});
  mutex_unlock(&cell->lock);
}
