/* ResizeNearestNeighbor and ResizeBilinear, on images of shape [batch, height, width, channels]. */
#include "cpu/array/resize.h"

#include "cpu/array/families.h"
#include "cpu/array/indexed.h"
#include "cpu/array/numbers.h"

#include <math.h>

tfp_code check_sampling(tfp_call *call) {
  if (attr_int_or(call->attrs, "align_corners", false) &&
      attr_int_or(call->attrs, "half_pixel_centers", false)) {
    return INVALID(call, "align_corners and half_pixel_centers cannot both be set");
  }
  return TFP_OK;
}

tfp_code infer_resize(tfp_call *call) {
  const tfp_tensor *images = call->inputs[0];
  TRY(check_sampling(call));
  TRY(expect_rank(call, 0, "images", 4, 4));
  if (dim_of(images, HEIGHT) == 0 || dim_of(images, WIDTH) == 0 || dim_of(images, CHANNELS) == 0) {
    return INVALID(call, "images of shape %s have no pixels", shape_text(images).text);
  }
  int64_t dims[] = {dim_of(images, BATCH), ANY, ANY, dim_of(images, CHANNELS)};
  TRY(read_sizes(call, 1, "size", 2, 1, &dims[HEIGHT]));
  return host->call->set_shape(call, 0, 4, dims);
}

struct sampling sampling_between(const tfp_call *call, int64_t from, int64_t to) {
  bool align_corners = attr_int(call->attrs, "align_corners");
  int64_t ends = align_corners && to > 1;
  return (struct sampling){(float)(from - ends) / (float)(to - ends),
                           attr_int_or(call->attrs, "half_pixel_centers", false) ? 0.5F : 0,
                           align_corners, from - 1};
}

static struct sampling sampling_along(const tfp_call *call, int32_t axis) {
  return sampling_between(call, call->inputs[0]->dims[axis], call->outputs[0]->dims[axis]);
}

static int64_t pixel_within(const struct sampling *sampling, float position) {
  return min_i64(max_i64((int64_t)position, 0), sampling->last);
}

int64_t nearest_pixel(const struct sampling *sampling, int64_t index) {
  float position = ((float)index + sampling->offset) * sampling->scale;
  return pixel_within(sampling, sampling->align_corners ? roundf(position) : position);
}

