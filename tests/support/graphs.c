#include "support/graphs.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FEEDS = 256 };

struct workspace {
  TF_Graph *graph;
  TF_Session *session;
  int node_count;
  enum input_mode mode;
  int input_count; /* IN tensors so far */
  int feed_count;
  TF_Output feeds[MAX_FEEDS];
  TF_Tensor *feed_values[MAX_FEEDS];
};

static struct workspace *current;
static int thread_count = 1;

static void end_session(struct workspace *workspace) {
  if (workspace->session != NULL) {
    TF_Status *status = TF_NewStatus();
    TF_CloseSession(workspace->session, status);
    TF_DeleteSession(workspace->session, status);
    TF_DeleteStatus(status);
    workspace->session = NULL;
  }
}

static void end_workspace(void *object) {
  struct workspace *workspace = object;
  end_session(workspace);
  TF_DeleteGraph(workspace->graph);
  workspace->graph = NULL;
  if (current == workspace) {
    current = NULL;
  }
}

void new_graph(void) {
  current = test_defer(end_workspace, test_memory(1, sizeof *current));
  current->graph = TF_NewGraph();
}

static struct workspace *current_workspace(void) {
  if (current == NULL) {
    new_graph();
  }
  return current;
}

TF_Graph *test_graph(void) {
  return current_workspace()->graph;
}

static void delete_options(void *options) {
  TF_DeleteSessionOptions(options);
}

TF_SessionOptions *test_session_options(int threads) {
  assert_in_range(threads, 0, 127);
  /* ConfigProto's intra_op_parallelism_threads. */
  const unsigned char config[] = {0x10, (unsigned char)threads};
  TF_SessionOptions *options = test_defer(delete_options, TF_NewSessionOptions());
  TF_Status *status = test_status();
  TF_SetConfig(options, config, sizeof config, status);
  expect_status(status, TF_OK, "");
  return options;
}

static void open_session(struct workspace *workspace, TF_Status *status) {
  if (workspace->session == NULL) {
    workspace->session =
        TF_NewSession(workspace->graph, test_session_options(thread_count), status);
  }
}

TF_Session *test_session(void) {
  TF_Status *status = test_status();
  open_session(current_workspace(), status);
  expect_status(status, TF_OK, "");
  return current->session;
}

void use_threads(int threads) {
  thread_count = threads;
  if (current != NULL) {
    end_session(current);
  }
}

static size_t part_bytes(enum node_part_kind kind, const void *values, int count) {
  static const size_t sizes[] = {[PART_LIST] = sizeof(struct node_part),
                                 [PART_INT] = sizeof(int64_t),
                                 [PART_INTS] = sizeof(int64_t),
                                 [PART_FLOAT] = sizeof(float),
                                 [PART_FLOATS] = sizeof(float),
                                 [PART_BOOL] = 1,
                                 [PART_BOOLS] = 1,
                                 [PART_TYPE] = sizeof(TF_DataType),
                                 [PART_TYPES] = sizeof(TF_DataType),
                                 [PART_SHAPE] = sizeof(struct dims),
                                 [PART_SHAPES] = sizeof(struct dims),
                                 [PART_STRINGS] = sizeof(char *),
                                 [PART_PROTO] = 1};
  return kind == PART_STRING || kind == PART_FUNCTION ? strlen(values) : sizes[kind] * count;
}

/* The values are copied, so that a function can return a part. */
struct node_part node_part_from(enum node_part_kind kind, const char *name, const void *values,
                                int count) {
  size_t size = part_bytes(kind, values, count);
  void *copy = test_memory(size + 1, 1);
  if (size > 0) {
    memcpy(copy, values, size);
  }
  return (struct node_part){kind, name, copy, count};
}

struct node_part part_from_output(TF_Output output) {
  return (struct node_part){PART_OUTPUT, .output = output};
}

struct node_part part_from_tensor(TF_Tensor *tensor) {
  return (struct node_part){PART_INPUT, .tensor = tensor};
}

static TF_Output input_in_mode(TF_Tensor *tensor) {
  bool first = current->input_count++ == 0;
  if (current->mode == INPUTS_CONSTANT || (current->mode == INPUTS_FIRST_FED && !first)) {
    return constant(tensor);
  }
  bool shapeless = current->mode == INPUTS_FED_SHAPELESS;
  TF_Output input = placeholder(TF_TensorType(tensor), shapeless ? ANY_SHAPE : dims_of(tensor));
  feed(input, tensor);
  return input;
}

