/* The FFT ops: complex and real, forward and inverse, over the last one, two or three axes. */
#include "sdk/rows.h"
#include "signal/transform.h"

#include <string.h>

struct job {
  struct transform_shape shape;
  const tfp_tensor *input;
  const tfp_tensor *output;
  /* Sizes, in real numbers, of an item of the input and of the part that is used. */
  int64_t given[TRANSFORM_MOST_AXES];
  int64_t used[TRANSFORM_MOST_AXES];
  int64_t output_size;
  double scale;
};

/* How long an axis is in the frequency domain. */
static int64_t bins_of(const struct transform_shape *shape, int32_t axis) {
  int64_t length = shape->lengths[axis];
  return shape->is_real && axis == shape->rank - 1 && length > 0 ? length / 2 + 1 : length;
}

static int64_t needed_length(const struct transform_shape *shape, int32_t axis) {
  return shape->is_inverse ? bins_of(shape, axis) : shape->lengths[axis];
}

static tfp_code resolve(tfp_call *call, struct transform_shape *shape) {
  const tfp_tensor *input = call->inputs[0];
  *shape = *(const struct transform_shape *)call->data;
  TRY(expect_rank(call, 0, "input", shape->rank, TFP_MAX_RANK));
  if (shape->is_real) {
    TRY(read_sizes(call, 1, "fft_length", shape->rank, 0, shape->lengths));
  }
  for (int32_t i = 0; i < shape->rank; i++) {
    int64_t given = dim_of(input, i - shape->rank);
    if (!shape->is_real) {
      shape->lengths[i] = given;
    } else if (given > 0 && given < needed_length(shape, i)) {
      return INVALID(
          call, "fft_length %s needs %" PRId64 " elements on axis %d, but the input has shape %s",
          dims_text(shape->rank, shape->lengths).text, needed_length(shape, i), i - shape->rank,
          shape_text(input).text);
    }
  }
  return TFP_OK;
}

static tfp_code infer_transform(tfp_call *call) {
  struct transform_shape transform;
  struct partial_shape shape;
  TRY(resolve(call, &transform));
  shape_assign(&shape, shape_of(call->inputs[0]));
  for (int32_t i = 0; shape.rank != TFP_UNKNOWN_SIZE && i < transform.rank; i++) {
    shape.dims[shape.rank - transform.rank + i] =
        transform.is_inverse ? transform.lengths[i] : bins_of(&transform, i);
  }
  return set_shape(call, 0, shape_view(&shape));
}

static bool is_single(const tfp_tensor *tensor) {
  return tensor->dtype == TFP_FLOAT || tensor->dtype == TFP_COMPLEX64;
}

static int64_t parts_of(const tfp_tensor *tensor) {
  return is_complex(tensor) ? 2 : 1;
}

static void load(double *to, const tfp_tensor *from, int64_t first, int64_t count) {
  if (!is_single(from)) {
    memcpy(to, (const double *)from->data + first, (size_t)count * sizeof *to);
    return;
  }
  for (int64_t i = 0; i < count; i++) {
    to[i] = ((const float *)from->data)[first + i];
  }
}

static void store(const tfp_tensor *to, int64_t first, const double *from, int64_t count,
                  double scale) {
  for (int64_t i = 0; is_single(to) && i < count; i++) {
    ((float *)to->data)[first + i] = (float)(from[i] * scale);
  }
  for (int64_t i = 0; !is_single(to) && i < count; i++) {
    ((double *)to->data)[first + i] = from[i] * scale;
  }
}

static void transform_item(const void *context, const struct transform_lane *lane, int64_t item) {
  const struct job *job = context;
  const int64_t *given = job->given;
  const int64_t *used = job->used;
  for (int64_t plane = 0; plane < used[0]; plane++) {
    for (int64_t row = 0; row < used[1]; row++) {
      load(lane->in + (plane * used[1] + row) * used[2], job->input,
           ((item * given[0] + plane) * given[1] + row) * given[2], used[2]);
    }
  }
  transform_run(lane);
  store(job->output, item * job->output_size, lane->out, job->output_size, job->scale);
}

static tfp_code run_transform(tfp_call *call) {
  struct job job = {
      .input = call->inputs[0], .output = call->outputs[0], .given = {1, 1, 1}, .used = {1, 1, 1}};
  TRY(resolve(call, &job.shape));
  if (job.output->count == 0) {
    return TFP_OK;
  }
  if (job.input->count == 0) {
    memset(job.output->data, 0, (size_t)(job.output->count * element_size(job.output)));
    return TFP_OK;
  }
  int32_t rank = job.shape.rank;
  for (int32_t i = 0; i < rank; i++) {
    int64_t parts = i == rank - 1 ? parts_of(job.input) : 1;
    job.given[TRANSFORM_MOST_AXES - rank + i] = dim_of(job.input, i - rank) * parts;
    job.used[TRANSFORM_MOST_AXES - rank + i] = needed_length(&job.shape, i) * parts;
  }
  int64_t items = dims_product(job.input->dims, 0, job.input->rank - rank);
  job.output_size = job.output->count / items * parts_of(job.output);
  job.scale = job.shape.is_inverse ? 1 / (double)dims_product(job.shape.lengths, 0, rank) : 1;
  return transform_each(call, &job.shape, items, transform_item, &job);
}

#define COMPLEX_T "Tcomplex: {complex64, complex128} = DT_COMPLEX64"
#define BOTH_TYPES "Treal: {float, double} = DT_FLOAT; " COMPLEX_T
#define PHASES(...)                                                                                \
  .op.data = &(const struct transform_shape){__VA_ARGS__}, .op.infer = infer_transform,            \
  .kernel.data = &(const struct transform_shape){__VA_ARGS__}, .kernel.type_attr = "Tcomplex",     \
  .kernel.types = COMPLEX_TYPES, .kernel.run = run_transform
#define COMPLEX_FFT(name, is_inverse, rank)                                                        \
  CPU_OP(name, "input: Tcomplex", "output: Tcomplex", COMPLEX_T), PHASES(is_inverse, false, rank)
#define REAL_FFT(name, rank)                                                                       \
  CPU_OP(name, "input: Treal; fft_length: int32", "output: Tcomplex", BOTH_TYPES),                 \
      PHASES(false, true, rank)
#define INVERSE_REAL_FFT(name, rank)                                                               \
  CPU_OP(name, "input: Tcomplex; fft_length: int32", "output: Treal", BOTH_TYPES),                 \
      PHASES(true, true, rank)

static const struct cpu_op ops[] = {
    {COMPLEX_FFT("FFT", false, 1)},
    {COMPLEX_FFT("FFT2D", false, 2)},
    {COMPLEX_FFT("FFT3D", false, 3)},
    {COMPLEX_FFT("IFFT", true, 1)},
    {COMPLEX_FFT("IFFT2D", true, 2)},
    {COMPLEX_FFT("IFFT3D", true, 3)},
    {REAL_FFT("RFFT", 1)},
    {REAL_FFT("RFFT2D", 2)},
    {REAL_FFT("RFFT3D", 3)},
    {INVERSE_REAL_FFT("IRFFT", 1)},
    {INVERSE_REAL_FFT("IRFFT2D", 2)},
    {INVERSE_REAL_FFT("IRFFT3D", 3)},
};

const struct op_rows fourier_rows = {ops, COUNT_OF(ops)};
