/* Checks each kernel on generated samples, against another plugin's kernel for the CPU. */
#include "base/log.h"
#include "loader/registry.h"
#include "settings.h"
#include "suites.h"
#include "tensor/capture.h"
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first two count calls of a shape function. */
enum { EFFORT_FOR_A_CASE = 4000, EFFORT_OF_A_RUN = 40, MOST_TYPES = 64, FRUITLESS_CASES = 12 };

/* Whatever the plugin's own kernel does, its other uses are compared with the first. */
static const struct manner as_reference = {"once", .runs = 1, .poison = 0x5a};
static const struct manner manners[] = {
    {"with nothing known in create", .runs = 1, .poison = 0xff},
    {"twice with one plan, with constant inputs after the first, and a thread pool",
     .knows_shapes = true, .first_constant = 1, .has_threads = true, .runs = 2, .poison = 0xff},
    {"in place, where it allows that", .knows_shapes = true, .first_constant = INT32_MAX,
     .works_in_place = true, .runs = 1, .poison = 0x3c},
};
static const struct manner replayed = {"recorded and then replayed",
                                       .knows_shapes = true,
                                       .first_constant = 1,
                                       .runs = 2,
                                       .poison = 0xff,
                                       .replays = true};
static const struct manner concurrently = {"from several threads that share its state",
                                           .knows_shapes = true,
                                           .first_constant = 1,
                                           .has_threads = true,
                                           .runs = 2,
                                           .poison = 0xff};

static ARRAY_OF(const tfp_kernel *) own_kernels;

/* The check of one kernel. */
struct exam {
  const tfp_kernel *kernel;
  tfp_device *device;
  tfp_device *host;
  struct sample_request request;
  struct random random;
  bool owns_op;
  tfp_status refusal; /* of the last sample that was of no use */
  int case_count;
  int compared_count;
  uint64_t fitting_types;
  uint64_t exercised_types;

  /* The case at hand. */
  struct sample sample;
  struct text description;
  const tfp_kernel *reference;
  struct tensor *wanted;
  struct trial trial;
};

static bool is_own(const tfp_kernel *kernel) {
  for (size_t i = 0; i < own_kernels.count; i++) {
    if (own_kernels.items[i] == kernel) {
      return true;
    }
  }
  return false;
}

/* The kernel itself, if no other plugin has one. */
static const tfp_kernel *find_reference(const struct exam *exam) {
  const tfp_kernel *const *kernels = NULL;
  size_t count = 0;
  MUST(registry_kernels(exam->kernel->op, &kernels, &count, check_status()), "listing kernels");
  for (size_t i = 0; i < count; i++) {
    if (kernel_fits(kernels[i], &exam->sample.attrs, HOST_DEVICE_TYPE) && !is_own(kernels[i])) {
      return kernels[i];
    }
  }
  return exam->kernel;
}

static struct tensor *new_results(const struct exam *exam) {
  struct tensor *results = calloc((size_t)exam->sample.use.output_count + 1, sizeof *results);
  EXPECT(results != NULL, "out of memory");
  return results;
}

static void free_results(const struct exam *exam, struct tensor *results) {
  for (int32_t i = 0; i < exam->sample.use.output_count; i++) {
    tensor_clear(&results[i]);
  }
  free(results);
}

/* False if the sample is of no use: its values are out of range, or nothing comes of it. */
static bool compute_wanted(struct exam *exam) {
  bool is_own_answer = exam->reference == exam->kernel;
  check_doing("%s\n     by: %s", text_string(&exam->description),
              is_own_answer ? "the plugin" : "the reference kernel, which is not the plugin's");
  tfp_code code =
      trial_begin(&exam->trial, &exam->sample, exam->reference,
                  is_own_answer ? exam->device : exam->host, &as_reference, &exam->refusal);
  if (code == TFP_OK) {
    code = trial_run(&exam->trial, exam->wanted, &exam->refusal);
  }
  trial_end(&exam->trial);
  bool has_elements = exam->sample.use.output_count == 0;
  for (int32_t i = 0; code == TFP_OK && i < exam->sample.use.output_count; i++) {
    has_elements |= exam->wanted[i].view.count > 0;
  }
  return code == TFP_OK && (has_elements || exam->request.size == SAMPLE_EMPTY);
}

