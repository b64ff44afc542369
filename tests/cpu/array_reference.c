#include "cpu/array_reference.h"

#include <string.h>

static bool large;

void for_random_cases(void (*trial)(void)) {
  enum { SMALL_CASES = 150, LARGE_CASES = 4 };
  for (int i = 0; i < SMALL_CASES + LARGE_CASES; i++) {
    large = i >= SMALL_CASES;
    use_threads(large ? 3 : 1);
    test_case("case %d", i);
    trial();
    test_release();
  }
  large = false;
}

struct dims random_shape(int lowest_rank) {
  if (large) {
    return SHAPE(random_int(30, 45), random_int(2, 5), random_int(30, 70), random_int(9, 12));
  }
  struct dims shape = {.rank = (int)random_int(lowest_rank, 4)};
  for (int i = 0; i < shape.rank; i++) {
    shape.size[i] = random_int(0, 30) == 0 ? 0 : random_int(1, shape.rank > 2 ? 5 : 19);
  }
  return shape;
}

TF_DataType random_type(void) {
  static const TF_DataType types[] = {TF_FLOAT, TF_INT32,      TF_INT64, TF_UINT8,
                                      TF_HALF,  TF_COMPLEX128, TF_STRING};
  return types[random_int(0, large ? 1 : 6)];
}

TF_Tensor *random_elements(TF_DataType dtype, struct dims shape) {
  if (dtype != TF_STRING) {
    return random_tensor(dtype, shape, 1, 250);
  }
  TF_Tensor *tensor = zeros(dtype, shape);
  for (int64_t i = 0; i < dims_count(shape); i++) {
    const char *text = test_format("%*d", (int)random_int(1, 40), (int)i);
    TF_StringCopy((TF_TString *)TF_TensorData(tensor) + i, text, strlen(text));
  }
  return tensor;
}

int64_t either_end(int axis, int rank) {
  return axis - rank * random_int(0, 1);
}

struct dims position_of(struct dims shape, int64_t index) {
  struct dims position = shape;
  for (int i = shape.rank - 1; i >= 0; i--) {
    position.size[i] = index % shape.size[i];
    index /= shape.size[i];
  }
  return position;
}

int64_t index_of(struct dims shape, struct dims position) {
  int64_t index = 0;
  for (int i = 0; i < shape.rank; i++) {
    if (position.size[i] < 0 || position.size[i] >= shape.size[i]) {
      test_fail("%s is outside %s", dims_text(position), dims_text(shape));
    }
    index = index * shape.size[i] + position.size[i];
  }
  return index;
}

void copy_element(TF_Tensor *to, int64_t to_index, const TF_Tensor *from, int64_t from_index) {
  if (TF_TensorType(from) == TF_STRING) {
    const char *text = string_at(from, from_index);
    TF_StringCopy((TF_TString *)TF_TensorData(to) + to_index, text, strlen(text));
    return;
  }
  size_t size = TF_DataTypeSize(TF_TensorType(from));
  memcpy((char *)TF_TensorData(to) + (size_t)to_index * size,
         (char *)TF_TensorData(from) + (size_t)from_index * size, size);
}

TF_Tensor *rearranged(const TF_Tensor *input, struct dims shape, source_rule rule,
                      const void *context) {
  TF_Tensor *output = zeros(TF_TensorType(input), shape);
  struct dims input_shape = dims_of(input);
  for (int64_t i = 0, count = dims_count(shape); i < count; i++) {
    struct dims position = position_of(shape, i);
    if (rule(&position, context)) {
      copy_element(output, i, input, index_of(input_shape, position));
    }
  }
  return output;
}

static bool shifted(struct dims *position, const void *context) {
  const struct dims *begin = context;
  for (int i = 0; i < position->rank; i++) {
    position->size[i] += begin->size[i];
  }
  return true;
}

TF_Tensor *box_of(const TF_Tensor *input, struct dims begin, struct dims shape) {
  return rearranged(input, shape, shifted, &begin);
}

TF_Tensor *reshaped(const TF_Tensor *input, struct dims shape) {
  TF_Tensor *output = zeros(TF_TensorType(input), shape);
  for (int64_t i = 0, count = dims_count(shape); i < count; i++) {
    copy_element(output, i, input, i);
  }
  return output;
}
