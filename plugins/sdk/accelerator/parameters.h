/* What the host passes to functions.cl. It is C, OpenCL C and CUDA C++, with one layout in all. */
#ifndef PLUGINS_SDK_ACCELERATOR_PARAMETERS_H
#define PLUGINS_SDK_ACCELERATOR_PARAMETERS_H

typedef unsigned char u8;
typedef int i32;
typedef unsigned u32;
typedef float f32;
#ifdef __OPENCL_VERSION__
typedef long i64;
#else
typedef long long i64;
#endif

enum { GROUP_SIZE = 128, BUFFERS = 6, BOX_RANK = 8, MAP_TENSORS = 4 };

/* In bytes, into each buffer. */
struct offsets {
  i64 bytes[BUFFERS];
};

/* An index was outside [0, limit). */
struct fault {
  i64 happened;
  i64 index;
  i64 limit;
};

/* Buffers: the result, a, b, c. Axes go from the innermost out, and strides are in elements. */
struct map_parameters {
  i64 count;
  i64 dims[BOX_RANK];
  i64 strides[MAP_TENSORS][BOX_RANK];
  i32 rank;
  f32 alpha;
};

struct strided_box {
  i64 count;
  i64 rank;
  i64 dims[BOX_RANK];
  i64 strides[BOX_RANK];
};

enum reducer { REDUCE_SUM, REDUCE_MEAN, REDUCE_PRODUCT, REDUCE_MAX, REDUCE_MIN };

/* Buffers: the dense result, the source. */
struct reduce_parameters {
  struct strided_box kept;
  struct strided_box reduced;
  i32 reducer;
  f32 identity;
};

/* Buffers: the result, the source and, for a layer norm, scale and offset. A group takes a row. */
struct row_parameters {
  i64 length;
  i32 logarithm;
  f32 epsilon;
};

/* Buffers: result [batch, outer, picks, inner], source [batch, outer, limit, inner], and indices
 * [batch, picks]. */
struct gather_parameters {
  i64 count;
  i64 outer;
  i64 limit;
  i64 picks;
  i64 inner;
  i64 index_size;
};

/* Buffers, for this and the next: these. */
enum { RESULT_BUFFER, SOURCE_BUFFER, FILTER_BUFFER, SCALE_BUFFER, BIAS_BUFFER, RESIDUAL_BUFFER };

struct finish_parameters {
  i64 count;
  i64 columns;
  i32 activation; /* a formula */
  f32 alpha;
};

struct sliding_axis {
  i64 source;
  i64 result;
  i64 size;
  i64 stride;
  i64 dilation;
  i64 before;
};

/* `finish` gives the result's count and channels. */
struct window_parameters {
  struct finish_parameters finish;
  struct sliding_axis axes[3];
  i64 source_channels;
  i64 group_sources;
  i64 group_results;
  /* The filter's strides: for a tap, a group, and a group's source and result. */
  i64 tap_step;
  i64 group_step;
  i64 source_step;
  i64 result_step;
  i64 first_pixel;
  i32 transposed;
  i32 averages;
};

#endif
