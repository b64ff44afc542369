#include "gradients/evaluate.h"

#include "eager/ops.h"

#include <tfplug_tape.h>

/* Each is a handle or a node's output, ready to be an input. */
struct values {
  struct node_part at[MOST_VALUES];
  int count;
};

struct evaluation {
  const struct gradient_case *parsed;
  enum way way;
  struct values arguments;
  int arguments_taken;
  int variable_count;
};

void append(struct tensors *tensors, TF_Tensor *tensor) {
  assert_true(tensors->count < MOST_VALUES);
  tensors->at[tensors->count++] = tensor;
}

static void push(struct values *values, struct node_part value) {
  assert_true(values->count < MOST_VALUES);
  values->at[values->count++] = value;
}

static handle handle_of(struct node_part value) {
  return (handle)value.values;
}

static TF_DataType type_of(struct node_part value) {
  return value.kind == PART_OUTPUT ? TF_OperationOutputType(value.output)
                                   : TFE_TensorHandleDataType(handle_of(value));
}

static struct values apply(enum way way, const char *op, const struct node_part *parts, int count) {
  struct values outputs = {0};
  if (way == ON_TAPE) {
    const struct execution *execution = execute(new_op(op, parts, count));
    assert_ok(execution->status);
    for (int i = 0; i < MOST_OUTPUTS && execution->out[i] != NULL; i++) {
      push(&outputs, USE(execution->out[i]));
    }
    return outputs;
  }
  TF_Output first = add_op(NULL, op, parts, count);
  for (int i = 0; i < TF_OperationNumOutputs(first.oper); i++) {
    push(&outputs, IN(nth_output(first, i)));
  }
  return outputs;
}

static struct dims declared_shape(enum way way, const TF_Tensor *tensor) {
  struct dims shape = dims_of(tensor);
  for (int axis = 0; axis < shape.rank; axis++) {
    if (way == WITH_ANY_SIZES || (way == WITH_ANY_BATCH && axis == 0)) {
      shape.size[axis] = -1;
    }
  }
  return way == WITH_NOTHING_KNOWN ? ANY_SHAPE : shape;
}

static struct node_part bring_in(enum way way, TF_Tensor *tensor) {
  if (way == ON_TAPE) {
    return USE(on_host(tensor));
  }
  if (way != WITH_NOTHING_KNOWN && !is_inexact(TF_TensorType(tensor))) {
    return IN(constant(tensor));
  }
  TF_Output input = placeholder(TF_TensorType(tensor), declared_shape(way, tensor));
  feed(input, tensor);
  return IN(input);
}

static struct node_part variable_holding(struct evaluation *evaluation, TF_Tensor *tensor) {
  enum way way = evaluation->way;
  const char *name =
      test_format("variable_%d_of_%d", evaluation->variable_count++, TF_TensorType(tensor));
  struct node_part made =
      apply(way, "VarHandleOp",
            NODE_PARTS(ATTR_STRING("shared_name", name), ATTR_TYPE("dtype", TF_TensorType(tensor)),
                       ATTR_SHAPE("shape", declared_shape(way, tensor))))
          .at[0];
  if (way == ON_TAPE) {
    EAGER("AssignVariableOp", made, IN(tensor));
  } else {
    RUN_TARGETS(assign(made.output, constant(tensor)));
  }
  return made;
}

static struct node_part input_for(struct evaluation *evaluation, const struct word *word,
                                  const struct values *steps) {
  if (word->kind == WORD_OUTPUT) {
    return steps[word->step].at[word->output];
  }
  return word->is_source ? evaluation->arguments.at[evaluation->arguments_taken++]
                         : bring_in(evaluation->way, word->tensor);
}

/* Applies the op at `*word`, and moves on to the next. */
static struct values apply_step(struct evaluation *evaluation, const struct word **word,
                                const struct values *steps) {
  const struct word *end = evaluation->parsed->words + evaluation->parsed->word_count;
  const char *op = (*word)->op;
  struct values parts = {0};
  int list_start = 0;
  while (++*word < end && (*word)->kind != WORD_OP) {
    if ((*word)->kind == WORD_OPEN) {
      list_start = parts.count;
    } else if ((*word)->kind == WORD_CLOSE) {
      struct node_part list = LIST_OF(&parts.at[list_start], parts.count - list_start);
      parts.count = list_start;
      push(&parts, list);
    } else {
      push(&parts,
           (*word)->kind == WORD_ATTR ? (*word)->attr : input_for(evaluation, *word, steps));
    }
  }
  return apply(evaluation->way, op, parts.at, parts.count);
}

/* A result of its own for an argument. */
static struct node_part echo(const struct evaluation *evaluation, struct node_part argument) {
  enum way way = evaluation->way;
  if (type_of(argument) == TF_RESOURCE) {
    struct node_part dtype = ATTR_TYPE("dtype", evaluation->parsed->variable_type);
    return apply(way, "ReadVariableOp", NODE_PARTS(argument, dtype)).at[0];
  }
  return apply(way, "Identity", NODE_PARTS(argument)).at[0];
}

