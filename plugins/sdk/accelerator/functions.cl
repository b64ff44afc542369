/* The device code, in what OpenCL C 1.2 and CUDA C++ have in common.
 *
 * Before it come formulas.h, parameters.h, and the plugin's definitions of:
 *   KERNEL, DEVICE_FN       what marks an entry point, and any other function
 *   GLOBAL, LOCAL           the address spaces of pointers
 *   LOCAL_ARRAY             what declares an array that a group shares
 *   GROUP_ID, LOCAL_ID      the group's number, and the item's in it
 *   BARRIER()
 * After it come the entry points that are wanted: MAP_ENTRY(a row of FORMULAS) or ENTRY(a row of
 * FUNCTIONS). */

struct buffers {
  GLOBAL char *at[BUFFERS];
  GLOBAL struct fault *fault;
  LOCAL f32 *shared;
};

#define ITEM_ID ((i64)GROUP_ID * GROUP_SIZE + LOCAL_ID)
#define FLOATS(index) ((GLOBAL f32 *)io.at[index])
#define LOWEST_FLOAT (-3.402823466e38F)

#define ARGUMENTS                                                                                  \
  GLOBAL char *m0, GLOBAL char *m1, GLOBAL char *m2, GLOBAL char *m3, GLOBAL char *m4,             \
      GLOBAL char *m5, GLOBAL struct fault *fault, struct offsets offsets
#define START(index) (m##index + offsets.bytes[index])

#define ENTRY(name, parameters)                                                                    \
  KERNEL void name(ARGUMENTS, struct parameters p) {                                               \
    LOCAL_ARRAY f32 shared[GROUP_SIZE];                                                            \
    struct buffers io = {                                                                          \
        {START(0), START(1), START(2), START(3), START(4), START(5)}, fault, shared};              \
    run_##name(io, &p);                                                                            \
  }

#define MAP_ENTRY(name, operands, result_type, a_type, type, expression)                           \
  KERNEL void map_##name(ARGUMENTS, struct map_parameters p) {                                     \
    if (ITEM_ID < p.count) {                                                                       \
      struct map_places places = locate_all(&p, ITEM_ID);                                          \
      a_type a = operands > 0 ? ((GLOBAL a_type *)START(1))[places.of[1]] : 0;                     \
      type b = operands > 1 ? ((GLOBAL type *)START(2))[places.of[2]] : 0;                         \
      type c = operands > 2 ? ((GLOBAL type *)START(3))[places.of[3]] : 0;                         \
      f32 alpha = p.alpha;                                                                         \
      (void)a, (void)b, (void)c, (void)alpha;                                                      \
      ((GLOBAL result_type *)START(0))[places.of[0]] = (result_type)(expression);                  \
    }                                                                                              \
  }

/* For numbers that are not negative. Dividing 64 bits is many times slower on most devices. */
DEVICE_FN i64 quotient(i64 a, i64 b) {
  return ((a | b) >> 32) == 0 ? (i64)((u32)a / (u32)b) : a / b;
}

/* Removes the last digit of a mixed-radix number, and returns it. */
DEVICE_FN i64 take_digit(i64 *number, i64 radix) {
  i64 rest = quotient(*number, radix);
  i64 digit = *number - rest * radix;
  *number = rest;
  return digit;
}

struct map_places {
  i64 of[MAP_TENSORS];
};

DEVICE_FN struct map_places locate_all(const struct map_parameters *p, i64 position) {
  struct map_places places = {{0, 0, 0, 0}};
#pragma unroll
  for (int axis = 0; axis < BOX_RANK; axis++) {
    if (axis < p->rank) {
      i64 digit = axis + 1 == p->rank ? position : take_digit(&position, p->dims[axis]);
      for (int i = 0; i < MAP_TENSORS; i++) {
        places.of[i] += digit * p->strides[i][axis];
      }
    }
  }
  return places;
}

DEVICE_FN i64 locate(const struct strided_box *box, i64 position) {
  i64 place = 0;
#pragma unroll
  for (int axis = 0; axis < BOX_RANK; axis++) {
    if (axis < box->rank) {
      i64 digit = axis + 1 == box->rank ? position : take_digit(&position, box->dims[axis]);
      place += digit * box->strides[axis];
    }
  }
  return place;
}

