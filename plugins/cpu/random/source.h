/* The four ways in which an op says where its random words come from. */
#ifndef PLUGINS_CPU_RANDOM_SOURCE_H
#define PLUGINS_CPU_RANDOM_SOURCE_H

#include "cpu/random/philox.h"
#include "sdk/arguments.h"

enum source_kind {
  SOURCE_NODE,     /* the attributes `seed` and `seed2`, and a position that the kernel keeps */
  SOURCE_SEED,     /* an input of two integers */
  SOURCE_KEY,      /* three inputs: a key, a counter and an algorithm */
  SOURCE_VARIABLE, /* two inputs: a variable and an algorithm */
};

/* The data of an op and of its kernel. */
struct random_op {
  enum source_kind source;
  int32_t source_input;
  int32_t shape_input;
  const void *distribution;
};

enum { ALGORITHM_PHILOX = 1, ALGORITHM_ANY = 3 };

/* How far a stateful source moves for each result, since some results take many tries. */
enum { BLOCKS_PER_RESULT = 256 };

/* For `infer`. */
tfp_code check_source(tfp_call *call);
/* The same, and the shape that the shape input spells out. */
tfp_code read_random_shape(tfp_call *call, struct partial_shape *shape);

tfp_code create_source(tfp_call *call);
/* Gives the generator, and moves a stateful source `blocks` on. */
tfp_code take_blocks(tfp_call *call, uint64_t blocks, struct philox *philox);

/* Parts of a row of `struct cpu_op`. */
#define RANDOM_OP(flags_, kind, first_input, shape_at, what)                                       \
  .op.flags = (flags_), .op.data = &(const struct random_op){kind, first_input, shape_at, what},   \
  .kernel.data = &(const struct random_op){kind, first_input, shape_at, what},                     \
  .kernel.create = create_source
#define FROM_NODE(what) RANDOM_OP(TFP_OP_STATEFUL, SOURCE_NODE, 0, 0, what)
#define FROM_SEED(what) RANDOM_OP(0, SOURCE_SEED, 1, 0, what)
#define FROM_KEY(what) RANDOM_OP(0, SOURCE_KEY, 1, 0, what)
#define FROM_VARIABLE(what) RANDOM_OP(TFP_OP_STATEFUL, SOURCE_VARIABLE, 0, 2, what)

/* Parts of definitions. */
#define SEED_ATTRS "seed: int = 0; seed2: int = 0; "
#define SEED_T "Tseed: {int32, int64} = DT_INT64"
#define KEY_INPUTS "key: uint64; counter: uint64; alg: int32"
#define VARIABLE_INPUTS "resource: resource; algorithm: int64"

#endif
