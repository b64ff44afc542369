#include "fuzz/tensor_edits.h"

#include "conform/values.h"
#include "fuzz/mutate.h"
#include "tensor/string.h"

#include <math.h>

enum { MOST_FLOATS = 40000, MOST_OTHERS = 1200 };

int64_t number_count(const tfp_tensor *tensor) {
  return tensor->count *
         (tensor->dtype == TFP_COMPLEX64 || tensor->dtype == TFP_COMPLEX128 ? 2 : 1);
}

int64_t integer_at(const tfp_tensor *tensor, int64_t index) {
  if (!is_float_type(tensor->dtype) && dtype_size(tensor->dtype) == sizeof(int64_t)) {
    return ((const int64_t *)tensor->data)[index];
  }
  double value = values_at(tensor, index);
  return fabs(value) < 0x1p62 ? (int64_t)value : INT64_MAX;
}

void put_integer(const tfp_tensor *tensor, int64_t index, int64_t value) {
  size_t size = dtype_size(tensor->dtype);
  value = tensor->dtype == TFP_BOOL ? value & 1 : value;
  if (is_float_type(tensor->dtype)) {
    values_set(tensor, index, (double)value);
  } else {
    memcpy((char *)tensor->data + (size_t)index * size, &value, size);
  }
}

tfp_dtype draw_dtype(struct random *random) {
  tfp_dtype dtype = TFP_NO_TYPE;
  while (dtype_size(dtype) == 0 || dtype_holds_objects(dtype)) {
    dtype = (tfp_dtype)random_int(random, 1, 31);
  }
  return dtype;
}

int64_t draw_size(struct random *random) {
  static const int64_t sizes[] = {0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 8, 16, 17, 33, 64};
  return random_one_in(random, 6) ? draw_integer(random) & INT64_MAX : RANDOM_ITEM(random, sizes);
}

int32_t change_dims(int64_t *dims, int32_t rank, struct random *random) {
  int64_t axis = random_int(random, 0, rank - 1);
  int64_t choice = rank <= 0 ? 0 : random_int(random, 0, 7);
  if (choice == 0) {
    int32_t wanted = random_one_in(random, 8) ? (int32_t)random_int(random, 8, 300) : rank + 1;
    for (rank = rank < 0 ? 0 : rank; rank < wanted && rank < TFP_MAX_RANK; rank++) {
      memmove(dims + axis + 1, dims + axis, (size_t)(rank - axis) * sizeof *dims);
      dims[axis] = rank + 1 == wanted ? random_int(random, 0, 3) : 1;
    }
  } else if (choice == 1) {
    rank = random_one_in(random, 4) ? (int32_t)axis + 1 : rank;
    memmove(dims + axis, dims + axis + 1, (size_t)(--rank - axis) * sizeof *dims);
  } else if (choice == 2) {
    /* Only an empty tensor can have a huge dimension. */
    dims[random_int(random, 0, rank - 1)] = draw_integer(random) & INT64_MAX;
    dims[axis] = 0;
  } else {
    dims[axis] = draw_size(random);
  }
  return rank;
}

static void copy_element(const tfp_tensor *to, int64_t index, const tfp_tensor *from) {
  int64_t count = from != NULL ? number_count(from) : 0;
  bool is_alike = count > 0 && (from->dtype == TFP_STRING) == (to->dtype == TFP_STRING);
  if (to->dtype == TFP_STRING) {
    tfp_bytes text =
        is_alike ? string_view((tfp_string *)from->data + index % count) : bytes_of("a");
    EXPECT(string_assign((tfp_string *)to->data + index, text.data, text.size), "out of memory");
  } else if (is_alike && is_float_type(to->dtype)) {
    values_set(to, index, values_at(from, index % count));
  } else {
    put_integer(to, index, is_alike ? integer_at(from, index % count) : 1);
  }
}

bool tensor_remake(struct tensor *to, const struct tensor *from, tfp_dtype dtype, tfp_shape shape) {
  bool is_made = !dtype_holds_objects(dtype) &&
                 tensor_describe(to, dtype, shape, check_status()) == TFP_OK &&
                 to->view.count <= (is_float_type(dtype) ? MOST_FLOATS : MOST_OTHERS) &&
                 tensor_allocate(to, check_status()) == TFP_OK;
  status_clear(check_status());
  for (int64_t i = 0; is_made && i < number_count(&to->view); i++) {
    copy_element(&to->view, i, from != NULL ? &from->view : NULL);
  }
  if (!is_made) {
    tensor_clear(to);
  }
  return is_made;
}

static void change_string(tfp_string *string, struct random *random) {
  struct text changed = {0};
  mutate_message(string_view(string), random, &changed);
  EXPECT(string_assign(string, text_string(&changed), changed.size), "out of memory");
  text_free(&changed);
}

void change_elements(const tfp_tensor *tensor, struct random *random) {
  int64_t count = number_count(tensor);
  if (count == 0) {
    return;
  }
  int64_t first = random_int(random, 0, count - 1);
  if (tensor->dtype == TFP_STRING) {
    change_string((tfp_string *)tensor->data + first, random);
    return;
  }
  int64_t integer = change_integer(integer_at(tensor, first), random);
  double real = draw_real(random);
  bool is_all = random_one_in(random, 6);
  for (int64_t i = is_all ? 0 : first; i < (is_all ? count : first + 1); i++) {
    if (is_float_type(tensor->dtype)) {
      values_set(tensor, i, real);
    } else {
      put_integer(tensor, i, integer);
    }
  }
}
