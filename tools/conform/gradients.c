/* Checks each gradient function on generated samples: on a tape against finite differences of the
 * CPU's kernel, and in a graph of unknown sizes against the tape. */
#include "autodiff/eager_builder.h"
#include "autodiff/recording.h"
#include "autodiff/symbolic.h"
#include "autodiff/tape.h"
#include "base/log.h"
#include "exec/session.h"
#include "loader/registry.h"
#include "op/kernel.h"
#include "sample.h"
#include "settings.h"
#include "suites.h"

#include <math.h>
#include <string.h>

/* In calls of the shape function. */
enum { EFFORT_FOR_A_CASE = 4000, EFFORT_OF_A_RUN = 100, FRUITLESS_CASES = 12 };

struct exam {
  const tfp_gradient *table;
  struct context *context;
  struct sample_request request;
  struct random random;
  tfp_status refusal; /* of the last sample that was of no use */
  int case_count;

  /* The case at hand: how the sum of the outputs, times their weights, changes with one input. */
  struct sample sample;
  struct eager_builder eager;
  int32_t input;
  bool is_coarse; /* some port is float32 */
  tfp_term **inputs;
  tfp_term **weights; /* NULL for an output that does not count */
};

static bool is_real(tfp_dtype dtype) {
  return dtype == TFP_FLOAT || dtype == TFP_DOUBLE;
}

static double random_unit(struct random *random) {
  return (double)random_int(random, -1000000, 1000000) / 1000000;
}

static struct tensor *tensor_in(const tfp_term *term) {
  return &term->handle->tensor;
}

/* `base`, which may be NULL for zeros, plus `change` times `factor`, or else random numbers. */
static tfp_term *shifted(struct exam *exam, const tfp_tensor *model, const tfp_tensor *base,
                         const tfp_tensor *change, double factor) {
  struct tensor sum = {0};
  MUST(tensor_create(&sum, model->dtype, shape_of(model), check_status()), "making an input");
  for (int64_t i = 0; i < model->count; i++) {
    double step = change == NULL ? random_unit(&exam->random) : values_at(change, i);
    values_set(&sum.view, i, (base == NULL ? 0 : values_at(base, i)) + factor * step);
  }
  tfp_term *term = builder_constant(&exam->eager.base, &sum);
  tensor_clear(&sum);
  return term;
}

static double dot(const tfp_term *a, const tfp_term *b) {
  double sum = 0;
  for (int64_t i = 0; a != NULL && i < a->known.view.count; i++) {
    sum += values_at(&tensor_in(a)->view, i) * values_at(&tensor_in(b)->view, i);
  }
  return sum;
}

/* False unless some input is real, and no port is of a type too coarse for differences. */
static bool choose_input(struct exam *exam) {
  const struct sample *sample = &exam->sample;
  int64_t seen = 0;
  exam->is_coarse = false;
  for (int32_t i = 0; i < sample->use.input_count + sample->use.output_count; i++) {
    bool is_input = i < sample->use.input_count;
    tfp_dtype dtype = is_input ? sample->input_types.types[i]
                               : sample->output_types.types[i - sample->use.input_count];
    if (is_float_type(dtype) && !is_real(dtype)) {
      return false;
    }
    exam->is_coarse |= dtype == TFP_FLOAT;
    if (is_input && is_real(dtype) && random_one_in(&exam->random, ++seen)) {
      exam->input = i;
    }
  }
  return seen > 0;
}

/* Samples are full of ties and zeros, where few functions have a derivative. */
static void make_inputs(struct exam *exam) {
  exam->inputs = check_memory((size_t)exam->sample.use.input_count, sizeof *exam->inputs);
  for (int32_t i = 0; i < exam->sample.use.input_count; i++) {
    const struct tensor *drawn = &exam->sample.inputs[i]->tensor;
    exam->inputs[i] = is_real(drawn->view.dtype)
                          ? shifted(exam, &drawn->view, &drawn->view, NULL, 1.0 / 40)
                          : builder_constant(&exam->eager.base, drawn);
  }
}

/* False if no output can have a gradient. */
static bool make_weights(struct exam *exam, tfp_term *const *outputs) {
  bool has_any = false;
  exam->weights = check_memory((size_t)exam->sample.use.output_count, sizeof *exam->weights);
  for (int32_t i = 0; i < exam->sample.use.output_count; i++) {
    const tfp_tensor *output = &outputs[i]->known.view;
    if (is_real(output->dtype) && output->count > 0 &&
        !(has_any && random_one_in(&exam->random, 2))) {
      exam->weights[i] = shifted(exam, output, NULL, NULL, 1);
      has_any = true;
    }
  }
  return has_any;
}

