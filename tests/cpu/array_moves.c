/* The ops of the strided-copy engine, against element-by-element references. */
#include "cpu/array_reference.h"

static bool permuted(struct dims *position, const void *context) {
  const struct dims *perm = context;
  struct dims given = *position;
  for (int i = 0; i < perm->rank; i++) {
    position->size[perm->size[i]] = given.size[i];
  }
  return true;
}

static void try_transpose(void) {
  struct dims shape = random_shape(0);
  struct dims perm = shape;
  for (int i = 0; i < shape.rank; i++) {
    int64_t other = random_int(0, i);
    perm.size[i] = perm.size[other];
    perm.size[other] = i;
  }
  struct dims result = shape;
  for (int i = 0; i < shape.rank; i++) {
    result.size[i] = shape.size[perm.size[i]];
  }
  TF_Tensor *x = random_elements(random_type(), shape);
  CHECK_OP(rearranged(x, result, permuted, &perm), "Transpose", IN(x), IN(vector_of(perm)));
}

static void transposes(void **state) {
  (void)state;
  for_random_cases(try_transpose);
  struct dims swap = SHAPE(1, 0);
  for (int64_t rows = 63; rows < 70; rows++) {
    TF_Tensor *x = iota(TF_FLOAT, SHAPE(rows, 132 - rows));
    CHECK_OP(rearranged(x, SHAPE(132 - rows, rows), permuted, &swap), "Transpose", IN(x),
             IN(vector_of(swap)));
  }
  TF_Tensor *x = zeros(TF_FLOAT, SHAPE(2, 3));
  CHECK_INVALID("more than once", "Transpose", IN(x), IN(VECTOR(1, 1)));
  CHECK_INVALID("axis 2", "Transpose", IN(x), IN(VECTOR(0, 2)));
  CHECK_INVALID("[2,3]", "Transpose", IN(x), IN(VECTOR(0)));
}

/* Along each axis, the source is (start + position * step) modulo the input's size. */
struct walk {
  struct dims input;
  struct dims start;
  struct dims step;
};

static bool walked(struct dims *position, const void *context) {
  const struct walk *walk = context;
  for (int i = 0; i < position->rank; i++) {
    int64_t size = walk->input.size[i];
    int64_t source = walk->start.size[i] + position->size[i] * walk->step.size[i];
    position->size[i] = (source % size + size) % size;
  }
  return true;
}

static struct walk plain_walk(struct dims shape) {
  struct walk walk = {shape, {shape.rank}, {shape.rank}};
  for (int i = 0; i < shape.rank; i++) {
    walk.step.size[i] = 1;
  }
  return walk;
}

static void try_slices(void) {
  struct dims shape = random_shape(0);
  TF_Tensor *x = random_elements(random_type(), shape);
  struct walk walk = plain_walk(shape);
  struct dims size = shape;
  struct dims end = shape;
  for (int i = 0; i < shape.rank; i++) {
    walk.start.size[i] = random_int(0, 1) * random_int(0, shape.size[i] / 2);
    size.size[i] -= walk.start.size[i] + random_int(0, 1) * (shape.size[i] / 3);
  }
  CHECK_OP(box_of(x, walk.start, size), "Slice", IN(x), IN(vector_of(walk.start)),
           IN(vector_of(size)));
  int64_t end_mask = 0;
  for (int i = 0; i < shape.rank; i++) {
    walk.step.size[i] = random_int(1, 3);
    end.size[i] = walk.start.size[i] + size.size[i];
    if (size.size[i] > 0 && random_int(0, 2) == 0) {
      int64_t last = end.size[i] - 1;
      end.size[i] = walk.start.size[i] - 1;
      end_mask |= end.size[i] < 0 ? 1 << i : 0;
      walk.start.size[i] = last - shape.size[i];
      size.size[i] = (size.size[i] - 1) / walk.step.size[i] + 1;
      walk.step.size[i] *= -1;
    } else {
      size.size[i] = (size.size[i] + walk.step.size[i] - 1) / walk.step.size[i];
    }
  }
  CHECK_OP(rearranged(x, size, walked, &walk), "StridedSlice", IN(x), IN(vector_of(walk.start)),
           IN(vector_of(end)), IN(vector_of(walk.step)), ATTR_INT("end_mask", end_mask));
}

