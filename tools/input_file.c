#include "input_file.h"

#include "elements.h"
#include "files.h"
#include "json_tensor.h"
#include "npy.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* The text without a byte-order mark. */
static char *plain_text(const struct whole_file *file, TF_Status *status) {
  if (strlen(file->data) != file->size) {
    set_failure(status, TF_INVALID_ARGUMENT, "it has zero bytes in it; save it as UTF-8");
    return NULL;
  }
  return file->data + (strncmp(file->data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
}

static TF_Tensor *from_json(const struct whole_file *file, const tfp_signature_tensor *input,
                            TF_Status *status) {
  const char *text = plain_text(file, status);
  if (text == NULL) {
    return NULL;
  }
  json_error_t error;
  json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
  const json_t *own = json_is_object(value) ? json_object_get(value, input->name) : value;
  if (value == NULL) {
    set_failure(status, TF_INVALID_ARGUMENT, "line %d: %s", error.line, error.text);
  } else if (own == NULL) {
    set_failure(status, TF_INVALID_ARGUMENT, "its object has no member \"%s\"", input->name);
  }
  TF_Tensor *tensor = own == NULL ? NULL : json_to_tensor(own, input->dtype, status);
  json_decref(value);
  return tensor;
}

/* What is no number stays a string, for the conversion to accept or refuse. */
static json_t *word_value(const char *word) {
  char *end;
  errno = 0;
  long long integer = strtoll(word, &end, 10);
  if (*end == '\0' && errno == 0) {
    return json_integer(integer);
  }
  double number = strtod(word, &end);
  if (*end == '\0' && isfinite(number)) {
    return json_real(number);
  }
  bool is_true = strcasecmp(word, "true") == 0;
  return is_true || strcasecmp(word, "false") == 0 ? json_boolean(is_true)
                                                   : json_string_nocheck(word);
}

static char *unquoted(char *word) {
  size_t size = strlen(word);
  if (size > 2 && word[0] == '"' && word[size - 1] == '"') {
    word[size - 1] = '\0';
    return word + 1;
  }
  return word;
}

static bool add_words(json_t *values, char *line, size_t number, TF_Status *status) {
  const char *separator = strchr(line, ';') != NULL ? ";" : ",";
  bool has_fields = strpbrk(line, separator) != NULL;
  for (char *field; (field = strsep(&line, separator)) != NULL;) {
    size_t before = json_array_size(values);
    bool is_blank_end = line == NULL && field[strspn(field, " \t")] == '\0';
    for (char *word; (word = strsep(&field, " \t")) != NULL;) {
      if (word[0] != '\0' && json_array_append_new(values, word_value(unquoted(word))) != 0) {
        return NO_MEMORY(status);
      }
    }
    if (has_fields && !is_blank_end && json_array_size(values) != before + 1) {
      return FAILURE(status, TF_INVALID_ARGUMENT,
                     "line %zu has not one value between each two '%s'; fill any empty cell, and "
                     "write a fraction with a point",
                     number, separator);
    }
  }
  return true;
}

/* NULL after the last. */
static char *next_line(char **text) {
  char *end = *text == NULL ? NULL : strpbrk(*text, "\r\n");
  bool is_pair = end != NULL && end[0] == '\r' && end[1] == '\n';
  char *line = strsep(text, "\r\n");
  if (is_pair) {
    *text = end + 2;
  }
  return line;
}

struct table {
  json_t *values;
  int64_t rows;
  int64_t columns;
};

static bool read_table(char *text, bool of_strings, struct table *table, TF_Status *status) {
  size_t number = 1;
  for (char *line; (line = next_line(&text)) != NULL; number++) {
    if (line[strspn(line, of_strings ? " \t" : " \t,;")] == '\0') {
      continue;
    }
    if (of_strings ? json_array_append_new(table->values, json_string_nocheck(line)) != 0
                   : !add_words(table->values, line, number, status)) {
      return of_strings ? NO_MEMORY(status) : false;
    }
    int64_t columns = (int64_t)json_array_size(table->values) - table->rows * table->columns;
    if (table->rows++ > 0 && columns != table->columns) {
      return FAILURE(status, TF_INVALID_ARGUMENT, "line %zu has %lld values, and the others %lld",
                     number, (long long)columns, (long long)table->columns);
    }
    table->columns = columns;
  }
  return table->rows > 0 || FAILURE(status, TF_INVALID_ARGUMENT, "it has no values");
}

/* The declared shape if at most one size is open, which the count then decides. Otherwise rows and
 * columns. Returns the rank. */
static int choose_shape(const tfp_signature_tensor *input, const struct table *table,
                        int64_t *dims) {
  int64_t count = table->rows * table->columns;
  int64_t fixed = 1;
  int open_count = 0;
  for (int i = 0; i < input->rank; i++) {
    open_count += input->dims[i] < 0;
    fixed = __builtin_mul_overflow(fixed, llabs(input->dims[i]), &fixed) ? 0 : fixed;
  }
  bool keeps_rows = input->rank == 2 && table->columns > 1 && table->rows > 1;
  if (input->rank >= 0 && !keeps_rows && fixed > 0 &&
      (open_count == 0 ? fixed == count : open_count == 1 && count % fixed == 0)) {
    for (int i = 0; i < input->rank; i++) {
      dims[i] = input->dims[i] < 0 ? count / fixed : input->dims[i];
    }
    return input->rank;
  }
  dims[0] = table->rows;
  dims[1] = table->columns;
  return input->rank < 0 && table->columns == 1 ? 1 : 2;
}

static TF_Tensor *from_text(const struct whole_file *file, const tfp_signature_tensor *input,
                            TF_Status *status) {
  char *text = plain_text(file, status);
  struct table table = {json_array()};
  TF_Tensor *tensor = text != NULL && read_table(text, input->dtype == TF_STRING, &table, status)
                          ? json_to_tensor(table.values, input->dtype, status)
                          : NULL;
  json_decref(table.values);
  if (tensor != NULL) {
    int64_t dims[MAX_RANK];
    int rank = choose_shape(input, &table, dims);
    TF_SetShape(tensor, dims, rank);
  }
  return tensor;
}

static TF_Tensor *from_bytes(const struct whole_file *file, const tfp_signature_tensor *input,
                             TF_Status *status) {
  int64_t dims[MAX_RANK];
  int rank = input->rank < 0 ? 0 : input->rank;
  for (int i = 0; i < rank; i++) {
    dims[i] = 1;
  }
  TF_Tensor *tensor = new_tensor(TF_STRING, rank, dims, status);
  if (tensor != NULL && !set_string(tensor, 0, file->data, file->size, status)) {
    TF_DeleteTensor(tensor);
    return NULL;
  }
  return tensor;
}

static TF_Tensor *from_npy(const struct whole_file *file, TF_Status *status) {
  FILE *stream = fmemopen(file->data, file->size, "rb");
  if (stream == NULL) {
    (void)NO_MEMORY(status);
    return NULL;
  }
  TF_Tensor *tensor = npy_read(stream, status);
  fclose(stream);
  return tensor;
}

static bool is_table(const char *name) {
  return has_ending(name, ".txt") || has_ending(name, ".csv") || has_ending(name, ".tsv");
}

static TF_Tensor *parse(const char *name, const struct whole_file *file,
                        const tfp_signature_tensor *input, TF_Status *status) {
  if (has_ending(name, ".json")) {
    return from_json(file, input, status);
  }
  if (is_table(name)) {
    return from_text(file, input, status);
  }
  bool is_npy = has_ending(name, ".npy") || strncmp(file->data, "\x93NUMPY", 6) == 0;
  return is_npy || input->dtype != TF_STRING ? from_npy(file, status)
                                             : from_bytes(file, input, status);
}

TF_Tensor *input_load(const char *path, const tfp_signature_tensor *input, TF_Status *status) {
  if (!is_uri(path) && !has_ending(path, ".json") && !is_table(path) &&
      (input->dtype != TF_STRING || has_ending(path, ".npy"))) {
    return npy_load(path, status);
  }
  char *name = base_name(path, status);
  struct whole_file file = {0};
  TF_Tensor *tensor = NULL;
  if (name != NULL && read_whole(path, &file, status)) {
    /* What gzip:// gives is no longer compressed. */
    name[strlen(name) - (strncasecmp(path, "gzip:", 5) == 0 && has_ending(name, ".gz") ? 3 : 0)] =
        '\0';
    tensor = parse(name, &file, input, status);
    if (tensor == NULL) {
      set_failure(status, TF_GetCode(status), "cannot read %s: %s", path, TF_Message(status));
    }
  }
  free(file.data);
  free(name);
  return tensor;
}