/* NaN if the op fails there. */
static double evaluate(struct exam *exam, const tfp_term *direction, double distance) {
  tfp_term *input = exam->inputs[exam->input];
  const tfp_tensor *start = &tensor_in(input)->view;
  exam->inputs[exam->input] = shifted(exam, start, start, &tensor_in(direction)->view, distance);
  tfp_term **outputs = builder_add_settled(&exam->eager.base, &exam->sample.use, exam->inputs);
  exam->inputs[exam->input] = input;
  double sum = outputs == NULL ? NAN : 0;
  for (int32_t i = 0; outputs != NULL && i < exam->sample.use.output_count; i++) {
    if (exam->weights[i] != NULL) {
      bool fits = shape_equal(term_shape(outputs[i]), term_shape(exam->weights[i]));
      sum += fits ? dot(exam->weights[i], outputs[i]) : NAN;
    }
  }
  return sum;
}

struct estimate {
  double slope;
  double error; /* how far a right gradient may be from it */
};

/* False where the op is not smooth or not finite, or its values drown the differences. */
static bool estimate_slope(struct exam *exam, const tfp_term *direction,
                           struct estimate *estimate) {
  double step = exam->is_coarse ? 2e-3 : 1e-6;
  double values[5];
  for (int i = 0; i < 5; i++) {
    values[i] = evaluate(exam, direction, (i - 2) * step);
  }
  estimate->slope = (values[3] - values[1]) / (2 * step);
  estimate->error = (exam->is_coarse ? 2e-2 : 1e-4) * (1 + fabs(estimate->slope));
  double rounding = fabs(values[2]) * (exam->is_coarse ? 1e-7 : 1e-15) / step;
  bool is_smooth = rounding < estimate->error / 4;
  for (int i = 0; i < 4; i++) {
    is_smooth &= fabs((values[i + 1] - values[i]) / step - estimate->slope) < estimate->error / 2;
  }
  return is_smooth;
}

/* The outputs that count, or their weights. */
static int32_t weighted(const struct exam *exam, tfp_term *const *terms, tfp_term **chosen) {
  int32_t count = 0;
  for (int32_t i = 0; i < exam->sample.use.output_count; i++) {
    if (exam->weights[i] != NULL) {
      chosen[count++] = terms[i];
    }
  }
  return count;
}

/* A gradient may decline a case with these two codes. False if it has. */
static bool expect_answer(const tfp_status *status) {
  EXPECT(status->code == TFP_OK || status->code == TFP_UNIMPLEMENTED ||
             status->code == TFP_NOT_FOUND,
         "it failed on valid inputs: %s", status_message(status));
  return status->code == TFP_OK;
}

/* NULL for zeros, or with the builder's status set. */
static tfp_term *gradient_on_tape(struct exam *exam) {
  struct builder *builder = &exam->eager.base;
  size_t room = (size_t)exam->sample.use.output_count;
  struct tape *tape = tape_create(exam->context);
  EXPECT(tape != NULL, "out of memory");
  tfp_handle *source = exam->inputs[exam->input]->handle;
  MUST(tape_watch(tape, source, check_status()), "watching an input");
  recording_start(tape);
  tfp_term **outputs = builder_add_settled(builder, &exam->sample.use, exam->inputs);
  recording_stop(tape);
  EXPECT(outputs != NULL, "the op failed the second time: %s", status_message(builder->status));
  tfp_term **terms = check_memory(2 * room, sizeof *terms);
  tfp_handle **handles = check_memory(2 * room, sizeof *handles);
  int32_t count = weighted(exam, outputs, terms);
  weighted(exam, exam->weights, terms + count);
  for (int32_t i = 0; i < 2 * count; i++) {
    handles[i] = terms[i]->handle;
  }
  tfp_handle *gradient = NULL;
  const struct tape_request request = {handles, handles + count, count, &source, 1, &gradient};
  tape_differentiate(tape, &request, builder->status);
  tape_destroy(tape);
  tfp_term **found = eager_terms(builder, &gradient, 1);
  handle_unref(gradient);
  return found == NULL ? NULL : found[0];
}

