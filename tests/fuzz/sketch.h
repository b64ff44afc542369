/* The nodes of a GraphDef or FunctionDef in a form that is easy to change, right or wrong. */
#ifndef TESTS_FUZZ_SKETCH_H
#define TESTS_FUZZ_SKETCH_H

#include "fuzz/fuzz.h"
#include "op/definition.h"
#include "tensor/tensor.h"

enum { MOST_SKETCH_INPUTS = 64 };

struct sketch_node {
  const char *name;
  const char *op;
  const char *device;
  int32_t input_count;
  const char *inputs[MOST_SKETCH_INPUTS];
  tfp_attrs attrs;
};

/* Zero, plus the field, is empty. It does not move. */
struct sketch {
  uint32_t node_field;
  struct arena arena;
  ARRAY_OF(struct sketch_node *) nodes;
  struct text rest; /* the message's other fields */
};

/* What cannot be read is left out. */
void sketch_read(struct sketch *sketch, tfp_bytes message);
/* Large tensors of floats become zeros, which take no room. */
void sketch_write(const struct sketch *sketch, struct text *out);
void sketch_free(struct sketch *sketch);

/* These give the node a new name. */
struct sketch_node *sketch_add(struct sketch *sketch, const char *op);
struct sketch_node *sketch_add_constant(struct sketch *sketch, const struct tensor *value);

/* The node that an input names, or NULL. */
struct sketch_node *sketch_source(const struct sketch *sketch, const char *input);
/* An input that names that output. */
const char *sketch_output(struct sketch *sketch, const struct sketch_node *node, int32_t index);
/* TFP_NO_TYPE if it is unknown. */
tfp_dtype sketch_type_of(const struct sketch *sketch, const char *input);

void node_add_input(struct sketch_node *node, const char *input);
/* NULL if there is no such op. */
const struct op_def *node_def(const struct sketch_node *node);
/* The value of a constant, or NULL. */
const struct tensor *node_value(const struct sketch_node *node);
void node_set_value(struct sketch_node *node, const struct tensor *value);
/* One value or a list, in the array that `kind` has. */
void node_set_attr(struct sketch_node *node, const char *name, tfp_attr_kind kind, bool is_list,
                   int32_t count, const void *values);
/* Sets the types and counts that it lacks, as its inputs say. */
void node_infer_attrs(const struct sketch *sketch, struct sketch_node *node);

#endif
