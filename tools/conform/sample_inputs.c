/* Settles a sample's inputs, each in a way that the op's shape function accepts. */
#include "check.h"
#include "sample.h"

#include <string.h>

enum { PROPOSALS = 6, INDEX_PROPOSALS = 30, LONGEST_SCAN = 24, MOST_INDICES = 256 };

static bool is_accepted(struct sample *sample, tfp_status *refusal) {
  sample->effort++;
  if (sample_infer(sample, sample->inputs, sample->outputs, refusal) != TFP_OK) {
    return false;
  }
  for (int32_t i = 0; i < sample->use.output_count; i++) {
    if (sample->outputs[i]->tensor.view.count > MOST_SAMPLE_ELEMENTS) {
      status_format(refusal, TFP_RESOURCE_EXHAUSTED, "the result would be too large");
      return false;
    }
  }
  return true;
}

static bool accepts_shape(struct sample *sample, struct fact *input,
                          const struct sample_shape *shape, tfp_status *refusal) {
  return fact_describe(input, input->tensor.view.dtype, (tfp_shape){shape->rank, shape->dims},
                       refusal) == TFP_OK &&
         input->tensor.view.count <= MOST_SAMPLE_ELEMENTS && is_accepted(sample, refusal);
}

static int64_t theme_dim(const struct sample *sample, int64_t axis) {
  int32_t rank = sample->theme.rank;
  return rank == 0 ? 1 : sample->theme.dims[(axis + rank) % rank];
}

/* The theme, or what broadcasts to it. */
static struct sample_shape propose_like_theme(const struct sample *sample) {
  struct random *random = sample->random;
  struct sample_shape shape = sample->theme;
  if (random_one_in(random, 2)) {
    return shape;
  }
  shape.rank = (int32_t)random_int(random, 0, shape.rank);
  for (int32_t axis = 0; axis < shape.rank; axis++) {
    shape.dims[axis] = random_one_in(random, 4) ? 1 : theme_dim(sample, axis - shape.rank);
  }
  return shape;
}

/* What axes, sizes, paddings and indices look like. */
static struct sample_shape propose_for_indices(const struct sample *sample) {
  int64_t rank = sample->theme.rank;
  int64_t few = random_int(sample->random, 1, 3);
  int64_t inner = rank > 2 ? rank - 2 : 1;
  const struct sample_shape shapes[] = {
      {0},
      {0},
      {1, {rank}},
      {1, {rank}},
      {1, {few}},
      {1, {inner}},
      {1, {theme_dim(sample, 0)}},
      {2, {rank, 2}},
      {2, {inner, 2}},
      {2, {theme_dim(sample, 0), few}},
      sample->theme,
  };
  return RANDOM_ITEM(sample->random, shapes);
}

/* Tries a few sizes that would be new, then those of the theme, then all small ones. */
static bool solve_dim(struct sample *sample, struct fact *input, struct sample_shape *shape,
                      int32_t axis, tfp_status *refusal) {
  bool is_wide = sample->request.size != SAMPLE_SMALL && axis == shape->rank - 1;
  int32_t rank = sample->theme.rank;
  for (int32_t i = 0; i <= rank + LONGEST_SCAN; i++) {
    shape->dims[axis] = i == 0      ? random_int(sample->random, 1, is_wide ? 40 : 4)
                        : i <= rank ? theme_dim(sample, (axis + i - 1) % rank)
                                    : i - rank;
    if (accepts_shape(sample, input, shape, refusal)) {
      return true;
    }
  }
  return false;
}

/* Finds a rank, and then one dimension after another. */
static bool solve_shape(struct sample *sample, struct fact *input, tfp_status *refusal) {
  struct sample_shape shape;
  for (int32_t axis = 0; axis < HIGHEST_SAMPLE_RANK; axis++) {
    shape.dims[axis] = TFP_UNKNOWN_SIZE;
  }
  int32_t first = sample->theme.rank;
  int32_t tried = 0;
  do {
    shape.rank = (first + tried) % HIGHEST_SAMPLE_RANK;
  } while (!accepts_shape(sample, input, &shape, refusal) && ++tried < HIGHEST_SAMPLE_RANK);
  bool is_solved = tried < HIGHEST_SAMPLE_RANK;
  for (int32_t axis = 0; is_solved && axis < shape.rank; axis++) {
    is_solved = solve_dim(sample, input, &shape, axis, refusal);
  }
  return is_solved;
}