DEVICE_FN f32 combine(int reducer, f32 a, f32 b) {
  switch (reducer) {
  case REDUCE_PRODUCT:
    return a * b;
  case REDUCE_MAX:
    return a < b || b != b ? b : a;
  case REDUCE_MIN:
    return a > b || b != b ? b : a;
  default:
    return a + b;
  }
}

/* Every item of the group calls it, and gets the result. */
DEVICE_FN f32 combine_group(LOCAL f32 *shared, int reducer, f32 own) {
  BARRIER();
  shared[LOCAL_ID] = own;
  BARRIER();
  enum { PARTS = 8, PART = GROUP_SIZE / PARTS };
  if (LOCAL_ID < PARTS) {
    for (int i = 1; i < PART; i++) {
      own = combine(reducer, own, shared[LOCAL_ID + i * PARTS]);
    }
    shared[LOCAL_ID] = own;
  }
  BARRIER();
  f32 total = shared[0];
  for (int i = 1; i < PARTS; i++) {
    total = combine(reducer, total, shared[i]);
  }
  return total;
}

/* In blocks, which bounds the rounding error of a long sum. */
DEVICE_FN f32 fold(GLOBAL const f32 *source, const struct reduce_parameters *p, i64 first,
                   i64 step) {
  enum { BLOCK = 256 };
  f32 total = p->identity;
  for (i64 i = first; i < p->reduced.count;) {
    f32 part = p->identity;
    for (int taken = 0; taken < BLOCK && i < p->reduced.count; taken++, i += step) {
      part = combine(p->reducer, part, source[locate(&p->reduced, i)]);
    }
    total = combine(p->reducer, total, part);
  }
  return total;
}

DEVICE_FN f32 conclude(const struct reduce_parameters *p, f32 total) {
  return p->reducer == REDUCE_MEAN ? total / (f32)p->reduced.count : total;
}

/* An item for each result. */
DEVICE_FN void run_reduce_alone(struct buffers io, const struct reduce_parameters *p) {
  if (ITEM_ID < p->kept.count) {
    FLOATS(0)[ITEM_ID] = conclude(p, fold(FLOATS(1) + locate(&p->kept, ITEM_ID), p, 0, 1));
  }
}

/* A group for each result. */
DEVICE_FN void run_reduce_together(struct buffers io, const struct reduce_parameters *p) {
  f32 own = fold(FLOATS(1) + locate(&p->kept, GROUP_ID), p, LOCAL_ID, GROUP_SIZE);
  f32 total = combine_group(io.shared, p->reducer, own);
  if (LOCAL_ID == 0) {
    FLOATS(0)[GROUP_ID] = conclude(p, total);
  }
}

DEVICE_FN void run_softmax(struct buffers io, const struct row_parameters *p) {
  GLOBAL f32 *y = FLOATS(0) + GROUP_ID * p->length;
  GLOBAL const f32 *x = FLOATS(1) + GROUP_ID * p->length;
  f32 peak = x[0];
  for (i64 i = LOCAL_ID; i < p->length; i += GROUP_SIZE) {
    peak = combine(REDUCE_MAX, peak, x[i]);
  }
  peak = combine_group(io.shared, REDUCE_MAX, peak);
  f32 sum = 0.0F;
  for (i64 i = LOCAL_ID; i < p->length; i += GROUP_SIZE) {
    sum += exp(x[i] - peak);
  }
  sum = combine_group(io.shared, REDUCE_SUM, sum);
  for (i64 i = LOCAL_ID; i < p->length; i += GROUP_SIZE) {
    y[i] = p->logarithm ? x[i] - peak - log(sum) : exp(x[i] - peak) / sum;
  }
}

