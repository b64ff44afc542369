/* The decoders of connectionist temporal classification. */
#include "cpu/sequence/beam.h"
#include "cpu/sequence/families.h"

enum { TIME, SEQUENCES, CLASSES };

/* The labels of each path and sequence, with room for one at every time step. */
struct paths {
  int64_t count;
  int64_t batch;
  int64_t steps;
  int64_t *lengths;
  int64_t *labels;
};

static int32_t path_count(const tfp_call *call) {
  return call->output_count / 3;
}

static tfp_code infer_decoder(tfp_call *call) {
  int32_t count = path_count(call);
  TRY(expect_rank(call, 0, "inputs", 3, 3));
  int64_t batch = dim_of(call->inputs[0], SEQUENCES);
  TRY(expect_dims(call, 1, "sequence_length", DIMS(batch)));
  merge_dim(&batch, dim_of(call->inputs[1], 0));
  if (dim_of(call->inputs[0], TIME) == 0 || dim_of(call->inputs[0], CLASSES) == 0) {
    return INVALID(call, "inputs of shape %s lack time steps or classes",
                   shape_text(call->inputs[0]).text);
  }
  for (int32_t i = 0; i < count; i++) {
    TRY(set_dims(call, i, DIMS(ANY, 2)));
    TRY(set_dims(call, count + i, DIMS(ANY)));
    TRY(set_dims(call, 2 * count + i, DIMS(2)));
  }
  return set_dims(call, 3 * count, DIMS(batch, count));
}