static void slices(void **state) {
  (void)state;
  for_random_cases(try_slices);
  TF_Tensor *x = iota(TF_FLOAT, SHAPE(2, 3));
  CHECK_OP(F32(SHAPE(1, 2), 4, 5), "Slice", IN(x), IN(VECTOR(1, 1)), IN(VECTOR(-1, -1)));
  CHECK_INVALID("size[1] = 3", "Slice", IN(x), IN(VECTOR(0, 1)), IN(VECTOR(1, 3)));
  CHECK_INVALID("begin[0] = -1", "Slice", IN(x), IN(VECTOR(-1, 0)), IN(VECTOR(1, 1)));
}

static void slices_like_python(void **state) {
  (void)state;
  TF_Tensor *x = iota(TF_INT32, SHAPE(2, 2, 3));
  /* x[None, ..., -1] */
  CHECK_OP(I32(SHAPE(1, 2, 2), 2, 5, 8, 11), "StridedSlice", IN(x), IN(VECTOR(0, 0, -1)),
           IN(VECTOR(0, 0, 0)), IN(VECTOR(1, 1, 1)), ATTR_INT("new_axis_mask", 1),
           ATTR_INT("ellipsis_mask", 2), ATTR_INT("shrink_axis_mask", 4));
  /* The extremes that converters write for open ends. */
  TF_Tensor *row = iota(TF_FLOAT, SHAPE(3));
  TF_Tensor *lowest = I64(SHAPE(1), INT64_MIN);
  TF_Tensor *highest = I64(SHAPE(1), INT64_MAX);
  CHECK_OP(F32(SHAPE(3), 2, 1, 0), "StridedSlice", IN(row), IN(highest), IN(lowest),
           IN(I64(SHAPE(1), -1)));
  CHECK_OP(F32(SHAPE(1), 2), "StridedSlice", IN(row), IN(highest), IN(lowest), IN(lowest));
  TF_Tensor *one = INTEGERS(TF_INT16, SHAPE(1), 1);
  CHECK_OP(F32(SHAPE(2), 1, 2), "StridedSlice", IN(row), IN(one), IN(one), IN(one),
           ATTR_INT("end_mask", 1));
  CHECK_INVALID("zero", "StridedSlice", IN(row), IN(VECTOR(0)), IN(VECTOR(1)), IN(VECTOR(0)));
  CHECK_INVALID("index 3", "StridedSlice", IN(row), IN(VECTOR(3)), IN(VECTOR(4)), IN(VECTOR(1)),
                ATTR_INT("shrink_axis_mask", 1));
  TF_Tensor *pair = VECTOR(1, 1);
  CHECK_INVALID("too many", "StridedSlice", IN(row), IN(pair), IN(pair), IN(pair));
  CHECK_INVALID("ellipsis", "StridedSlice", IN(x), IN(pair), IN(pair), IN(pair),
                ATTR_INT("ellipsis_mask", 3));
}

static void try_reverse_and_roll(void) {
  struct dims shape = random_shape(1);
  TF_Tensor *x = random_elements(random_type(), shape);
  struct walk reverse = plain_walk(shape);
  struct walk roll = plain_walk(shape);
  struct dims axes = {0};
  struct dims shifts = {0};
  for (int i = 0; i < shape.rank; i++) {
    if (random_int(0, 1)) {
      axes.size[axes.rank++] = either_end(i, shape.rank);
      reverse.start.size[i] = reverse.step.size[i] = -1;
      roll.start.size[i] = random_int(-20, 20);
      shifts.size[shifts.rank++] = -roll.start.size[i];
    }
  }
  CHECK_OP(rearranged(x, shape, walked, &reverse), "ReverseV2", IN(x), IN(vector_of(axes)));
  CHECK_OP(rearranged(x, shape, walked, &roll), "Roll", IN(x), IN(vector_of(shifts)),
           IN(vector_of(axes)));
}

