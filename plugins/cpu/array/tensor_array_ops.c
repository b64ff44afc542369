/* The ops on a TensorArray. Their `flow` carries no data: it only puts them in order. */
#include "cpu/array/copy.h"
#include "cpu/array/families.h"
#include "cpu/array/list.h"
#include "cpu/array/tensor_array.h"

/* The `data` of a kernel whose first input is an array. */
struct array_op {
  tfp_code (*run)(tfp_call *call, struct tensor_array *array);
};

static tfp_code run_on_array(tfp_call *call) {
  const struct array_op *op = call->data;
  const tfp_tensor *handle = call->inputs[0];
  struct tensor_array *array = handle->count == 0 ? NULL : array_of(*(tfp_object **)handle->data);
  if (array == NULL) {
    return INVALID(call, "the handle is not a TensorArray's");
  }
  pthread_mutex_lock(&array->lock);
  tfp_code code =
      array->is_closed ? INVALID(call, "the TensorArray has been closed") : op->run(call, array);
  pthread_mutex_unlock(&array->lock);
  return code;
}

static tfp_code expect_type(tfp_call *call, const struct tensor_array *array,
                            const tfp_tensor *value) {
  if (value->dtype != array->dtype) {
    return INVALID(call, "the TensorArray holds %s, not %s", host->tensor->dtype_name(array->dtype),
                   host->tensor->dtype_name(value->dtype));
  }
  return TFP_OK;
}

static tfp_shape shape_attr(const tfp_call *call, const char *name) {
  return attr_of(call->attrs, name)->shapes[0];
}

static void set_flow(tfp_call *call) {
  *(float *)call->outputs[call->output_count - 1]->data = 0;
}

/* Graphs record a handle as two elements long. Only the first is used. */
static tfp_code infer_handle(tfp_call *call) {
  TRY(set_shape(call, 0, (tfp_shape){1, (int64_t[]){2}}));
  return set_shape(call, 1, (tfp_shape){0});
}

static void set_handle(tfp_call *call, tfp_object *array) {
  tfp_object **slot = call->outputs[0]->data;
  host->tensor->object_unref(*slot);
  *slot = array;
  set_flow(call);
}

static tfp_code infer_create(tfp_call *call) {
  TRY(expect_rank(call, 0, "size", 0, 0));
  TRY(infer_handle(call));
  tfp_shape shape = shape_attr(call, "element_shape");
  return host->call->set_content(call, 0, (tfp_dtype)attr_int(call->attrs, "dtype"), shape.rank,
                                 shape.dims);
}

static tfp_code run_create(tfp_call *call) {
  tfp_object *array;
  TRY(array_create(call, index_at(call->inputs[0], 0), &array));
  set_handle(call, array);
  return TFP_OK;
}

static tfp_code find_gradient(tfp_call *call, struct tensor_array *array) {
  struct ints sizes = {0};
  if (call->input_count > 2) {
    TRY(read_ints(call, 2, &sizes));
  }
  struct partial_shape prefix;
  tfp_object *gradient;
  TRY(shape_from_ints(call, &prefix, &sizes));
  TRY(array_gradient(call, array, shape_view(&prefix), &gradient));
  set_handle(call, host->tensor->object_ref(gradient));
  return TFP_OK;
}

static tfp_code infer_write(tfp_call *call) {
  TRY(expect_rank(call, 1, "index", 0, 0));
  return infer_scalars(call);
}

static tfp_code write_one(tfp_call *call, struct tensor_array *array) {
  const tfp_tensor *value = call->inputs[2];
  TRY(expect_type(call, array, value));
  set_flow(call);
  return array_write(call, array, index_at(call->inputs[1], 0), value, 0, shape_of(value));
}