DEVICE_FN void run_layer_norm(struct buffers io, const struct row_parameters *p) {
  GLOBAL f32 *y = FLOATS(0) + GROUP_ID * p->length;
  GLOBAL const f32 *x = FLOATS(1) + GROUP_ID * p->length;
  f32 sum = 0.0F;
  for (i64 i = LOCAL_ID; i < p->length; i += GROUP_SIZE) {
    sum += x[i];
  }
  f32 mean = combine_group(io.shared, REDUCE_SUM, sum) / (f32)p->length;
  f32 squares = 0.0F;
  for (i64 i = LOCAL_ID; i < p->length; i += GROUP_SIZE) {
    squares += (x[i] - mean) * (x[i] - mean);
  }
  f32 variance = combine_group(io.shared, REDUCE_SUM, squares) / (f32)p->length;
  f32 factor = 1.0F / sqrt(variance + p->epsilon);
  for (i64 i = LOCAL_ID; i < p->length; i += GROUP_SIZE) {
    y[i] = (x[i] - mean) * factor * FLOATS(2)[i] + FLOATS(3)[i];
  }
}

DEVICE_FN void run_gather(struct buffers io, const struct gather_parameters *p) {
  i64 slab = ITEM_ID;
  if (slab >= p->count) {
    return;
  }
  i64 element = take_digit(&slab, p->inner);
  i64 pick = take_digit(&slab, p->picks);
  pick += quotient(slab, p->outer) * p->picks;
  i64 index = p->index_size == 8   ? ((GLOBAL i64 *)io.at[2])[pick]
              : p->index_size == 4 ? ((GLOBAL i32 *)io.at[2])[pick]
                                   : ((GLOBAL short *)io.at[2])[pick];
  if (index >= 0 && index < p->limit) {
    FLOATS(0)[ITEM_ID] = FLOATS(1)[(slab * p->limit + index) * p->inner + element];
    return;
  }
  FLOATS(0)[ITEM_ID] = 0.0F;
  io.fault->happened = 1;
  io.fault->index = index;
  io.fault->limit = p->limit;
}

#define ACTIVATION_CASE(name, operands, result_type, a_type, type, expression)                     \
  case FORMULA_##name:                                                                             \
    return expression;

DEVICE_FN f32 activate(int formula, f32 a, f32 alpha) {
  switch (formula) { ACTIVATION_FORMULAS(ACTIVATION_CASE) }
  return a;
}

DEVICE_FN void store_finished(struct buffers io, const struct finish_parameters *p, i64 column,
                              f32 x) {
  if (io.at[SCALE_BUFFER] != 0) {
    x *= FLOATS(SCALE_BUFFER)[column];
  }
  if (io.at[BIAS_BUFFER] != 0) {
    x += FLOATS(BIAS_BUFFER)[column];
  }
  if (io.at[RESIDUAL_BUFFER] != 0) {
    x += FLOATS(RESIDUAL_BUFFER)[ITEM_ID];
  }
  FLOATS(RESULT_BUFFER)[ITEM_ID] = activate(p->activation, x, p->alpha);
}

DEVICE_FN void run_finish(struct buffers io, const struct finish_parameters *p) {
  i64 row = ITEM_ID;
  if (row < p->count) {
    store_finished(io, p, take_digit(&row, p->columns), FLOATS(RESULT_BUFFER)[ITEM_ID]);
  }
}

struct pixel {
  i64 image;
  i64 at[3];
};

DEVICE_FN struct pixel result_pixel(const struct window_parameters *p, i64 index) {
  struct pixel pixel;
  pixel.at[2] = take_digit(&index, p->axes[2].result);
  pixel.at[1] = take_digit(&index, p->axes[1].result);
  pixel.at[0] = take_digit(&index, p->axes[0].result);
  pixel.image = index;
  return pixel;
}

/* Continues the index of a source pixel with the next axis. Negative once a tap meets nothing. */
DEVICE_FN i64 follow(const struct sliding_axis *axis, int transposed, i64 so_far, i64 result,
                     i64 tap) {
  i64 at = result * axis->stride + tap * axis->dilation - axis->before;
  if (transposed) {
    at = result + axis->before - tap * axis->dilation;
    if (at < 0 || take_digit(&at, axis->stride) != 0) {
      return -1;
    }
  }
  return so_far < 0 || at < 0 || at >= axis->source ? -1 : so_far * axis->source + at;
}

