/* tfplug profile */
#include "display.h"
#include "measuring.h"
#include "trace_file.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOWEST_SHOWN = 10 };

/* The time of all the steps that share a label. */
struct row {
  int64_t ns;
  int64_t calls;
  char *label;
  struct row *next;
};

struct table {
  void *tree;
  struct row *rows;
  size_t count;
};

struct profile {
  struct table by_op;
  struct table by_step;
  int runs;
  double run_ms;
  int64_t steps_ns;
  const tfp_step_time *const *latest;
};

static int compare_labels(const void *one, const void *other) {
  return strcmp(((const struct row *)one)->label, ((const struct row *)other)->label);
}

static void free_row(void *row) {
  free(((struct row *)row)->label);
  free(row);
}

/* Takes the label. */
static bool charge(struct table *table, char *label, int64_t ns) {
  struct row *row = calloc(1, sizeof *row);
  if (row == NULL) {
    free(label);
    return false;
  }
  row->label = label;
  struct row **found = tsearch(row, &table->tree, compare_labels);
  if (found != NULL && *found == row) {
    row->next = table->rows;
    table->rows = row;
    table->count++;
  } else {
    free_row(row);
  }
  if (found != NULL) {
    (*found)->ns += ns;
    (*found)->calls++;
  }
  return found != NULL;
}

static bool add_time(struct profile *profile, const tfp_step_time *time) {
  const tfp_step *step = time->step;
  char *label = NULL;
  profile->steps_ns += time->own_ns;
  return asprintf(&label, "%-8s %-11s %s", step->device, step->plugin, step->op) >= 0 &&
         charge(&profile->by_op, label, time->own_ns) &&
         asprintf(&label, "%s  %s  %s", step->op, step->name, step->outputs) >= 0 &&
         charge(&profile->by_step, label, time->own_ns);
}

static bool add_run(struct profile *profile, struct call *call, TF_Status *status) {
  tfp_list_free(profile->latest);
  double start = now_ms();
  profile->latest = call_profile(call, status);
  profile->run_ms += now_ms() - start;
  profile->runs++;
  for (size_t i = 0; profile->latest != NULL && profile->latest[i] != NULL; i++) {
    if (!add_time(profile, profile->latest[i])) {
      return NO_MEMORY(status);
    }
  }
  return profile->latest != NULL;
}

static int compare_times(const void *one, const void *other) {
  int64_t first = ((const struct row *)one)->ns;
  int64_t second = ((const struct row *)other)->ns;
  return first != second ? (first < second) - (first > second) : compare_labels(one, other);
}

static bool print_table(const struct profile *profile, const struct table *table,
                        const char *heading, size_t most, TF_Status *status) {
  struct row *sorted = calloc(table->count + 1, sizeof *sorted);
  if (sorted == NULL) {
    return NO_MEMORY(status);
  }
  size_t count = 0;
  for (const struct row *row = table->rows; row != NULL; row = row->next) {
    sorted[count++] = *row;
  }
  qsort(sorted, count, sizeof *sorted, compare_times);
  printf("\n%10s %6s %7s  %s\n", "ms", "share", "calls", heading);
  double total = profile->steps_ns > 0 ? (double)profile->steps_ns : 1;
  for (size_t i = 0; i < count && i < most; i++) {
    print_tamed(stdout, "%10.4f %5.1f%% %7.0f  %s\n", (double)sorted[i].ns / 1e6 / profile->runs,
                100 * (double)sorted[i].ns / total, (double)sorted[i].calls / profile->runs,
                sorted[i].label);
  }
  free(sorted);
  return true;
}

static bool measure(struct profile *profile, struct call *call, const struct arguments *arguments,
                    TF_Status *status) {
  /* The first run reads the weights and compiles. */
  if (!call_open(call, arguments, status) || !call_bind(call, arguments, status) ||
      !complete_inputs(call, status) || !call_run(call, status)) {
    return false;
  }
  for (double start = now_ms(); wants_another_run(arguments->runs, profile->runs, start);) {
    if (!add_run(profile, call, status)) {
      return false;
    }
  }
  printf("one run      %.4f ms, with %.4f in its steps; means of %d\n",
         profile->run_ms / profile->runs, (double)profile->steps_ns / 1e6 / profile->runs,
         profile->runs);
  return print_table(profile, &profile->by_op, "device   plugin      op", SIZE_MAX, status) &&
         print_table(profile, &profile->by_step, "slowest steps", SLOWEST_SHOWN, status) &&
         (arguments->trace == NULL || trace_file_save(arguments->trace, profile->latest, status));
}

static bool run_profile(const struct arguments *arguments, TF_Status *status) {
  struct call call = {0};
  struct profile profile = {0};
  bool ok = measure(&profile, &call, arguments, status);
  tdestroy(profile.by_op.tree, free_row);
  tdestroy(profile.by_step.tree, free_row);
  tfp_list_free(profile.latest);
  call_free(&call);
  return ok;
}

const struct command profile_command = {
    .name = "profile",
    .takes_model = true,
    .options = OPTION_INPUT | OPTION_SIGNATURE | OPTION_TAGS | OPTION_CHECKSUMS | OPTION_THREADS |
               OPTION_DEVICE | OPTION_SPLIT_BATCH | OPTION_RUNS | OPTION_TRACE,
    .summary = "Time each op of a model",
    .run = run_profile,
};
