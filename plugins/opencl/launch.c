/* The launches that sdk/accelerator asks for. */
#include "opencl/opencl.h"

#include <clblast_c.h>

/* A convolution's patches are multiplied in parts of about this size. */
enum { PATCH_BYTES = 16 << 20 };

const unsigned accelerator_turned_filters = 0;

static cl_int set_arguments(cl_kernel kernel, const struct stream *stream,
                            const struct dispatch *dispatch) {
  struct offsets offsets;
  cl_mem buffers[BUFFERS + 1] = {[BUFFERS] = stream->fault};
  for (int32_t i = 0; i < BUFFERS; i++) {
    buffers[i] = dispatch->buffers[i].memory;
    offsets.bytes[i] = buffers[i] == NULL ? 0 : (i64)dispatch->buffers[i].offset;
  }
  cl_int result = clSetKernelArg(kernel, BUFFERS + 1, sizeof offsets, &offsets);
  for (cl_uint i = 0; result == CL_SUCCESS && i <= BUFFERS; i++) {
    result = clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
  }
  return result != CL_SUCCESS
             ? result
             : clSetKernelArg(kernel, BUFFERS + 2, dispatch->size, &dispatch->parameters);
}

static tfp_code queue_function(struct device *device, struct stream *stream,
                               const struct dispatch *dispatch, tfp_status *status) {
  cl_kernel *kernel = &device->kernels[dispatch->entry];
  if (*kernel == NULL) {
    TRY(build_kernel(device, dispatch->entry, kernel, status));
  }
  TRY(check_cl(set_arguments(*kernel, stream, dispatch), "set a kernel's arguments", status));
  stream->may_have_fault |= dispatch_may_fault(dispatch);
  size_t group = GROUP_SIZE;
  size_t items = (size_t)dispatch->groups * group;
  return check_cl(
      clEnqueueNDRangeKernel(stream->queue, *kernel, 1, NULL, &items, &group, 0, NULL, NULL),
      "queue a kernel", status);
}

tfp_code launch_function(tfp_call *call, const struct dispatch *dispatch) {
  struct device *device = call->device;
  pthread_mutex_lock(&device->launching);
  tfp_code code = queue_function(device, call->stream, dispatch, call->status);
  pthread_mutex_unlock(&device->launching);
  return code;
}

/* A batch of matrices, in CLBlast's terms. */
struct operand {
  cl_mem memory;
  CLBlastTranspose transpose;
  size_t offset;
  size_t line;
  size_t step;
};

static struct operand operand_of(struct matrices matrices) {
  return (struct operand){matrices.start.memory,
                          matrices.transposed ? CLBlastTransposeYes : CLBlastTransposeNo,
                          matrices.start.offset / sizeof(float), (size_t)matrices.line_stride,
                          (size_t)matrices.batch_stride};
}

static bool suits_32_bits(struct operand operand, int64_t batch, int64_t rows, int64_t columns) {
  size_t lines = (size_t)(operand.transpose == CLBlastTransposeYes ? columns : rows);
  return operand.offset + (size_t)(batch - 1) * operand.step + lines * operand.line <= INT32_MAX;
}

/* CLBlast would otherwise allocate its own working memory for every product. */
static tfp_code multiply_one(tfp_call *call, const size_t *sizes, struct operand a,
                             struct operand b, struct operand c) {
  struct device *device = call->device;
  cl_command_queue *queue = &((struct stream *)call->stream)->queue;
  size_t size = 0;
  void *room = NULL;
  CLBlastStatusCode result = CLBlastSGemmTempBufferSize(
      CLBlastLayoutRowMajor, a.transpose, b.transpose, sizes[0], sizes[1], sizes[2], a.offset,
      a.line, b.offset, b.line, c.offset, c.line, queue, &size);
  TRY(check_cl(result, "plan a product with CLBlast", call->status));
  if (size > 0) {
    TRY(memory_pool_allocate(device->pool, call->stream, size, &room, call->status));
  }
  result = CLBlastSgemmWithTempBuffer(CLBlastLayoutRowMajor, a.transpose, b.transpose, sizes[0],
                                      sizes[1], sizes[2], 1, a.memory, a.offset, a.line, b.memory,
                                      b.offset, b.line, 0, c.memory, c.offset, c.line, queue, NULL,
                                      room);
  if (size > 0) {
    memory_pool_deallocate(device->pool, call->stream, room, size);
  }
  return check_cl(result, "multiply with CLBlast", call->status);
}

