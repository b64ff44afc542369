#include "cpu/dense/conv_parts.h"

#include "cpu/dense/epilogue.h"
#include "cpu/dense/machine.h"
#include "cpu/dense/tiles.h"
#include "sdk/arguments.h"

#include <string.h>

bool conv_has_parts(const tfp_call *call) {
  return attr_of(call->attrs, "source_activation") != NULL;
}

static int32_t part_count(const tfp_call *call) {
  return 1 + (int32_t)attr_int(call->attrs, "N");
}

static const tfp_tensor *part_at(const tfp_call *call, int32_t index) {
  return call->inputs[index == 0 ? 0 : CONV_SECOND_PART + index - 1];
}

tfp_code conv_parts_shape(tfp_call *call, int32_t *rank, int64_t *dims) {
  *rank = (int32_t)strlen(attr_string(call->attrs, "data_format"));
  int32_t last = *rank - 1;
  for (int32_t axis = 0; axis < last; axis++) {
    dims[axis] = TFP_UNKNOWN_SIZE;
  }
  dims[last] = 0;
  for (int32_t i = 0; i < part_count(call); i++) {
    const tfp_tensor *part = part_at(call, i);
    bool fits = part->rank == *rank;
    for (int32_t axis = 0; fits && axis < last; axis++) {
      fits = merge_dim(&dims[axis], part->dims[axis]);
    }
    if (!fits) {
      return INVALID(call, "images of shapes %s and %s cannot be joined along their channels",
                     shape_text(part_at(call, 0)).text, shape_text(part).text);
    }
    TRY(dim_add(call, &dims[last], part->dims[last]));
  }
  return TFP_OK;
}

tfp_code conv_parts_plan(tfp_call *call, struct conv_parts **parts) {
  struct conv_parts *made = call_zeroed(call, sizeof *made);
  if (made == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  made->count = part_count(call);
  for (int32_t i = 0; i < made->count; i++) {
    made->channels[i] = dim_of(part_at(call, i), -1);
  }
  made->is_adjusted = call->inputs[CONV_SOURCE_SCALE]->count != 0;
  made->activation = activation_of(attr_int(call->attrs, "source_activation"), 0);
  *parts = made;
  return TFP_OK;
}

void conv_parts_bind(const tfp_call *call, struct conv_parts *parts) {
  for (int32_t i = 0; i < parts->count; i++) {
    parts->data[i] = part_at(call, i)->data;
  }
  parts->scale = call->inputs[CONV_SOURCE_SCALE]->data;
  parts->offset = call->inputs[CONV_SOURCE_OFFSET]->data;
}

void conv_parts_copy(const struct conv_parts *parts, struct parts_region region, float *to,
                     int64_t stride) {
  int64_t region_end = region.first_channel + region.channels;
  int64_t start = 0;
  for (int32_t i = 0; i < parts->count && start < region_end; start += parts->channels[i++]) {
    int64_t first = max_i64(start, region.first_channel);
    int64_t end = min_i64(start + parts->channels[i], region_end);
    if (first >= end) {
      continue;
    }
    struct row_copy copy = {
        .to = to + (first - region.first_channel),
        .to_stride = stride,
        .from = parts->data[i] + region.first_pixel * parts->channels[i] + (first - start),
        .from_stride = parts->channels[i],
        .rows = region.pixels,
        .columns = end - first,
        .scale = parts->is_adjusted ? parts->scale + first : NULL,
        .offset = parts->is_adjusted ? parts->offset + first : NULL,
        .low = parts->activation.low,
        .high = parts->activation.high,
    };
    SIMD_PICK(pack_kernels)->copy_rows(&copy);
  }
}

struct joining {
  const struct conv_parts *parts;
  int64_t pixels;
  int64_t channels;
  float *to;
  int64_t tasks;
};

static void join_task(void *context, int64_t task, int32_t worker) {
  (void)worker;
  /* Few enough that their lines stay in the cache from one part to the next. */
  enum { PIXELS_AT_ONCE = 64 };
  const struct joining *work = context;
  int64_t end = share_start(work->pixels, work->tasks, task + 1);
  for (int64_t first = share_start(work->pixels, work->tasks, task); first < end;
       first += PIXELS_AT_ONCE) {
    struct parts_region region = {first, min_i64(PIXELS_AT_ONCE, end - first), 0, work->channels};
    conv_parts_copy(work->parts, region, work->to + first * work->channels, work->channels);
  }
}

void conv_parts_join(const tfp_call *call, const struct conv_parts *parts, int64_t pixels,
                     float *to) {
  struct joining work = {parts, pixels, .to = to};
  for (int32_t i = 0; i < parts->count; i++) {
    work.channels += parts->channels[i];
  }
  double operations = (double)pixels * (double)work.channels / CACHE_LINE_FLOATS;
  work.tasks = task_count(pixels, useful_threads(operations, call->threads));
  run_tasks(call->pool, work.tasks, join_task, &work);
}
