#include "cpu/dense/winograd_filter.h"

#include "cpu/dense/conv_pass.h"
#include "cpu/dense/machine.h"

#include <math.h>

enum {
  FEWEST_CHANNELS = 8,
  FEWEST_PATCHES = 4,
  /* Of a filter in several pieces. With more, a block of patches leaves the cache. */
  MOST_SOURCES = 1536,
  /* The transformed filter is several times as large. It is kept only up to these products of the
   * channel counts: for each patch of the image, and for a batch or an image of unknown size. */
  KEPT_PAIRS_PER_PATCH = 1024,
  KEPT_PAIRS_FOR_ANY_IMAGE = 128 * 128,
  CHANNELS_PER_TASK = 16
};

int64_t winograd_patches_along(const struct window_axis *axis, bool spans) {
  int64_t period = WINOGRAD_RESULTS * axis->dilation;
  return !spans ? axis->output
                : axis->output / period * axis->dilation +
                      min_i64(axis->dilation, axis->output % period);
}

static int64_t taps_of(const struct winograd_layout *layout) {
  return layout->form == WINOGRAD_SQUARE ? WINOGRAD_TAPS * WINOGRAD_TAPS : WINOGRAD_TAPS;
}

int64_t winograd_packed_depth(const struct winograd_layout *layout) {
  return layout->sources * (layout->is_transformed ? layout->points : taps_of(layout));
}

/* The patches in one image, and how many of them each pixel takes. The first is 0 if unknown. */
static double count_patches(const struct winograd_layout *layout, const struct convolution *conv,
                            double *per_pixel) {
  double patches = 1;
  *per_pixel = 1;
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    const struct window_axis *axis = &conv->window.axes[layout->order[i]];
    bool spans = winograd_spans(layout, i);
    double along = axis->output <= 0 ? 0 : (double)winograd_patches_along(axis, spans);
    patches *= along;
    *per_pixel *= along > 0 ? along / (double)axis->output : spans ? 1.0 / WINOGRAD_RESULTS : 1;
  }
  return patches;
}

/* False if the form does not fit the window. */
static bool cut_filter(const struct convolution *conv, struct winograd_layout *layout) {
  const struct window_axis *axes = conv->window.axes;
  int64_t pieces = 1;
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    const struct window_axis *axis = &axes[layout->order[i]];
    bool spans = winograd_spans(layout, i);
    if (axis->size <= spans || axis->size > MOST_SOURCES || (spans && axis->stride != 1)) {
      return false;
    }
    layout->sizes[i] = axis->size;
    layout->pieces[i] = spans ? divide_up(axis->size, WINOGRAD_TAPS) : axis->size;
    pieces *= layout->pieces[i];
    layout->tap_steps[i] = conv->group_sources * conv->group_results;
    for (int32_t inner = layout->order[i] + 1; inner < WINDOW_AXES; inner++) {
      layout->tap_steps[i] *= axes[inner].size;
    }
  }
  layout->channels = conv->group_sources;
  layout->piece_sources = pieces == 1 ? layout->channels : gemm_packed_size(1, layout->channels);
  layout->sources = pieces * layout->piece_sources;
  layout->results = conv->group_results;
  layout->points = layout->form == WINOGRAD_SQUARE ? WINOGRAD_POINTS : WINOGRAD_SPAN;
  return pieces == 1 || layout->sources <= MOST_SOURCES;
}

/* Completes a layout that has its form and order. Returns the cost of a pixel, as gemm_row_cost
 * would, or infinity. */
static double weigh(const struct convolution *conv, struct winograd_layout *layout) {
  enum { POINT_TRANSFORM = 4, PIECE_OVERHEAD = 50, PATCH_OVERHEAD = 60 };
  if (!cut_filter(conv, layout)) {
    return INFINITY;
  }
  double per_pixel = 0;
  double patches = count_patches(layout, conv, &per_pixel);
  double kept = patches == 0 ? KEPT_PAIRS_FOR_ANY_IMAGE : patches * KEPT_PAIRS_PER_PATCH;
  if (conv->result.batch > 1) {
    kept = fmax(kept, fmin(kept * (double)conv->result.batch, KEPT_PAIRS_FOR_ANY_IMAGE));
  }
  layout->is_transformed = (double)layout->sources * (double)layout->results <= kept;
  layout->panel_width = gemm_panel_width(layout->is_transformed ? layout->results : 1);
  if ((patches > 0 && patches < FEWEST_PATCHES) ||
      (!layout->is_transformed && layout->form != WINOGRAD_SQUARE)) {
    return INFINITY;
  }
  int64_t lanes = SIMD_PICK(tile_kernels)->lanes;
  double vectors = (double)(divide_up(layout->sources, lanes) + divide_up(layout->results, lanes));
  double product = gemm_row_cost(GEMM_PANELS, layout->sources, layout->sources, layout->results);
  double point = product * (layout->is_transformed ? 1 : 1.4) + POINT_TRANSFORM * vectors;
  int64_t overhead = layout->sources / layout->piece_sources * PIECE_OVERHEAD + PATCH_OVERHEAD;
  return per_pixel * ((double)layout->points * point + (double)overhead);
}

