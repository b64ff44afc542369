/* Non-max suppression: picks the best boxes that do not overlap much. */
#include "cpu/vision/families.h"
#include "cpu/vision/views.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { BOXES, SCORES, MOST, IOU_THRESHOLD, SCORE_THRESHOLD, SIGMA };
enum { MOST_IN_ALL = MOST + 1, COMBINED_IOU_THRESHOLD, COMBINED_SCORE_THRESHOLD };

struct candidate {
  float score;
  int32_t box;
  int32_t compared; /* with this many of the chosen */
  int32_t label;
};

struct contest {
  const float *boxes; /* or, with `has_overlaps`, a square matrix */
  int64_t box_stride;
  bool has_overlaps;
  const float *scores;
  int64_t score_stride;
  int64_t count;
  int64_t most;
  float overlap_threshold;
  float score_threshold;
  float sigma; /* above 0, an overlap only lowers the score */
};

static float lesser(float a, float b) {
  return b < a ? b : a;
}

static float greater(float a, float b) {
  return a < b ? b : a;
}

/* The length that two boxes share along an axis. Their corners may come in either order. */
static float shared_length(const float *a, const float *b) {
  return greater(lesser(greater(a[0], a[2]), greater(b[0], b[2])) -
                     greater(lesser(a[0], a[2]), lesser(b[0], b[2])),
                 0);
}

static float overlap_of(const struct contest *contest, int64_t first, int64_t second) {
  const float *a = contest->boxes + first * contest->box_stride;
  if (contest->has_overlaps) {
    return a[second];
  }
  const float *b = contest->boxes + second * contest->box_stride;
  float area_a = fabsf((a[2] - a[0]) * (a[3] - a[1]));
  float area_b = fabsf((b[2] - b[0]) * (b[3] - b[1]));
  if (area_a <= 0 || area_b <= 0) {
    return 0;
  }
  float shared = shared_length(a, b) * shared_length(a + 1, b + 1);
  return shared / (area_a + area_b - shared);
}

static bool is_better(const struct candidate *a, const struct candidate *b) {
  if (a->score != b->score) {
    return a->score > b->score;
  }
  return a->label != b->label ? a->label < b->label : a->box < b->box;
}