static tfp_code open_paths(tfp_call *call, struct paths *paths) {
  const tfp_tensor *logits = call->inputs[0];
  *paths = (struct paths){path_count(call), logits->dims[SEQUENCES], logits->dims[TIME]};
  for (int64_t i = 0; i < paths->batch; i++) {
    int64_t length = index_at(call->inputs[1], i);
    if (length > paths->steps) {
      return FAIL(call->status, TFP_FAILED_PRECONDITION,
                  "sequence_length[%" PRId64 "] = %" PRId64 " is above the %" PRId64 " time steps",
                  i, length, paths->steps);
    }
  }
  TRY(new_ints(call, paths->count * paths->batch, &paths->lengths));
  paths->labels = call_table(call, paths->count * paths->batch, paths->steps, sizeof(int64_t));
  return paths->labels == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static tfp_code output_path(tfp_call *call, const struct paths *paths, int32_t path) {
  int32_t count = path_count(call);
  const int64_t *lengths = paths->lengths + path * paths->batch;
  int64_t total = 0;
  int64_t longest = 0;
  for (int64_t i = 0; i < paths->batch; i++) {
    total += lengths[i];
    longest = max_i64(longest, lengths[i]);
  }
  TRY(make_output(call, path, DIMS(total, 2)));
  TRY(make_vector(call, count + path, total));
  int64_t *indices = call->outputs[path]->data;
  int64_t *values = call->outputs[count + path]->data;
  for (int64_t sequence = 0; sequence < paths->batch; sequence++) {
    for (int64_t i = 0; i < lengths[sequence]; i++) {
      *indices++ = sequence;
      *indices++ = i;
      *values++ = paths->labels[(path * paths->batch + sequence) * paths->steps + i];
    }
  }
  index_set(call->outputs[2 * count + path], 0, paths->batch);
  index_set(call->outputs[2 * count + path], 1, longest);
  return TFP_OK;
}

static int64_t likeliest_class(const tfp_tensor *logits, int64_t first, double *score) {
  int64_t best = 0;
  *score = real_at(logits, first);
  for (int64_t i = 1; i < logits->dims[CLASSES]; i++) {
    double candidate = real_at(logits, first + i);
    best = candidate > *score ? i : best;
    *score = candidate > *score ? candidate : *score;
  }
  return best;
}

static tfp_code run_greedy(tfp_call *call) {
  const tfp_tensor *logits = call->inputs[0];
  int64_t classes = logits->dims[CLASSES];
  int64_t blank = attr_int(call->attrs, "blank_index");
  bool merges = attr_int(call->attrs, "merge_repeated");
  if (blank < -classes || blank >= classes) {
    return INVALID(call, "blank_index is %" PRId64 ", but there are %" PRId64 " classes", blank,
                   classes);
  }
  blank += blank < 0 ? classes : 0;
  struct paths paths;
  TRY(open_paths(call, &paths));
  for (int64_t sequence = 0; sequence < paths.batch; sequence++) {
    double cost = 0;
    int64_t previous = -1;
    for (int64_t step = 0; step < index_at(call->inputs[1], sequence); step++) {
      double score;
      int64_t label = likeliest_class(logits, (step * paths.batch + sequence) * classes, &score);
      if (label != blank && !(merges && label == previous)) {
        paths.labels[sequence * paths.steps + paths.lengths[sequence]++] = label;
      }
      previous = label;
      cost -= score;
    }
    set_real(call->outputs[3], sequence, cost);
  }
  return output_path(call, &paths, 0);
}

static bool is_kept(const struct prefix *prefix, bool merges) {
  return !merges || prefix->label != prefix->parent->label;
}

static void spell_out(const struct prefix *last, bool merges, int64_t *labels, int64_t *length) {
  for (const struct prefix *prefix = last; prefix->parent != NULL; prefix = prefix->parent) {
    *length += is_kept(prefix, merges);
  }
  int64_t at = *length;
  for (const struct prefix *prefix = last; prefix->parent != NULL; prefix = prefix->parent) {
    if (is_kept(prefix, merges)) {
      labels[--at] = prefix->label;
    }
  }
}

static tfp_code search_sequence(struct beam *beam, const struct paths *paths, int64_t sequence) {
  tfp_call *call = beam->call;
  TRY(beam_restart(beam));
  for (int64_t step = 0; step < index_at(call->inputs[1], sequence); step++) {
    TRY(beam_step(beam, call->inputs[0], (step * paths->batch + sequence) * beam->classes));
  }
  if (beam->count < paths->count) {
    return INVALID(call,
                   "top_paths is %" PRId64 ", but the beam of sequence %" PRId64 " has %" PRId64,
                   paths->count, sequence, beam->count);
  }
  beam_sort(beam);
  for (int64_t path = 0; path < paths->count; path++) {
    int64_t at = path * paths->batch + sequence;
    spell_out(beam->members[path], attr_int(call->attrs, "merge_repeated"),
              paths->labels + at * paths->steps, paths->lengths + at);
    set_real(call->outputs[3 * paths->count], sequence * paths->count + path,
             beam->members[path]->now.total);
  }
  return TFP_OK;
}

static tfp_code run_beam_search(tfp_call *call) {
  struct paths paths;
  struct beam beam;
  TRY(open_paths(call, &paths));
  TRY(beam_open(call, call->inputs[0]->dims[CLASSES], attr_int(call->attrs, "beam_width"), &beam));
  for (int64_t sequence = 0; sequence < paths.batch; sequence++) {
    TRY(search_sequence(&beam, &paths, sequence));
  }
  for (int32_t path = 0; path < paths.count; path++) {
    TRY(output_path(call, &paths, path));
  }
  return TFP_OK;
}

#define DECODER(name, indices, attrs)                                                              \
  CPU_OP(name, "inputs: T; sequence_length: int32",                                                \
         "decoded_indices: " indices "; decoded_values: " indices "; decoded_shape: " indices      \
         "; log_probability: T",                                                                   \
         attrs "; T: {float, double} = DT_FLOAT"),                                                 \
      .op.infer = infer_decoder

static const struct cpu_op ops[] = {
    {DECODER("CTCBeamSearchDecoder", "top_paths * int64",
             "beam_width: int >= 1; top_paths: int >= 1; merge_repeated: bool = true"),
     .kernel.run = run_beam_search},
    {DECODER("CTCGreedyDecoder", "int64", "merge_repeated: bool = false; blank_index: int = -1"),
     .kernel.run = run_greedy},
};

const struct cpu_family ctc_family = {CPU_OPS(ops)};