/* The plan is the input's pixel for each of the output's. */
static tfp_code plan_nearest(tfp_call *call) {
  const int64_t *dims = call->outputs[0]->dims;
  int64_t bytes = dims[BATCH] == 0 ? 1 : dims[HEIGHT] * dims[WIDTH];
  TRY(dim_multiply(call, &bytes, sizeof(int64_t)));
  int64_t *picked = host->call->allocate(call, (uint64_t)bytes);
  if (picked == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  call->plan = picked;
  struct sampling rows = sampling_along(call, HEIGHT);
  struct sampling columns = sampling_along(call, WIDTH);
  for (int64_t y = 0; dims[BATCH] > 0 && y < dims[HEIGHT]; y++) {
    int64_t first = nearest_pixel(&rows, y) * call->inputs[0]->dims[WIDTH];
    for (int64_t x = 0; x < dims[WIDTH]; x++) {
      *picked++ = first + nearest_pixel(&columns, x);
    }
  }
  return TFP_OK;
}

static tfp_code run_nearest(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  const tfp_tensor *output = call->outputs[0];
  struct indexed layout = {.dtype = input->dtype,
                           .batches = 1,
                           .outer = input->dims[BATCH],
                           .rows = dims_product(input->dims, HEIGHT, CHANNELS),
                           .picks = dims_product(output->dims, HEIGHT, CHANNELS),
                           .width = input->dims[CHANNELS]};
  return gather_rows(call, &layout, call->plan, output->data, input->data);
}

/* An output row or column as a blend of two of the input's. */
struct blend {
  int64_t low;
  int64_t high;
  float weight;
};

struct bilinear {
  int64_t tasks;
  /* Each task's floats: two rows stretched to the output's width, and room to convert one. */
  int64_t scratch_floats;
  struct blend blends[]; /* the rows', then the columns' */
};

static tfp_code plan_bilinear(tfp_call *call) {
  const tfp_tensor *output = call->outputs[0];
  if (output->count == 0) {
    return TFP_OK;
  }
  const int64_t *dims = output->dims;
  struct bilinear *plan = host->call->allocate(
      call, sizeof *plan + (uint64_t)(dims[HEIGHT] + dims[WIDTH]) * sizeof(struct blend));
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  call->plan = plan;
  struct blend *blend = plan->blends;
  for (int32_t axis = HEIGHT; axis <= WIDTH; axis++) {
    struct sampling sampling = sampling_along(call, axis);
    for (int64_t i = 0; i < dims[axis]; i++) {
      float position = sampling_position(&sampling, i);
      *blend++ =
          (struct blend){pixel_within(&sampling, floorf(position)),
                         pixel_within(&sampling, ceilf(position)), position - floorf(position)};
    }
  }
  plan->tasks = copy_task_count(call, output->count * (int64_t)sizeof(float));
  plan->scratch_floats = dims[CHANNELS];
  TRY(dim_multiply(call, &plan->scratch_floats, 2 * dims[WIDTH] + call->inputs[0]->dims[WIDTH]));
  int64_t bytes = plan->scratch_floats;
  TRY(dim_multiply(call, &bytes, plan->tasks * (int64_t)sizeof(float)));
  host->call->reserve_scratch(call, (uint64_t)bytes);
  return TFP_OK;
}

static inline void blend_floats(float *to, const float *low, const float *high, float weight,
                                int64_t count) {
  typedef float floats __attribute__((vector_size(16), aligned(4), may_alias));
  int64_t i = 0;
#pragma GCC unroll 4
  for (; i + 4 <= count; i += 4) {
    floats a = *(const floats *)(low + i);
    *(floats *)(to + i) = a + (*(const floats *)(high + i) - a) * weight;
  }
  for (; i < count; i++) {
    to[i] = low[i] + (high[i] - low[i]) * weight;
  }
}

static void floats_from(const tfp_tensor *tensor, int64_t first, int64_t count, float *to) {
  enum { BLOCK = 256 };
  tfp_dtype wide = wide_type(tensor->dtype);
  element_loop to_float = wide == TFP_FLOAT ? NULL : conversion_loop(wide, TFP_FLOAT);
  union wide_number numbers[BLOCK];
  for (int64_t done = 0; done < count; done += BLOCK) {
    int64_t length = min_i64(BLOCK, count - done);
    const char *from = (const char *)tensor->data + (first + done) * element_size(tensor);
    widen_elements(tensor->dtype, numbers, from, length);
    convert_elements(to_float, sizeof *to, to + done, numbers, length);
  }
}

/* Photographs mostly shrink, so converting whole rows of them would be wasted. */
static void stretch_bytes(float *to, const uint8_t *from, const struct blend *columns,
                          int64_t width, int64_t channels) {
  for (int64_t x = 0; x < width; x++) {
    const uint8_t *low = from + columns[x].low * channels;
    const uint8_t *high = from + columns[x].high * channels;
    float weight = columns[x].weight;
    for (int64_t i = 0; i < channels; i++) {
      *to++ = (float)low[i] + (float)(high[i] - low[i]) * weight;
    }
  }
}

/* Row `row` of all the input's images, at the output's width. */
static void stretch_row(const tfp_call *call, int64_t row, float *converted, float *to) {
  const tfp_tensor *input = call->inputs[0];
  const int64_t *dims = call->outputs[0]->dims;
  const struct blend *columns = ((const struct bilinear *)call->plan)->blends + dims[HEIGHT];
  int64_t channels = dims[CHANNELS];
  int64_t count = input->dims[WIDTH] * channels;
  if (input->dtype == TFP_UINT8) {
    stretch_bytes(to, (const uint8_t *)input->data + row * count, columns, dims[WIDTH], channels);
    return;
  }
  const float *from = converted;
  if (input->dtype == TFP_FLOAT) {
    from = (const float *)input->data + row * count;
  } else {
    floats_from(input, row * count, count, converted);
  }
  for (int64_t x = 0; x < dims[WIDTH]; x++) {
    blend_floats(to + x * channels, from + columns[x].low * channels,
                 from + columns[x].high * channels, columns[x].weight, channels);
  }
}

static void blend_rows(void *context, int64_t index, int32_t worker) {
  (void)worker;
  const tfp_call *call = context;
  const struct bilinear *plan = call->plan;
  const int64_t *dims = call->outputs[0]->dims;
  int64_t count = dims[WIDTH] * dims[CHANNELS];
  float *stretched = (float *)call->scratch + index * plan->scratch_floats;
  /* Neighbouring rows never share a slot. */
  int64_t held[2] = {-1, -1};
  int64_t total = dims[BATCH] * dims[HEIGHT];
  int64_t end = part_start(total, plan->tasks, index + 1);
  for (int64_t y = part_start(total, plan->tasks, index); y < end; y++) {
    const struct blend *blend = &plan->blends[y % dims[HEIGHT]];
    int64_t top = y / dims[HEIGHT] * call->inputs[0]->dims[HEIGHT];
    int64_t rows[2] = {top + blend->low, top + blend->high};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
      if (held[rows[i] & 1] != rows[i]) {
        stretch_row(call, rows[i], stretched + 2 * count, stretched + (rows[i] & 1) * count);
        held[rows[i] & 1] = rows[i];
      }
    }
    blend_floats((float *)call->outputs[0]->data + y * count, stretched + (rows[0] & 1) * count,
                 stretched + (rows[1] & 1) * count, blend->weight, count);
  }
}

static tfp_code run_bilinear(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  const struct bilinear *plan = call->plan;
  /* Blending an infinity with itself would give NaN. */
  if (plan == NULL || shapes_agree(shape_of(input), shape_of(call->outputs[0]))) {
    floats_from(input, 0, input->count, call->outputs[0]->data);
  } else {
    host->call->parallel_for(call->pool, plan->tasks, blend_rows, call);
  }
  return TFP_OK;
}

#define RESIZE_ATTRS                                                                               \
  "T: {int8, uint8, int16, uint16, int32, int64, half, float, double, bfloat16}; "                 \
  "align_corners: bool = false; half_pixel_centers: bool = false"

static const struct cpu_op ops[] = {
    {CPU_OP("ResizeNearestNeighbor", "images: T; size: int32", "resized_images: T", RESIZE_ATTRS),
     .op.row_inputs = rows_of_first_input, .op.infer = infer_resize, .kernel.plan = plan_nearest,
     .kernel.run = run_nearest},
    {CPU_OP("ResizeBilinear", "images: T; size: int32", "resized_images: float", RESIZE_ATTRS),
     .op.row_inputs = rows_of_first_input, .op.infer = infer_resize, .kernel.plan = plan_bilinear,
     .kernel.run = run_bilinear},
};

const struct cpu_family resize_family = {CPU_OPS(ops)};
