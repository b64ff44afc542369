/* The ops by which a model asks to print, and the time that it may want to print. */
#include "io/writing.h"
#include "sdk/signals.h"
#include "sdk/strings/summary.h"

#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

static tfp_code print_to(FILE *stream, const struct buffer *text) {
  TRY(buffer_check(text));
  /* A closed or full stream is no reason for a model to fail. */
  struct muted_signals signals;
  mute_write_signals(&signals);
  bool is_written = fwrite(buffer_bytes(text).data, 1, text->size, stream) == text->size;
  is_written &= fflush(stream) == 0;
  unmute_write_signals(&signals, is_written ? 0 : errno);
  return TFP_OK;
}

static tfp_code create_counter(tfp_call *call) {
  call->state = call_zeroed(call, sizeof(atomic_llong));
  return call->state == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static tfp_code run_print(tfp_call *call) {
  TRY(host->call->set_output(call, 0, call->inputs[0]));
  int64_t most_times = attr_int(call->attrs, "first_n");
  if (most_times >= 0 && atomic_fetch_add((atomic_llong *)call->state, 1) >= most_times) {
    return TFP_OK;
  }
  struct buffer text = {call};
  buffer_add(&text, attr_bytes(call->attrs, "message"));
  for (int32_t i = 1; i < call->input_count; i++) {
    buffer_add_text(&text, "[");
    summarize_start(&text, call->inputs[i], attr_int(call->attrs, "summarize"));
    buffer_add_text(&text, "]");
  }
  buffer_add_text(&text, "\n");
  return print_to(stderr, &text);
}

static tfp_code run_print_v2(tfp_call *call) {
  static const char *const logs[] = {[TFP_LOG_ERROR] = "log(error)",
                                     [TFP_LOG_WARNING] = "log(warning)",
                                     [TFP_LOG_INFO] = "log(info)"};
  const char *stream = attr_string(call->attrs, "output_stream");
  tfp_bytes message = string_at(call->inputs[0], 0);
  struct buffer text = {call};
  buffer_add(&text, message);
  buffer_add(&text, attr_bytes(call->attrs, "end"));
  TRY(buffer_check(&text));
  if (bytes_start_with(bytes_of(stream), "file://")) {
    const char *uri = stream + strlen("file://");
    TRY(host->call->check_path(call, uri, TFP_PATH_WRITE));
    return append_to_file(uri, buffer_bytes(&text), call->status);
  }
  buffer_append(&text, "", 1);
  TRY(buffer_check(&text));
  text.size--;
  if (host->tell_listeners(buffer_bytes(&text).data) > 0) {
    return TFP_OK;
  }
  for (tfp_log_level level = TFP_LOG_ERROR; level <= TFP_LOG_INFO; level++) {
    if (strcmp(stream, logs[level]) == 0) {
      host->log(level, "%.*s", (int)min_i64((int64_t)message.size, INT32_MAX), message.data);
      return TFP_OK;
    }
  }
  if (strcmp(stream, "stdout") != 0 && strcmp(stream, "stderr") != 0) {
    return INVALID(call,
                   "output_stream must be stdout, stderr, log(info), log(warning), log(error) or "
                   "file://PATH, but is '%s'",
                   stream);
  }
  return print_to(strcmp(stream, "stdout") == 0 ? stdout : stderr, &text);
}

static tfp_code infer_print_v2(tfp_call *call) {
  return expect_rank(call, 0, "input", 0, 0);
}

static tfp_code run_timestamp(tfp_call *call) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  *(double *)call->outputs[0]->data = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
  return TFP_OK;
}

static const struct cpu_op rows[] = {
    {CPU_OP("Print", "input: T; data: U", "output: T",
            "T: type; U: list(type) >= 0; message: string = ''; first_n: int = -1; "
            "summarize: int = 3"),
     .op.flags = TFP_OP_STATEFUL, .op.infer = infer_like_input,
     .kernel.flags = TFP_KERNEL_SETS_OUTPUTS, .kernel.create = create_counter,
     .kernel.run = run_print},
    {CPU_OP("PrintV2", "input: string", NULL,
            "output_stream: string = 'stderr'; end: string = '\n'"),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_USES_FILES, .op.infer = infer_print_v2,
     .kernel.run = run_print_v2},
    {CPU_OP("Timestamp", NULL, "ts: double", NULL), .op.flags = TFP_OP_STATEFUL,
     .op.infer = infer_scalars, .kernel.run = run_timestamp},
};

const struct op_rows print_rows = {rows, COUNT_OF(rows)};
