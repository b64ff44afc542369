/* Graphs of any size in several shapes, for the tests and the benchmark of growth. */
#ifndef TESTS_LIMITS_SHAPES_H
#define TESTS_LIMITS_SHAPES_H

#include <stdbool.h>
#include <tensorflow/c/c_api.h>

struct shape {
  const char *name;
  /* Adds about `size` nodes, an even number. If `x` is [[1]], so is the result, and its gradient
   * is too. */
  TF_Output (*build)(TF_Graph *graph, TF_Output x, int size);
  bool is_differentiable;
};

/* It ends with a NULL name. */
extern const struct shape shapes[];

/* The status of all calls here. require_ok ends the process if it is a failure. */
TF_Status *shared_status(void);
void require_ok(void);

/* A node with a new name. */
TF_OperationDescription *start_node(TF_Graph *graph, const char *op);
TF_Output finish_node(TF_OperationDescription *description);
/* The placeholder "x", of shape [1,1]. */
TF_Output add_input(TF_Graph *graph);
TF_Output add_unary(TF_Graph *graph, const char *op, TF_Output x);
TF_Output add_binary(TF_Graph *graph, const char *op, TF_Output x, TF_Output y);
TF_Output add_variable(TF_Graph *graph, int number);
TF_Output add_read(TF_Graph *graph, TF_Output variable, TF_Operation *after);
/* Makes a function of all of `body`. */
void add_function(TF_Graph *graph, const char *name, TF_Graph *body, const TF_Output *inputs,
                  const TF_Output *outputs, int count);
/* Of shape [1,1]. */
TF_Tensor *new_matrix(float value);

#endif