static TF_Output input_of(const struct node_part *part) {
  switch (part->kind) {
  case PART_OUTPUT:
    return part->output;
  case PART_INPUT:
    return input_in_mode(part->tensor);
  case PART_FED:
    return fed(part->tensor);
  case PART_CONSTANT:
    return constant(part->tensor);
  default:
    test_fail("a LIST holds inputs only");
  }
}

static void add_list(TF_OperationDescription *node, const struct node_part *items, int count) {
  TF_Output *inputs = test_memory(count, sizeof *inputs);
  for (int i = 0; i < count; i++) {
    inputs[i] = input_of(&items[i]);
  }
  TF_AddInputList(node, inputs, count);
}

static void set_strings(TF_OperationDescription *node, const struct node_part *part) {
  const char *const *strings = part->values;
  size_t *sizes = test_memory(part->count, sizeof *sizes);
  for (int i = 0; i < part->count; i++) {
    sizes[i] = strlen(strings[i]);
  }
  TF_SetAttrStringList(node, part->name, part->values, sizes, part->count);
}

static void set_shapes(TF_OperationDescription *node, const struct node_part *part) {
  const struct dims *shapes = part->values;
  const int64_t **sizes = test_memory(part->count, sizeof *sizes);
  int *ranks = test_memory(part->count, sizeof *ranks);
  for (int i = 0; i < part->count; i++) {
    sizes[i] = shapes[i].size;
    ranks[i] = shapes[i].rank;
  }
  TF_SetAttrShapeList(node, part->name, sizes, ranks, part->count);
}

static void set_attribute(TF_OperationDescription *node, const struct node_part *part) {
  const char *name = part->name;
  const void *values = part->values;
  TF_Status *status = test_status();
  switch (part->kind) {
  case PART_INT:
    TF_SetAttrInt(node, name, *(const int64_t *)values);
    break;
  case PART_FLOAT:
    TF_SetAttrFloat(node, name, *(const float *)values);
    break;
  case PART_BOOL:
    TF_SetAttrBool(node, name, *(const unsigned char *)values);
    break;
  case PART_TYPE:
    TF_SetAttrType(node, name, *(const TF_DataType *)values);
    break;
  case PART_STRING:
    TF_SetAttrString(node, name, values, strlen(values));
    break;
  case PART_SHAPE:
    TF_SetAttrShape(node, name, ((const struct dims *)values)->size,
                    ((const struct dims *)values)->rank);
    break;
  case PART_TENSOR:
    TF_SetAttrTensor(node, name, part->tensor, status);
    break;
  case PART_FUNCTION:
    TF_SetAttrFuncName(node, name, values, strlen(values));
    break;
  case PART_INTS:
    TF_SetAttrIntList(node, name, values, part->count);
    break;
  case PART_FLOATS:
    TF_SetAttrFloatList(node, name, values, part->count);
    break;
  case PART_BOOLS:
    TF_SetAttrBoolList(node, name, values, part->count);
    break;
  case PART_TYPES:
    TF_SetAttrTypeList(node, name, values, part->count);
    break;
  case PART_STRINGS:
    set_strings(node, part);
    break;
  case PART_SHAPES:
    set_shapes(node, part);
    break;
  default:
    TF_SetAttrValueProto(node, name, values, part->count, status);
  }
  expect_status(status, TF_OK, "");
}

static void add_part(TF_OperationDescription *node, const struct node_part *part) {
  if (part->kind >= PART_INT) {
    set_attribute(node, part);
  } else if (part->kind == PART_LIST) {
    add_list(node, part->values, part->count);
  } else if (part->kind == PART_AFTER) {
    TF_AddControlInput(node, part->output.oper);
  } else if (part->kind == PART_DEVICE) {
    TF_SetDevice(node, part->name);
  } else if (part->kind != PART_NONE && part->kind != PART_NAME) {
    TF_AddInput(node, input_of(part));
  }
}