static tfp_term *add_placeholder(struct builder *builder, const tfp_term *value) {
  int64_t dims[HIGHEST_SAMPLE_RANK];
  memset(dims, 0xff, sizeof dims);
  const tfp_attr dtype = {TFP_ATTR_SIZE, "dtype", TFP_ATTR_TYPE, .count = 1,
                          .ints = &(int64_t){term_dtype(value)}};
  const tfp_attr shape = {TFP_ATTR_SIZE, "shape", TFP_ATTR_SHAPE, .count = 1,
                          .shapes = &(tfp_shape){term_shape(value).rank, dims}};
  const tfp_term_request request = {
      .op = "Placeholder", .attrs = (const tfp_attr *[]){&dtype, &shape}, .attr_count = 2};
  tfp_term **outputs = builder_add(builder, &request, NULL);
  EXPECT(outputs != NULL, "%s", status_message(builder->status));
  return outputs[0];
}

static void run_and_compare(const struct exam *exam, struct graph *graph, tfp_term *const *fed,
                            const tfp_term *gradient, const tfp_term *wanted) {
  int32_t count = exam->sample.use.input_count;
  struct port *feeds = check_memory((size_t)count, sizeof *feeds);
  const struct tensor **values = check_memory((size_t)count, sizeof *values);
  for (int32_t i = 0; i < count; i++) {
    feeds[i] = fed[i]->port;
    values[i] = tensor_in(exam->inputs[i]);
  }
  const struct run_request request = {feeds, values, count, &gradient->port, 1};
  struct session *session = NULL;
  struct tensor result = {0};
  MUST(session_create(graph, &(struct session_options){.threads = 1}, &session, check_status()),
       "making a session");
  MUST(session_run(session, &request, &(struct tensor *){&result}, check_status()),
       "running the gradient's nodes");
  expect_same_values(&result.view, &tensor_in(wanted)->view, 0, "the tape");
  tensor_clear(&result);
  session_destroy(session);
}

static void examine_in_graph(struct exam *exam, const tfp_term *wanted) {
  const struct op_use *use = &exam->sample.use;
  struct graph *graph = graph_create();
  EXPECT(graph != NULL, "out of memory");
  tfp_status status = {0};
  struct graph_builder builder = graph_builder_make(graph, "case", &status);
  tfp_term **inputs = check_memory((size_t)use->input_count, sizeof *inputs);
  for (int32_t i = 0; i < use->input_count; i++) {
    inputs[i] = add_placeholder(&builder.base, exam->inputs[i]);
  }
  tfp_term **outputs = builder_add_settled(&builder.base, use, inputs);
  EXPECT(outputs != NULL, "the op's shape function refuses unknown sizes: %s",
         status_message(&status));
  tfp_term **terms = check_memory(2 * (size_t)use->output_count, sizeof *terms);
  int32_t count = weighted(exam, outputs, terms);
  weighted(exam, exam->weights, terms + count);
  for (int32_t i = count; i < 2 * count; i++) {
    terms[i] = builder_constant(&builder.base, tensor_in(terms[i]));
  }
  const struct symbolic_request request = {terms, terms + count, count, &inputs[exam->input], 1};
  tfp_term **gradient = symbolic_gradients(&builder, &request);
  if (expect_answer(&status) && gradient != NULL) {
    EXPECT(gradient[0] != NULL, "it gave no gradient, but one on the tape");
    run_and_compare(exam, graph, inputs, gradient[0], wanted);
  }
  builder_free(&builder.base);
  graph_unref(graph);
  status_clear(&status);
}

static bool examine(struct exam *exam, const char *description) {
  check_doing("%s\n     by: the CPU's kernel, which is not this gradient", description);
  make_inputs(exam);
  tfp_term **outputs = builder_add_settled(&exam->eager.base, &exam->sample.use, exam->inputs);
  if (outputs == NULL || !make_weights(exam, outputs)) {
    return false;
  }
  const tfp_term *direction = shifted(exam, &exam->inputs[exam->input]->known.view, NULL, NULL, 1);
  struct estimate estimate;
  if (!estimate_slope(exam, direction, &estimate)) {
    return false;
  }
  log_message(TFP_LOG_DEBUG, "case %s", description);
  check_doing("%s\n     input %d, on a tape", description, exam->input);
  const tfp_term *gradient = gradient_on_tape(exam);
  if (!expect_answer(&exam->refusal)) {
    return false;
  }
  double slope = dot(gradient, direction);
  EXPECT((exam->table->flags & TFP_GRADIENT_BY_CONVENTION) != 0 ||
             fabs(slope - estimate.slope) <= estimate.error * (double)settings.tolerance,
         "it gives the slope %.7g in a random direction, but finite differences give %.7g", slope,
         estimate.slope);
  check_doing("%s\n     input %d, in a graph that knows only ranks", description, exam->input);
  if (gradient != NULL) {
    examine_in_graph(exam, gradient);
  }
  return true;
}