static void reverses_and_rolls(void **state) {
  (void)state;
  for_random_cases(try_reverse_and_roll);
  TF_Tensor *x = iota(TF_FLOAT, SHAPE(2, 3));
  CHECK_INVALID("more than once", "ReverseV2", IN(x), IN(VECTOR(1, -1)));
  CHECK_OP(F32(SHAPE(2, 3), 1, 0, 2, 5, 4, 3), "ReverseSequence", IN(x), IN(VECTOR(2, 3)),
           ATTR_INT("seq_dim", 1));
  CHECK_OP(F32(SHAPE(2, 3), 3, 1, 2, 0, 4, 5), "ReverseSequence", IN(x), IN(VECTOR(2, 0, 1)),
           ATTR_INT("seq_dim", 0), ATTR_INT("batch_dim", 1));
  CHECK_INVALID("= 4", "ReverseSequence", IN(x), IN(VECTOR(2, 4)), ATTR_INT("seq_dim", 1));
}

static void try_repeats(void) {
  struct dims shape = random_shape(0);
  struct dims part = shape;
  struct dims multiples = shape;
  for (int i = 0; i < shape.rank; i++) {
    part.size[i] = random_int(0, 1) ? 1 : shape.size[i];
  }
  TF_Tensor *x = random_elements(random_type(), part);
  struct walk walk = plain_walk(part);
  CHECK_OP(rearranged(x, shape, walked, &walk), "BroadcastTo", IN(x), IN(vector_of(shape)));
  for (int i = 0; i < shape.rank; i++) {
    multiples.size[i] = part.size[i] == 1 ? shape.size[i] : random_int(1, 2);
    shape.size[i] = part.size[i] * multiples.size[i];
  }
  CHECK_OP(rearranged(x, shape, walked, &walk), "Tile", IN(x), IN(vector_of(multiples)));
}

static void repeats(void **state) {
  (void)state;
  for_random_cases(try_repeats);
  TF_Tensor *x = F32(SHAPE(2), 1, 2);
  CHECK_OP(F32(SHAPE(2, 2), 1, 2, 1, 2), "BroadcastTo", IN(x), IN(VECTOR(2, 2)));
  CHECK_OP(F32(SHAPE(3, 9001), 1.5), "Fill", IN(VECTOR(3, 9001)), IN(F32(SCALAR, 1.5)));
  CHECK_OP(STRINGS(SHAPE(2), "a"), "Fill", IN(VECTOR(2)), IN(STRINGS(SCALAR, "a")));
  CHECK_OP(STRINGS(SHAPE(2), ""), "ZerosLike", IN(STRINGS(SHAPE(2), "a")));
  const TF_DataType types[] = {TF_BOOL, TF_UINT16, TF_INT32, TF_HALF, TF_BFLOAT16, TF_DOUBLE};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
    CHECK_OP(VALUES(types[i], SHAPE(5), 1), "OnesLike", IN(zeros(types[i], SHAPE(5))));
    CHECK_OP(zeros(types[i], SHAPE(5)), "ZerosLike", IN(VALUES(types[i], SHAPE(5), 1)));
  }
  CHECK_OP(VALUES(TF_COMPLEX64, SCALAR, 1, 0), "OnesLike", IN(zeros(TF_COMPLEX64, SCALAR)));
  CHECK_INVALID("[2]", "BroadcastTo", IN(x), IN(VECTOR(2, 3)));
  CHECK_INVALID("-1", "Fill", IN(VECTOR(-1)), IN(F32(SCALAR, 0)));
  CHECK_INVALID("overflows", "Tile", IN(x), IN(I64(SHAPE(1), INT64_MAX)));
}

struct padding {
  struct dims input;
  int64_t margins[TEST_MAX_RANK][2];
  enum { SYMMETRIC, REFLECT, ZEROS } mode;
};

static bool padded(struct dims *position, const void *context) {
  const struct padding *padding = context;
  for (int i = 0; i < position->rank; i++) {
    int64_t at = position->size[i] - padding->margins[i][0];
    int64_t size = padding->input.size[i];
    if (at < 0 || at >= size) {
      if (padding->mode == ZEROS) {
        return false;
      }
      int64_t edge = padding->mode == REFLECT;
      at = at < 0 ? -at - 1 + edge : 2 * size - 1 - at - edge;
    }
    position->size[i] = at;
  }
  return true;
}