TF_Output add_op(TF_Status *status, const char *type, const struct node_part *parts, int count) {
  const char *name = test_format("%s_%d", type, current_workspace()->node_count++);
  for (int i = 0; i < count; i++) {
    name = parts[i].kind == PART_NAME ? parts[i].name : name;
  }
  TF_OperationDescription *node = TF_NewOperation(test_graph(), type, name);
  for (int i = 0; i < count; i++) {
    add_part(node, &parts[i]);
  }
  TF_Status *outcome = status != NULL ? status : test_status();
  TF_Output output = {TF_FinishOperation(node, outcome), 0};
  if (status == NULL) {
    expect_status(outcome, TF_OK, "");
  }
  return output;
}

TF_Output nth_output(TF_Output first, int index) {
  return (TF_Output){first.oper, index};
}

TF_Output named_output(TF_Graph *graph, const char *name) {
  int length = (int)strcspn(name, ":");
  TF_Output output = {TF_GraphOperationByName(graph, test_format("%.*s", length, name)), 0};
  if (output.oper == NULL) {
    test_fail("the graph has no %s", name);
  }
  output.index = name[length] == ':' ? (int)strtol(name + length + 1, NULL, 10) : 0;
  return output;
}

TF_Output constant(TF_Tensor *value) {
  return add_op(NULL, "Const",
                NODE_PARTS(ATTR_TENSOR("value", value), ATTR_TYPE("dtype", TF_TensorType(value))));
}

TF_Output placeholder(TF_DataType dtype, struct dims shape) {
  return add_op(NULL, "Placeholder",
                NODE_PARTS(ATTR_TYPE("dtype", dtype), ATTR_SHAPE("shape", shape)));
}

void feed(TF_Output output, TF_Tensor *value) {
  struct workspace *workspace = current_workspace();
  int place = 0;
  while (place < workspace->feed_count && (workspace->feeds[place].oper != output.oper ||
                                           workspace->feeds[place].index != output.index)) {
    place++;
  }
  if (place == MAX_FEEDS) {
    test_fail("more than %d feeds", MAX_FEEDS);
  }
  workspace->feed_count += place == workspace->feed_count;
  workspace->feeds[place] = output;
  workspace->feed_values[place] = value;
  if (value == NULL) {
    int last = --workspace->feed_count;
    workspace->feeds[place] = workspace->feeds[last];
    workspace->feed_values[place] = workspace->feed_values[last];
  }
}

TF_Output fed(TF_Tensor *value) {
  TF_Output input = placeholder(TF_TensorType(value), dims_of(value));
  feed(input, value);
  return input;
}

struct dims static_shape(TF_Output output) {
  TF_Status *status = test_status();
  struct dims shape = {TF_GraphGetTensorNumDims(test_graph(), output, status)};
  expect_status(status, TF_OK, "");
  assert_true(shape.rank <= TEST_MAX_RANK);
  if (shape.rank > 0) {
    TF_GraphGetTensorShape(test_graph(), output, shape.size, shape.rank, status);
    expect_status(status, TF_OK, "");
  }
  return shape;
}

void expect_static_shape(TF_Output output, struct dims shape) {
  struct dims inferred = static_shape(output);
  if (!dims_equal(inferred, shape)) {
    test_fail("expected static shape %s, got %s", dims_text(shape), dims_text(inferred));
  }
}

struct outcome try_run(const TF_Output *fetches, int fetch_count, const TF_Output *targets,
                       int target_count) {
  struct outcome outcome = {test_status(), test_memory(fetch_count + 1, sizeof(TF_Tensor *))};
  const TF_Operation **nodes = test_memory(target_count, sizeof *nodes);
  for (int i = 0; i < target_count; i++) {
    nodes[i] = targets[i].oper;
  }
  open_session(current_workspace(), outcome.status);
  if (TF_GetCode(outcome.status) == TF_OK) {
    TF_SessionRun(current->session, NULL, current->feeds, current->feed_values, current->feed_count,
                  fetches, outcome.out, fetch_count, nodes, target_count, NULL, outcome.status);
  }
  while (TF_GetCode(outcome.status) == TF_OK && outcome.count < fetch_count) {
    test_own(outcome.out[outcome.count++]);
  }
  return outcome;
}

int count_steps(TF_Output output, const char *op) {
  static const char full_trace[] = {0x08, 0x03};
  const TF_Buffer options = {full_trace, sizeof full_trace};
  TF_Status *status = test_status();
  TF_Buffer *metadata = TF_NewBuffer();
  TF_Tensor *result = NULL;
  TF_SessionRun(test_session(), &options, current->feeds, current->feed_values, current->feed_count,
                &output, &result, 1, NULL, 0, metadata, status);
  const char *label = test_format(" = %s()", op);
  size_t size = strlen(label);
  int count = 0;
  for (size_t at = 0; at + size <= metadata->length; at++) {
    count += memcmp((const char *)metadata->data + at, label, size) == 0;
  }
  TF_DeleteBuffer(metadata);
  TF_DeleteTensor(result);
  expect_status(status, TF_OK, "");
  return count;
}

