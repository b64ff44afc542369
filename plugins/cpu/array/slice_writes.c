/* Ops that write a value to a slice of a tensor, of zeros or of a variable. */
#include "cpu/array/families.h"
#include "cpu/array/slice.h"

enum { VALUE = 4 };

static tfp_code find_view(tfp_call *call, tfp_shape whole, struct strided_view *view) {
  struct mover reader = {call, call->inputs};
  return find_strided_view(&reader, whole, view);
}

/* The value may have more axes than the slice, if they are of size 1. */
static tfp_code check_broadcast(tfp_call *call, tfp_shape slice) {
  const tfp_tensor *value = call->inputs[VALUE];
  for (int32_t back = 1; slice.rank != TFP_UNKNOWN_SIZE && back <= value->rank; back++) {
    int64_t dim = dim_of(value, -back);
    if (dim != 1 && !merge_dim(&dim, back <= slice.rank ? slice.dims[slice.rank - back] : 1)) {
      return INVALID(call, "a value of shape %s does not broadcast to a slice of shape %s",
                     shape_text(value).text, view_text(slice).text);
    }
  }
  return TFP_OK;
}

static tfp_code write_slice(tfp_call *call, const tfp_tensor *whole) {
  const tfp_tensor *value = call->inputs[VALUE];
  struct strided_view view;
  TRY(find_view(call, shape_of(whole), &view));
  TRY(check_broadcast(call, shape_view(&view.shape)));
  if (shape_count(shape_view(&view.shape)) == 0) {
    return TFP_OK;
  }
  struct region region;
  region_start(&region, view.first, 0);
  int64_t value_stride = 1;
  for (int32_t back = 1; back <= view.shape.rank; back++) {
    int64_t count = view.shape.dims[view.shape.rank - back];
    int64_t value_dim = back <= value->rank ? dim_of(value, -back) : 1;
    int64_t to = view.strides[view.shape.rank - back];
    int64_t from = value_dim == 1 ? 0 : value_stride;
    value_stride *= value_dim;
    if (to < 0) { /* a region's destination must run forwards */
      region.to += (count - 1) * to;
      region.from += (count - 1) * from;
      to = -to;
      from = -from;
    }
    region_axis(&region, count, to, from);
  }
  return copy_region(call, &region, whole->dtype, whole->data, value->data);
}

static tfp_code infer_gradient(tfp_call *call) {
  struct ints sizes;
  struct partial_shape whole;
  struct strided_view view;
  TRY(expect_rank(call, 0, "shape", 1, 1));
  TRY(read_ints(call, 0, &sizes));
  TRY(shape_from_ints(call, &whole, &sizes));
  TRY(set_shape(call, 0, shape_view(&whole)));
  TRY(find_view(call, shape_view(&whole), &view));
  return expect_shape(call, VALUE, "dy", shape_view(&view.shape));
}

static tfp_code run_gradient(tfp_call *call) {
  TRY(fill_tensor(call, call->outputs[0], &zero_element));
  return write_slice(call, call->outputs[0]);
}

static tfp_code infer_update(tfp_call *call) {
  struct strided_view view;
  TRY(find_view(call, shape_of(call->inputs[0]), &view));
  TRY(check_broadcast(call, shape_view(&view.shape)));
  return infer_like_input(call);
}

static tfp_code run_update(tfp_call *call) {
  TRY(copy_tensor(call, call->outputs[0]->data, call->inputs[0]));
  return write_slice(call, call->outputs[0]);
}

static tfp_code edit_slice(void *context, const tfp_tensor *value, tfp_status *status) {
  (void)status; /* the call's own */
  tfp_call *call = context;
  TRY(expect_variable_type(call, value, call->inputs[VALUE]->dtype));
  return write_slice(call, value);
}

static tfp_code run_assign(tfp_call *call) {
  return host->variable->edit(call->inputs[0], edit_slice, call, call->status);
}

static tfp_code infer_box_update(tfp_call *call) {
  const tfp_tensor *whole = call->inputs[0];
  const tfp_tensor *box = call->inputs[1];
  TRY(whole->rank == ANY ? TFP_OK : expect_rank(call, 1, "update", whole->rank, whole->rank));
  TRY(expect_dims(call, 2, "indices", DIMS(whole->rank)));
  for (int32_t i = 0; i < whole->rank; i++) {
    if (whole->dims[i] != ANY && dim_of(box, i) > whole->dims[i]) {
      return INVALID(call, "an update of shape %s does not fit in shape %s", shape_text(box).text,
                     shape_text(whole).text);
    }
  }
  return infer_like_input(call);
}

/* A box that would stick out is moved inside. */
static tfp_code run_box_update(tfp_call *call) {
  const tfp_tensor *whole = call->outputs[0];
  const tfp_tensor *box = call->inputs[1];
  TRY(copy_tensor(call, whole->data, call->inputs[0]));
  if (box->count == 0) {
    return TFP_OK;
  }
  struct region region;
  region_start(&region, 0, 0);
  int64_t stride = 1;
  for (int32_t i = whole->rank - 1; i >= 0; i--) {
    region.to +=
        stride * max_i64(0, min_i64(index_at(call->inputs[2], i), whole->dims[i] - box->dims[i]));
    region_axis(&region, box->dims[i], stride, region.count);
    stride *= whole->dims[i];
  }
  return copy_region(call, &region, whole->dtype, whole->data, box->data);
}

#define BOUNDS "; begin: Index; end: Index; strides: Index; "
#define ATTRS "T: type; Index: {int32, int64}; " SLICE_MASKS

static const struct cpu_op ops[] = {
    {CPU_OP("StridedSliceGrad", "shape: Index" BOUNDS "dy: T", "output: T", ATTRS),
     .op.infer = infer_gradient, .kernel.run = run_gradient},
    {CPU_OP("TensorStridedSliceUpdate", "input: T" BOUNDS "value: T", "output: T", ATTRS),
     .op.infer = infer_update, .kernel.run = run_update},
    {CPU_OP("ResourceStridedSliceAssign", "ref: resource" BOUNDS "value: T", NULL, ATTRS),
     .op.flags = TFP_OP_STATEFUL, .kernel.run = run_assign},
    {CPU_OP("StridedSliceAssign", "ref: Ref(T)" BOUNDS "value: T", "output_ref: Ref(T)", ATTRS),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_TAKES_VARIABLES, .op.infer = infer_variable_change,
     .kernel.run = run_assign},
    {CPU_OP("XlaDynamicUpdateSlice", "input: T; update: T; indices: Tindices", "output: T",
            "T: type; Tindices: {int32, int64}"),
     .op.infer = infer_box_update, .kernel.run = run_box_update},
};

const struct cpu_family slice_writes_family = {CPU_OPS(ops)};
