/* Checks each line of cases/ against finite differences, in every way of taking a gradient. Give a
 * pattern, such as 'Conv2D *', to run only some. */
#include "gradients/evaluate.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tf_plugin/gradient.h>
#include <tf_plugin/plugin.h>

static const char *const way_names[WAY_COUNT] = {"on the tape", "with exact shapes",
                                                 "with any batch size", "with any sizes",
                                                 "with nothing known"};

struct precision {
  double step;
  double tolerance;
};

/* Some ops exist only in float32. */
static struct precision precision_for(const struct tensors *values) {
  for (int i = 0; i < values->count; i++) {
    if (TF_TensorType(values->at[i]) == TF_FLOAT) {
      return (struct precision){0x1p-9, 3e-3};
    }
  }
  return (struct precision){0x1p-20, 1e-7};
}

static double dot(const TF_Tensor *a, const TF_Tensor *b) {
  assert_int_equal(TF_TensorType(a), TF_TensorType(b));
  assert_shape(a, dims_of(b));
  double sum = 0;
  for (int64_t i = 0; i < number_count(a); i++) {
    sum += value_at(a, i) * value_at(b, i);
  }
  return sum;
}

static TF_Tensor *random_like(const TF_Tensor *tensor) {
  return random_tensor(TF_TensorType(tensor), dims_of(tensor), -1, 1);
}

/* The weighted sum of an order's results, with one argument moved along a direction. */
static double loss_at(const struct gradient_case *parsed, int order, struct tensors arguments,
                      TF_Tensor *const *weights, int moved, const TF_Tensor *direction,
                      double step) {
  const TF_Tensor *start = arguments.at[moved];
  arguments.at[moved] = zeros(TF_TensorType(start), dims_of(start));
  for (int64_t i = 0; i < number_count(start); i++) {
    set_value_at(arguments.at[moved], i, value_at(start, i) + step * value_at(direction, i));
  }
  struct tensors results = evaluate(parsed, ON_TAPE, order, &arguments);
  double loss = 0;
  for (int i = 0; i < results.count; i++) {
    loss += dot(results.at[i], weights[i]);
  }
  return loss;
}

/* Checks `order` against differences of the one below, and extends that one's arguments. */
static void check_order(const struct gradient_case *parsed, int order, struct tensors *arguments) {
  enum { DIRECTIONS = 2 };
  const struct tensors below = *arguments;
  struct tensors results = evaluate(parsed, ON_TAPE, order - 1, &below);
  struct precision precision = precision_for(&results);
  for (int i = 0; i < results.count; i++) {
    append(arguments, random_like(results.at[i]));
  }
  struct tensors gradients[WAY_COUNT];
  for (enum way way = 0; way < WAY_COUNT; way++) {
    test_step(test_format("derivative %d, %s", order, way_names[way]));
    gradients[way] = evaluate(parsed, way, order, arguments);
  }
  TF_Tensor *const *weights = &arguments->at[below.count];
  for (int trial = 0; trial < DIRECTIONS * below.count; trial++) {
    int moved = trial / DIRECTIONS;
    const TF_Tensor *direction = random_like(below.at[moved]);
    double expected =
        (loss_at(parsed, order - 1, below, weights, moved, direction, precision.step) -
         loss_at(parsed, order - 1, below, weights, moved, direction, -precision.step)) /
        (2 * precision.step);
    for (enum way way = 0; way < WAY_COUNT; way++) {
      test_step(test_format("derivative %d, %s, argument %d", order, way_names[way], moved));
      double slope = dot(gradients[way].at[moved], direction);
      if (!(fabs(slope - expected) <= precision.tolerance * (1 + fabs(expected)))) {
        test_fail("the slope is %.10g, but differences give %.10g", slope, expected);
      }
    }
  }
}

/* Float32 has kernels and fusions of its own. */
static void check_single_precision(const struct gradient_case *parsed, struct tensors arguments) {
  struct tensors expected = evaluate(parsed, ON_TAPE, 1, &arguments);
  struct gradient_case narrow = *parsed;
  narrow_case(&narrow);
  for (int i = 0; i < arguments.count; i++) {
    arguments.at[i] = narrowed(arguments.at[i]);
  }
  for (enum way way = 0; way < WAY_COUNT; way++) {
    test_step(test_format("in single precision, %s", way_names[way]));
    struct tensors gradients = evaluate(&narrow, way, 1, &arguments);
    for (int i = 0; i < gradients.count; i++) {
      assert_close(gradients.at[i], narrowed(expected.at[i]), 2e-5);
    }
  }
}

