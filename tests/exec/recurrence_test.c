/* A loop that is a recurrent layer runs as one op, and gives what the loop gives. */
#include "exec/builders.h"

#include <string.h>

enum cell { SIMPLE, GATED, LONG_SHORT, CELLS };

struct layer {
  enum cell cell;
  int64_t depth;
  int64_t units;
  bool keeps_last;
  TF_Tensor *input_weights;
  TF_Tensor *state_weights;
  TF_Tensor *bias;
};

/* The loop's variables, as inputs or as arguments. */
enum { STEP, LIMIT, ITEMS, RECORD, HIDDEN, MEMORY, VARIABLES };

static TF_Output integer(int64_t value) {
  return constant(I32(SCALAR, value));
}

static TF_Output of(const char *op, TF_Output x) {
  return OP(op, IN(x));
}

static TF_Output join(const char *op, TF_Output x, TF_Output y) {
  return OP(op, IN(x), IN(y));
}

static TF_Output columns(TF_Output x, int64_t first, int64_t end) {
  return OP("StridedSlice", IN(x), CONSTANT(I32(SHAPE(2), 0, first)),
            CONSTANT(I32(SHAPE(2), 0, end)), CONSTANT(I32(SHAPE(2), 1, 1)),
            ATTR_INT("begin_mask", 1), ATTR_INT("end_mask", end == 0 ? 3 : 1));
}

static TF_Output split(TF_Output x, int parts) {
  return OP("Split", IN(integer(1)), IN(x), ATTR_INT("num_split", parts));
}

static void step_gated(const struct layer *layer, TF_Output given, TF_Output own, TF_Output *next) {
  int64_t units = layer->units;
  given = split(given, 3);
  TF_Output update = of("Sigmoid", join("AddV2", given, columns(own, 0, units)));
  TF_Output reset = of("Sigmoid", join("AddV2", nth_output(given, 1), columns(own, units, -units)));
  TF_Output fresh =
      of("Tanh", join("AddV2", nth_output(given, 2), join("Mul", reset, columns(own, -units, 0))));
  next[HIDDEN] = join("AddV2", join("Mul", update, next[HIDDEN]),
                      join("Mul", join("Sub", constant(F32(SCALAR, 1)), update), fresh));
}

static void step_cell(const struct layer *layer, TF_Output item, TF_Output *next) {
  TF_Output given =
      join("BiasAdd", join("MatMul", item, constant(layer->input_weights)), constant(layer->bias));
  TF_Output own = join("MatMul", next[HIDDEN], constant(layer->state_weights));
  if (layer->cell == SIMPLE) {
    next[HIDDEN] = OP("LeakyRelu", IN(join("AddV2", given, own)), ATTR_FLOAT("alpha", 0.3F));
  } else if (layer->cell == GATED) {
    step_gated(layer, given, own, next);
  } else {
    TF_Output gates = split(join("AddV2", given, own), 4);
    next[MEMORY] = join("AddV2", join("Mul", of("Sigmoid", nth_output(gates, 1)), next[MEMORY]),
                        join("Mul", of("Sigmoid", gates), of("Tanh", nth_output(gates, 2))));
    next[HIDDEN] = join("Mul", of("Sigmoid", nth_output(gates, 3)), of("Tanh", next[MEMORY]));
  }
}

static void make_arguments(TF_Output *args) {
  static const TF_DataType types[] = {TF_INT32,   TF_INT32, TF_VARIANT,
                                      TF_VARIANT, TF_FLOAT, TF_FLOAT};
  for (int i = 0; i < VARIABLES; i++) {
    args[i] = placeholder(types[i], ANY_SHAPE);
  }
}

/* A loop that counts in a roundabout way is not recognised. */
static void define_loop(const struct layer *layer, const char *name, bool is_plain) {
  TF_Output args[VARIABLES];
  make_arguments(args);
  finish_function(test_format("%s_on", name), args, VARIABLES,
                  PORTS(join("Less", args[STEP], args[LIMIT])));
  make_arguments(args);
  TF_Output next[VARIABLES];
  memcpy(next, args, sizeof next);
  step_cell(layer,
            OP("TensorListGetItem", IN(args[ITEMS]), IN(args[STEP]), IN(integer(-1)),
               ATTR_TYPE("element_dtype", TF_FLOAT)),
            next);
  next[RECORD] = OP("TensorListSetItem", IN(args[RECORD]),
                    IN(layer->keeps_last ? integer(0) : args[STEP]), IN(next[HIDDEN]));
  next[STEP] =
      is_plain ? join("AddV2", args[STEP], integer(1)) : join("Sub", args[STEP], integer(-1));
  finish_function(name, args, VARIABLES, next, VARIABLES);
}

struct feeds {
  TF_Tensor *sequence;
  TF_Tensor *state;
  int64_t steps;
  int64_t length; /* of the record */
};

static TF_Output with_open_sizes(TF_Tensor *value, struct dims known) {
  TF_Output input = placeholder(TF_FLOAT, known);
  feed(input, value);
  return input;
}

enum { RESULTS = 4 };

