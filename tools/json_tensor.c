#include "json_tensor.h"

#include "elements.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tfplug.h>

/* False if the tensor's type cannot hold it. */
static bool set_numeric(TF_Tensor *tensor, int64_t index, const json_t *value) {
  if (json_is_string(value)) {
    char *end;
    double number = strtod(json_string_value(value), &end);
    return *end == '\0' && !isfinite(number) && set_number(tensor, index, number);
  }
  if (json_is_boolean(value)) {
    return TF_TensorType(tensor) == TF_BOOL && set_integer(tensor, index, json_is_true(value));
  }
  return json_is_integer(value)
             ? set_integer(tensor, index, json_integer_value(value))
             : json_is_real(value) && set_number(tensor, index, json_real_value(value));
}

/* Before anything is allocated, so that a few long arrays cannot claim a huge tensor. */
static bool check_shape(const json_t *value, const int64_t *dims, int rank, TF_Status *status) {
  if (json_is_array(value) != (rank > 0) ||
      (rank > 0 && (int64_t)json_array_size(value) != dims[0])) {
    return FAILURE(status, TF_INVALID_ARGUMENT, "its arrays differ in length or depth");
  }
  bool ok = true;
  for (size_t i = 0; ok && rank > 0 && i < json_array_size(value); i++) {
    ok = check_shape(json_array_get(value, i), dims + 1, rank - 1, status);
  }
  return ok;
}

static bool fill(TF_Tensor *tensor, const json_t *value, int64_t *next, TF_Status *status) {
  if (json_is_array(value)) {
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(value); i++) {
      ok = fill(tensor, json_array_get(value, i), next, status);
    }
    return ok;
  }
  int64_t index = (*next)++;
  bool is_text = TF_TensorType(tensor) == TF_STRING;
  if (is_text && json_is_string(value)) {
    return set_string(tensor, index, json_string_value(value), json_string_length(value), status);
  }
  if (!is_text && set_numeric(tensor, index, value)) {
    return true;
  }
  char *shown = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
  set_failure(status, TF_INVALID_ARGUMENT, "value %" PRId64 ", %.60s, is no %s", *next,
              shown != NULL ? shown : "", tfp_type_name(TF_TensorType(tensor)));
  free(shown);
  return false;
}

static bool check_type(TF_DataType dtype, TF_Status *status) {
  return (type_kind(dtype) != 0 && type_kind(dtype) != 'c') ||
         FAILURE(status, TF_UNIMPLEMENTED, "%s has no form as text; use a .npy file",
                 tfp_type_name(dtype));
}

TF_Tensor *json_to_tensor(const json_t *value, TF_DataType dtype, TF_Status *status) {
  int64_t dims[MAX_RANK];
  int rank = 0;
  for (const json_t *level = value; json_is_array(level) && rank < MAX_RANK;
       level = json_array_get(level, 0)) {
    dims[rank++] = (int64_t)json_array_size(level);
  }
  TF_Tensor *tensor = check_type(dtype, status) && check_shape(value, dims, rank, status)
                          ? new_tensor(dtype, rank, dims, status)
                          : NULL;
  if (tensor != NULL && !fill(tensor, value, &(int64_t){0}, status)) {
    TF_DeleteTensor(tensor);
    return NULL;
  }
  return tensor;
}

static bool write_string(FILE *file, const TF_TString *string, TF_Status *status) {
  json_t *text = json_stringn(TF_StringGetDataPointer(string), TF_StringGetSize(string));
  if (text == NULL) {
    return FAILURE(status, TF_INVALID_ARGUMENT, "a string is not UTF-8; use a .npy file");
  }
  json_dumpf(text, file, JSON_ENCODE_ANY);
  json_decref(text);
  return true;
}

static bool write_element(FILE *file, const TF_Tensor *tensor, int64_t index, TF_Status *status) {
  TF_DataType dtype = TF_TensorType(tensor);
  const void *data = TF_TensorData(tensor);
  if (dtype == TF_STRING) {
    return write_string(file, (const TF_TString *)data + index, status);
  }
  double number = number_at(tensor, index);
  if (dtype == TF_BOOL) {
    fputs(number != 0 ? "true" : "false", file);
  } else if (dtype == TF_INT64) {
    fprintf(file, "%" PRId64, ((const int64_t *)data)[index]);
  } else if (dtype == TF_UINT64) {
    fprintf(file, "%" PRIu64, ((const uint64_t *)data)[index]);
  } else if (!isfinite(number)) {
    fputs(isnan(number) ? "\"NaN\"" : number > 0 ? "\"Infinity\"" : "\"-Infinity\"", file);
  } else {
    fprintf(file, "%.*g", type_kind(dtype) == 'f' && dtype != TF_DOUBLE ? 9 : 17, number);
  }
  return true;
}

static bool write_level(FILE *file, const TF_Tensor *tensor, int axis, int64_t *next,
                        TF_Status *status) {
  if (axis == TF_NumDims(tensor)) {
    return write_element(file, tensor, (*next)++, status);
  }
  bool ok = true;
  fputc('[', file);
  for (int64_t i = 0; ok && i < TF_Dim(tensor, axis); i++) {
    fputs(i > 0 ? "," : "", file);
    ok = write_level(file, tensor, axis + 1, next, status);
  }
  fputc(']', file);
  return ok;
}

bool json_write_tensor(FILE *file, const TF_Tensor *tensor, TF_Status *status) {
  bool ok = check_type(TF_TensorType(tensor), status) &&
            write_level(file, tensor, 0, &(int64_t){0}, status);
  fputc('\n', file);
  return ok;
}