static void check_given_values(const struct gradient_case *parsed, struct tensors arguments) {
  struct tensors results = evaluate(parsed, ON_TAPE, 0, &arguments);
  int output_count = results.count - arguments.count;
  for (int i = 0; i < results.count; i++) {
    TF_DataType dtype = TF_TensorType(results.at[i]);
    struct dims shape = dims_of(results.at[i]);
    append(&arguments, i < output_count ? VALUES(dtype, shape, 1) : zeros(dtype, shape));
  }
  for (enum way way = 0; way < WAY_COUNT; way++) {
    test_step(way_names[way]);
    struct tensors gradients = evaluate(parsed, way, 1, &arguments);
    for (int i = 0; i < parsed->expected_count; i++) {
      assert_close(gradients.at[i], parsed->expected[i], 1e-6);
    }
  }
}

static void check_parsed(const struct gradient_case *parsed) {
  struct tensors arguments = {0};
  for (int i = 0; i < parsed->word_count; i++) {
    if (parsed->words[i].is_source) {
      append(&arguments, parsed->words[i].tensor);
    }
  }
  assert_true(arguments.count > 0);
  if (parsed->expected_count > 0) {
    check_given_values(parsed, arguments);
    return;
  }
  check_order(parsed, 1, &arguments);
  check_single_precision(parsed, arguments);
  if (!parsed->is_first_order) {
    check_order(parsed, 2, &arguments);
  }
}

struct line {
  char *text;
  const char *plugin; /* which its ops need */
};

enum { MOST_LINES = 1024 };
static struct line lines[MOST_LINES];
static size_t line_count;

static bool is_built(const char *plugin) {
  const char *built = getenv("BUNDLED_PLUGINS");
  return built == NULL || strstr(test_format(" %s ", built), test_format(" %s ", plugin)) != NULL;
}

static void check_line(void **state) {
  const struct line *line = *state;
  if (!is_built(line->plugin)) {
    skip();
  }
  const struct gradient_case *parsed = parse_case(line->text, TF_DOUBLE);
  check_parsed(parsed);
  if (parsed->has_either_type) {
    test_case("in complex128");
    check_parsed(parse_case(line->text, TF_COMPLEX128));
  }
}

static bool has_case(const char *op) {
  const char *word = test_format(" %s ", op);
  for (size_t i = 0; i < line_count; i++) {
    if (strstr(lines[i].text, word + 1) == lines[i].text || strstr(lines[i].text, word) != NULL) {
      return true;
    }
  }
  return false;
}

static void every_gradient_has_a_case(void **state) {
  (void)state;
  void *library = dlopen(GRADIENTS_PLUGIN, RTLD_NOW);
  assert_non_null(library);
  const tfp_plugin *(*descriptor)(void);
  *(void **)&descriptor = dlsym(library, TFP_PLUGIN_ENTRY);
  assert_non_null(descriptor);
  assert_non_null(descriptor()->gradient_at(0));
  const char *missing = "";
  const tfp_gradient *gradient;
  for (uint32_t i = 0; (gradient = descriptor()->gradient_at(i)) != NULL; i++) {
    /* The host's own arithmetic is no op, and PreventGradient's gradient is an error. */
    bool is_exempt = gradient->op[0] == '_' || strcmp(gradient->op, "PreventGradient") == 0;
    if (!is_exempt && !has_case(gradient->op)) {
      missing = test_format("%s %s", missing, gradient->op);
    }
  }
  assert_string_equal(missing, "");
}

static void read_lines(const char *file, const char *plugin) {
  char *text =
      read_whole_file(source_path(test_format("tests/gradients/cases/%s.txt", file)), NULL);
  char *rest;
  for (char *line = strtok_r(text, "\n", &rest); line != NULL; line = strtok_r(NULL, "\n", &rest)) {
    if (*line != '#') {
      assert_true(line_count < MOST_LINES);
      lines[line_count++] = (struct line){strdup(line), plugin};
    }
  }
  test_release();
}

int main(int argc, char **argv) {
  static const char *const files[] = {"arrays", "edges", "elementwise", "layers", "lists", "sums"};
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    read_lines(files[i], "cpu");
  }
  read_lines("linalg", "linalg");
  read_lines("signal", "signal");
  static struct CMUnitTest tests[MOST_LINES + 1];
  for (size_t i = 0; i < line_count; i++) {
    tests[i] = (struct CMUnitTest){lines[i].text, check_line, NULL, test_teardown, &lines[i]};
  }
  tests[line_count] = (struct CMUnitTest)TEST(every_gradient_has_a_case);
  cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
  return _cmocka_run_group_tests("cases", tests, line_count + 1, NULL, NULL) != 0;
}