static bool use_sample(struct exam *exam) {
  if (!choose_input(exam)) {
    return false;
  }
  struct text description = {0};
  sample_describe(&description, &exam->sample);
  status_clear(&exam->refusal);
  exam->eager = eager_builder_make(exam->context, &exam->refusal);
  bool is_useful = examine(exam, text_string(&description));
  builder_free(&exam->eager.base);
  text_free(&description);
  return is_useful;
}

static void seek_case(struct exam *exam) {
  bool is_found = false;
  for (int64_t effort = 0; !is_found && effort < EFFORT_FOR_A_CASE;) {
    exam->request.takes_any_size = effort > EFFORT_FOR_A_CASE / 2;
    if (sample_draw(&exam->sample, &exam->request, &exam->random, &exam->refusal)) {
      is_found = use_sample(exam);
      effort += EFFORT_OF_A_RUN;
    }
    effort += exam->sample.effort;
    sample_free(&exam->sample);
  }
  exam->case_count += is_found;
}

/* Chooses a kernel for the CPU, and the finest type that it has. False if there is none. */
static bool choose_kernel(struct sample_request *request) {
  const tfp_kernel *const *kernels = NULL;
  size_t count = 0;
  MUST(registry_kernels(request->def->name, &kernels, &count, check_status()), "listing kernels");
  for (tfp_dtype dtype = TFP_DOUBLE; dtype >= TFP_FLOAT; dtype--) {
    for (size_t i = 0; i < count; i++) {
      const tfp_kernel *kernel = kernels[i];
      const struct attr_def *attr = sample_type_attr(request->def, kernel);
      if (strcmp(kernel->device_type, HOST_DEVICE_TYPE) == 0 &&
          (kernel->flags & TFP_KERNEL_WAITS) == 0 &&
          (attr == NULL || attr_allows_type(attr, dtype)) &&
          (kernel->types == 0 || (kernel->types & TFP_TYPE_BIT(dtype)) != 0)) {
        *request = (struct sample_request){request->def, kernel, attr == NULL ? NULL : attr->name,
                                           dtype, SAMPLE_SMALL};
        return true;
      }
    }
  }
  return false;
}

static void check_gradient(const void *subject) {
  const tfp_gradient *table = subject;
  struct exam exam = {table, .random = {sample_seed(table->op)}};
  if (op_def_find(table->op, &exam.request.def, check_status()) != TFP_OK) {
    check_skip("%s", status_message(check_status()));
    return;
  }
  const char *obstacle = sample_obstacle(exam.request.def);
  if (obstacle != NULL || !choose_kernel(&exam.request)) {
    check_skip("%s", obstacle != NULL ? obstacle : "the CPU has no kernel for real numbers");
    return;
  }
  exam.context = gradient_context();
  for (int64_t i = 0; i < settings.cases && (exam.case_count > 0 || i < FRUITLESS_CASES); i++) {
    seek_case(&exam);
  }
  if (exam.case_count == 0) {
    check_skip("no generated inputs were real, smooth and accepted; the last refusal: %s",
               status_message(&exam.refusal));
  } else {
    check_note("%d cases in %s%s", exam.case_count, dtype_name(exam.request.dtype),
               (table->flags & TFP_GRADIENT_BY_CONVENTION) != 0 ? ", not against differences" : "");
  }
  status_clear(&exam.refusal);
  context_destroy(exam.context);
}

struct context *gradient_context(void) {
  struct context *context = NULL;
  const struct context_options options = {.session.threads = 1, .policy = COPY_SILENTLY};
  MUST(context_create(&options, &context, check_status()), "making a context");
  return context;
}

void check_gradients(void) {
  const tfp_gradient *table = NULL;
  for (uint32_t i = 0; (table = registered_table(TABLE_GRADIENT, i)) != NULL; i++) {
    check_body own = arithmetic_check(table->op);
    if (own != NULL || !gradient_stops(table)) {
      check_run("gradient", table->op, own != NULL ? own : check_gradient, table);
    }
  }
}