/* Runs the statement after it for each tap that meets a pixel of the source. */
#define FOR_TAPS(p, pixel, tap, met)                                                               \
  for (i64 z = 0, tap = 0, met = 0; z < p->axes[0].size; z++)                                      \
    for (i64 y = 0, plane = follow(&p->axes[0], p->transposed, pixel.image, pixel.at[0], z);       \
         y < p->axes[1].size; y++)                                                                 \
      for (i64 x = 0, line = follow(&p->axes[1], p->transposed, plane, pixel.at[1], y);            \
           x < p->axes[2].size; x++, tap++)                                                        \
        if ((met = follow(&p->axes[2], p->transposed, line, pixel.at[2], x)) >= 0)

DEVICE_FN void run_convolve(struct buffers io, const struct window_parameters *p) {
  i64 index = ITEM_ID;
  if (index >= p->finish.count) {
    return;
  }
  i64 channel = take_digit(&index, p->finish.columns);
  struct pixel pixel = result_pixel(p, index);
  i64 group = channel;
  i64 member = take_digit(&group, p->group_results);
  GLOBAL const f32 *source = FLOATS(SOURCE_BUFFER) + group * p->group_sources;
  GLOBAL const f32 *filter =
      FLOATS(FILTER_BUFFER) + group * p->group_step + member * p->result_step;
  f32 sum = 0.0F;
  FOR_TAPS(p, pixel, tap, met) {
    for (i64 i = 0; i < p->group_sources; i++) {
      sum += source[met * p->source_channels + i] * filter[tap * p->tap_step + i * p->source_step];
    }
  }
  store_finished(io, &p->finish, channel, sum);
}

DEVICE_FN void run_patches(struct buffers io, const struct window_parameters *p) {
  i64 index = ITEM_ID;
  if (index >= p->finish.count) {
    return;
  }
  i64 channel = take_digit(&index, p->source_channels);
  i64 x = take_digit(&index, p->axes[2].size);
  i64 y = take_digit(&index, p->axes[1].size);
  i64 z = take_digit(&index, p->axes[0].size);
  struct pixel pixel = result_pixel(p, p->first_pixel + index);
  i64 met = follow(&p->axes[0], 0, pixel.image, pixel.at[0], z);
  met = follow(&p->axes[1], 0, met, pixel.at[1], y);
  met = follow(&p->axes[2], 0, met, pixel.at[2], x);
  FLOATS(0)[ITEM_ID] = met < 0 ? 0.0F : FLOATS(1)[met * p->source_channels + channel];
}

struct span {
  i64 first;
  i64 end;
};

/* A window may be far larger than the image, so only its part inside is visited. */
DEVICE_FN struct span pool_span(const struct sliding_axis *axis, i64 result) {
  i64 first = result * axis->stride - axis->before;
  i64 end = first + axis->size;
  struct span span = {first < 0 ? 0 : first, end > axis->source ? axis->source : end};
  return span;
}

DEVICE_FN void run_pool(struct buffers io, const struct window_parameters *p) {
  i64 index = ITEM_ID;
  if (index >= p->finish.count) {
    return;
  }
  GLOBAL const f32 *source = FLOATS(1) + take_digit(&index, p->source_channels);
  struct pixel pixel = result_pixel(p, index);
  struct span planes = pool_span(&p->axes[0], pixel.at[0]);
  struct span lines = pool_span(&p->axes[1], pixel.at[1]);
  struct span columns = pool_span(&p->axes[2], pixel.at[2]);
  f32 total = p->averages ? 0.0F : LOWEST_FLOAT;
  i64 count = 0;
  for (i64 z = planes.first; z < planes.end; z++) {
    for (i64 y = lines.first; y < lines.end; y++) {
      i64 line = ((pixel.image * p->axes[0].source + z) * p->axes[1].source + y);
      for (i64 x = columns.first; x < columns.end; x++, count++) {
        f32 value = source[(line * p->axes[2].source + x) * p->source_channels];
        total = combine(p->averages ? REDUCE_SUM : REDUCE_MAX, total, value);
      }
    }
  }
  FLOATS(0)[ITEM_ID] = p->averages ? total / (f32)count : total;
}