static tfp_code multiply(tfp_call *call, const struct product *product) {
  struct operand a = operand_of(product->left);
  struct operand b = operand_of(product->right);
  struct operand c = operand_of((struct matrices){product->result, false, product->columns,
                                                  product->rows * product->columns});
  if (!suits_32_bits(a, product->batch, product->rows, product->depth) ||
      !suits_32_bits(b, product->batch, product->depth, product->columns) ||
      !suits_32_bits(c, product->batch, product->rows, product->columns)) {
    return FAIL(call->status, TFP_UNIMPLEMENTED,
                "CLBlast reaches only the first 8 GiB of a buffer; use a smaller batch");
  }
  const size_t sizes[] = {(size_t)product->rows, (size_t)product->columns, (size_t)product->depth};
  if (product->batch == 1) {
    return multiply_one(call, sizes, a, b, c);
  }
  CLBlastStatusCode result = CLBlastSgemmStridedBatched(
      CLBlastLayoutRowMajor, a.transpose, b.transpose, sizes[0], sizes[1], sizes[2], 1, a.memory,
      a.offset, a.line, a.step, b.memory, b.offset, b.line, b.step, 0, c.memory, c.offset, c.line,
      c.step, (size_t)product->batch, &((struct stream *)call->stream)->queue, NULL);
  return check_cl(result, "multiply with CLBlast", call->status);
}

tfp_code launch_product(tfp_call *call, const struct product *product) {
  TRY(multiply(call, product));
  return launch_finish(call, &product->finish, product->result,
                       product->batch * product->rows * product->columns);
}

static bool is_product(const struct convolution *conv) {
  return !conv->transposed && conv->groups == 1;
}

/* Whether the source is its own patches. */
static bool is_pointwise(const struct convolution *conv) {
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    const struct window_axis *axis = &conv->window.axes[i];
    if (axis->size != 1 || axis->stride != 1 || axis->input != axis->output) {
      return false;
    }
  }
  return true;
}

static int64_t depth_of(const struct convolution *conv) {
  return window_taps(&conv->window) * conv->source.channels;
}

static int64_t pixels_of(const struct convolution *conv) {
  return conv->result.batch * image_pixels(&conv->result);
}

static int64_t pixels_at_once(const struct convolution *conv) {
  int64_t most = max_i64(PATCH_BYTES / (int64_t)sizeof(float) / depth_of(conv), 1);
  return is_pointwise(conv) ? pixels_of(conv) : min_i64(pixels_of(conv), most);
}

tfp_code plan_convolution(tfp_call *call, struct convolution_launch *launch,
                          uint64_t *scratch_bytes) {
  (void)call;
  const struct convolution *conv = &launch->geometry;
  bool has_patches = is_product(conv) && !is_pointwise(conv);
  *scratch_bytes =
      has_patches ? (uint64_t)(pixels_at_once(conv) * depth_of(conv)) * sizeof(float) : 0;
  return TFP_OK;
}

tfp_code launch_convolution(tfp_call *call, const struct convolution_launch *launch) {
  const struct convolution *conv = &launch->geometry;
  if (!is_product(conv)) {
    return launch_direct_convolution(call, launch);
  }
  int64_t columns = conv->result.channels;
  struct product part = {
      1,
      0,
      columns,
      depth_of(conv),
      {is_pointwise(conv) ? launch->source : launch->scratch, false, depth_of(conv)},
      {launch->filter, false, columns},
      launch->result};
  for (int64_t first = 0; first < pixels_of(conv); first += part.rows) {
    part.rows = min_i64(pixels_at_once(conv), pixels_of(conv) - first);
    if (!is_pointwise(conv)) {
      TRY(launch_patches(call, launch, first, part.rows));
    }
    TRY(multiply(call, &part));
    part.result.offset += (uint64_t)(part.rows * columns) * sizeof(float);
  }
  return launch_finish(call, &launch->finish, launch->result, image_count(&conv->result));
}