static void expect_success(tfp_code code, tfp_status *status) {
  EXPECT(code == TFP_OK, "it failed on valid inputs: %s", status_message(status));
}

static void run_and_compare(void *context, int thread) {
  (void)thread;
  const struct exam *exam = context;
  struct tensor *results = new_results(exam);
  tfp_status status = {0};
  expect_success(trial_run(&exam->trial, results, &status), &status);
  for (int32_t i = 0; i < exam->sample.use.output_count; i++) {
    expect_same_values(&results[i].view, &exam->wanted[i].view, i,
                       exam->reference == exam->kernel ? "its own first run" : "the CPU");
  }
  free_results(exam, results);
}

static void examine(struct exam *exam, const struct manner *manner) {
  tfp_status status = {0};
  check_doing("%s\n     run: %s", text_string(&exam->description), manner->name);
  expect_success(
      trial_begin(&exam->trial, &exam->sample, exam->kernel, exam->device, manner, &status),
      &status);
  if (manner == &concurrently) {
    check_threads(run_and_compare, exam);
  } else {
    run_and_compare(exam, 0);
  }
  trial_end(&exam->trial);
}

/* Forgets the value, some dimensions or the rank. */
static void blur(struct fact *blurred, const struct fact *input, struct random *random) {
  const tfp_tensor *tensor = &input->tensor.view;
  struct sample_shape shape = {random_one_in(random, 4) ? TFP_UNKNOWN_SIZE : tensor->rank};
  for (int32_t axis = 0; axis < shape.rank; axis++) {
    shape.dims[axis] = random_one_in(random, 3) ? TFP_UNKNOWN_SIZE : tensor->dims[axis];
  }
  MUST(random_one_in(random, 3)
           ? fact_copy(blurred, input, check_status())
           : fact_describe(blurred, tensor->dtype, (tfp_shape){shape.rank, shape.dims},
                           check_status()),
       "describing an input");
}

static void examine_partial_shapes(struct exam *exam) {
  struct sample *sample = &exam->sample;
  struct fact **inputs = facts_create(&sample->arena, sample->input_types);
  struct text known = {0};
  for (int32_t i = 0; i < sample->use.input_count; i++) {
    blur(inputs[i], sample->inputs[i], &exam->random);
    text_format(&known, " ");
    values_describe(&known, &inputs[i]->tensor.view);
  }
  check_doing("%s\n     infer knew:%s", text_string(&exam->description), text_string(&known));
  MUST(sample_infer(sample, inputs, sample->outputs, check_status()), "infer on partial shapes");
  for (int32_t i = 0; i < sample->use.output_count; i++) {
    tfp_shape said = shape_of(&sample->outputs[i]->tensor.view);
    tfp_shape real = shape_of(&exam->wanted[i].view);
    EXPECT(shape_compatible(said, real), "infer gave output %d the shape %s, but it has %s", i,
           shape_text(said).text, shape_text(real).text);
  }
  text_free(&known);
  facts_clear(inputs, sample->use.input_count);
}

static bool use_sample(struct exam *exam) {
  sample_describe(&exam->description, &exam->sample);
  exam->reference = find_reference(exam);
  exam->wanted = new_results(exam);
  bool is_useful = compute_wanted(exam);
  if (is_useful) {
    log_message(TFP_LOG_DEBUG, "case %s", text_string(&exam->description));
    for (size_t i = 0; i < COUNT_OF(manners); i++) {
      examine(exam, &manners[i]);
    }
    if ((exam->kernel->flags & TFP_KERNEL_CAPTURABLE) != 0 && device_captures(exam->device)) {
      examine(exam, &replayed);
    }
    if (exam->case_count % 8 == 1) {
      examine(exam, &concurrently);
    }
    if (exam->owns_op) {
      examine_partial_shapes(exam);
    }
    exam->case_count++;
    exam->compared_count += exam->reference != exam->kernel;
  }
  free_results(exam, exam->wanted);
  text_free(&exam->description);
  return is_useful;
}

