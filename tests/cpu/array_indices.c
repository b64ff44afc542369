/* Gathers, scatters, masks and image resizing. */
#include "cpu/array_reference.h"

#include <math.h>

struct gathering {
  TF_Tensor *indices;
  int batch_rank;
  int axis;
};

/* The indices have one axis after those of the batch. */
static bool gathered(struct dims *position, const void *context) {
  const struct gathering *gathering = context;
  struct dims at = *position;
  at.size[gathering->batch_rank] = position->size[gathering->axis];
  position->size[gathering->axis] =
      (int64_t)value_at(gathering->indices, index_of(dims_of(gathering->indices), at));
  return true;
}

static void try_gather(void) {
  struct dims shape = random_shape(1);
  TF_Tensor *params = random_elements(random_type(), shape);
  int axis = (int)random_int(0, shape.rank - 1);
  struct gathering gathering = {NULL, (int)random_int(0, axis), axis};
  int64_t rows = shape.size[axis];
  shape.size[axis] = random_int(rows, 2 * rows);
  struct dims index_shape = shape;
  index_shape.rank = gathering.batch_rank + 1;
  index_shape.size[gathering.batch_rank] = shape.size[axis];
  gathering.indices =
      random_tensor(random_int(0, 1) ? TF_INT32 : TF_INT64, index_shape, 0, (double)rows - 1);
  CHECK_OP(rearranged(params, shape, gathered, &gathering), "GatherV2", IN(params),
           IN(gathering.indices), IN(I32(SCALAR, either_end(axis, shape.rank))),
           ATTR_INT("batch_dims", gathering.batch_rank));
}

static void gathers(void **state) {
  (void)state;
  for_random_cases(try_gather);
  TF_Tensor *x = iota(TF_INT32, SHAPE(3));
  CHECK_OP(I32(SCALAR, 2), "Gather", IN(x), IN(I32(SCALAR, 2)));
  CHECK_OP(I32(SHAPE(2, 1), 2, 1), "Gather", IN(x), IN(I64(SHAPE(2, 1), 2, 1)));
  CHECK_INVALID("indices[1] = 3", "Gather", IN(x), IN(VECTOR(0, 3)));
  CHECK_INVALID("indices[0] = -1", "Gather", IN(x), IN(VECTOR(-1)));
  CHECK_INVALID("batch dimension 0", "GatherV2", IN(zeros(TF_FLOAT, SHAPE(2, 3))),
                IN(zeros(TF_INT32, SHAPE(3, 1))), IN(I32(SCALAR, 1)), ATTR_INT("batch_dims", 1));
}

