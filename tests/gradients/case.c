#include "gradients/case.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NUMBERS = 64 };

bool is_inexact(TF_DataType dtype) {
  return dtype == TF_FLOAT || dtype == TF_DOUBLE || dtype == TF_COMPLEX64 || dtype == TF_COMPLEX128;
}

int64_t number_count(const TF_Tensor *tensor) {
  TF_DataType dtype = TF_TensorType(tensor);
  return TF_TensorElementCount(tensor) * (dtype == TF_COMPLEX64 || dtype == TF_COMPLEX128 ? 2 : 1);
}

struct numbers {
  double real[MOST_NUMBERS];
  int64_t whole[MOST_NUMBERS];
  int count;
};

/* Reads numbers between commas, and returns what follows them. */
static const char *read_numbers(const char *text, struct numbers *numbers) {
  for (numbers->count = 0; *text != '\0' && *text != ']'; numbers->count++) {
    char *end;
    assert_true(numbers->count < MOST_NUMBERS);
    numbers->whole[numbers->count] = strtoll(text, NULL, 10);
    numbers->real[numbers->count] = strtod(text, &end);
    if (end == text) {
      test_fail("not a number: %s", text);
    }
    text = end + (*end == ',');
  }
  return text + (*text == ']');
}

/* Shuffled and well apart, so that a small step changes no order. */
static TF_Tensor *spread_out(TF_DataType dtype, struct dims shape, double low, double high) {
  TF_Tensor *tensor = zeros(dtype, shape);
  int64_t count = number_count(tensor);
  for (int64_t i = 0; i < count; i++) {
    int64_t other = random_int(0, i);
    set_value_at(tensor, i, value_at(tensor, other));
    set_value_at(tensor, other,
                 low + (high - low) * ((double)i + random_real(0.25, 0.75)) / (double)count);
  }
  return tensor;
}

static struct word parse_tensor(const char *text, TF_DataType either) {
  static const char letters[] = "dfzvilbx";
  const TF_DataType types[] = {TF_DOUBLE, TF_FLOAT, TF_COMPLEX128, TF_DOUBLE,
                               TF_INT32,  TF_INT64, TF_BOOL,       either};
  bool is_fixed = *text == '!';
  text += is_fixed;
  const char *letter = strchr(letters, *text);
  assert_non_null(letter);
  TF_DataType dtype = types[letter - letters];
  struct word word = {WORD_TENSOR, .is_source = !is_fixed && is_inexact(dtype),
                      .is_variable = *text == 'v'};
  struct numbers numbers = {0};
  text = read_numbers(text + 2, &numbers);
  struct dims shape = dims_from(numbers.whole, numbers.count);
  read_numbers(*text == '\0' ? "-1,1" : text + 1, &numbers);
  if (*text != '=') {
    assert_int_equal(numbers.count, 2);
    word.tensor = spread_out(dtype, shape, numbers.real[0], numbers.real[1]);
  } else if (is_inexact(dtype)) {
    word.tensor = from_doubles(dtype, shape, numbers.real, numbers.count);
  } else {
    word.tensor = from_integers(dtype, shape, numbers.whole, numbers.count);
  }
  return word;
}

static struct node_part parse_attr(const char *name, const char *value) {
  static const struct {
    const char *name;
    TF_DataType dtype;
  } types[] = {{"float", TF_FLOAT}, {"double", TF_DOUBLE}, {"complex128", TF_COMPLEX128}};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
    if (strcmp(value, types[i].name) == 0) {
      return ATTR_TYPE(name, types[i].dtype);
    }
  }
  if (strcmp(value, "true") == 0 || strcmp(value, "false") == 0) {
    return ATTR_BOOL(name, *value == 't');
  }
  if (*value != '[' && !isdigit((unsigned char)value[*value == '-'])) {
    return ATTR_STRING(name, value);
  }
  struct numbers numbers = {0};
  read_numbers(value + (*value == '['), &numbers);
  if (*value == '[') {
    return strcmp(name, "shape") == 0 ? ATTR_SHAPE(name, dims_from(numbers.whole, numbers.count))
                                      : ATTR_INTS_OF(name, numbers.whole, numbers.count);
  }
  return strchr(value, '.') != NULL ? ATTR_FLOAT(name, (float)numbers.real[0])
                                    : ATTR_INT(name, numbers.whole[0]);
}

