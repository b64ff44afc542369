/* TFE_Monitoring*: each kind of metric is a struct metric, whatever its number of labels. */
#include "api/eager.h"
#include "api/metric.h"
#include "base/forks.h"

#include <stdlib.h>

/* Nothing exports metrics, so their names and descriptions go unused. */
/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void *new_metric(const struct buckets *buckets, TF_Status *status) {
  tfp_status *own = api_status(status);
  struct metric *metric = metric_create(buckets);
  if (metric == NULL) {
    status_no_memory(own);
  }
  return metric;
}

static void *new_sampler(TFE_MonitoringBuckets *buckets, TF_Status *status) {
  return api_enter(buckets, "list of buckets", status) == TFP_OK
             ? new_metric((const struct buckets *)buckets, status)
             : NULL;
}

static void *find_cell(void *metric, const char *const *labels, int label_count) {
  return metric_cell(metric, labels, label_count);
}

static struct cell *cell_of(void *cell) {
  return cell;
}

/* Over whatever the buffer held. */
static void give(struct text *text, TF_Buffer *buffer) {
  tfp_status ignored = {0};
  *buffer = (TF_Buffer){0};
  api_buffer_take(buffer, text, &ignored);
  status_clear(&ignored);
}

TFE_MonitoringBuckets *TFE_MonitoringNewExponentialBuckets(double scale, double growth, int count) {
  return (TFE_MonitoringBuckets *)buckets_create(scale, growth, count);
}

void TFE_MonitoringDeleteBuckets(TFE_MonitoringBuckets *buckets) {
  free(buckets);
}

void TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringCounterCell *cell, int64_t value) {
  cell_of(cell)->number += value;
}

int64_t TFE_MonitoringCounterCellValue(TFE_MonitoringCounterCell *cell) {
  return cell_of(cell)->number;
}

