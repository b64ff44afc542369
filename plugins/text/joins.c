/* The ops that put strings together. */
#include "sdk/arguments.h"
#include "sdk/strings/strings.h"

/* The axes of ReduceJoin, in the order given. */
struct axes {
  int32_t count;
  int32_t joined[TFP_MAX_RANK];
  bool is_joined[TFP_MAX_RANK];
};

static tfp_code read_axes(tfp_call *call, const int64_t *values, struct axes *axes) {
  *axes = (struct axes){0};
  for (int64_t i = 0; i < call->inputs[1]->count; i++) {
    int32_t axis;
    TRY(resolve_axis(call, values[i], call->inputs[0]->rank, &axis));
    if (axes->is_joined[axis]) {
      return INVALID(call, "axis %d is named twice", axis);
    }
    axes->is_joined[axis] = true;
    axes->joined[axes->count++] = axis;
  }
  return TFP_OK;
}

static tfp_code infer_reduce_join(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  bool keeps = attr_int(call->attrs, "keep_dims") != 0;
  struct ints given;
  TRY(read_ints(call, 1, &given));
  if (input->rank == TFP_UNKNOWN_SIZE || !given.all_known) {
    return keeps ? host->call->set_shape(call, 0, input->rank, NULL) : TFP_OK;
  }
  struct axes axes;
  TRY(read_axes(call, given.values, &axes));
  int32_t rank = 0;
  int64_t dims[TFP_MAX_RANK];
  for (int32_t i = 0; i < input->rank; i++) {
    if (keeps || !axes.is_joined[i]) {
      dims[rank++] = axes.is_joined[i] ? 1 : input->dims[i];
    }
  }
  return host->call->set_shape(call, 0, rank, dims);
}

/* The offset of the `index`th position along these axes, of which the first moves fastest. */
static int64_t offset_along(const int32_t *axes, int32_t count, const int64_t *dims,
                            const int64_t *strides, int64_t index) {
  int64_t offset = 0;
  for (int32_t i = 0; i < count; i++) {
    offset += index % dims[axes[i]] * strides[axes[i]];
    index /= dims[axes[i]];
  }
  return offset;
}

static tfp_code run_reduce_join(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  const tfp_tensor *output = call->outputs[0];
  struct axes axes;
  TRY(read_axes(call, host->call->input_ints(call, 1), &axes));
  int64_t strides[TFP_MAX_RANK];
  int32_t kept[TFP_MAX_RANK];
  int32_t kept_count = 0;
  for (int32_t i = input->rank - 1; input->count > 0 && i >= 0; i--) {
    strides[i] = i + 1 == input->rank ? 1 : strides[i + 1] * input->dims[i + 1];
    if (!axes.is_joined[i]) {
      kept[kept_count++] = i;
    }
  }
  tfp_bytes separator = attr_bytes(call->attrs, "separator");
  struct buffer out = {call};
  for (int64_t i = 0; i < output->count; i++) {
    int64_t first = offset_along(kept, kept_count, input->dims, strides, i);
    for (int64_t j = 0; j < input->count / output->count; j++) {
      int64_t offset = offset_along(axes.joined, axes.count, input->dims, strides, j);
      buffer_append(&out, separator.data, j == 0 ? 0 : separator.size);
      buffer_add(&out, string_at(input, first + offset));
    }
    TRY(buffer_store(&out, output, i));
  }
  return TFP_OK;
}

