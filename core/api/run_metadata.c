/* RunMetadata: the times of a run's steps, and the part of the graph that it used. */
#include "api/internal.h"
#include "base/clock.h"
#include "base/forks.h"
#include "exec/timing.h"
#include "graph/cone.h"
#include "graph/export.h"
#include "graph/fields.h"
#include "graph/shape_proto.h"

#include <stdlib.h>
#include <unistd.h>

enum { METADATA_STEP_STATS = 1, METADATA_PARTITION_GRAPH = 3 };
enum { STATS_DEVICE = 1, DEVICE_NAME = 1, DEVICE_NODE = 2 };
enum { STATS_NAME = 1, STATS_OUTPUT = 7, STATS_LABEL = 8, STATS_THREAD = 10 };
/* Each is followed by when the op starts, when it ends, and when all ends, relative to it. */
enum { STATS_START_US = 2, STATS_START_NS = 13 };
enum { OUTPUT_SLOT = 1, OUTPUT_DESCRIPTION = 3, DESCRIPTION_DTYPE = 1, DESCRIPTION_SHAPE = 2 };

/* Beyond this, a long loop's further steps are left out. */
enum { MOST_BYTES_FOR_A_DEVICE = 256 << 20 };

struct recorder {
  struct step_timer timer;
  const struct device_set *devices;
  int64_t epoch_ns; /* when the steady clock read 0 */
  pthread_mutex_t lock;
  struct text *steps; /* for each device */
};

static void put_times(struct text *out, uint32_t first, int64_t start, int64_t duration) {
  wire_put_int(out, first, start);
  wire_put_unless_zero(out, first + 2, duration);
  wire_put_unless_zero(out, first + 3, duration);
}

static void put_outputs(struct text *out, const struct frame_step *ready) {
  for (int32_t i = 0; i < ready->step->use.output_count; i++) {
    size_t output = wire_begin(out, STATS_OUTPUT);
    wire_put_unless_zero(out, OUTPUT_SLOT, i);
    size_t description = wire_begin(out, OUTPUT_DESCRIPTION);
    wire_put_int(out, DESCRIPTION_DTYPE, ready->outputs[i]->view.dtype);
    size_t shape = wire_begin(out, DESCRIPTION_SHAPE);
    shape_encode(shape_of(&ready->outputs[i]->view), out);
    wire_end(out, shape);
    wire_end(out, description);
    wire_end(out, output);
  }
}

static void put_step(const struct recorder *recorder, const struct frame_step *ready,
                     const struct step_time *time, struct text *out) {
  const struct op_use *use = &ready->step->use;
  const char *name = use->name != NULL ? use->name : use->def->name;
  int64_t start_ns = recorder->epoch_ns + time->start_ns;
  size_t node = wire_begin(out, DEVICE_NODE);
  wire_put_string(out, STATS_NAME, name);
  put_times(out, STATS_START_US, start_ns / NS_PER_US, time->duration_ns / NS_PER_US);
  put_outputs(out, ready);
  size_t label = wire_begin(out, STATS_LABEL);
  text_format(out, "%s = %s()", name, use->def->name);
  wire_end(out, label);
  wire_put_int(out, STATS_THREAD, gettid());
  put_times(out, STATS_START_NS, start_ns, time->duration_ns);
  wire_end(out, node);
}

static tfp_code record(struct step_timer *timer, const struct frame_step *ready,
                       const struct step_time *time, tfp_status *status) {
  struct recorder *recorder = (struct recorder *)timer;
  struct text *out = recorder->steps;
  for (size_t i = 0; i < recorder->devices->count; i++) {
    out = recorder->devices->devices[i] == ready->step->origin.device ? &recorder->steps[i] : out;
  }
  mutex_lock(&recorder->lock);
  if (out->size < MOST_BYTES_FOR_A_DEVICE) {
    put_step(recorder, ready, time, out);
  }
  bool has_failed = out->failed;
  mutex_unlock(&recorder->lock);
  return has_failed ? status_no_memory(status) : TFP_OK;
}

static tfp_code run_timed(struct session *session, struct run_request request,
                          struct tensor *const *results, struct text *out, tfp_status *status) {
  const struct device_set *devices = session_devices(session);
  struct recorder recorder = {{record},
                              devices,
                              clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC),
                              PTHREAD_MUTEX_INITIALIZER,
                              calloc(devices->count, sizeof *recorder.steps)};
  if (recorder.steps == NULL) {
    return status_no_memory(status);
  }
  request.timer = &recorder.timer;
  tfp_code code = session_run(session, &request, results, status);
  size_t stats = wire_begin(out, METADATA_STEP_STATS);
  for (size_t i = 0; i < devices->count; i++) {
    if (i == 0 || recorder.steps[i].size > 0) {
      size_t device = wire_begin(out, STATS_DEVICE);
      wire_put_string(out, DEVICE_NAME, devices->devices[i]->name);
      text_append(out, recorder.steps[i].data, recorder.steps[i].size);
      wire_end(out, device);
    }
    text_free(&recorder.steps[i]);
  }
  wire_end(out, stats);
  free(recorder.steps);
  pthread_mutex_destroy(&recorder.lock);
  return code;
}

static tfp_code put_graph(const struct run_request *request, struct text *out, tfp_status *status) {
  struct cone cone = {0};
  tfp_code code = cone_add(&cone, request->fetches, request->fetch_count, request->targets,
                           request->target_count, status);
  size_t graph = wire_begin(out, METADATA_PARTITION_GRAPH);
  for (size_t i = 0; i < cone.nodes.count; i++) {
    size_t node = wire_begin(out, GRAPH_NODE);
    node_encode(cone.nodes.items[i], out);
    wire_end(out, node);
  }
  wire_end(out, graph);
  cone_free(&cone);
  return code;
}

tfp_code api_run_with_metadata(struct session *session, const struct run_options *options,
                               struct run_request request, struct tensor *const *results,
                               TF_Buffer *metadata, tfp_status *status) {
  struct text out = {0};
  tfp_code code = options->wants_times ? run_timed(session, request, results, &out, status)
                                       : session_run(session, &request, results, status);
  if (code == TFP_OK && options->wants_graph) {
    code = put_graph(&request, &out, status);
  }
  code = code == TFP_OK ? api_buffer_take(metadata, &out, status) : code;
  text_free(&out);
  return code;
}
