/* The ops that measure strings and take them apart. */
#include "sdk/strings/strings.h"

static bool counts_characters(const tfp_call *call) {
  return strcmp(attr_string(call->attrs, "unit"), "UTF8_CHAR") == 0;
}

static tfp_code run_length(tfp_call *call) {
  bool in_characters = counts_characters(call);
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    tfp_bytes text = string_at(call->inputs[0], i);
    int64_t length = (int64_t)text.size;
    for (uint64_t at = 0; in_characters && at < text.size; at++) {
      length -= is_continuation(text.data[at]);
    }
    index_set(call->outputs[0], i, length);
  }
  return TFP_OK;
}

static tfp_code run_strip(tfp_call *call) {
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    TRY(string_set(call, call->outputs[0], i, bytes_strip(string_at(call->inputs[0], i))));
  }
  return TFP_OK;
}

/* Moves by `count` units, backwards if that is negative. False if it meets an end first. */
static bool advance(tfp_bytes text, bool in_characters, int64_t count, uint64_t *at) {
  if (!in_characters) {
    int64_t step = max_i64(min_i64(count, (int64_t)(text.size - *at)), -(int64_t)*at);
    *at += (uint64_t)step;
    return step == count;
  }
  for (; count > 0 && *at < text.size; count--) {
    do {
      ++*at;
    } while (*at < text.size && is_continuation(text.data[*at]));
  }
  for (; count < 0 && *at > 0; count++) {
    do {
      --*at;
    } while (*at > 0 && is_continuation(text.data[*at]));
  }
  return count == 0;
}

/* The element of `input` that is broadcast to element `index` of `output`. */
static int64_t source_index(const tfp_tensor *input, const tfp_tensor *output, int64_t index) {
  if (input->count == output->count) {
    return index;
  }
  int64_t source = 0;
  int64_t stride = 1;
  for (int32_t axis = -1; axis >= -input->rank; axis--) {
    source += index % dim_of(input, axis) * stride;
    stride *= dim_of(input, axis);
    index /= dim_of(output, axis);
  }
  return source;
}

static tfp_code run_substr(tfp_call *call) {
  bool in_characters = counts_characters(call);
  const tfp_tensor *output = call->outputs[0];
  for (int64_t i = 0; i < output->count; i++) {
    tfp_bytes text = string_at(call->inputs[0], source_index(call->inputs[0], output, i));
    int64_t range = source_index(call->inputs[1], output, i);
    int64_t position = index_at(call->inputs[1], range);
    int64_t length = index_at(call->inputs[2], range);
    uint64_t start = position < 0 ? text.size : 0;
    if (!advance(text, in_characters, position, &start)) {
      return INVALID(call, "pos %" PRId64 " is outside the string '%.*s'", position, SHOWN(text));
    }
    uint64_t end = start;
    advance(text, in_characters, length < 0 ? INT64_MAX : length, &end);
    TRY(string_set(call, output, i, bytes_part(text, start, end)));
  }
  return TFP_OK;
}

static tfp_code infer_substr(tfp_call *call) {
  const tfp_tensor *pos = call->inputs[1];
  const tfp_tensor *len = call->inputs[2];
  if (pos->count != TFP_UNKNOWN_SIZE && len->count != TFP_UNKNOWN_SIZE &&
      !same_shape(shape_of(pos), shape_of(len))) {
    return INVALID(call, "pos %s and len %s must have one shape", shape_text(pos).text,
                   shape_text(len).text);
  }
  int32_t rank;
  int64_t dims[TFP_MAX_RANK];
  TRY(broadcast_shapes(call, shape_of(call->inputs[0]), shape_of(pos), &rank, dims));
  return host->call->set_shape(call, 0, rank, dims);
}

struct token {
  tfp_bytes text;
  int64_t index[2];
};

struct splitter {
  tfp_bytes separator;
  bool skips_empty;
  int64_t most_splits; /* negative for no limit */
  struct buffer tokens;
  int64_t row;
  int64_t column;
};

typedef void (*split_rule)(struct splitter *splitter, tfp_bytes text);

static void add_token(struct splitter *splitter, tfp_bytes text) {
  if (text.size > 0 || !splitter->skips_empty) {
    struct token token = {text, {splitter->row, splitter->column++}};
    buffer_append(&splitter->tokens, &token, sizeof token);
  }
}

static void split_into_bytes(struct splitter *splitter, tfp_bytes text) {
  for (uint64_t i = 0; i < text.size; i++) {
    add_token(splitter, bytes_part(text, i, i + 1));
  }
}