static struct values forward(struct evaluation *evaluation) {
  const struct gradient_case *parsed = evaluation->parsed;
  enum { MOST_STEPS = 8 };
  struct values *steps = test_memory(MOST_STEPS, sizeof *steps);
  int count = 0;
  for (const struct word *word = parsed->words; word < parsed->words + parsed->word_count;) {
    assert_true(count < MOST_STEPS);
    steps[count++] = apply_step(evaluation, &word, steps);
  }
  assert_true(count > 0);
  struct values results = {0};
  for (int i = 0; i < steps[count - 1].count; i++) {
    if (is_inexact(type_of(steps[count - 1].at[i]))) {
      push(&results, steps[count - 1].at[i]);
    }
  }
  assert_true(results.count > 0);
  return results;
}

static void delete_tape(void *tape) {
  tfp_tape_delete(*(tfp_tape **)tape);
}

static tfp_tape **start_tape(const struct values *arguments) {
  TF_Status *status = test_status();
  tfp_tape **tape = test_memory(1, sizeof(tfp_tape *));
  *tape = tfp_tape_new(test_context(), 0, status);
  assert_ok(status);
  test_defer(delete_tape, tape);
  for (int i = 0; i < arguments->count; i++) {
    tfp_tape_watch(*tape, handle_of(arguments->at[i]), status);
    assert_ok(status);
  }
  return tape;
}

static struct values gradients_on_tape(tfp_tape **tape, const struct values *targets,
                                       const struct node_part *weights,
                                       const struct node_part *sources, int source_count) {
  handle ys[MOST_VALUES];
  handle dys[MOST_VALUES];
  handle xs[MOST_VALUES];
  for (int i = 0; i < targets->count; i++) {
    ys[i] = handle_of(targets->at[i]);
    dys[i] = handle_of(weights[i]);
  }
  for (int i = 0; i < source_count; i++) {
    xs[i] = handle_of(sources[i]);
  }
  assert_true(source_count <= MOST_OUTPUTS);
  struct execution *execution = new_execution();
  tfp_tape_gradient(*tape, ys, targets->count, dys, xs, source_count, execution->out,
                    execution->status);
  assert_ok(execution->status);
  tfp_tape_delete(*tape);
  *tape = NULL;
  struct values gradients = {0};
  for (int i = 0; i < source_count; i++) {
    assert_non_null(execution->out[i]);
    push(&gradients, USE(execution->out[i]));
  }
  return gradients;
}

static struct values gradients_in_graph(const struct values *targets,
                                        const struct node_part *weights,
                                        const struct node_part *sources, int source_count) {
  TF_Output ys[MOST_VALUES];
  TF_Output dys[MOST_VALUES];
  TF_Output xs[MOST_VALUES];
  TF_Output dxs[MOST_VALUES];
  for (int i = 0; i < targets->count; i++) {
    ys[i] = targets->at[i].output;
    dys[i] = weights[i].output;
  }
  for (int i = 0; i < source_count; i++) {
    xs[i] = sources[i].output;
  }
  TF_Status *status = test_status();
  TF_AddGradients(test_graph(), ys, targets->count, xs, source_count, dys, status, dxs);
  assert_ok(status);
  struct values gradients = {0};
  for (int i = 0; i < source_count; i++) {
    push(&gradients, IN(dxs[i]));
  }
  return gradients;
}

static struct values derive(struct evaluation *evaluation, int order) {
  if (order == 0) {
    return forward(evaluation);
  }
  const struct values *arguments = &evaluation->arguments;
  tfp_tape **tape = evaluation->way == ON_TAPE ? start_tape(arguments) : NULL;
  struct values targets = derive(evaluation, order - 1);
  int source_count = evaluation->arguments_taken;
  for (int i = 0; i < source_count; i++) {
    push(&targets, echo(evaluation, arguments->at[i]));
  }
  evaluation->arguments_taken += targets.count;
  assert_true(evaluation->arguments_taken <= arguments->count);
  const struct node_part *weights = &arguments->at[source_count];
  return tape != NULL ? gradients_on_tape(tape, &targets, weights, arguments->at, source_count)
                      : gradients_in_graph(&targets, weights, arguments->at, source_count);
}

static void bring_arguments_in(struct evaluation *evaluation, const struct tensors *arguments) {
  struct values *values = &evaluation->arguments;
  for (int i = 0; i < evaluation->parsed->word_count; i++) {
    const struct word *word = &evaluation->parsed->words[i];
    if (word->is_source) {
      TF_Tensor *tensor = arguments->at[values->count];
      push(values, word->is_variable ? variable_holding(evaluation, tensor)
                                     : bring_in(evaluation->way, tensor));
    }
  }
  while (values->count < arguments->count) {
    push(values, bring_in(evaluation->way, arguments->at[values->count]));
  }
}

struct tensors evaluate(const struct gradient_case *parsed, enum way way, int order,
                        const struct tensors *arguments) {
  struct evaluation evaluation = {parsed, way};
  if (way != ON_TAPE) {
    new_graph();
  }
  bring_arguments_in(&evaluation, arguments);
  struct values values = derive(&evaluation, order);
  struct tensors results = {0};
  TF_Output fetches[MOST_VALUES];
  for (int i = 0; i < values.count; i++) {
    fetches[i] = values.at[i].output;
  }
  TF_Tensor **fetched = way == ON_TAPE ? NULL : outputs_of(try_run(fetches, values.count, NULL, 0));
  for (int i = 0; i < values.count; i++) {
    append(&results, fetched != NULL ? fetched[i] : resolve(handle_of(values.at[i])));
  }
  for (int i = 0; i < arguments->count; i++) {
    append(&results, arguments->at[i]);
  }
  return results;
}
