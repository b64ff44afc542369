#include "elements.h"
#include "npy.h"
#include "npy_header.h"

#include <inttypes.h>
#include <tensorflow/c/tf_tstring.h>
#include <tfplug.h>

static bool write_strings(FILE *file, struct npy_header *header, const TF_Tensor *tensor,
                          TF_Status *status) {
  const TF_TString *strings = TF_TensorData(tensor);
  int64_t count = TF_TensorElementCount(tensor);
  header->item_size = 1;
  for (int64_t i = 0; i < count; i++) {
    size_t size = TF_StringGetSize(&strings[i]);
    if (size > 0 && TF_StringGetDataPointer(&strings[i])[size - 1] == '\0') {
      return FAILURE(status, TF_INVALID_ARGUMENT,
                     "string %" PRId64
                     " ends with a zero byte, which NumPy would take for padding; "
                     "fetch it through the C API",
                     i);
    }
    header->item_size = size > header->item_size ? size : header->item_size;
  }
  npy_header_write(file, header);
  for (int64_t i = 0; i < count; i++) {
    size_t size = TF_StringGetSize(&strings[i]);
    fwrite(TF_StringGetDataPointer(&strings[i]), 1, size, file);
    for (; size < header->item_size; size++) {
      putc('\0', file);
    }
  }
  return true;
}

static void write_as_float32(FILE *file, struct npy_header *header, const TF_Tensor *tensor) {
  header->item_size = sizeof(float);
  npy_header_write(file, header);
  int64_t count = TF_TensorElementCount(tensor);
  for (int64_t i = 0; i < count; i++) {
    float value = (float)number_at(tensor, i);
    fwrite(&value, sizeof value, 1, file);
  }
}

bool npy_write(FILE *file, const TF_Tensor *tensor, TF_Status *status) {
  TF_DataType dtype = TF_TensorType(tensor);
  struct npy_header header = {type_kind(dtype), TF_DataTypeSize(dtype), .rank = TF_NumDims(tensor)};
  if (header.kind == 0 || header.rank > NPY_MAX_RANK) {
    return FAILURE(status, TF_INVALID_ARGUMENT, "NumPy cannot hold a %s tensor of rank %d",
                   tfp_type_name(dtype), header.rank);
  }
  for (int i = 0; i < header.rank; i++) {
    header.dims[i] = TF_Dim(tensor, i);
  }
  if (dtype == TF_STRING) {
    return write_strings(file, &header, tensor, status);
  }
  if (dtype == TF_BFLOAT16) {
    write_as_float32(file, &header, tensor);
    return true;
  }
  npy_header_write(file, &header);
  if (TF_TensorByteSize(tensor) > 0) {
    fwrite(TF_TensorData(tensor), 1, TF_TensorByteSize(tensor), file);
  }
  return true;
}