static void seek_case(struct exam *exam) {
  uint64_t type = TFP_TYPE_BIT(exam->request.dtype);
  bool is_found = false;
  for (int64_t effort = 0; !is_found && effort < EFFORT_FOR_A_CASE;) {
    check_doing("the shape function of %s, or `fits`, on attributes and inputs that may be wrong",
                exam->kernel->op);
    exam->request.takes_any_size = effort > EFFORT_FOR_A_CASE / 2;
    if (sample_draw(&exam->sample, &exam->request, &exam->random, &exam->refusal)) {
      is_found = use_sample(exam);
      effort += EFFORT_OF_A_RUN;
    }
    exam->fitting_types |= exam->sample.inputs != NULL ? type : 0;
    effort += exam->sample.effort;
    sample_free(&exam->sample);
  }
  exam->exercised_types |= is_found && exam->request.size != SAMPLE_EMPTY ? type : 0;
}

static int64_t list_types(const struct attr_def *attr, const tfp_kernel *kernel, tfp_dtype *types) {
  int64_t count = 0;
  for (tfp_dtype dtype = 1; attr != NULL && dtype < MOST_TYPES; dtype++) {
    if (dtype_size(dtype) > 0 && !dtype_holds_objects(dtype) && attr_allows_type(attr, dtype) &&
        (kernel->types == 0 || (kernel->types & TFP_TYPE_BIT(dtype)) != 0)) {
      types[count++] = dtype;
    }
  }
  return count > 0 ? count : 1;
}

/* Every type gets a small and a medium case. Then the first, which is float32 if there is that,
 * gets every other one. */
static void seek_cases(struct exam *exam) {
  static const enum sample_size sizes[] = {
      SAMPLE_LARGE, SAMPLE_EMPTY,  SAMPLE_SPECIAL, SAMPLE_SPECIAL, SAMPLE_EMPTY, SAMPLE_SMALL,
      SAMPLE_SMALL, SAMPLE_MEDIUM, SAMPLE_MEDIUM,  SAMPLE_SMALL,   SAMPLE_SMALL, SAMPLE_SMALL,
      SAMPLE_SMALL, SAMPLE_SMALL,  SAMPLE_MEDIUM,  SAMPLE_SMALL,   SAMPLE_SMALL, SAMPLE_SMALL};
  const struct attr_def *attr = sample_type_attr(exam->request.def, exam->kernel);
  tfp_dtype types[MOST_TYPES] = {TFP_NO_TYPE};
  int64_t type_count = list_types(attr, exam->kernel, types);
  exam->request.type_attr = attr != NULL ? attr->name : NULL;
  for (int64_t i = 0; i < 2 * type_count; i++) {
    exam->request.dtype = types[i % type_count];
    exam->request.size = i < type_count ? SAMPLE_SMALL : SAMPLE_MEDIUM;
    seek_case(exam);
  }
  for (int64_t i = 0; i < settings.cases && (exam->case_count > 0 || i < FRUITLESS_CASES); i++) {
    exam->request.dtype = types[i % 2 == 0 ? 0 : random_int(&exam->random, 0, type_count - 1)];
    exam->request.size = sizes[(size_t)i % COUNT_OF(sizes)];
    seek_case(exam);
  }
}