static void sift_down(struct candidate *heap, int64_t count, int64_t at) {
  struct candidate moving = heap[at];
  for (int64_t child = 2 * at + 1; child < count; child = 2 * at + 1) {
    child += child + 1 < count && is_better(&heap[child + 1], &heap[child]);
    if (!is_better(&heap[child], &moving)) {
      break;
    }
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = moving;
}

/* Lowers the score for each box chosen since the last time. False if the candidate is out. */
static bool survives(const struct contest *contest, struct candidate *candidate,
                     const struct candidate *chosen, int32_t count) {
  for (int32_t i = count - 1; i >= candidate->compared; i--) {
    float overlap = overlap_of(contest, candidate->box, chosen[i].box);
    if (contest->sigma > 0) {
      candidate->score *= expf(-0.5F / contest->sigma * overlap * overlap);
    } else if (overlap > contest->overlap_threshold) {
      return false;
    }
    if (!(candidate->score > contest->score_threshold)) {
      return false;
    }
  }
  candidate->compared = count;
  return true;
}

/* `heap` has room for every box. Returns how many it put in `chosen`. */
static int32_t choose(const struct contest *contest, struct candidate *heap,
                      struct candidate *chosen) {
  int64_t waiting = 0;
  for (int32_t box = 0; box < contest->count; box++) {
    float score = contest->scores[box * contest->score_stride];
    if (score > contest->score_threshold) {
      heap[waiting++] = (struct candidate){score, box};
    }
  }
  for (int64_t i = waiting / 2 - 1; i >= 0; i--) {
    sift_down(heap, waiting, i);
  }
  int32_t count = 0;
  while (count < contest->most && waiting > 0) {
    float before = heap->score;
    bool stays = survives(contest, heap, chosen, count);
    if (stays && heap->score == before) {
      chosen[count++] = *heap;
      stays = false;
    }
    if (!stays) {
      *heap = heap[--waiting];
    }
    sift_down(heap, waiting, 0);
  }
  return count;
}

/* Checks that the inputs after the scores are scalars, and reads the limit among them. */
static tfp_code read_limit(tfp_call *call, int32_t input, const char *what, int64_t lowest,
                           int64_t *limit) {
  for (int32_t i = MOST; i < call->input_count; i++) {
    TRY(expect_rank(call, i, i == input ? what : "a limit or threshold", 0, 0));
  }
  TRY(read_int(call, input, what, limit));
  if (*limit == TFP_UNKNOWN_INT) {
    *limit = ANY;
  } else if (*limit < lowest) {
    return INVALID(call, "%s must be at least %" PRId64 ", but is %" PRId64, what, lowest, *limit);
  }
  return TFP_OK;
}

static tfp_code check_contest(tfp_call *call, const struct contest *contest) {
  float threshold = contest->overlap_threshold;
  if (!contest->has_overlaps && !(threshold >= 0 && threshold <= 1)) {
    return INVALID(call, "iou_threshold must be in [0, 1], but is %g", threshold);
  }
  if (!(contest->sigma >= 0)) {
    return INVALID(call, "soft_nms_sigma must not be negative, but is %g", contest->sigma);
  }
  if (contest->count > INT32_MAX) {
    return INVALID(call, "%" PRId64 " boxes are too many for int32 indices", contest->count);
  }
  return TFP_OK;
}

static bool is_padded(const tfp_call *call) {
  return attr_int_or(call->attrs, "pad_to_max_output_size", false);
}

static tfp_code infer_suppression(tfp_call *call) {
  bool has_overlaps = call->data != NULL;
  TRY(expect_rank(call, SCORES, "scores", 1, 1));
  int64_t count = dim_of(call->inputs[SCORES], 0);
  TRY(expect_dims(call, BOXES, has_overlaps ? "overlaps" : "boxes",
                  DIMS(count, has_overlaps ? count : 4)));
  int64_t most = ANY;
  TRY(read_limit(call, MOST, "max_output_size", 0, &most));
  for (int32_t i = 0; i < call->output_count; i++) {
    bool is_count = i > 0 && i == call->output_count - 1;
    TRY(host->call->set_shape(call, i, is_count ? 0 : 1, is_padded(call) ? &most : NULL));
  }
  return TFP_OK;
}

static float scalar_or(const struct views *views, int32_t input, float absent) {
  return views->in[input] == NULL ? absent : *(const float *)views->in[input];
}

static tfp_code write_chosen(tfp_call *call, const struct candidate *chosen, int32_t count,
                             int64_t length) {
  const tfp_tensor *output = NULL;
  for (int32_t i = 0; i < call->output_count; i++) {
    bool is_count = i > 0 && i == call->output_count - 1;
    TRY(new_output(call, i, (tfp_shape){is_count ? 0 : 1, &length}, &output));
    if (is_count) {
      index_set(output, 0, count);
    }
  }
  bool has_scores = call->output_count == 3;
  struct views views = {TFP_FLOAT, .outputs = has_scores ? ONLY(1) : 0};
  TRY(views_open(call, &views));
  for (int64_t i = 0; i < length; i++) {
    index_set(call->outputs[0], i, i < count ? chosen[i].box : 0);
    if (has_scores) {
      ((float *)views.out[1])[i] = i < count ? chosen[i].score : 0;
    }
  }
  return views_close(call, &views);
}

static tfp_code run_suppression(tfp_call *call) {
  struct views views = {TFP_FLOAT, ~ONLY(MOST)};
  TRY(views_open(call, &views));
  const tfp_attr *fixed = attr_of(call->attrs, "iou_threshold");
  struct contest contest = {
      .boxes = views.in[BOXES],
      .box_stride = call->inputs[BOXES]->dims[1],
      .has_overlaps = call->data != NULL,
      .scores = views.in[SCORES],
      .score_stride = 1,
      .count = call->inputs[SCORES]->count,
      .most = index_at(call->inputs[MOST], 0),
      .overlap_threshold = scalar_or(&views, IOU_THRESHOLD, fixed == NULL ? 0 : fixed->floats[0]),
      .score_threshold = scalar_or(&views, SCORE_THRESHOLD, -FLT_MAX),
      .sigma = scalar_or(&views, SIGMA, 0),
  };
  TRY(check_contest(call, &contest));
  struct candidate *heap =
      call_table(call, contest.count + min_i64(contest.count, contest.most), 1, sizeof *heap);
  if (heap == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  int32_t count = choose(&contest, heap, heap + contest.count);
  return write_chosen(call, heap + contest.count, count, is_padded(call) ? contest.most : count);
}

static tfp_code infer_combined(tfp_call *call) {
  const tfp_tensor *scores = call->inputs[SCORES];
  TRY(expect_rank(call, SCORES, "scores", 3, 3));
  int64_t batch = dim_of(scores, 0);
  int64_t classes = dim_of(scores, 2);
  TRY(expect_dims(call, BOXES, "boxes", DIMS(batch, dim_of(scores, 1), ANY, 4)));
  batch = max_i64(batch, dim_of(call->inputs[BOXES], 0));
  int64_t variants = dim_of(call->inputs[BOXES], 2);
  if (variants != 1 && !merge_dim(&variants, classes)) {
    return INVALID(call, "boxes of shape %s must have 1 or %" PRId64 " as their third dimension",
                   shape_text(call->inputs[BOXES]).text, classes);
  }
  int64_t each = ANY;
  int64_t length = ANY;
  TRY(read_limit(call, MOST, "max_output_size_per_class", 1, &each));
  TRY(read_limit(call, MOST_IN_ALL, "max_total_size", 1, &length));
  if (attr_int(call->attrs, "pad_per_class")) {
    TRY(dim_multiply(call, &each, classes));
    length = min_i64(length, each);
  }
  const int32_t ranks[] = {3, 2, 2, 1};
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(host->call->set_shape(call, i, ranks[i], (int64_t[]){batch, length, 4}));
  }
  return TFP_OK;
}

/* One image of CombinedNonMaxSuppression. */
struct combined {
  struct contest contest; /* of its first class */
  int64_t class_stride;   /* in the boxes */
  struct candidate *heaps;
  struct candidate *chosen; /* `contest.most` for each class */
  int32_t *counts;
};

static void choose_for_classes(void *context, int64_t first, int64_t end, int32_t worker) {
  const struct combined *job = context;
  for (int64_t label = first; label < end; label++) {
    struct contest contest = job->contest;
    contest.boxes += label * job->class_stride;
    contest.scores += label;
    job->counts[label] =
        choose(&contest, job->heaps + worker * contest.count, job->chosen + label * contest.most);
  }
}

static int compare_candidates(const void *a, const void *b) {
  return is_better(b, a) - is_better(a, b);
}

static void write_detections(const tfp_call *call, const struct combined *job,
                             const struct views *views, int64_t image) {
  int64_t count = 0;
  for (int32_t label = 0; label < job->contest.score_stride; label++) {
    for (int32_t i = 0; i < job->counts[label]; i++) {
      job->chosen[count] = job->chosen[label * job->contest.most + i];
      job->chosen[count++].label = label;
    }
  }
  qsort(job->chosen, (size_t)count, sizeof *job->chosen, compare_candidates);
  int64_t length = call->outputs[0]->dims[1];
  bool clips = attr_int(call->attrs, "clip_boxes");
  count = min_i64(count, length);
  for (int64_t i = 0; i < count; i++) {
    const struct candidate *found = &job->chosen[i];
    const float *box = job->contest.boxes + found->box * job->contest.box_stride +
                       found->label * job->class_stride;
    int64_t at = image * length + i;
    for (int64_t side = 0; side < 4; side++) {
      ((float *)views->out[0])[at * 4 + side] =
          clips ? greater(lesser(box[side], 1), 0) : box[side];
    }
    ((float *)views->out[1])[at] = found->score;
    ((float *)views->out[2])[at] = (float)found->label;
  }
  index_set(call->outputs[3], image, count);
}

static tfp_code run_combined(tfp_call *call) {
  struct views views = {TFP_FLOAT, ~(ONLY(MOST) | ONLY(MOST_IN_ALL)), FIRST(3),
                        .starts_at_zero = true};
  TRY(views_open(call, &views));
  const int64_t *dims = call->inputs[BOXES]->dims;
  int64_t classes = call->inputs[SCORES]->count == 0 ? 0 : call->inputs[SCORES]->dims[2];
  int64_t count = classes == 0 ? 0 : dims[1];
  int64_t variants = classes == 0 ? 0 : dims[2];
  struct combined job = {
      .contest = {views.in[BOXES], variants * 4, false, views.in[SCORES], classes, count,
                  min_i64(count, index_at(call->inputs[MOST], 0)),
                  scalar_or(&views, COMBINED_IOU_THRESHOLD, 0),
                  scalar_or(&views, COMBINED_SCORE_THRESHOLD, 0)},
      .class_stride = variants == 1 ? 0 : 4,
  };
  TRY(check_contest(call, &job.contest));
  job.heaps = call_table(call, call->threads, count, sizeof *job.heaps);
  job.chosen = call_table(call, classes, job.contest.most, sizeof *job.chosen);
  job.counts = call_table(call, classes, 1, sizeof *job.counts);
  if (job.heaps == NULL || job.chosen == NULL || job.counts == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int64_t image = 0; image < dims[0]; image++) {
    run_units(call, classes, count, choose_for_classes, &job);
    write_detections(call, &job, &views, image);
    job.contest.boxes += count * job.contest.box_stride;
    job.contest.scores += count * classes;
  }
  return views_close(call, &views);
}

static const bool takes_overlaps = true;

#define SUPPRESSION                                                                                \
  .op.infer = infer_suppression, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,                          \
  .kernel.run = run_suppression
#define BOX_INPUTS "boxes: T; scores: T; max_output_size: int32; "
#define THRESHOLDS "iou_threshold: T_threshold; score_threshold: T_threshold"
#define BOX_TYPE "T: {half, float} = DT_FLOAT; "
#define BOX_TYPES BOX_TYPE "T_threshold: {half, float} = DT_FLOAT"
#define PADDING "pad_to_max_output_size: bool = false"

static const struct cpu_op ops[] = {
    {CPU_OP("NonMaxSuppression", "boxes: float; scores: float; max_output_size: int32",
            "selected_indices: int32", "iou_threshold: float = 0.5"),
     SUPPRESSION},
    {CPU_OP("NonMaxSuppressionV2", BOX_INPUTS "iou_threshold: T_threshold",
            "selected_indices: int32", BOX_TYPES),
     SUPPRESSION},
    {CPU_OP("NonMaxSuppressionV3", BOX_INPUTS THRESHOLDS, "selected_indices: int32", BOX_TYPES),
     SUPPRESSION},
    {CPU_OP("NonMaxSuppressionV4", BOX_INPUTS THRESHOLDS,
            "selected_indices: int32; valid_outputs: int32", BOX_TYPES "; " PADDING),
     SUPPRESSION},
    {CPU_OP("NonMaxSuppressionV5",
            BOX_INPUTS "iou_threshold: T; score_threshold: T; soft_nms_sigma: T",
            "selected_indices: int32; selected_scores: T; valid_outputs: int32", BOX_TYPE PADDING),
     SUPPRESSION},
    {CPU_OP("NonMaxSuppressionWithOverlaps",
            "overlaps: float; scores: float; max_output_size: int32; overlap_threshold: float; "
            "score_threshold: float",
            "selected_indices: int32", NULL),
     SUPPRESSION, .op.data = &takes_overlaps, .kernel.data = &takes_overlaps},
    {CPU_OP("CombinedNonMaxSuppression",
            "boxes: float; scores: float; max_output_size_per_class: int32; max_total_size: int32; "
            "iou_threshold: float; score_threshold: float",
            "nmsed_boxes: float; nmsed_scores: float; nmsed_classes: float; "
            "valid_detections: int32",
            "pad_per_class: bool = false; clip_boxes: bool = true"),
     .op.infer = infer_combined, .kernel.run = run_combined},
};

const struct cpu_family suppression_family = {CPU_OPS(ops)};