static void try_pad(void) {
  struct dims shape = random_shape(0);
  TF_Tensor *x = random_elements(random_type(), shape);
  struct padding padding = {shape, .mode = dims_count(shape) == 0 ? ZEROS : random_int(0, 2)};
  for (int i = 0; i < 2 * shape.rank; i++) {
    int64_t room = padding.input.size[i / 2] - (padding.mode == REFLECT);
    padding.margins[i / 2][i % 2] = random_int(0, padding.mode == ZEROS || room > 2 ? 2 : room);
    shape.size[i / 2] += padding.margins[i / 2][i % 2];
  }
  TF_Tensor *margins = from_bytes(TF_INT64, SHAPE(shape.rank, 2), padding.margins);
  TF_Tensor *expected = rearranged(x, shape, padded, &padding);
  if (padding.mode == ZEROS) {
    CHECK_OP(expected, "Pad", IN(x), IN(margins));
  } else {
    CHECK_OP(expected, "MirrorPad", IN(x), IN(margins),
             ATTR_STRING("mode", padding.mode == REFLECT ? "REFLECT" : "SYMMETRIC"));
  }
}

static void pads(void **state) {
  (void)state;
  for_random_cases(try_pad);
  TF_Tensor *x = F32(SHAPE(2), 1, 2);
  TF_Tensor *margins = I32(SHAPE(1, 2), 2, 1);
  CHECK_OP(F32(SHAPE(5), 7, 7, 1, 2, 7), "PadV2", IN(x), IN(margins), IN(F32(SCALAR, 7)));
  CHECK_INVALID("too wide", "MirrorPad", IN(x), IN(margins), ATTR_STRING("mode", "REFLECT"));
  CHECK_INVALID("negative", "Pad", IN(x), IN(I32(SHAPE(1, 2), -1, 0)));
  CHECK_INVALID("[1,2]", "Pad", IN(x), IN(I32(SHAPE(2, 2), 0)));
  CHECK_INVALID("overflows", "Pad", IN(x), IN(I64(SHAPE(1, 2), INT64_MAX, 0)));
}

static void try_joins(void) {
  struct dims shape = random_shape(1);
  int axis = (int)random_int(0, shape.rank - 1);
  int64_t given = either_end(axis, shape.rank);
  bool equal = random_int(0, 1);
  shape.size[axis] = equal ? 2 : shape.size[axis];
  TF_Tensor *whole = random_elements(random_type(), shape);
  struct dims begin = {shape.rank};
  struct dims part = shape;
  part.size[axis] = equal ? 1 : random_int(0, shape.size[axis]);
  TF_Tensor *a = box_of(whole, begin, part);
  begin.size[axis] = part.size[axis];
  part.size[axis] = shape.size[axis] - begin.size[axis];
  TF_Tensor *b = box_of(whole, begin, part);
  TF_Tensor *at = I32(SCALAR, given);
  CHECK_OP(whole, "ConcatV2", LIST(IN(a), IN(b)), IN(at));
  CHECK_OP(whole, "Concat", IN(at), LIST(IN(a), IN(b)));
  CHECK_OP_ALL(OUTPUTS(a, b), 0, "SplitV", IN(whole), IN(VECTOR(-1, part.size[axis])), IN(at),
               ATTR_INT("num_split", 2));
  if (!equal) {
    return;
  }
  CHECK_OP_ALL(OUTPUTS(a, b), 0, "Split", IN(at), IN(whole), ATTR_INT("num_split", 2));
  part.rank--;
  for (int i = axis; i < part.rank; i++) {
    part.size[i] = part.size[i + 1];
  }
  a = reshaped(a, part);
  b = reshaped(b, part);
  CHECK_OP(whole, "Pack", LIST(IN(a), IN(b)), ATTR_INT("axis", given));
  CHECK_OP_ALL(OUTPUTS(a, b), 0, "Unpack", IN(whole), ATTR_INT("axis", given), ATTR_INT("num", 2));
}