static void conclude(struct exam *exam) {
  if (exam->exercised_types == 0) {
    check_skip("no generated inputs were accepted; the last refusal: %s",
               status_message(&exam->refusal));
    return;
  }
  const char *missed = "";
  for (tfp_dtype dtype = 1; dtype < MOST_TYPES; dtype++) {
    if ((exam->fitting_types & ~exam->exercised_types & TFP_TYPE_BIT(dtype)) != 0) {
      missed = check_format("%s%s %s", missed, missed[0] == '\0' ? "; none for" : ",",
                            dtype_name(dtype));
      check_caveat(CAVEAT_MISSED_TYPES);
    }
  }
  if (exam->compared_count == 0) {
    check_caveat(CAVEAT_NO_REFERENCE);
  }
  check_note("%d cases, %d of them against the CPU's kernel%s", exam->case_count,
             exam->compared_count, missed);
}

/* NULL if this machine has none. */
static tfp_device *open_device(const char *type) {
  struct device_set set = {0};
  tfp_device *found = NULL;
  MUST(device_set_open(&set, NULL, 0, NULL, check_status()), "opening the devices");
  for (size_t i = 0; found == NULL && i < set.count; i++) {
    found = strcmp(set.devices[i]->driver->type, type) == 0 ? set.devices[i] : NULL;
  }
  device_set_free(&set);
  return found;
}

static bool defines_op(const char *name) {
  const tfp_op *op = NULL;
  for (uint32_t i = 0; candidate.descriptor.op_at != NULL && (op = candidate.descriptor.op_at(i));
       i++) {
    if (strcmp(op->name, name) == 0) {
      return true;
    }
  }
  return false;
}

static void check_kernel(const void *subject) {
  const tfp_kernel *kernel = subject;
  struct exam exam = {kernel, .request.kernel = kernel, .random = {sample_seed(kernel->op)}};
  if (op_def_find(kernel->op, &exam.request.def, check_status()) != TFP_OK) {
    check_skip("%s", status_message(check_status()));
    return;
  }
  const char *obstacle = (kernel->flags & TFP_KERNEL_WAITS) != 0
                             ? "it waits for other nodes"
                             : sample_obstacle(exam.request.def);
  if (obstacle != NULL) {
    check_skip("%s", obstacle);
    return;
  }
  exam.host = open_device(HOST_DEVICE_TYPE);
  exam.device = open_device(kernel->device_type);
  if (exam.device == NULL) {
    check_skip("there is no %s device; --option PLUGIN:enabled=yes turns its plugin on",
               kernel->device_type);
    return;
  }
  exam.owns_op = defines_op(kernel->op);
  seek_cases(&exam);
  conclude(&exam);
  status_clear(&exam.refusal);
}

static void explain_omission(const void *unused) {
  (void)unused;
  check_skip("rewrites of graphs are not exercised; compare a whole model's results");
}

static void list_omitted(enum table_kind kind, const char *name) {
  if (table_types[kind].at(&candidate.descriptor, 0) != NULL) {
    check_run("plugin", name, explain_omission, NULL);
  }
}

void check_kernels(void) {
  const tfp_kernel *kernel = NULL;
  for (uint32_t i = 0; (kernel = registered_table(TABLE_KERNEL, i)) != NULL; i++) {
    EXPECT(ARRAY_PUSH(&own_kernels, kernel), "out of memory");
  }
  for (size_t i = 0; i < own_kernels.count; i++) {
    kernel = own_kernels.items[i];
    int number = 1;
    for (size_t j = 0; j < i; j++) {
      number += strcmp(own_kernels.items[j]->op, kernel->op) == 0 &&
                strcmp(own_kernels.items[j]->device_type, kernel->device_type) == 0;
    }
    char name[140];
    snprintf(name, sizeof name, number == 1 ? "%s/%s" : "%s/%s/%d", kernel->op, kernel->device_type,
             number);
    check_run("kernel", name, check_kernel, kernel);
  }
  list_omitted(TABLE_FUSION, "fusions");
  list_omitted(TABLE_PASS, "passes");
}