TFE_MonitoringCounter0 *TFE_MonitoringNewCounter0(const char *name, TF_Status *status,
                                                  const char *description) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteCounter0(TFE_MonitoringCounter0 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringCounterCell *TFE_MonitoringGetCellCounter0(TFE_MonitoringCounter0 *metric) {
  return find_cell(metric, NULL, 0);
}

TFE_MonitoringCounter1 *TFE_MonitoringNewCounter1(const char *name, TF_Status *status,
                                                  const char *description, const char *label1) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteCounter1(TFE_MonitoringCounter1 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringCounterCell *TFE_MonitoringGetCellCounter1(TFE_MonitoringCounter1 *metric,
                                                         const char *label1) {
  return find_cell(metric, (const char *[]){label1}, 1);
}

TFE_MonitoringCounter2 *TFE_MonitoringNewCounter2(const char *name, TF_Status *status,
                                                  const char *description, const char *label1,
                                                  const char *label2) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteCounter2(TFE_MonitoringCounter2 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringCounterCell *TFE_MonitoringGetCellCounter2(TFE_MonitoringCounter2 *metric,
                                                         const char *label1, const char *label2) {
  return find_cell(metric, (const char *[]){label1, label2}, 2);
}

void TFE_MonitoringIntGaugeCellSet(TFE_MonitoringIntGaugeCell *cell, int64_t value) {
  cell_of(cell)->number = value;
}

int64_t TFE_MonitoringIntGaugeCellValue(TFE_MonitoringIntGaugeCell *cell) {
  return cell_of(cell)->number;
}

TFE_MonitoringIntGauge0 *TFE_MonitoringNewIntGauge0(const char *name, TF_Status *status,
                                                    const char *description) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteIntGauge0(TFE_MonitoringIntGauge0 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringIntGaugeCell *TFE_MonitoringGetCellIntGauge0(TFE_MonitoringIntGauge0 *metric) {
  return find_cell(metric, NULL, 0);
}

TFE_MonitoringIntGauge1 *TFE_MonitoringNewIntGauge1(const char *name, TF_Status *status,
                                                    const char *description, const char *label1) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteIntGauge1(TFE_MonitoringIntGauge1 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringIntGaugeCell *TFE_MonitoringGetCellIntGauge1(TFE_MonitoringIntGauge1 *metric,
                                                           const char *label1) {
  return find_cell(metric, (const char *[]){label1}, 1);
}

TFE_MonitoringIntGauge2 *TFE_MonitoringNewIntGauge2(const char *name, TF_Status *status,
                                                    const char *description, const char *label1,
                                                    const char *label2) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteIntGauge2(TFE_MonitoringIntGauge2 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringIntGaugeCell *TFE_MonitoringGetCellIntGauge2(TFE_MonitoringIntGauge2 *metric,
                                                           const char *label1, const char *label2) {
  return find_cell(metric, (const char *[]){label1, label2}, 2);
}

void TFE_MonitoringBoolGaugeCellSet(TFE_MonitoringBoolGaugeCell *cell, bool value) {
  cell_of(cell)->number = value;
}

bool TFE_MonitoringBoolGaugeCellValue(TFE_MonitoringBoolGaugeCell *cell) {
  return cell_of(cell)->number != 0;
}

TFE_MonitoringBoolGauge0 *TFE_MonitoringNewBoolGauge0(const char *name, TF_Status *status,
                                                      const char *description) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteBoolGauge0(TFE_MonitoringBoolGauge0 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringBoolGaugeCell *TFE_MonitoringGetCellBoolGauge0(TFE_MonitoringBoolGauge0 *metric) {
  return find_cell(metric, NULL, 0);
}

TFE_MonitoringBoolGauge1 *TFE_MonitoringNewBoolGauge1(const char *name, TF_Status *status,
                                                      const char *description, const char *label1) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteBoolGauge1(TFE_MonitoringBoolGauge1 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringBoolGaugeCell *TFE_MonitoringGetCellBoolGauge1(TFE_MonitoringBoolGauge1 *metric,
                                                             const char *label1) {
  return find_cell(metric, (const char *[]){label1}, 1);
}

TFE_MonitoringBoolGauge2 *TFE_MonitoringNewBoolGauge2(const char *name, TF_Status *status,
                                                      const char *description, const char *label1,
                                                      const char *label2) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteBoolGauge2(TFE_MonitoringBoolGauge2 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringBoolGaugeCell *TFE_MonitoringGetCellBoolGauge2(TFE_MonitoringBoolGauge2 *metric,
                                                             const char *label1,
                                                             const char *label2) {
  return find_cell(metric, (const char *[]){label1, label2}, 2);
}

void TFE_MonitoringStringGaugeCellSet(TFE_MonitoringStringGaugeCell *cell, const char *value) {
  struct cell *own = cell_of(cell);
  mutex_lock(&own->lock);
  text_free(&own->string);
  text_append(&own->string, value, strlen(value));
  mutex_unlock(&own->lock);
}

void TFE_MonitoringStringGaugeCellValue(TFE_MonitoringStringGaugeCell *cell, TF_Buffer *value) {
  struct cell *own = cell_of(cell);
  struct text copy = {0};
  mutex_lock(&own->lock);
  text_append(&copy, own->string.data, own->string.size);
  mutex_unlock(&own->lock);
  give(&copy, value);
}

TFE_MonitoringStringGauge0 *TFE_MonitoringNewStringGauge0(const char *name, TF_Status *status,
                                                          const char *description) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteStringGauge0(TFE_MonitoringStringGauge0 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringStringGaugeCell *
TFE_MonitoringGetCellStringGauge0(TFE_MonitoringStringGauge0 *metric) {
  return find_cell(metric, NULL, 0);
}

TFE_MonitoringStringGauge1 *TFE_MonitoringNewStringGauge1(const char *name, TF_Status *status,
                                                          const char *description,
                                                          const char *label1) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteStringGauge1(TFE_MonitoringStringGauge1 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringStringGaugeCell *TFE_MonitoringGetCellStringGauge1(TFE_MonitoringStringGauge1 *metric,
                                                                 const char *label1) {
  return find_cell(metric, (const char *[]){label1}, 1);
}

TFE_MonitoringStringGauge2 *TFE_MonitoringNewStringGauge2(const char *name, TF_Status *status,
                                                          const char *description,
                                                          const char *label1, const char *label2) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteStringGauge2(TFE_MonitoringStringGauge2 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringStringGaugeCell *TFE_MonitoringGetCellStringGauge2(TFE_MonitoringStringGauge2 *metric,
                                                                 const char *label1,
                                                                 const char *label2) {
  return find_cell(metric, (const char *[]){label1, label2}, 2);
}

TFE_MonitoringStringGauge3 *TFE_MonitoringNewStringGauge3(const char *name, TF_Status *status,
                                                          const char *description,
                                                          const char *label1, const char *label2,
                                                          const char *label3) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteStringGauge3(TFE_MonitoringStringGauge3 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringStringGaugeCell *TFE_MonitoringGetCellStringGauge3(TFE_MonitoringStringGauge3 *metric,
                                                                 const char *label1,
                                                                 const char *label2,
                                                                 const char *label3) {
  return find_cell(metric, (const char *[]){label1, label2, label3}, 3);
}

TFE_MonitoringStringGauge4 *TFE_MonitoringNewStringGauge4(const char *name, TF_Status *status,
                                                          const char *description,
                                                          const char *label1, const char *label2,
                                                          const char *label3, const char *label4) {
  return new_metric(NULL, status);
}

void TFE_MonitoringDeleteStringGauge4(TFE_MonitoringStringGauge4 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringStringGaugeCell *
TFE_MonitoringGetCellStringGauge4(TFE_MonitoringStringGauge4 *metric, const char *label1,
                                  const char *label2, const char *label3, const char *label4) {
  return find_cell(metric, (const char *[]){label1, label2, label3, label4}, 4);
}

void TFE_MonitoringSamplerCellAdd(TFE_MonitoringSamplerCell *cell, double value) {
  cell_add_sample(cell_of(cell), value);
}

void TFE_MonitoringSamplerCellValue(TFE_MonitoringSamplerCell *cell, TF_Buffer *histogram) {
  struct text proto = {0};
  cell_encode_samples(cell_of(cell), &proto);
  give(&proto, histogram);
}

TFE_MonitoringSampler0 *TFE_MonitoringNewSampler0(const char *name, TFE_MonitoringBuckets *buckets,
                                                  TF_Status *status, const char *description) {
  return new_sampler(buckets, status);
}

void TFE_MonitoringDeleteSampler0(TFE_MonitoringSampler0 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringSamplerCell *TFE_MonitoringGetCellSampler0(TFE_MonitoringSampler0 *metric) {
  return find_cell(metric, NULL, 0);
}

TFE_MonitoringSampler1 *TFE_MonitoringNewSampler1(const char *name, TFE_MonitoringBuckets *buckets,
                                                  TF_Status *status, const char *description,
                                                  const char *label1) {
  return new_sampler(buckets, status);
}

void TFE_MonitoringDeleteSampler1(TFE_MonitoringSampler1 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringSamplerCell *TFE_MonitoringGetCellSampler1(TFE_MonitoringSampler1 *metric,
                                                         const char *label1) {
  return find_cell(metric, (const char *[]){label1}, 1);
}

TFE_MonitoringSampler2 *TFE_MonitoringNewSampler2(const char *name, TFE_MonitoringBuckets *buckets,
                                                  TF_Status *status, const char *description,
                                                  const char *label1, const char *label2) {
  return new_sampler(buckets, status);
}

void TFE_MonitoringDeleteSampler2(TFE_MonitoringSampler2 *metric) {
  metric_destroy((struct metric *)metric);
}

TFE_MonitoringSamplerCell *TFE_MonitoringGetCellSampler2(TFE_MonitoringSampler2 *metric,
                                                         const char *label1, const char *label2) {
  return find_cell(metric, (const char *[]){label1, label2}, 2);
}
/* NOLINTEND(misc-unused-parameters) */