static tfp_code infer_segment_join(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  const tfp_tensor *ids = call->inputs[1];
  TRY(expect_rank(call, 2, "num_segments", 0, 0));
  int64_t count = 0;
  TRY(read_int(call, 2, "num_segments", &count));
  if (count != TFP_UNKNOWN_INT && count < 0) {
    return INVALID(call, "num_segments is %" PRId64, count);
  }
  if (input->rank == TFP_UNKNOWN_SIZE || ids->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  for (int32_t i = 0; i < ids->rank; i++) {
    int64_t dim = ids->dims[i];
    if (i >= input->rank || !merge_dim(&dim, input->dims[i])) {
      return INVALID(call, "the shape of inputs, %s, must start with that of segment_ids, %s",
                     shape_text(input).text, shape_text(ids).text);
    }
  }
  int64_t dims[TFP_MAX_RANK + 1] = {count == TFP_UNKNOWN_INT ? TFP_UNKNOWN_SIZE : count};
  for (int32_t i = ids->rank; i < input->rank; i++) {
    dims[1 + i - ids->rank] = input->dims[i];
  }
  return host->call->set_shape(call, 0, 1 + input->rank - ids->rank, dims);
}

static tfp_code run_segment_join(tfp_call *call) {
  const tfp_tensor *ids = call->inputs[1];
  const tfp_tensor *output = call->outputs[0];
  tfp_bytes separator = attr_bytes(call->attrs, "separator");
  /* Each segment's rows as a chain, in which a row is its index plus one and 0 is the end. */
  int64_t *first = zeroed_array(call, output->count == 0 ? 0 : output->dims[0], sizeof *first);
  int64_t *next = zeroed_array(call, ids->count, sizeof *next);
  if (first == NULL || next == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int64_t row = ids->count; row > 0; row--) {
    int64_t id = index_at(ids, row - 1);
    if (id < 0 || id >= output->dims[0]) {
      return INVALID(call, "segment %" PRId64 " is outside [0, %" PRId64 ")", id, output->dims[0]);
    }
    if (output->count > 0) {
      next[row - 1] = first[id];
      first[id] = row;
    }
  }
  struct buffer out = {call};
  for (int64_t i = 0; i < output->count; i++) {
    int64_t width = output->count / output->dims[0];
    for (int64_t row = first[i / width]; row > 0; row = next[row - 1]) {
      buffer_append(&out, separator.data, out.size == 0 ? 0 : separator.size);
      buffer_add(&out, string_at(call->inputs[0], (row - 1) * width + i % width));
    }
    TRY(buffer_store(&out, output, i));
  }
  return TFP_OK;
}

struct ngrams {
  const tfp_attr *widths;
  int64_t pad_width; /* negative for as much as a width allows */
  bool preserves_short;
  tfp_bytes separator;
  tfp_bytes left_pad;
  tfp_bytes right_pad;
  struct buffer out;
  /* The first pass only counts. */
  bool writes;
  int64_t count;
};

/* Every run of `width` tokens of the padded row. */
static tfp_code add_windows(struct ngrams *ngrams, int64_t first, int64_t length, int64_t width,
                            int64_t padding) {
  tfp_call *call = ngrams->out.call;
  int64_t count = max_i64(length + 2 * padding - width + 1, 0);
  for (int64_t window = 0; ngrams->writes && window < count; window++) {
    for (int64_t i = 0; i < width; i++) {
      int64_t token = window + i - padding;
      buffer_append(&ngrams->out, ngrams->separator.data, i == 0 ? 0 : ngrams->separator.size);
      if (token >= 0 && token < length) {
        buffer_add(&ngrams->out, string_at(call->inputs[0], first + token));
      } else {
        buffer_add(&ngrams->out, token < 0 ? ngrams->left_pad : ngrams->right_pad);
      }
    }
    TRY(buffer_store(&ngrams->out, call->outputs[0], ngrams->count + window));
  }
  bool overflows = __builtin_add_overflow(ngrams->count, count, &ngrams->count);
  return overflows ? no_memory(call->status) : TFP_OK;
}

static tfp_code add_row(struct ngrams *ngrams, int64_t first, int64_t length) {
  int64_t count_before = ngrams->count;
  for (int32_t i = 0; i < ngrams->widths->count; i++) {
    int64_t width = ngrams->widths->ints[i];
    int64_t padding = ngrams->pad_width < 0 ? width - 1 : min_i64(ngrams->pad_width, width - 1);
    TRY(add_windows(ngrams, first, length, width, padding));
  }
  if (!ngrams->preserves_short || ngrams->count > count_before || length == 0) {
    return TFP_OK;
  }
  if (ngrams->pad_width < 0) {
    return INVALID(ngrams->out.call, "pad_width must not be negative without ngram_widths");
  }
  return add_windows(ngrams, first, length, length + 2 * ngrams->pad_width, ngrams->pad_width);
}

static tfp_code add_rows(tfp_call *call, struct ngrams *ngrams) {
  const tfp_tensor *splits = call->inputs[1];
  ngrams->count = 0;
  for (int64_t i = 0; i < splits->count; i++) {
    /* In TensorFlow, a batch with no token at all gets no padding either. */
    if (i > 0 && call->inputs[0]->count > 0) {
      int64_t first = index_at(splits, i - 1);
      TRY(add_row(ngrams, first, index_at(splits, i) - first));
    }
    index_set(call->outputs[1], i, ngrams->count);
  }
  return check_splits_type(call, splits->dtype, ngrams->count);
}

static tfp_code run_ngrams(tfp_call *call) {
  struct ngrams ngrams = {.widths = attr_of(call->attrs, "ngram_widths"),
                          .pad_width = attr_int(call->attrs, "pad_width"),
                          .preserves_short = attr_int(call->attrs, "preserve_short_sequences") != 0,
                          .separator = attr_bytes(call->attrs, "separator"),
                          .left_pad = attr_bytes(call->attrs, "left_pad"),
                          .right_pad = attr_bytes(call->attrs, "right_pad"),
                          .out = {call}};
  for (int32_t i = 0; i < ngrams.widths->count; i++) {
    if (ngrams.widths->ints[i] < 1 || ngrams.widths->ints[i] > INT32_MAX) {
      return INVALID(call, "%" PRId64 " is no width of an n-gram", ngrams.widths->ints[i]);
    }
  }
  if (ngrams.pad_width > INT32_MAX) {
    return INVALID(call, "pad_width %" PRId64 " is too large", ngrams.pad_width);
  }
  if (call->inputs[1]->count > 0) {
    TRY(check_splits(call, call->inputs[1], call->inputs[0]->count));
  }
  TRY(add_rows(call, &ngrams));
  TRY(make_vector(call, 0, ngrams.count));
  ngrams.writes = true;
  return add_rows(call, &ngrams);
}

static tfp_code infer_ngrams(tfp_call *call) {
  TRY(expect_rank(call, 0, "data", 1, 1));
  TRY(expect_rank(call, 1, "data_splits", 1, 1));
  TRY(set_vector_shape(call, 0, TFP_UNKNOWN_SIZE));
  return set_vector_shape(call, 1, call->inputs[1]->count);
}

static const struct cpu_op rows[] = {
    {CPU_OP("ReduceJoin", "inputs: string; reduction_indices: int32", "output: string",
            "keep_dims: bool = false; separator: string = ''"),
     .op.infer = infer_reduce_join, .kernel.run = run_reduce_join},
    {CPU_OP("UnsortedSegmentJoin",
            "inputs: string; segment_ids: Tindices; num_segments: Tnumsegments", "output: string",
            "separator: string = ''; Tindices: {int32, int64}; "
            "Tnumsegments: {int32, int64} = DT_INT32"),
     .op.infer = infer_segment_join, .kernel.run = run_segment_join},
    {CPU_OP("StringNGrams", "data: string; data_splits: Tsplits",
            "ngrams: string; ngrams_splits: Tsplits",
            "separator: string; ngram_widths: list(int) >= 0; left_pad: string; right_pad: string; "
            "pad_width: int; preserve_short_sequences: bool; Tsplits: {int32, int64} = DT_INT64"),
     .op.infer = infer_ngrams, .kernel.run = run_ngrams},
};

const struct op_rows join_rows = {rows, COUNT_OF(rows)};