static void gathers_from_variables(void **state) {
  (void)state;
  TF_Output table =
      OP("VarHandleOp", ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", SHAPE(-1, 2)));
  TF_Output rows = OP("ResourceGather", IN(table), FED(VECTOR(2, 0)), ATTR_TYPE("dtype", TF_FLOAT));
  assert_static_shape(rows, SHAPE(2, 2));
  RUN_TARGETS(OP("AssignVariableOp", IN(table), CONSTANT(iota(TF_FLOAT, SHAPE(3, 2)))));
  assert_tensor(fetch(rows), F32(SHAPE(2, 2), 4, 5, 0, 1));
  assert_tensor(fetch(OP("VariableShape", IN(table))), VECTOR(3, 2));
  TF_Output wrong = OP("ResourceGather", IN(table), FED(VECTOR(0)), ATTR_TYPE("dtype", TF_DOUBLE));
  assert_error(TRY_FETCH(wrong).status, TF_INVALID_ARGUMENT, "float32");
  RUN_TARGETS(OP("AssignVariableOp", IN(table), CONSTANT(zeros(TF_FLOAT, SHAPE(2, 2)))));
  assert_error(TRY_FETCH(rows).status, TF_INVALID_ARGUMENT, "indices[0] = 2");
}

static void try_tuples(void) {
  struct dims shape = random_shape(1);
  if (dims_count(shape) == 0) {
    return;
  }
  struct dims head = shape;
  head.rank = (int)random_int(1, shape.rank);
  int64_t count = random_int(0, 6);
  int64_t width = dims_count(shape) / dims_count(head);
  struct dims part_shape = {shape.rank - head.rank + 1, {count}};
  for (int i = 1; i < part_shape.rank; i++) {
    part_shape.size[i] = shape.size[head.rank + i - 1];
  }
  TF_DataType dtype = random_type();
  TF_Tensor *x = random_elements(dtype, shape);
  TF_Tensor *updates = random_elements(dtype, part_shape);
  TF_Tensor *indices = zeros(TF_INT32, SHAPE(count, head.rank));
  TF_Tensor *picked = zeros(dtype, part_shape);
  TF_Tensor *updated = reshaped(x, shape);
  for (int64_t i = 0; i < count; i++) {
    int64_t row = random_int(0, dims_count(head) - 1);
    for (int j = 0; j < head.rank; j++) {
      set_value_at(indices, i * head.rank + j, (double)position_of(head, row).size[j]);
    }
    for (int64_t j = 0; j < width; j++) {
      copy_element(picked, i * width + j, x, row * width + j);
      copy_element(updated, row * width + j, updates, i * width + j);
    }
  }
  CHECK_OP(picked, "GatherNd", IN(x), IN(indices));
  CHECK_OP(updated, "TensorScatterUpdate", IN(x), IN(indices), IN(updates));
}

static void indexes_by_tuples(void **state) {
  (void)state;
  for_random_cases(try_tuples);
  TF_Tensor *x = F32(SHAPE(2), 5, 6);
  TF_Tensor *beyond = I32(SHAPE(2, 1), 2, 0);
  CHECK_INVALID("has 2", "GatherNd", IN(x), IN(beyond));
  CHECK_INVALID("too long", "GatherNd", IN(x), IN(VECTOR(0, 0)));
  CHECK_INVALID("has 2", "ScatterNd", IN(beyond), IN(x), IN(VECTOR(2)));
  CHECK_INVALID("updates", "ScatterNd", IN(beyond), IN(F32(SHAPE(3), 1)), IN(VECTOR(4)));
  struct node_part ignore = ATTR_STRING("bad_indices_policy", "IGNORE");
  CHECK_OP(F32(SHAPE(2), 0, 5), "GatherNd", IN(x), IN(beyond), ignore);
  CHECK_OP(F32(SHAPE(2), 6, 6), "TensorScatterUpdate", IN(x), IN(beyond), IN(x), ignore);
  const TF_DataType types[] = {TF_FLOAT, TF_DOUBLE, TF_HALF, TF_INT8, TF_INT64};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
    CHECK_OP(VALUES(types[i], SHAPE(3), 2, 0, 5), "ScatterNd", IN(I32(SHAPE(3, 1), 2, 0, 2)),
             IN(VALUES(types[i], SHAPE(3), 1, 2, 4)), IN(VECTOR(3)));
  }
}

static void makes_and_reads_masks(void **state) {
  (void)state;
  TF_Tensor *on = F32(SCALAR, 5);
  TF_Tensor *off = F32(SCALAR, 1);
  TF_Tensor *depth = I32(SCALAR, 2);
  CHECK_OP(F32(SHAPE(3, 2), 1, 5, 1, 1, 1, 1), "OneHot", IN(VECTOR(1, -1, 2)), IN(depth), IN(on),
           IN(off));
  CHECK_OP(F32(SHAPE(2, 3), 1, 5, 1, 5, 1, 5), "OneHot", IN(VECTOR(1, 0, 1)), IN(depth), IN(on),
           IN(off), ATTR_INT("axis", 0));
  CHECK_INVALID("depth -1", "OneHot", IN(VECTOR(0)), IN(I32(SCALAR, -1)), IN(on), IN(off));

  CHECK_OP(I64(SHAPE(2, 2), 0, 1, 1, 1), "Where", IN(F32(SHAPE(2, 2), -0.0, NAN, 0, -1)));
  CHECK_OP(I64(SHAPE(1, 1), 1), "Where", IN(INTEGERS(TF_INT8, SHAPE(2), 0, -128)));
  CHECK_OP(zeros(TF_INT64, SHAPE(0, 1)), "Where", IN(BOOLS(SHAPE(3), 0)));
  CHECK_INVALID("at least 1", "Where", IN(BOOLS(SCALAR, 1)));

  TF_Tensor *x = F32(SHAPE(2, 2, 3), 1);
  CHECK_OP(F32(SHAPE(2, 2, 3), 1, 1, 0, 0, 1, 1, 1, 1, 0, 0, 1, 1), "MatrixBandPart", IN(x),
           IN(I32(SCALAR, 0)), IN(I32(SCALAR, 1)));
  CHECK_OP(F32(SHAPE(3, 1), 1, 1, 0), "MatrixBandPart", IN(F32(SHAPE(3, 1), 1)), IN(I32(SCALAR, 1)),
           IN(I32(SCALAR, -1)));
  CHECK_INVALID("too large", "MatrixBandPart", IN(x), IN(I32(SCALAR, 3)), IN(I32(SCALAR, 0)));
}