/* Gives the steps, the stacked record and the final states. */
static void add_layer(const struct layer *layer, const struct feeds *feeds, bool is_plain,
                      TF_Output results[RESULTS]) {
  static int serial;
  const char *name = test_format("layer_%d", serial++);
  new_graph();
  define_loop(layer, name, is_plain);
  TF_Output sequence = with_open_sizes(feeds->sequence, SHAPE(-1, -1, layer->depth));
  TF_Output state = with_open_sizes(feeds->state, SHAPE(-1, layer->units));
  TF_Output items = OP("TensorListFromTensor", IN(sequence), IN(integer(-1)));
  TF_Tensor *length = I32(SCALAR, feeds->length);
  TF_Output record =
      OP("TensorListReserve", IN(integer(-1)),
         feeds->length > 0 && feeds->length % 2 == 0 ? CONSTANT(length) : FED(length),
         ATTR_TYPE("element_dtype", TF_FLOAT));
  TF_Output loop =
      OP("While",
         LIST(IN(integer(0)), FED(I32(SCALAR, feeds->steps)), IN(items), IN(record), IN(state),
              IN(of("Neg", state))),
         ATTR_FUNCTION("cond", test_format("%s_on", name)), ATTR_FUNCTION("body", name));
  int64_t rows =
      TF_Dim(feeds->sequence, 1) == 1 ? TF_Dim(feeds->state, 0) : TF_Dim(feeds->sequence, 1);
  results[0] = loop;
  results[1] = OP("TensorListStack", IN(nth_output(loop, RECORD)),
                  FED(I32(SHAPE(2), rows, layer->units)), ATTR_TYPE("element_dtype", TF_FLOAT));
  results[2] = nth_output(loop, HIDDEN);
  results[3] = nth_output(loop, MEMORY);
}

static struct layer random_layer(enum cell cell) {
  static const int64_t gates[] = {[SIMPLE] = 1, [GATED] = 3, [LONG_SHORT] = 4};
  struct layer layer = {cell, random_int(1, 20), random_int(1, 70), random_int(0, 2) == 0};
  int64_t width = gates[cell] * layer.units;
  layer.input_weights = random_tensor(TF_FLOAT, SHAPE(layer.depth, width), -0.5, 0.5);
  layer.state_weights = random_tensor(TF_FLOAT, SHAPE(layer.units, width), -0.1, 0.1);
  layer.bias = random_tensor(TF_FLOAT, SHAPE(width), -0.5, 0.5);
  return layer;
}

static struct feeds random_feeds(const struct layer *layer, int64_t items, int64_t item_rows,
                                 int64_t state_rows) {
  return (struct feeds){random_tensor(TF_FLOAT, SHAPE(items, item_rows, layer->depth), -1, 1),
                        random_tensor(TF_FLOAT, SHAPE(state_rows, layer->units), -1, 1), items,
                        layer->keeps_last ? 1 : items};
}

static void layers_run_as_one_op(void **state) {
  (void)state;
  static const int64_t batches[] = {1, 1, 2, 5, 13, 51, 0};
  for (int i = 0; i < 42; i++) {
    test_case("case %d", i);
    use_threads(i % 2 == 0 ? 3 : 1);
    struct layer layer = random_layer((enum cell)(i % CELLS));
    int64_t rows = batches[i % 7];
    int64_t odd = random_int(0, 7);
    struct feeds feeds = random_feeds(&layer, random_int(1, rows < 5 ? 130 : 12),
                                      odd == 0 ? 1 : rows, odd == 1 ? 1 : rows);
    feeds.steps = odd == 2 ? -1 : odd == 3 ? feeds.steps / 2 : feeds.steps;
    feeds.length += odd == 4 ? 2 : 0;
    TF_Tensor **answers[2];
    for (int is_plain = 0; is_plain < 2; is_plain++) {
      TF_Output results[RESULTS];
      add_layer(&layer, &feeds, is_plain, results);
      answers[is_plain] = outputs_of(try_run(results, RESULTS, NULL, 0));
      assert_int_equal(count_steps(results[1], "_Recurrence"), is_plain);
    }
    for (int result = 0; result < RESULTS; result++) {
      assert_close(answers[1][result], answers[0][result], 1e-4);
    }
  }
}

static void expect_refusal(const struct layer *layer, struct feeds feeds, const char *fragment) {
  TF_Output results[RESULTS];
  add_layer(layer, &feeds, true, results);
  assert_error(try_run(results, RESULTS, NULL, 0).status, TF_INVALID_ARGUMENT, fragment);
}

static void what_the_loop_would_refuse_is_refused(void **state) {
  (void)state;
  struct layer layer = random_layer(LONG_SHORT);
  layer.keeps_last = false;
  struct feeds feeds = random_feeds(&layer, 4, 2, 2);
  expect_refusal(&layer, (struct feeds){feeds.sequence, feeds.state, 5, 5}, "a list of 4 items");
  expect_refusal(&layer, (struct feeds){feeds.sequence, feeds.state, 4, 3}, "a list of 3 items");
  expect_refusal(&layer, (struct feeds){feeds.sequence, feeds.state, 4, -2}, "cannot have -2");
  expect_refusal(&layer, random_feeds(&layer, 4, 2, 3), "a batch of 2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(layers_run_as_one_op),
      TEST(what_the_loop_would_refuse_is_refused),
  };
  return RUN_WITH_PROBE(tests);
}
