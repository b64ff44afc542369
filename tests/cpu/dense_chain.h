/* Graphs that are compared fused and apart. Fetching every value keeps any from being absorbed. */
#ifndef TESTS_CPU_DENSE_CHAIN_H
#define TESTS_CPU_DENSE_CHAIN_H

#include "support/support.h"

enum { MOST_VALUES = 200 };

struct chain {
  TF_Output values[MOST_VALUES];
  int count;
  struct dims shape; /* of the last value */
  const char *story;
};

static inline TF_Output last(const struct chain *chain) {
  return chain->values[chain->count - 1];
}

static inline void append(struct chain *chain, TF_Output value) {
  chain->values[chain->count++] = value;
  chain->story = test_format("%s %s", chain->story, TF_OperationOpType(value.oper));
}

static inline TF_Tensor *noise(struct dims shape) {
  return random_tensor(TF_FLOAT, shape, -1, 1);
}

/* Fed, with a first dimension that the graph does not know. */
static inline TF_Output batch_of(struct dims shape) {
  struct dims known = shape;
  known.size[0] = -1;
  TF_Output input = placeholder(TF_FLOAT, known);
  feed(input, noise(shape));
  return input;
}

static inline TF_Output weights(struct dims shape) {
  return random_int(0, 3) == 0 ? fed(noise(shape)) : constant(noise(shape));
}

static inline void compare(const struct chain *chain) {
  test_case("%s, giving %s", chain->story, dims_text(chain->shape));
  TF_Tensor *apart = outputs_of(try_run(chain->values, chain->count, NULL, 0))[chain->count - 1];
  assert_close(fetch(last(chain)), apart, 2e-4);
  assert_close(fetch(last(chain)), apart, 2e-4);
}

static inline void append_binary(struct chain *chain, const char *op, TF_Output other,
                                 bool may_swap) {
  bool swaps = may_swap && random_int(0, 1);
  append(chain, OP(op, IN(swaps ? other : last(chain)), IN(swaps ? last(chain) : other)));
}

static inline void append_activation(struct chain *chain) {
  static const char *const plain[] = {"Relu", "Relu6", "Sigmoid", "Tanh"};
  TF_Output x = last(chain);
  int64_t choice = random_int(0, 6);
  if (choice < 4) {
    append(chain, OP(plain[choice], IN(x)));
  } else if (choice == 4) {
    append(chain, OP("LeakyRelu", IN(x), ATTR_FLOAT("alpha", 0.3F)));
  } else if (choice == 5) {
    append(chain, OP("Sigmoid", IN(x)));
    append_binary(chain, "Mul", x, true);
  }
}

#endif