static void split_at_any(struct splitter *splitter, tfp_bytes text) {
  tfp_bytes set = splitter->separator;
  uint64_t start = 0;
  for (uint64_t i = 0; text.size > 0 && i <= text.size; i++) {
    if (i == text.size || text.data[i] == set.data[0] ||
        (set.size > 1 && memchr(set.data, text.data[i], set.size) != NULL)) {
      add_token(splitter, bytes_part(text, start, i));
      start = i + 1;
    }
  }
}

static void split_at_separator(struct splitter *splitter, tfp_bytes text) {
  uint64_t end;
  while (splitter->column != splitter->most_splits &&
         (end = bytes_find(text, splitter->separator)) < text.size) {
    add_token(splitter, bytes_part(text, 0, end));
    text = bytes_from(text, end + splitter->separator.size);
  }
  add_token(splitter, text);
}

static void split_at_spaces(struct splitter *splitter, tfp_bytes text) {
  uint64_t at = 0;
  while (splitter->most_splits != 0) {
    while (at < text.size && is_space(text.data[at])) {
      at++;
    }
    if (splitter->column == splitter->most_splits) {
      break;
    }
    if (at == text.size) {
      return;
    }
    uint64_t start = at;
    while (at < text.size && !is_space(text.data[at])) {
      at++;
    }
    add_token(splitter, bytes_part(text, start, at));
  }
  add_token(splitter, bytes_from(text, at));
}

static tfp_code split_all(tfp_call *call, struct splitter *splitter, split_rule rule) {
  int64_t shape[2] = {call->inputs[0]->count, 0};
  for (; splitter->row < shape[0]; splitter->row++) {
    splitter->column = 0;
    rule(splitter, string_at(call->inputs[0], splitter->row));
    shape[1] = max_i64(shape[1], splitter->column);
  }
  TRY(buffer_check(&splitter->tokens));
  const struct token *tokens = (const void *)splitter->tokens.data;
  int64_t count = (int64_t)(splitter->tokens.size / sizeof *tokens);
  TRY(make_output(call, 0, 2, (int64_t[]){count, 2}));
  TRY(make_vector(call, 1, count));
  for (int64_t i = 0; i < count; i++) {
    memcpy((int64_t *)call->outputs[0]->data + 2 * i, tokens[i].index, sizeof tokens[i].index);
    TRY(string_set(call, call->outputs[1], i, tokens[i].text));
  }
  memcpy(call->outputs[2]->data, shape, sizeof shape);
  return TFP_OK;
}

static tfp_code run_split(tfp_call *call) {
  struct splitter splitter = {.separator = string_at(call->inputs[1], 0),
                              .skips_empty = attr_int(call->attrs, "skip_empty") != 0,
                              .tokens = {call}};
  return split_all(call, &splitter, splitter.separator.size > 0 ? split_at_any : split_into_bytes);
}

static tfp_code run_split_v2(tfp_call *call) {
  struct splitter splitter = {.separator = string_at(call->inputs[1], 0),
                              .most_splits = attr_int(call->attrs, "maxsplit"),
                              .tokens = {call}};
  return split_all(call, &splitter,
                   splitter.separator.size > 0 ? split_at_separator : split_at_spaces);
}

static tfp_code infer_split(tfp_call *call) {
  TRY(expect_rank(call, 0, "input", 1, 1));
  TRY(expect_rank(call, 1, "the separator", 0, 0));
  return infer_sparse_matrix(call);
}

#define UNIT "unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'"
#define TOKENS "indices: int64; values: string; shape: int64"

static const struct cpu_op rows[] = {
    {CPU_OP("StringLength", "input: string", "output: int32", UNIT), .op.infer = infer_like_input,
     .kernel.run = run_length},
    {CPU_OP("StringStrip", "input: string", "output: string", NULL), .op.infer = infer_like_input,
     .kernel.run = run_strip},
    {CPU_OP("Substr", "input: string; pos: T; len: T", "output: string",
            "T: {int32, int64}; " UNIT),
     .op.infer = infer_substr, .kernel.run = run_substr},
    {CPU_OP("StringSplit", "input: string; delimiter: string", TOKENS, "skip_empty: bool = true"),
     .op.infer = infer_split, .kernel.run = run_split},
    {CPU_OP("StringSplitV2", "input: string; sep: string", TOKENS, "maxsplit: int = -1"),
     .op.infer = infer_split, .kernel.run = run_split_v2},
};

const struct op_rows piece_rows = {rows, COUNT_OF(rows)};