static struct word parse_word(char *text, TF_DataType either) {
  if (*text == '(' || *text == ')') {
    return (struct word){*text == '(' ? WORD_OPEN : WORD_CLOSE};
  }
  if (*text == '$') {
    int step = (int)strtol(text + 1, &text, 10) - 1;
    return (struct word){WORD_OUTPUT, .step = step,
                         .output = *text == '.' ? (int)strtol(text + 1, NULL, 10) : 0};
  }
  if (*text == '[' || *text == '-' || isdigit((unsigned char)*text)) {
    struct numbers numbers;
    read_numbers(text + (*text == '['), &numbers);
    struct dims shape = *text == '[' ? SHAPE(numbers.count) : SCALAR;
    return (struct word){
        WORD_TENSOR, .tensor = numbers.count == 0
                                   ? zeros(TF_INT32, shape)
                                   : from_integers(TF_INT32, shape, numbers.whole, numbers.count)};
  }
  if (*text == '!' || text[1] == '[') {
    return parse_tensor(text, either);
  }
  char *equals = strchr(text, '=');
  if (equals == NULL) {
    return (struct word){WORD_OP, .op = text};
  }
  *equals = '\0';
  return (struct word){WORD_ATTR, .attr = parse_attr(text, equals + 1)};
}

static void parse_expected(struct gradient_case *parsed, char **rest) {
  for (int i = 0; i < parsed->word_count; i++) {
    const TF_Tensor *source = parsed->words[i].tensor;
    if (parsed->words[i].is_source) {
      const char *text = strtok_r(NULL, " ", rest);
      assert_non_null(text);
      struct numbers numbers;
      read_numbers(text, &numbers);
      parsed->expected[parsed->expected_count++] =
          from_doubles(TF_TensorType(source), dims_of(source), numbers.real, numbers.count);
    }
  }
}

struct gradient_case *parse_case(const char *line, TF_DataType either) {
  struct gradient_case *parsed = test_memory(1, sizeof *parsed);
  parsed->has_either_type = strstr(line, "x[") != NULL;
  parsed->variable_type = TF_DOUBLE;
  char *rest;
  for (char *text = strtok_r(test_format("%s", line), " ", &rest); text != NULL;
       text = strtok_r(NULL, " ", &rest)) {
    if (strcmp(text, "=>") == 0) {
      parse_expected(parsed, &rest);
    } else if (strcmp(text, "once") == 0) {
      parsed->is_first_order = true;
    } else if (strcmp(text, ";") != 0) {
      assert_true(parsed->word_count < MOST_WORDS);
      parsed->words[parsed->word_count++] = parse_word(text, either);
    }
  }
  return parsed;
}

static TF_DataType narrow_type(TF_DataType dtype) {
  if (dtype == TF_COMPLEX128) {
    return TF_COMPLEX64;
  }
  return dtype == TF_DOUBLE ? TF_FLOAT : dtype;
}

TF_Tensor *narrowed(TF_Tensor *tensor) {
  if (!is_inexact(TF_TensorType(tensor))) {
    return tensor;
  }
  TF_Tensor *copy = zeros(narrow_type(TF_TensorType(tensor)), dims_of(tensor));
  for (int64_t i = 0; i < number_count(tensor); i++) {
    set_value_at(copy, i, value_at(tensor, i));
  }
  return copy;
}

void narrow_case(struct gradient_case *parsed) {
  parsed->variable_type = narrow_type(parsed->variable_type);
  for (struct word *word = parsed->words; word < parsed->words + parsed->word_count; word++) {
    if (word->kind == WORD_TENSOR) {
      word->tensor = narrowed(word->tensor);
    } else if (word->attr.kind == PART_TYPE) {
      word->attr = ATTR_TYPE(word->attr.name, narrow_type(*(const TF_DataType *)word->attr.values));
    }
  }
}
