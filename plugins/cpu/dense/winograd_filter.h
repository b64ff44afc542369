/* Whether a convolution is done by Winograd's method, and how its filter is laid out for that.
 *
 * The method covers three taps along one axis, or along each of two. Any other filter is cut into
 * pieces of that size, and each piece counts as further channels of the source. */
#ifndef PLUGINS_CPU_DENSE_WINOGRAD_FILTER_H
#define PLUGINS_CPU_DENSE_WINOGRAD_FILTER_H

#include "cpu/dense/conv.h"
#include "cpu/dense/winograd.h"

/* The axes, as the method sees them. A patch has several results ACROSS, and a square DOWN too. */
enum { DEEP, DOWN, ACROSS };

/* For each panel of results, the packed filter has a matrix for each point. Or else a panel is one
 * vector wide and keeps its taps, since transforming them at each use is quicker than reading four
 * times as much from memory. */
struct winograd_layout {
  enum winograd_form form;
  int32_t order[WINDOW_AXES]; /* the window's axis for each of those above */
  int64_t sizes[WINDOW_AXES];
  int64_t tap_steps[WINDOW_AXES]; /* in the filter */
  int64_t pieces[WINDOW_AXES];
  int64_t channels;
  int64_t piece_sources; /* the channels, in whole vectors if there are several pieces */
  int64_t sources;       /* of all pieces */
  int64_t results;
  int64_t points;
  int64_t panel_width;
  bool is_transformed;
};

static inline bool winograd_spans(const struct winograd_layout *layout, int32_t axis) {
  return axis == ACROSS || (axis == DOWN && layout->form == WINOGRAD_SQUARE);
}

/* A patch takes every `dilation`th result, so that many of them interleave. */
int64_t winograd_patches_along(const struct window_axis *axis, bool spans);
/* The floats that the packed filter has for each of its columns. */
int64_t winograd_packed_depth(const struct winograd_layout *layout);

/* Those of conv_method. */
const void *winograd_lay_out(tfp_call *call, const struct convolution *conv,
                             int64_t *packed_floats);
void winograd_pack(const void *layout, const float *filter, const float *scale, float *packed,
                   tfp_pool *pool);

#endif
