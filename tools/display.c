#include "display.h"

#include "elements.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <tensorflow/c/tf_tstring.h>
#include <tfplug.h>

enum { SHOWN_VALUES = 10, SHOWN_BYTES = 60 };

bool is_control(unsigned char byte) {
  return byte < ' ' || byte == 0x7f;
}

int print_tamed(FILE *stream, const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length < 0) {
    return fprintf(stream, "(out of memory)");
  }
  for (const char *at = text; *at != '\0'; at++) {
    fputc(is_control(*at) && *at != '\t' && *at != '\n' ? '?' : *at, stream);
  }
  free(text);
  return length;
}

static void print_dims(int rank, const int64_t *dims) {
  putchar('[');
  for (int i = 0; i < rank; i++) {
    fputs(i > 0 ? "," : "", stdout);
    if (dims[i] < 0) {
      putchar('?');
    } else {
      printf("%" PRId64, dims[i]);
    }
  }
  putchar(']');
}

void print_type_and_shape(TF_DataType dtype, int rank, const int64_t *dims) {
  printf("%s ", tfp_type_name(dtype));
  if (rank < 0) {
    printf("(any shape)");
  } else {
    print_dims(rank, dims);
  }
}

void print_tensor_type(const TF_Tensor *tensor) {
  int64_t dims[MAX_RANK];
  int rank = TF_NumDims(tensor);
  for (int i = 0; i < rank; i++) {
    dims[i] = TF_Dim(tensor, i);
  }
  print_type_and_shape(TF_TensorType(tensor), rank, dims);
}

static void print_position(const TF_Tensor *tensor, int64_t index) {
  int64_t position[MAX_RANK];
  int rank = TF_NumDims(tensor);
  for (int i = rank - 1; i >= 0; i--) {
    position[i] = index % TF_Dim(tensor, i);
    index /= TF_Dim(tensor, i);
  }
  print_dims(rank, position);
}

/* Control characters are escaped, so that a model cannot steer the terminal with them. */
static void print_string(const TF_TString *string) {
  const unsigned char *bytes = (const unsigned char *)TF_StringGetDataPointer(string);
  size_t size = TF_StringGetSize(string);
  size_t shown = size < SHOWN_BYTES ? size : SHOWN_BYTES;
  while (shown > 0 && shown < size && (bytes[shown] & 0xc0) == 0x80) {
    shown--; /* to the start of a UTF-8 character */
  }
  putchar('"');
  for (size_t i = 0; i < shown; i++) {
    if (is_control(bytes[i])) {
      printf("\\x%02x", bytes[i]);
    } else {
      printf("%s%c", bytes[i] == '"' || bytes[i] == '\\' ? "\\" : "", bytes[i]);
    }
  }
  fputs(shown < size ? "\"..." : "\"", stdout);
}

static void print_value(const TF_Tensor *tensor, int64_t index) {
  TF_DataType dtype = TF_TensorType(tensor);
  const void *data = TF_TensorData(tensor);
  if (dtype == TF_STRING) {
    print_string((const TF_TString *)data + index);
  } else if (dtype == TF_INT64) {
    printf("%" PRId64, ((const int64_t *)data)[index]);
  } else if (dtype == TF_UINT64) {
    printf("%" PRIu64, ((const uint64_t *)data)[index]);
  } else if (dtype == TF_BOOL) {
    fputs(number_at(tensor, index) != 0 ? "true" : "false", stdout);
  } else if (type_kind(dtype) == 'c') {
    printf("%g%+gi", number_at(tensor, 2 * index), number_at(tensor, 2 * index + 1));
  } else {
    printf("%.*g", type_kind(dtype) == 'f' ? 6 : 10, number_at(tensor, index));
  }
}

static void print_range(const TF_Tensor *tensor) {
  int64_t count = TF_TensorElementCount(tensor);
  int64_t numbers = 0;
  int64_t lowest = 0;
  int64_t highest = 0;
  double sum = 0;
  for (int64_t i = 0; i < count; i++) {
    double value = number_at(tensor, i);
    if (!isnan(value)) {
      lowest = numbers == 0 || value < number_at(tensor, lowest) ? i : lowest;
      highest = numbers == 0 || value > number_at(tensor, highest) ? i : highest;
      sum += value;
      numbers++;
    }
  }
  if (numbers > 0) {
    printf("  min ");
    print_value(tensor, lowest);
    printf(", mean %g, max ", sum / (double)numbers);
    print_value(tensor, highest);
    printf(" at ");
    print_position(tensor, highest);
    putchar('\n');
  }
  if (numbers < count) {
    printf("  %" PRId64 " of %" PRId64 " values are NaN\n", count - numbers, count);
  }
}

void print_summary(const char *name, const TF_Tensor *tensor) {
  print_tamed(stdout, "%s: ", name);
  print_tensor_type(tensor);
  putchar('\n');
  char kind = type_kind(TF_TensorType(tensor));
  int64_t count = TF_TensorElementCount(tensor);
  if (kind == 0 || count == 0) {
    return;
  }
  for (int64_t i = 0; i < count && i < SHOWN_VALUES; i++) {
    fputs(i == 0 ? "  " : " ", stdout);
    print_value(tensor, i);
  }
  puts(count > SHOWN_VALUES ? " ..." : "");
  if (count > SHOWN_VALUES && kind != 'S' && kind != 'c') {
    print_range(tensor);
  }
}
