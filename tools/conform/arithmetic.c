/* Checks the entries of a gradient table that do the host's own arithmetic. */
#include "autodiff/algebra.h"
#include "autodiff/eager_builder.h"
#include "suites.h"
#include "values.h"

#include <string.h>

/* A float32 matrix of two columns. */
#define MATRIX(builder, ...)                                                                       \
  matrix(builder, (const float[]){__VA_ARGS__}, sizeof((const float[]){__VA_ARGS__}))

static tfp_term *matrix(struct builder *builder, const float *elements, size_t size) {
  const int64_t dims[] = {(int64_t)(size / sizeof *elements / 2), 2};
  return builder_numbers(builder, TFP_FLOAT, (tfp_shape){2, dims}, elements);
}

/* Like a value that the tape has not kept. */
static tfp_term *only_described(struct builder *builder, int64_t rows) {
  return builder_adopt(builder, term_describing(TFP_FLOAT, (tfp_shape){2, (int64_t[]){rows, 2}}));
}

static void expect_term(struct builder *builder, const tfp_term *actual, const tfp_term *wanted) {
  EXPECT(!builder_failed(builder), "it failed: %s", status_message(builder->status));
  EXPECT(actual != NULL && actual->handle != NULL && term_dtype(actual) == term_dtype(wanted),
         "it gave no %s tensor", dtype_name(term_dtype(wanted)));
  expect_same_values(&actual->handle->tensor.view, &wanted->handle->tensor.view, 0, "the contract");
}

static void sum(struct builder *builder) {
  tfp_term *terms[] = {MATRIX(builder, 1, 2), MATRIX(builder, 10, 20), MATRIX(builder, 100, 200)};
  expect_term(builder, algebra_apply(builder, TFP_GRADIENT_SUM, terms, 2), MATRIX(builder, 11, 22));
  expect_term(builder, algebra_apply(builder, TFP_GRADIENT_SUM, terms, 3),
              MATRIX(builder, 111, 222));
}

static void zeros(struct builder *builder) {
  tfp_term *like = only_described(builder, 1);
  expect_term(builder, algebra_apply(builder, TFP_GRADIENT_ZEROS, &like, 1), MATRIX(builder, 0, 0));
}

static void ones(struct builder *builder) {
  tfp_term *like = only_described(builder, 1);
  expect_term(builder, algebra_apply(builder, TFP_GRADIENT_ONES, &like, 1), MATRIX(builder, 1, 1));
}

static void join(struct builder *builder) {
  tfp_term *terms[] = {MATRIX(builder, 1, 2), MATRIX(builder, 3, 4, 5, 6)};
  expect_term(builder, algebra_apply(builder, TFP_GRADIENT_JOIN, terms, 2),
              MATRIX(builder, 1, 2, 3, 4, 5, 6));
}

static void dense(struct builder *builder) {
  const int64_t indices[] = {1, 0, 1};
  tfp_term *terms[] = {builder_numbers(builder, TFP_INT64, (tfp_shape){1, &(int64_t){3}}, indices),
                       MATRIX(builder, 1, 2, 3, 4, 5, 6), only_described(builder, 3)};
  expect_term(builder, algebra_apply(builder, TFP_GRADIENT_DENSE, terms, 3),
              MATRIX(builder, 3, 4, 6, 8, 0, 0));
}

static void expect_more(struct builder *builder, tfp_term *stack, uint8_t has_more) {
  expect_term(builder, algebra_apply(builder, TFP_GRADIENT_HAS_MORE, &stack, 1),
              builder_numbers(builder, TFP_BOOL, (tfp_shape){0}, &has_more));
}

static void stacks(struct builder *builder) {
  tfp_term *like = only_described(builder, TFP_UNKNOWN_SIZE);
  tfp_term *elements[] = {MATRIX(builder, 1, 2), MATRIX(builder, 3, 4, 5, 6)};
  tfp_term *stack = algebra_apply(builder, TFP_GRADIENT_STACK, &like, 1);
  for (int i = 0; i < 2; i++) {
    stack = algebra_apply(builder, TFP_GRADIENT_PUSH, (tfp_term *[]){stack, elements[i]}, 2);
  }
  for (int i = 2; i-- > 0;) {
    expect_more(builder, stack, 1);
    tfp_term **popped =
        algebra_results(builder, TFP_GRADIENT_POP, NULL, (tfp_term *[]){stack, like}, 2);
    EXPECT(popped != NULL, "it failed: %s", status_message(builder->status));
    expect_term(builder, popped[1], elements[i]);
    stack = popped[0];
  }
  expect_more(builder, stack, 0);
}

/* In a group of one, which shows the way into the bucket and out of it. */
static void all_reduce(struct builder *builder) {
  struct arena arena = {0};
  tfp_attrs attrs = {.arena = &arena};
  algebra_describe_group(&attrs, &(struct reduce_group){.size = 1}, builder->status);
  tfp_term *terms[] = {MATRIX(builder, 1, 2), MATRIX(builder, 3, 4, 5, 6)};
  tfp_term **sums = algebra_results(builder, TFP_GRADIENT_ALL_REDUCE, &attrs, terms, 2);
  for (int i = 0; i < 2; i++) {
    expect_term(builder, sums == NULL ? NULL : sums[i], terms[i]);
  }
  arena_free(&arena);
}

static const struct entry {
  const char *name;
  void (*check)(struct builder *builder);
} entries[] = {
    {TFP_GRADIENT_SUM, sum},     {TFP_GRADIENT_ZEROS, zeros},
    {TFP_GRADIENT_ONES, ones},   {TFP_GRADIENT_JOIN, join},
    {TFP_GRADIENT_DENSE, dense}, {TFP_GRADIENT_STACK, stacks},
    {TFP_GRADIENT_PUSH, stacks}, {TFP_GRADIENT_HAS_MORE, stacks},
    {TFP_GRADIENT_POP, stacks},  {TFP_GRADIENT_ALL_REDUCE, all_reduce},
};

static const struct entry *entry_named(const char *name) {
  for (size_t i = 0; i < COUNT_OF(entries); i++) {
    if (strcmp(entries[i].name, name) == 0) {
      return &entries[i];
    }
  }
  return NULL;
}

static void check_entry(const void *subject) {
  struct context *context = gradient_context();
  tfp_status status = {0};
  struct eager_builder eager = eager_builder_make(context, &status);
  entry_named(((const tfp_gradient *)subject)->op)->check(&eager.base);
  builder_free(&eager.base);
  context_destroy(context);
}

check_body arithmetic_check(const char *name) {
  return entry_named(name) == NULL ? NULL : check_entry;
}
