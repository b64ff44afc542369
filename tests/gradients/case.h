/* A line of cases/ is a few ops with their inputs. Words are separated by spaces.
 *
 *   Softmax d[2,3] ; Sum $1 [0] keep_dims=true
 *
 *   d[2,3]        A random double tensor. Also f (float), z (complex128), v (a double variable),
 *                 and x, which is double in one run of the case and complex128 in another.
 *   d[2]~1,4      The same within a range.
 *   d[2]=1,2      Given values. Also i (int32), l (int64) and b (bool).
 *   !d[2]         No gradient is taken with respect to this one.
 *   3  [0,1]      An int32 scalar, and a vector.
 *   $1  $1.2      The first op's first output, and its third.
 *   ( a b )       A list of inputs.
 *   name=value    An attribute: 1, 0.5, true, [1,2], double, or else a string.
 *   once          There is no second derivative to check.
 *   => 1,0 0,1    In place of finite differences: the gradient of the outputs' sum, by source.
 *
 * The floating-point outputs of the last op are differentiated. */
#ifndef TESTS_GRADIENTS_CASE_H
#define TESTS_GRADIENTS_CASE_H

#include "support/support.h"

enum { MOST_WORDS = 64, MOST_VALUES = 64 };

struct word {
  enum { WORD_OP, WORD_TENSOR, WORD_OUTPUT, WORD_OPEN, WORD_CLOSE, WORD_ATTR } kind;
  const char *op;
  TF_Tensor *tensor;
  bool is_source;
  bool is_variable;
  int step; /* from 0 */
  int output;
  struct node_part attr;
};

struct gradient_case {
  struct word words[MOST_WORDS];
  int word_count;
  bool is_first_order;
  bool has_either_type;
  TF_DataType variable_type;
  TF_Tensor *expected[MOST_VALUES];
  int expected_count;
};

/* `either` is the type of the x tensors. */
struct gradient_case *parse_case(const char *line, TF_DataType either);
/* Turns doubles into float32, and complex128 into complex64. */
TF_Tensor *narrowed(TF_Tensor *tensor);
void narrow_case(struct gradient_case *parsed);

bool is_inexact(TF_DataType dtype);
/* Complex elements count twice. */
int64_t number_count(const TF_Tensor *tensor);

#endif
