#include "elements.h"
#include "npy.h"
#include "npy_header.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_READ = 1 << 16 };

/* `*items` is to be freed after a failure too. */
static bool read_items(FILE *file, size_t size, char **items, TF_Status *status) {
  for (size_t have = 0; have < size;) {
    size_t step = have < FIRST_READ ? FIRST_READ : have;
    step = step < size - have ? step : size - have;
    char *grown = realloc(*items, have + step);
    if (grown == NULL) {
      return NO_MEMORY(status);
    }
    *items = grown;
    if (fread(grown + have, 1, step, file) != step) {
      return npy_ended_early(file, status);
    }
    have += step;
  }
  return true;
}

/* The size of the numbers that an item consists of. */
static size_t unit_size(const struct npy_header *header) {
  switch (header->kind) {
  case 'S':
    return 1;
  case 'U':
    return 4;
  case 'c':
    return header->item_size / 2;
  default:
    return header->item_size;
  }
}

static void reverse_units(char *bytes, size_t size, size_t unit) {
  for (size_t start = 0; start < size; start += unit) {
    for (size_t low = start, high = start + unit - 1; low < high; low++, high--) {
      char byte = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = byte;
    }
  }
}

/* Where the file has the element that comes at `index` in row-major order. */
static size_t place_in_file(const struct npy_header *header, size_t index) {
  if (!header->fortran_order) {
    return index;
  }
  size_t place = 0;
  for (int axis = header->rank - 1; axis >= 0; axis--) {
    size_t size = (size_t)header->dims[axis];
    place = place * size + index % size;
    index /= size;
  }
  return place;
}

/* Rewrites UTF-32 as UTF-8, which is never longer. False if it holds what is no character. */
static bool encode_utf8(char *text, size_t *size) {
  static const unsigned char first_bits[] = {0, 0xc0, 0xe0, 0xf0};
  unsigned char *out = (unsigned char *)text;
  for (size_t i = 0; i < *size; i += 4) {
    uint32_t point;
    memcpy(&point, text + i, sizeof point);
    if (point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) {
      return false;
    }
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = first_bits[following] | point >> (6 * following);
    while (following-- > 0) {
      *out++ = 0x80 | ((point >> (6 * following)) & 0x3f);
    }
  }
  *size = (size_t)(out - (unsigned char *)text);
  return true;
}

static bool fill_strings(const struct npy_header *header, char *items, TF_Tensor *tensor,
                         TF_Status *status) {
  for (size_t i = 0; i < header->count; i++) {
    char *item = items + place_in_file(header, i) * header->item_size;
    size_t size = header->item_size;
    if (header->kind == 'U' && !encode_utf8(item, &size)) {
      return FAILURE(status, TF_INVALID_ARGUMENT,
                     "string %zu is not valid Unicode; save the array as byte strings", i);
    }
    /* NumPy pads with zeros. */
    while (size > 0 && item[size - 1] == '\0') {
      size--;
    }
    if (!set_string(tensor, (int64_t)i, item, size, status)) {
      return false;
    }
  }
  return true;
}

static void fill_numbers(const struct npy_header *header, const char *items, char *elements) {
  size_t size = header->item_size;
  if (header->fortran_order) {
    for (size_t i = 0; i < header->count; i++) {
      memcpy(elements + i * size, items + place_in_file(header, i) * size, size);
    }
  } else {
    memcpy(elements, items, header->count * size);
  }
  /* NumPy takes any other byte for true; a tensor's are 0 or 1. */
  for (size_t i = 0; header->kind == 'b' && i < header->count; i++) {
    elements[i] = (char)(elements[i] != 0);
  }
}

static TF_Tensor *tensor_from(const struct npy_header *header, char *items, TF_Status *status) {
  TF_Tensor *tensor = new_tensor(header->dtype, header->rank, header->dims, status);
  if (tensor == NULL || items == NULL) {
    return tensor;
  }
  if (header->big_endian) {
    reverse_units(items, header->count * header->item_size, unit_size(header));
  }
  if (header->dtype != TF_STRING) {
    fill_numbers(header, items, TF_TensorData(tensor));
  } else if (!fill_strings(header, items, tensor, status)) {
    TF_DeleteTensor(tensor);
    return NULL;
  }
  return tensor;
}

TF_Tensor *npy_read(FILE *file, TF_Status *status) {
  struct npy_header header = {0};
  char *items = NULL;
  TF_Tensor *tensor = NULL;
  if (npy_header_read(file, &header, status) &&
      read_items(file, header.count * header.item_size, &items, status)) {
    tensor = tensor_from(&header, items, status);
  }
  free(items);
  return tensor;
}

TF_Tensor *npy_load(const char *path, TF_Status *status) {
  FILE *file = fopen(path, "rb");
  if (file == NULL) {
    set_failure(status, TF_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    return NULL;
  }
  TF_Tensor *tensor = npy_read(file, status);
  fclose(file);
  if (tensor == NULL) {
    set_failure(status, TF_GetCode(status), "cannot read %s: %s", path, TF_Message(status));
  }
  return tensor;
}
