#include "report.h"

#include "../output_file.h"
#include "settings.h"

#include <stdlib.h>
#include <string.h>

bool report_add(struct report *report, enum record_kind kind, const char *name, const char *message,
                double seconds) {
  static const char *const labels[] = {
      [RECORD_PASSED] = "ok  ", [RECORD_FAILED] = "FAIL", [RECORD_SKIPPED] = "skip"};
  if (kind != RECORD_PASSED || settings.verbose) {
    fprintf(settings.print_manifest ? stderr : stdout, "%s %s%s%s\n", labels[kind], name,
            message[0] != '\0' ? ": " : "", message);
  }
  report->counts[kind]++;
  struct result result = {kind, strdup(name), strdup(message), seconds};
  if (result.name != NULL && result.message != NULL && ARRAY_PUSH(&report->results, result)) {
    return true;
  }
  free(result.name);
  free(result.message);
  return false;
}

void report_print_summary(const struct report *report) {
  static const char *const caveats[CAVEAT_COUNT] = {
      [CAVEAT_NO_REFERENCE] = "compared only with themselves, for lack of another plugin's",
      [CAVEAT_MISSED_TYPES] = "not exercised in all of their types, which --verbose lists",
  };
  for (enum caveat caveat = 0; caveat < CAVEAT_COUNT; caveat++) {
    if (report->caveat_counts[caveat] > 0) {
      printf("note kernels %s: %d\n", caveats[caveat], report->caveat_counts[caveat]);
    }
  }
  const char *verdict = report->counts[RECORD_FAILED] > 0 ? "does not conform"
                        : report->cannot_run_here         ? "cannot be checked on this machine"
                        : settings.only.count > 0         ? "passes the chosen checks"
                                                          : "conforms";
  printf("%s %s: %d passed, %d failed, %d skipped\n", settings.path, verdict,
         report->counts[RECORD_PASSED], report->counts[RECORD_FAILED],
         report->counts[RECORD_SKIPPED]);
}

/* A plugin's message may hold any bytes, and XML cannot. */
static void write_attribute(FILE *out, const char *key, const char *text, size_t size) {
  fprintf(out, " %s=\"", key);
  for (size_t i = 0; i < size && text[i] != '\0'; i++) {
    unsigned char byte = (unsigned char)text[i];
    if (strchr("<>&\"\n\t", byte) != NULL) {
      fprintf(out, "&#%d;", byte);
    } else {
      fprintf(out, byte < ' ' || byte > '~' ? "\\x%02x" : "%c", byte);
    }
  }
  fputc('"', out);
}

static void write_case(FILE *out, const struct result *result) {
  size_t group_size = strcspn(result->name, "/");
  fprintf(out, "    <testcase");
  write_attribute(out, "classname", result->name, group_size);
  write_attribute(out, "name", result->name, SIZE_MAX);
  fprintf(out, " time=\"%.3f\"", result->seconds);
  if (result->kind == RECORD_PASSED) {
    fprintf(out, "/>\n");
    return;
  }
  fprintf(out, "><%s", result->kind == RECORD_FAILED ? "failure" : "skipped");
  write_attribute(out, "message", result->message, SIZE_MAX);
  fprintf(out, "/></testcase>\n");
}

static void write_suite(FILE *out, const struct report *report) {
  fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite");
  write_attribute(out, "name", settings.path, SIZE_MAX);
  fprintf(out, " tests=\"%zu\" failures=\"%d\" errors=\"0\" skipped=\"%d\">\n",
          report->results.count, report->counts[RECORD_FAILED], report->counts[RECORD_SKIPPED]);
  for (size_t i = 0; i < report->results.count; i++) {
    write_case(out, &report->results.items[i]);
  }
  fprintf(out, "  </testsuite>\n</testsuites>\n");
}

bool report_write_junit(const struct report *report, const char *path) {
  TF_Status *status = TF_NewStatus();
  struct output_file file = {0};
  bool done = status != NULL && output_file_begin(&file, path, status);
  if (done) {
    write_suite(file.stream, report);
    done = output_file_finish(&file, status) && output_file_commit(&file, status);
  }
  if (!done) {
    fprintf(stderr, "tfplug: cannot write %s: %s\n", path,
            status == NULL ? "out of memory" : TF_Message(status));
  }
  output_file_free(&file);
  TF_DeleteStatus(status);
  return done;
}

void report_free(struct report *report) {
  for (size_t i = 0; i < report->results.count; i++) {
    free(report->results.items[i].name);
    free(report->results.items[i].message);
  }
  free(report->results.items);
}