static void joins_and_splits(void **state) {
  (void)state;
  for_random_cases(try_joins);
  TF_Tensor *x = zeros(TF_FLOAT, SHAPE(2, 3));
  TF_Tensor *y = zeros(TF_FLOAT, SHAPE(2, 4));
  TF_Tensor *one = I32(SCALAR, 1);
  CHECK_INVALID("[2,4]", "ConcatV2", LIST(IN(x), IN(y)), IN(I32(SCALAR, 0)));
  CHECK_INVALID("axis 2", "ConcatV2", LIST(IN(x), IN(y)), IN(I32(SCALAR, 2)));
  CHECK_INVALID("[2,4]", "Pack", LIST(IN(x), IN(y)));
  CHECK_INVALID("must be 3", "Unpack", IN(x), ATTR_INT("num", 3));
  CHECK_INVALID("equal parts", "Split", IN(one), IN(x), ATTR_INT("num_split", 2));
  CHECK_INVALID("add up to 4", "SplitV", IN(x), IN(VECTOR(2, 2)), IN(one),
                ATTR_INT("num_split", 2));
}

struct blocking {
  struct padding padding;
  struct dims block;
};

static bool batched(struct dims *position, const void *context) {
  const struct blocking *blocking = context;
  int64_t batch = blocking->padding.input.size[0];
  struct dims place = position_of(blocking->block, position->size[0] / batch);
  position->size[0] %= batch;
  for (int i = 0; i < place.rank; i++) {
    position->size[i + 1] = position->size[i + 1] * blocking->block.size[i] + place.size[i];
  }
  return padded(position, &blocking->padding);
}

static void try_batches(void) {
  struct dims shape = random_shape(2);
  TF_Tensor *x = random_elements(random_type(), shape);
  struct blocking blocking = {{shape, .mode = ZEROS}, {(int)random_int(1, shape.rank - 1)}};
  for (int i = 1; i <= blocking.block.rank; i++) {
    int64_t block = blocking.block.size[i - 1] = random_int(1, 3);
    int64_t *margins = blocking.padding.margins[i];
    margins[0] = random_int(0, 3);
    int64_t blocks = (shape.size[i] + margins[0] + block - 1) / block;
    margins[1] = blocks * block - shape.size[i] - margins[0];
    shape.size[i] = blocks;
    shape.size[0] *= block;
  }
  TF_Tensor *y = rearranged(x, shape, batched, &blocking);
  TF_Tensor *block = vector_of(blocking.block);
  TF_Tensor *margins =
      from_bytes(TF_INT64, SHAPE(blocking.block.rank, 2), &blocking.padding.margins[1]);
  CHECK_OP(y, "SpaceToBatchND", IN(x), IN(block), IN(margins));
  CHECK_OP(x, "BatchToSpaceND", IN(y), IN(block), IN(margins));
}

static void moves_blocks(void **state) {
  (void)state;
  for_random_cases(try_batches);
  TF_Tensor *x = iota(TF_FLOAT, SHAPE(1, 2, 4, 1));
  TF_Tensor *deep = F32(SHAPE(1, 1, 2, 4), 0, 1, 4, 5, 2, 3, 6, 7);
  CHECK_OP(deep, "SpaceToDepth", IN(x), ATTR_INT("block_size", 2));
  CHECK_OP(x, "DepthToSpace", IN(deep), ATTR_INT("block_size", 2));
  CHECK_OP(F32(SHAPE(1, 8, 1, 1), 0, 4, 1, 5, 2, 6, 3, 7), "SpaceToDepth",
           IN(iota(TF_FLOAT, SHAPE(1, 2, 2, 2))), ATTR_INT("block_size", 2),
           ATTR_STRING("data_format", "NCHW"));
  CHECK_INVALID("divisible by 9", "DepthToSpace", IN(deep), ATTR_INT("block_size", 3));
  TF_Tensor *none = I32(SHAPE(1, 2), 0);
  CHECK_INVALID("divisible by 3", "SpaceToBatchND", IN(x), IN(VECTOR(3)), IN(none));
  CHECK_INVALID("positive", "SpaceToBatchND", IN(x), IN(VECTOR(0)), IN(none));
  CHECK_INVALID("cropped", "BatchToSpaceND", IN(x), IN(VECTOR(1)), IN(I32(SHAPE(1, 2), 2)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(transposes), TEST(slices), TEST(slices_like_python), TEST(reverses_and_rolls),
      TEST(repeats),    TEST(pads),   TEST(joins_and_splits),   TEST(moves_blocks),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