enum index_style {
  INDICES_ZERO,
  INDICES_SMALL,
  INDICES_POSITIVE,
  INDICES_AXES,
  INDICES_ROWS,
  INDICES_ASCENDING,
  INDICES_ROTATED,
  INDICES_SWAPPED,
  INDICES_THEME,
  INDICES_THEME_BACKWARDS,
  INDICES_FIRST_UNKNOWN,
  INDEX_STYLE_COUNT
};

static void fill_indices(const struct sample *sample, const tfp_tensor *tensor) {
  struct random *random = sample->random;
  int64_t style = random_int(random, 0, INDEX_STYLE_COUNT - 1);
  int64_t shift = random_int(random, 0, tensor->count - 1);
  int64_t other = random_int(random, 0, tensor->count - 1);
  int64_t rank = sample->theme.rank;
  for (int64_t i = 0; i < tensor->count; i++) {
    const int64_t choices[INDEX_STYLE_COUNT] = {
        [INDICES_SMALL] = random_int(random, 0, 2),
        [INDICES_POSITIVE] = random_int(random, 1, 4),
        [INDICES_AXES] = random_int(random, -rank, rank - 1),
        [INDICES_ROWS] = random_int(random, 0, theme_dim(sample, 0) - 1),
        [INDICES_ASCENDING] = i * 2 / 3,
        [INDICES_ROTATED] = (i + shift) % tensor->count,
        [INDICES_SWAPPED] = i == shift   ? other
                            : i == other ? shift
                                         : i,
        [INDICES_THEME] = theme_dim(sample, i),
        [INDICES_THEME_BACKWARDS] = theme_dim(sample, tensor->count - 1 - i),
        [INDICES_FIRST_UNKNOWN] = i == 0 ? -1 : theme_dim(sample, i),
    };
    values_set(tensor, i, (double)choices[style]);
  }
}

static bool accepts_values(struct sample *sample, struct fact *input, bool are_indices,
                           tfp_status *refusal) {
  MUST(tensor_allocate(&input->tensor, check_status()), "allocating an input");
  input->has_value = true;
  if (are_indices) {
    fill_indices(sample, &input->tensor.view);
  } else {
    values_fill(&input->tensor.view, sample->spread, sample->random);
  }
  /* Filling a large one costs as much as many questions. */
  sample->effort += input->tensor.view.count / MOST_INDICES;
  return is_accepted(sample, refusal);
}

static bool settle_data(struct sample *sample, struct fact *input, bool is_first,
                        tfp_status *refusal) {
  bool has_shape = is_first && accepts_shape(sample, input, &sample->theme, refusal);
  int proposals = is_first ? sample->request.takes_any_size : PROPOSALS;
  for (int i = 0; !has_shape && i < proposals; i++) {
    struct sample_shape shape = propose_like_theme(sample);
    has_shape = random_one_in(sample->random, 2) ? solve_shape(sample, input, refusal)
                                                 : accepts_shape(sample, input, &shape, refusal);
  }
  return has_shape && accepts_values(sample, input, false, refusal);
}

static bool settle_indices(struct sample *sample, struct fact *input, tfp_status *refusal) {
  for (int i = 1; i <= INDEX_PROPOSALS; i++) {
    struct sample_shape shape = propose_for_indices(sample);
    bool has_shape = i % (INDEX_PROPOSALS / 2) == 0 ? solve_shape(sample, input, refusal)
                                                    : accepts_shape(sample, input, &shape, refusal);
    if (has_shape && accepts_values(sample, input, true, refusal)) {
      return true;
    }
  }
  return false;
}

/* An integer argument that does not have the kernel's main type mostly says where or how many. */
static bool looks_like_indices(const struct sample *sample, const struct arg_def *arg,
                               tfp_dtype dtype) {
  const char *main = sample->request.type_attr;
  bool has_main_type = main != NULL && arg->type_attr != NULL && strcmp(arg->type_attr, main) == 0;
  if (dtype != TFP_INT32 && dtype != TFP_INT64 && dtype != TFP_INT16) {
    return false;
  }
  return has_main_type == random_one_in(sample->random, 6);
}

bool sample_draw_inputs(struct sample *sample, tfp_status *refusal) {
  const struct op_def *def = sample->request.def;
  struct fact **next = sample->inputs;
  bool is_well = is_accepted(sample, refusal);
  bool is_first = true;
  for (const struct arg_def *arg = def->inputs; arg < def->inputs + def->input_count; arg++) {
    for (int32_t i = 0; is_well && i < arg_length(arg, &sample->attrs); i++) {
      struct fact *input = *next++;
      if (looks_like_indices(sample, arg, input->tensor.view.dtype)) {
        is_well = settle_indices(sample, input, refusal);
      } else {
        is_well = settle_data(sample, input, is_first, refusal);
        is_first = false;
      }
    }
  }
  return is_well;
}