/* Returns the cost. */
static double choose_layout(const struct convolution *conv, struct winograd_layout *best) {
  static const struct winograd_layout choices[] = {
      {WINOGRAD_SQUARE, {0, 1, 2}}, {WINOGRAD_LINE, {0, 1, 2}}, {WINOGRAD_LINE, {0, 2, 1}}};
  double least = INFINITY;
  for (size_t i = 0; i < COUNT_OF(choices); i++) {
    struct winograd_layout layout = choices[i];
    double cost = weigh(conv, &layout);
    if (cost < least) {
      least = cost;
      *best = layout;
    }
  }
  return least;
}

bool conv_winograd_pays(const struct convolution *conv) {
  struct winograd_layout layout;
  return !conv->transposed && conv->groups == 1 &&
         min_i64(conv->group_sources, conv->group_results) >= FEWEST_CHANNELS &&
         choose_layout(conv, &layout) < 0.82 * conv_direct_cost(conv);
}

const void *winograd_lay_out(tfp_call *call, const struct convolution *conv,
                             int64_t *packed_floats) {
  struct winograd_layout *layout = call_zeroed(call, sizeof *layout);
  if (layout != NULL) {
    choose_layout(conv, layout);
    *packed_floats = gemm_packed_size(winograd_packed_depth(layout), layout->results);
  }
  return layout;
}

struct filter_work {
  const struct winograd_layout *layout;
  const float *filter;
  const float *scale;
  float *packed;
};

/* The results of one tap of one source. NULL where the filter was filled up with zeros. */
static const float *find_tap(const struct filter_work *work, int64_t source, int64_t tap) {
  const struct winograd_layout *layout = work->layout;
  int64_t channel = source % layout->piece_sources;
  int64_t piece = source / layout->piece_sources;
  int64_t offset = channel * layout->results;
  for (int32_t i = WINDOW_AXES - 1; i >= 0; i--) {
    int64_t at = piece % layout->pieces[i];
    piece /= layout->pieces[i];
    if (winograd_spans(layout, i)) {
      at = at * WINOGRAD_TAPS + tap % WINOGRAD_TAPS;
      tap /= WINOGRAD_TAPS;
    }
    if (at >= layout->sizes[i]) {
      return NULL;
    }
    offset += at * layout->tap_steps[i];
  }
  return channel < layout->channels ? work->filter + offset : NULL;
}

static void pack_source(const struct filter_work *work, int64_t source) {
  const struct winograd_layout *layout = work->layout;
  const struct winograd_kernels *kernels = SIMD_PICK(winograd_kernels);
  const float *rows[WINOGRAD_TAPS * WINOGRAD_TAPS];
  struct winograd_taps taps = {rows, taps_of(layout), work->scale};
  for (int64_t tap = 0; tap < taps.count; tap++) {
    rows[tap] = find_tap(work, source, tap);
  }
  for (int64_t column = 0; column < layout->results; column += layout->panel_width) {
    float lines[COUNT_OF(rows) * TILE_MAX_COLUMNS];
    int64_t columns = min_i64(layout->panel_width, layout->results - column);
    int64_t width = gemm_packed_size(1, columns);
    float *panel = work->packed + column * winograd_packed_depth(layout);
    kernels->copy_taps(layout->is_transformed ? lines : panel + source * taps.count * width, &taps,
                       column, columns);
    if (layout->is_transformed) {
      kernels->forms[layout->form].filter(panel + source * width, layout->sources * width, lines,
                                          width);
    }
  }
}

static void pack_task(void *context, int64_t task, int32_t worker) {
  (void)worker;
  const struct filter_work *work = context;
  int64_t end = min_i64(work->layout->sources, (task + 1) * CHANNELS_PER_TASK);
  for (int64_t source = task * CHANNELS_PER_TASK; source < end; source++) {
    pack_source(work, source);
  }
}

void winograd_pack(const void *layout, const float *filter, const float *scale, float *packed,
                   tfp_pool *pool) {
  struct filter_work work = {layout, filter, scale, packed};
  run_tasks(pool, divide_up(work.layout->sources, CHANNELS_PER_TASK), pack_task, &work);
}