static void resizes_in_each_mode(void **state) {
  (void)state;
  TF_Tensor *x = INTEGERS(TF_UINT8, SHAPE(1, 1, 2, 1), 0, 12);
  TF_Tensor *size = VECTOR(1, 4);
  struct dims shape = SHAPE(1, 1, 4, 1);
  struct node_part corners = ATTR_BOOL("align_corners", true);
  struct node_part centers = ATTR_BOOL("half_pixel_centers", true);
  CHECK_OP(F32(shape, 0, 6, 12, 12), "ResizeBilinear", IN(x), IN(size));
  CHECK_OP_CLOSE(F32(shape, 0, 4, 8, 12), 1e-6, "ResizeBilinear", IN(x), IN(size), corners);
  CHECK_OP(F32(shape, 0, 3, 9, 12), "ResizeBilinear", IN(x), IN(size), centers);
  CHECK_OP(F32(shape, 0, 3, 9, 12), "ResizeBilinear", IN(F64(SHAPE(1, 1, 2, 1), 0, 12)), IN(size),
           centers);
  TF_Tensor *wide = iota(TF_INT32, SHAPE(1, 1, 6, 1));
  CHECK_OP(I32(shape, 0, 1, 3, 4), "ResizeNearestNeighbor", IN(wide), IN(size));
  CHECK_OP(I32(shape, 0, 2, 3, 5), "ResizeNearestNeighbor", IN(wide), IN(size), centers);
  CHECK_OP(I32(SHAPE(1, 1, 3, 1), 0, 3, 5), "ResizeNearestNeighbor", IN(wide), IN(VECTOR(1, 3)),
           corners);
  TF_Tensor *infinite = F32(shape, INFINITY);
  CHECK_OP(infinite, "ResizeBilinear", IN(infinite), IN(size));
  CHECK_INVALID("both", "ResizeBilinear", IN(x), IN(size), corners, centers);
  CHECK_INVALID("at least 1", "ResizeNearestNeighbor", IN(x), IN(VECTOR(0, 1)));
}

/* With its corners aligned, a plane stays a plane. */
static TF_Tensor *sloping_images(struct dims shape) {
  TF_Tensor *images = zeros(TF_FLOAT, shape);
  for (int64_t i = 0; i < dims_count(shape); i++) {
    struct dims at = position_of(shape, i);
    set_value_at(images, i,
                 (double)(at.size[0] - at.size[3]) +
                     3.0 * (double)at.size[1] / (double)(shape.size[1] - 1) -
                     7.0 * (double)at.size[2] / (double)(shape.size[2] - 1));
  }
  return images;
}

static void resizes_planes_into_planes(void **state) {
  (void)state;
  use_threads(3);
  for (int i = 0; i < 12; i++) {
    struct dims from = SHAPE(2, random_int(2, 40), random_int(2, 40), i + 1);
    struct dims to = SHAPE(2, random_int(2, 90), random_int(2, 90), i + 1);
    test_case("%s to %s", dims_text(from), dims_text(to));
    CHECK_OP_CLOSE(sloping_images(to), 1e-5, "ResizeBilinear", IN(sloping_images(from)),
                   IN(VECTOR(to.size[1], to.size[2])), ATTR_BOOL("align_corners", true));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(gathers),
      TEST(gathers_from_variables),
      TEST(indexes_by_tuples),
      TEST(makes_and_reads_masks),
      TEST(resizes_in_each_mode),
      TEST(resizes_planes_into_planes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