static tfp_code infer_read(tfp_call *call) {
  struct partial_shape shape;
  TRY(expect_rank(call, 1, "index", 0, 0));
  list_content_shape(call, &shape);
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code read_one(tfp_call *call, struct tensor_array *array) {
  int64_t index = index_at(call->inputs[1], 0);
  const tfp_tensor *value;
  TRY(expect_type(call, array, call->outputs[0]));
  TRY(array_peek(call, array, index, &value));
  TRY(host->call->set_output(call, 0, value));
  array_finish_read(array, index);
  return TFP_OK;
}

/* Writes the rows of `kept` at `indices`, or else runs of `lengths` rows in order. */
static tfp_code write_kept_rows(tfp_call *call, struct tensor_array *array, const tfp_tensor *kept,
                                const tfp_tensor *indices, const tfp_tensor *lengths) {
  struct partial_shape item;
  shape_assign(&item, shape_tail(shape_of(kept), indices != NULL));
  int64_t first = 0;
  for (int64_t i = 0; i < (indices != NULL ? indices : lengths)->count; i++) {
    if (indices == NULL) {
      item.dims[0] = index_at(lengths, i);
    }
    int64_t index = indices == NULL ? i : index_at(indices, i);
    TRY(array_write(call, array, index, kept, first, shape_view(&item)));
    first += shape_count(shape_view(&item));
  }
  return TFP_OK;
}

/* The tensor is kept as a whole, so that its items share at most one copy. */
static tfp_code write_rows(tfp_call *call, struct tensor_array *array, const tfp_tensor *rows,
                           const tfp_tensor *indices, const tfp_tensor *lengths) {
  tfp_tensor *kept;
  TRY(expect_type(call, array, rows));
  TRY(host->tensor->keep(rows, &kept, call->status));
  tfp_code code = write_kept_rows(call, array, kept, indices, lengths);
  host->tensor->release(kept);
  set_flow(call);
  return code;
}

static tfp_code infer_scatter(tfp_call *call) {
  TRY(expect_rank(call, 1, "indices", 1, 1));
  TRY(expect_rank(call, 2, "value", 1, TFP_MAX_RANK));
  int64_t rows = dim_of(call->inputs[2], 0);
  if (!merge_dim(&rows, call->inputs[1]->count)) {
    return INVALID(call, "the value has %" PRId64 " rows, but there are %" PRId64 " indices", rows,
                   call->inputs[1]->count);
  }
  return infer_scalars(call);
}

static tfp_code scatter(tfp_call *call, struct tensor_array *array) {
  return write_rows(call, array, call->inputs[2], call->inputs[1], NULL);
}

static tfp_code infer_split(tfp_call *call) {
  TRY(expect_rank(call, 1, "value", 1, TFP_MAX_RANK));
  TRY(expect_rank(call, 2, "lengths", 1, 1));
  return infer_scalars(call);
}

static tfp_code split(tfp_call *call, struct tensor_array *array) {
  const tfp_tensor *lengths = call->inputs[2];
  TRY(check_lengths(call, lengths, call->inputs[1]->dims[0]));
  if (lengths->count < array->count) {
    return INVALID(call, "there are %" PRId64 " lengths for a TensorArray of size %" PRId64,
                   lengths->count, array->count);
  }
  return write_rows(call, array, call->inputs[1], NULL, lengths);
}

/* Reads `count` items, at `indices` or in order, into output 0 one after another. */
static tfp_code join_items(tfp_call *call, struct tensor_array *array, const tfp_tensor *indices,
                           int64_t count, struct partial_shape *row, int64_t rows) {
  if (shape_count(shape_view(row)) == TFP_UNKNOWN_SIZE) {
    return FAIL(call->status, TFP_UNIMPLEMENTED,
                "there are no items to complete element shape %s; declare it in full",
                view_text(shape_view(row)).text);
  }
  const tfp_tensor *output;
  TRY(shape_insert(call, row, 0, rows));
  TRY(new_output(call, 0, shape_view(row), &output));
  for (int64_t i = 0, first = 0; i < count; i++) {
    int64_t index = indices == NULL ? i : index_at(indices, i);
    const tfp_tensor *item;
    TRY(array_peek(call, array, index, &item));
    TRY(item->count == 0 ? TFP_OK : copy_tensor(call, element_at(output, first), item));
    first += item->count;
    array_finish_read(array, index);
  }
  return TFP_OK;
}

static tfp_code infer_gather(tfp_call *call) {
  struct partial_shape shape;
  TRY(expect_rank(call, 1, "indices", 1, 1));
  list_content_shape(call, &shape);
  TRY(merge_item_shape(call, &shape, shape_attr(call, "element_shape")));
  TRY(shape_insert(call, &shape, 0, call->inputs[1]->count));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code gather(tfp_call *call, struct tensor_array *array) {
  const tfp_tensor *indices = call->inputs[1];
  struct partial_shape shape;
  TRY(expect_type(call, array, call->outputs[0]));
  TRY(merge_item_shape(call, &array->element_shape, shape_attr(call, "element_shape")));
  shape_assign(&shape, shape_view(&array->element_shape));
  for (int64_t i = 0; i < indices->count; i++) {
    const tfp_tensor *item;
    TRY(array_peek(call, array, index_at(indices, i), &item));
    TRY(merge_item_shape(call, &shape, shape_of(item)));
  }
  return join_items(call, array, indices, indices->count, &shape, indices->count);
}

static tfp_code infer_concat(tfp_call *call) {
  struct partial_shape shape;
  shape_assign(&shape, shape_attr(call, "element_shape_except0"));
  TRY(shape_insert(call, &shape, 0, TFP_UNKNOWN_SIZE));
  TRY(set_shape(call, 0, shape_view(&shape)));
  return set_shape(call, 1, (tfp_shape){1});
}

static tfp_code concat(tfp_call *call, struct tensor_array *array) {
  struct partial_shape row;
  const tfp_tensor *lengths;
  int64_t rows = 0;
  shape_assign(&row, shape_attr(call, "element_shape_except0"));
  TRY(expect_type(call, array, call->outputs[0]));
  TRY(new_output(call, 1, (tfp_shape){1, &array->count}, &lengths));
  for (int64_t i = 0; i < array->count; i++) {
    const tfp_tensor *item;
    TRY(array_peek(call, array, i, &item));
    if (item->rank == 0) {
      return INVALID(call, "scalar items cannot be concatenated; gather them");
    }
    TRY(merge_item_shape(call, &row, shape_tail(shape_of(item), 1)));
    TRY(dim_add(call, &rows, item->dims[0]));
    index_set(lengths, i, item->dims[0]);
  }
  return join_items(call, array, NULL, array->count, &row, rows);
}

static tfp_code count_items(tfp_call *call, struct tensor_array *array) {
  index_set(call->outputs[0], 0, array->count);
  return TFP_OK;
}

static tfp_code close_array(tfp_call *call, struct tensor_array *array) {
  (void)call;
  array_close(array);
  return TFP_OK;
}

#define ARRAY_OP(infer_function, function, kernel_flags)                                           \
  .op.flags = TFP_OP_STATEFUL, .op.infer = (infer_function), .kernel.flags = (kernel_flags),       \
  .kernel.run = run_on_array, .kernel.data = &(const struct array_op) {                            \
    function                                                                                       \
  }
#define ANY_SHAPE "shape = { unknown_rank: true }"

static const struct cpu_op ops[] = {
    {CPU_OP("TensorArrayV3", "size: int32", "handle: resource; flow: float",
            "dtype: type; element_shape: " ANY_SHAPE "; dynamic_size: bool = false; "
            "clear_after_read: bool = true; identical_element_shapes: bool = false; "
            "tensor_array_name: string = ''"),
     .op.flags = TFP_OP_STATEFUL, .op.infer = infer_create, .kernel.run = run_create},
    {CPU_OP("TensorArrayGradV3", "handle: resource; flow_in: float",
            "grad_handle: resource; flow_out: float", "source: string"),
     ARRAY_OP(infer_handle, find_gradient, 0)},
    {CPU_OP("TensorArrayGradWithShape", "handle: resource; flow_in: float; shape_to_prepend: int32",
            "grad_handle: resource; flow_out: float", "source: string"),
     ARRAY_OP(infer_handle, find_gradient, 0)},
    {CPU_OP("TensorArrayWriteV3", "handle: resource; index: int32; value: T; flow_in: float",
            "flow_out: float", "T: type"),
     ARRAY_OP(infer_write, write_one, 0)},
    {CPU_OP("TensorArrayReadV3", "handle: resource; index: int32; flow_in: float", "value: dtype",
            "dtype: type"),
     ARRAY_OP(infer_read, read_one, TFP_KERNEL_SETS_OUTPUTS)},
    {CPU_OP("TensorArrayScatterV3", "handle: resource; indices: int32; value: T; flow_in: float",
            "flow_out: float", "T: type"),
     ARRAY_OP(infer_scatter, scatter, 0)},
    {CPU_OP("TensorArraySplitV3", "handle: resource; value: T; lengths: int64; flow_in: float",
            "flow_out: float", "T: type"),
     ARRAY_OP(infer_split, split, 0)},
    {CPU_OP("TensorArrayGatherV3", "handle: resource; indices: int32; flow_in: float",
            "value: dtype", "dtype: type; element_shape: " ANY_SHAPE),
     ARRAY_OP(infer_gather, gather, TFP_KERNEL_SETS_OUTPUTS)},
    {CPU_OP("TensorArrayConcatV3", "handle: resource; flow_in: float",
            "value: dtype; lengths: int64", "dtype: type; element_shape_except0: " ANY_SHAPE),
     ARRAY_OP(infer_concat, concat, TFP_KERNEL_SETS_OUTPUTS)},
    {CPU_OP("TensorArraySizeV3", "handle: resource; flow_in: float", "size: int32", NULL),
     ARRAY_OP(infer_scalars, count_items, 0)},
    {CPU_OP("TensorArrayCloseV3", "handle: resource", NULL, NULL), ARRAY_OP(NULL, close_array, 0)},
};

const struct cpu_family tensor_array_family = {CPU_OPS(ops)};