TF_Tensor **outputs_of(struct outcome outcome) {
  expect_status(outcome.status, TF_OK, "");
  return outcome.out;
}

/* A graph of one op, which stands in for the current graph until end_trial. */
struct trial {
  struct workspace *outer;
  TF_Status *status; /* of building it */
  TF_Output node;
};

static struct trial begin_trial(enum input_mode mode, const char *type,
                                const struct node_part *parts, int count) {
  struct trial trial = {current, test_status()};
  new_graph();
  current->mode = mode;
  trial.node = add_op(trial.status, type, parts, count);
  return trial;
}

static struct outcome run_trial(const struct trial *trial) {
  if (TF_GetCode(trial->status) != TF_OK) {
    return (struct outcome){trial->status};
  }
  int count = TF_OperationNumOutputs(trial->node.oper);
  TF_Output *fetches = test_memory(count, sizeof *fetches);
  for (int i = 0; i < count; i++) {
    fetches[i] = nth_output(trial->node, i);
  }
  return try_run(fetches, count, &trial->node, count == 0);
}

static void end_trial(const struct trial *trial) {
  end_workspace(current);
  current = trial->outer;
}

struct outcome try_op(enum input_mode mode, const char *type, const struct node_part *parts,
                      int count) {
  struct trial trial = begin_trial(mode, type, parts, count);
  struct outcome outcome = run_trial(&trial);
  end_trial(&trial);
  return outcome;
}

static const char *const mode_names[] = {"inputs fed", "inputs fed with unknown shapes",
                                         "first input fed, others constant", "inputs constant"};

static void expect_inferred_fits(TF_Output output, struct dims actual) {
  struct dims inferred = static_shape(output);
  bool fits = inferred.rank < 0 || inferred.rank == actual.rank;
  for (int i = 0; fits && i < inferred.rank; i++) {
    fits = inferred.size[i] < 0 || inferred.size[i] == actual.size[i];
  }
  if (!fits) {
    test_fail("shape %s was inferred for a result of %s", dims_text(inferred), dims_text(actual));
  }
}

void check_op(TF_Tensor *const *expected, int expected_count, double tolerance, const char *type,
              const struct node_part *parts, int count) {
  for (int mode = 0; mode < INPUT_MODE_COUNT; mode++) {
    test_step(mode_names[mode]);
    struct trial trial = begin_trial(mode, type, parts, count);
    for (int run = 0; run < 2; run++) {
      struct outcome outcome = run_trial(&trial);
      TF_Tensor **out = outputs_of(outcome);
      if (outcome.count < expected_count) {
        test_fail("expected %d outputs, got %d", expected_count, outcome.count);
      }
      for (int i = 0; i < expected_count; i++) {
        if (expected[i] != NULL) {
          test_step(test_format("%s; run %d; output %d", mode_names[mode], run + 1, i));
          expect_close(out[i], expected[i], tolerance);
          expect_inferred_fits(nth_output(trial.node, i), dims_of(out[i]));
        }
      }
    }
    end_trial(&trial);
  }
  test_step("");
}

void check_op_fails(TF_Code code, const char *fragment, const char *type,
                    const struct node_part *parts, int count) {
  for (int mode = 0; mode < INPUT_MODE_COUNT; mode++) {
    test_step(mode_names[mode]);
    struct trial trial = begin_trial(mode, type, parts, count);
    for (int run = 0; run < 2; run++) {
      expect_status(run_trial(&trial).status, code, fragment);
    }
    end_trial(&trial);
  }
  test_step("");
}

void check_damage(TF_Output input, const TF_Tensor *intact, TF_Output result) {
  int refusals = 0;
  for (int trial = 0; trial < 300; trial++) {
    feed(input, damaged_copy(intact));
    TF_Status *status = TRY_FETCH(result).status;
    if (TF_GetCode(status) != TF_OK) {
      assert_error(status, TF_INVALID_ARGUMENT, "");
      refusals++;
    }
  }
  assert_true(refusals > 0);
}
