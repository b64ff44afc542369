#include "trace_file.h"

#include "json_output.h"
#include "output_file.h"

#include <unistd.h>

static json_t *as_event(const tfp_step_time *time, int64_t origin_ns) {
  const tfp_step *step = time->step;
  json_t *details = json_pack("{so so so so so so so}", "node", json_text(step->name), "kernel",
                              json_text(step->kernel), "plugin", json_text(step->plugin), "device",
                              json_text(step->device), "outputs", json_text(step->outputs), "fused",
                              json_texts(step->fused), "fallback", json_text(step->fallback));
  return json_pack("{so so ss sf sf si sI so}", "name", json_text(step->op), "cat",
                   json_text(step->device), "ph", "X", "ts",
                   (double)(time->start_ns - origin_ns) / 1e3, "dur",
                   (double)time->duration_ns / 1e3, "pid", (int)getpid(), "tid",
                   (json_int_t)time->thread, "args", details);
}

/* One event at a time, since a loop may have very many. A failure to write stays in the stream. */
static bool write_events(FILE *stream, const tfp_step_time *const *times, TF_Status *status) {
  int64_t origin_ns = INT64_MAX;
  for (size_t i = 0; times[i] != NULL; i++) {
    origin_ns = times[i]->start_ns < origin_ns ? times[i]->start_ns : origin_ns;
  }
  fprintf(stream, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
  for (size_t i = 0; times[i] != NULL; i++) {
    json_t *event = as_event(times[i], origin_ns);
    fprintf(stream, i == 0 ? "\n" : ",\n");
    int outcome = json_dumpf(event, stream, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
    if (outcome != 0 && !ferror(stream)) {
      return NO_MEMORY(status);
    }
  }
  fprintf(stream, "\n]}\n");
  return true;
}

bool trace_file_save(const char *path, const tfp_step_time *const *times, TF_Status *status) {
  struct output_file file = {0};
  bool ok = output_file_begin(&file, path, status) && write_events(file.stream, times, status) &&
            output_file_finish(&file, status) && output_file_commit(&file, status);
  output_file_free(&file);
  return ok || cannot_write(path, status);
}
