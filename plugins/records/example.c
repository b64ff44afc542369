/* The ops that parse Example and SequenceExample messages. They differ in where their keys are. */
#include "records/feature.h"
#include "records/wire.h"

#include <stdlib.h>

enum {
  FEATURES_FIELD = 1,
  FEATURE_LISTS_FIELD = 2,
  ENTRY_FIELD = 1,
  KEY_FIELD = 1,
  VALUE_FIELD = 2
};
enum { GROUP_COUNT = 2 * LAYOUT_COUNT };

/* The attributes that describe the features of one layout; NULL for those that the op lacks. */
struct group {
  const char *types;
  const char *count;
  const char *shapes_or_splits;
  const char *keys;
};

enum key_place { KEYS_IN_VECTORS, KEYS_IN_SCALARS, KEYS_IN_ATTRS };

struct form {
  int32_t lowest_rank;
  int32_t highest_rank;
  enum key_place key_place;
  int32_t first_key_input;
  bool has_lengths;
  /* In the order of enum feature_layout: for plain features, and then for lists. */
  struct group groups[GROUP_COUNT];
};

static const char missing_lists[] = "feature_list_dense_missing_assumed_empty";

struct request {
  tfp_call *call;
  const struct form *form;
  bool reads_inputs;
  struct batch batch;
  struct feature *features;
  int32_t count;
  int32_t next_input;
  int32_t next_output;
};

static int32_t list_length(const tfp_call *call, const char *name) {
  return name == NULL ? 0 : attr_of(call->attrs, name)->count;
}

static tfp_code check_group(tfp_call *call, const struct group *group) {
  int32_t count = list_length(call, group->types);
  const char *lists[] = {group->shapes_or_splits, group->keys};
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    if (lists[i] != NULL && list_length(call, lists[i]) != count) {
      return INVALID(call, "%s and %s differ in length", group->types, lists[i]);
    }
  }
  if (group->count != NULL && attr_int(call->attrs, group->count) != count) {
    return INVALID(call, "%s must be %d, the length of %s", group->count, count, group->types);
  }
  return TFP_OK;
}

static tfp_code expect_count(tfp_call *call, int32_t input, int64_t count) {
  const tfp_tensor *tensor = call->inputs[input];
  if (tensor->count != TFP_UNKNOWN_SIZE && tensor->count != count) {
    return INVALID(call, "input %d must have %" PRId64 " elements, but has shape %s", input, count,
                   shape_text(tensor).text);
  }
  return TFP_OK;
}

static tfp_code read_keys(struct request *request, const struct group *group, int32_t count) {
  tfp_call *call = request->call;
  enum key_place place = request->form->key_place;
  int32_t input = request->next_input;
  TRY(place == KEYS_IN_VECTORS ? expect_count(call, request->next_input++, count) : TFP_OK);
  for (int32_t i = 0; i < count; i++) {
    tfp_bytes *key = &request->features[request->count + i].key;
    TRY(place == KEYS_IN_SCALARS ? expect_count(call, request->next_input++, 1) : TFP_OK);
    if (place == KEYS_IN_ATTRS) {
      *key = attr_of(call->attrs, group->keys)->strings[i];
    } else if (request->reads_inputs) {
      *key = place == KEYS_IN_VECTORS ? string_at(call->inputs[input], i)
                                      : string_at(call->inputs[input + i], 0);
    }
  }
  return TFP_OK;
}

static tfp_code read_group(struct request *request, int32_t index) {
  tfp_call *call = request->call;
  const struct group *group = &request->form->groups[index];
  const tfp_attr *types = attr_of(call->attrs, group->types);
  struct feature common = {.layout = (enum feature_layout)(index % LAYOUT_COUNT),
                           .is_list = index >= LAYOUT_COUNT,
                           .output_stride = types->count};
  common.has_lengths =
      common.is_list && common.layout == LAYOUT_DENSE && request->form->has_lengths;
  const tfp_attr *shapes =
      common.layout == LAYOUT_DENSE ? attr_of(call->attrs, group->shapes_or_splits) : NULL;
  for (int32_t i = 0; i < types->count; i++) {
    struct feature *feature = &request->features[request->count + i];
    *feature = common;
    feature->dtype = (tfp_dtype)types->ints[i];
    feature->first_output = request->next_output + i;
    feature->shape = shapes == NULL ? (tfp_shape){0} : shapes->shapes[i];
  }
  TRY(read_keys(request, group, types->count));
  const int32_t parts[] = {[LAYOUT_SPARSE] = 3,
                           [LAYOUT_DENSE] = 1 + common.has_lengths,
                           [LAYOUT_RAGGED] = 2 + common.is_list};
  request->count += types->count;
  request->next_output += types->count * parts[common.layout];
  return TFP_OK;
}

/* `index` counts the dense lists. */
static bool may_be_missing(const struct request *request, tfp_bytes key, int32_t index,
                           int32_t flags_input) {
  const tfp_call *call = request->call;
  if (request->form->key_place == KEYS_IN_VECTORS) {
    return ((const bool *)call->inputs[flags_input]->data)[index];
  }
  const tfp_attr *attr = attr_of(call->attrs, missing_lists);
  int64_t count = attr != NULL ? attr->count : call->inputs[1]->count;
  for (int64_t i = 0; i < count; i++) {
    if (bytes_equal(key, attr != NULL ? attr->strings[i] : string_at(call->inputs[1], i))) {
      return true;
    }
  }
  return false;
}

/* What stands in for the dense features that an example lacks. */
static tfp_code read_fallbacks(struct request *request) {
  tfp_call *call = request->call;
  const char *list_types = request->form->groups[LAYOUT_COUNT + LAYOUT_DENSE].types;
  int32_t flags_input = request->next_input;
  if (list_types != NULL && request->form->key_place == KEYS_IN_VECTORS) {
    TRY(expect_count(call, request->next_input++, list_length(call, list_types)));
  }
  int32_t list_index = 0;
  for (int32_t i = 0; i < request->count; i++) {
    struct feature *feature = &request->features[i];
    if (feature->layout == LAYOUT_DENSE && !feature->is_list) {
      feature->fallback = call->inputs[request->next_input++];
    } else if (feature->layout == LAYOUT_DENSE && request->reads_inputs) {
      feature->may_be_missing = may_be_missing(request, feature->key, list_index++, flags_input);
    }
  }
  return TFP_OK;
}

static tfp_code read_request(tfp_call *call, bool reads_inputs, struct request *request) {
  const struct form *form = call->data;
  const tfp_tensor *serialized = call->inputs[0];
  TRY(expect_rank(call, 0, "serialized", form->lowest_rank, form->highest_rank));
  struct batch batch = {serialized->rank, serialized->count};
  if (form->lowest_rank == form->highest_rank) {
    batch.rank = form->lowest_rank;
  }
  batch.omits_splits = batch.rank == 0 && form->groups[LAYOUT_COUNT].types == NULL;
  *request = (struct request){call, form, reads_inputs, batch, .next_input = form->first_key_input};
  for (int32_t i = 0; i < GROUP_COUNT; i++) {
    TRY(check_group(call, &form->groups[i]));
  }
  request->features = zeroed_array(call, call->output_count, sizeof *request->features);
  if (request->features == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int32_t i = 0; i < GROUP_COUNT; i++) {
    TRY(form->groups[i].types == NULL ? TFP_OK : read_group(request, i));
  }
  return read_fallbacks(request);
}

static tfp_code infer_examples(tfp_call *call) {
  struct request request;
  TRY(read_request(call, false, &request));
  for (int32_t i = 0; i < request.count; i++) {
    TRY(infer_feature(call, &request.features[i], request.batch));
  }
  return TFP_OK;
}

static int compare_features(const void *left, const void *right) {
  const struct feature *a = left;
  const struct feature *b = right;
  if (a->is_list != b->is_list) {
    return a->is_list - b->is_list;
  }
  if (a->key.size != b->key.size) {
    return a->key.size < b->key.size ? -1 : 1;
  }
  return memcmp(a->key.data, b->key.data, a->key.size);
}

/* Hands an entry of the map to each feature that asks for its key. The last entry wins. */
static bool read_entry(const struct request *request, int64_t example, bool is_list,
                       tfp_bytes entry) {
  struct feature wanted = {.key = bytes_of(""), .is_list = is_list};
  tfp_bytes message = bytes_of("");
  struct fields fields = {entry};
  while (next_field(&fields)) {
    if (fields.type == WIRE_BYTES && fields.number == KEY_FIELD) {
      wanted.key = fields.bytes;
    } else if (fields.type == WIRE_BYTES && fields.number == VALUE_FIELD) {
      message = fields.bytes;
    }
  }
  const struct feature *all = request->features;
  const struct feature *found =
      bsearch(&wanted, all, (size_t)request->count, sizeof *all, compare_features);
  while (found != NULL && found > all && compare_features(found - 1, &wanted) == 0) {
    found--;
  }
  for (; found != NULL && found < all + request->count && compare_features(found, &wanted) == 0;
       found++) {
    found->messages[example] = message;
  }
  return !fields.is_malformed;
}

static bool read_maps(const struct request *request, int64_t example, bool is_list) {
  struct fields maps = {string_at(request->call->inputs[0], example)};
  while (next_part(&maps, is_list ? FEATURE_LISTS_FIELD : FEATURES_FIELD)) {
    struct fields entries = {maps.bytes};
    while (next_part(&entries, ENTRY_FIELD)) {
      entries.is_malformed = !read_entry(request, example, is_list, entries.bytes);
    }
    maps.is_malformed = entries.is_malformed;
  }
  return !maps.is_malformed;
}

static tfp_code run_examples(tfp_call *call) {
  struct request request;
  TRY(read_request(call, true, &request));
  for (int32_t i = 0; i < request.count; i++) {
    request.features[i].messages = zeroed_array(call, request.batch.size, sizeof(tfp_bytes));
    if (request.features[i].messages == NULL) {
      return TFP_RESOURCE_EXHAUSTED;
    }
  }
  qsort(request.features, (size_t)request.count, sizeof *request.features, compare_features);
  bool has_lists = request.form->groups[LAYOUT_COUNT].types != NULL;
  for (int64_t i = 0; i < request.batch.size; i++) {
    if (!read_maps(&request, i, false) || (has_lists && !read_maps(&request, i, true))) {
      return INVALID(call, "string %" PRId64 " is not a serialized %sExample", i,
                     has_lists ? "Sequence" : "");
    }
  }
  for (int32_t i = 0; i < request.count; i++) {
    TRY(output_feature(call, &request.features[i], request.batch));
  }
  return TFP_OK;
}

static const struct form example_form = {
    .lowest_rank = 1,
    .highest_rank = 1,
    .key_place = KEYS_IN_SCALARS,
    .first_key_input = 2,
    .groups = {{"sparse_types", "Nsparse"}, {"Tdense", "Ndense", "dense_shapes"}},
};

static const struct form example_v2_form = {
    .highest_rank = 1,
    .key_place = KEYS_IN_VECTORS,
    .first_key_input = 2,
    .groups = {{"sparse_types", "num_sparse"},
               {"Tdense", NULL, "dense_shapes"},
               {"ragged_value_types", NULL, "ragged_split_types"}},
};

static const struct form single_example_form = {
    .key_place = KEYS_IN_ATTRS,
    .first_key_input = 1,
    .groups = {{"sparse_types", "num_sparse", NULL, "sparse_keys"},
               {"Tdense", NULL, "dense_shapes", "dense_keys"}},
};

static const struct form sequence_form = {
    .lowest_rank = 1,
    .highest_rank = 1,
    .key_place = KEYS_IN_ATTRS,
    .first_key_input = 2,
    .has_lengths = true,
    .groups = {{"context_sparse_types", "Ncontext_sparse", NULL, "context_sparse_keys"},
               {"Tcontext_dense", "Ncontext_dense", "context_dense_shapes", "context_dense_keys"},
               {NULL},
               {"feature_list_sparse_types", "Nfeature_list_sparse", NULL,
                "feature_list_sparse_keys"},
               {"feature_list_dense_types", "Nfeature_list_dense", "feature_list_dense_shapes",
                "feature_list_dense_keys"}},
};

static const struct form sequence_v2_form = {
    .highest_rank = 1,
    .key_place = KEYS_IN_VECTORS,
    .first_key_input = 2,
    .has_lengths = true,
    .groups = {{"context_sparse_types", "Ncontext_sparse"},
               {"Tcontext_dense", NULL, "context_dense_shapes"},
               {"context_ragged_value_types", NULL, "context_ragged_split_types"},
               {"feature_list_sparse_types", "Nfeature_list_sparse"},
               {"feature_list_dense_types", "Nfeature_list_dense", "feature_list_dense_shapes"},
               {"feature_list_ragged_value_types", NULL, "feature_list_ragged_split_types"}},
};

static const struct form single_sequence_form = {
    .key_place = KEYS_IN_SCALARS,
    .first_key_input = 2,
    .groups = {{"context_sparse_types", "Ncontext_sparse"},
               {"Tcontext_dense", "Ncontext_dense", "context_dense_shapes"},
               {NULL},
               {"feature_list_sparse_types", "Nfeature_list_sparse"},
               {"feature_list_dense_types", "Nfeature_list_dense", "feature_list_dense_shapes"}},
};

#define PARSER(form)                                                                               \
  .op.data = &(form), .op.infer = infer_examples, .kernel.data = &(form), .kernel.run = run_examples

#define VALUES "list({float, int64, string}) >= 0"
#define SPLITS "list({int32, int64}) >= 0"

static const struct cpu_op rows[] = {
    {CPU_OP("ParseExample",
            "serialized: string; names: string; sparse_keys: Nsparse * string; "
            "dense_keys: Ndense * string; dense_defaults: Tdense",
            "sparse_indices: Nsparse * int64; sparse_values: sparse_types; "
            "sparse_shapes: Nsparse * int64; dense_values: Tdense",
            "Nsparse: int >= 0; Ndense: int >= 0; sparse_types: " VALUES "; Tdense: " VALUES "; "
            "dense_shapes: list(shape) >= 0"),
     PARSER(example_form)},
    {CPU_OP("ParseExampleV2",
            "serialized: string; names: string; sparse_keys: string; dense_keys: string; "
            "ragged_keys: string; dense_defaults: Tdense",
            "sparse_indices: num_sparse * int64; sparse_values: sparse_types; "
            "sparse_shapes: num_sparse * int64; dense_values: Tdense; "
            "ragged_values: ragged_value_types; ragged_row_splits: ragged_split_types",
            "Tdense: " VALUES "; num_sparse: int >= 0; sparse_types: " VALUES "; "
            "ragged_value_types: " VALUES "; ragged_split_types: " SPLITS "; "
            "dense_shapes: list(shape) >= 0"),
     PARSER(example_v2_form)},
    {CPU_OP("ParseSingleExample", "serialized: string; dense_defaults: Tdense",
            "sparse_indices: num_sparse * int64; sparse_values: sparse_types; "
            "sparse_shapes: num_sparse * int64; dense_values: Tdense",
            "num_sparse: int >= 0; sparse_keys: list(string) >= 0; "
            "dense_keys: list(string) >= 0; sparse_types: " VALUES "; Tdense: " VALUES "; "
            "dense_shapes: list(shape) >= 0"),
     PARSER(single_example_form)},
    {CPU_OP("ParseSequenceExample",
            "serialized: string; debug_name: string; context_dense_defaults: Tcontext_dense",
            "context_sparse_indices: Ncontext_sparse * int64; "
            "context_sparse_values: context_sparse_types; "
            "context_sparse_shapes: Ncontext_sparse * int64; "
            "context_dense_values: Tcontext_dense; "
            "feature_list_sparse_indices: Nfeature_list_sparse * int64; "
            "feature_list_sparse_values: feature_list_sparse_types; "
            "feature_list_sparse_shapes: Nfeature_list_sparse * int64; "
            "feature_list_dense_values: feature_list_dense_types; "
            "feature_list_dense_lengths: Nfeature_list_dense * int64",
            "feature_list_dense_missing_assumed_empty: list(string) >= 0; "
            "context_sparse_keys: list(string) >= 0; "
            "context_dense_keys: list(string) >= 0; "
            "feature_list_sparse_keys: list(string) >= 0; "
            "feature_list_dense_keys: list(string) >= 0; Ncontext_sparse: int >= 0 = 0; "
            "Ncontext_dense: int >= 0 = 0; Nfeature_list_sparse: int >= 0 = 0; "
            "Nfeature_list_dense: int >= 0 = 0; context_sparse_types: " VALUES " = []; "
            "Tcontext_dense: " VALUES " = []; feature_list_dense_types: " VALUES " = []; "
            "context_dense_shapes: list(shape) >= 0 = []; "
            "feature_list_sparse_types: " VALUES " = []; "
            "feature_list_dense_shapes: list(shape) >= 0 = []"),
     PARSER(sequence_form)},
    {CPU_OP("ParseSequenceExampleV2",
            "serialized: string; debug_name: string; context_sparse_keys: string; "
            "context_dense_keys: string; context_ragged_keys: string; "
            "feature_list_sparse_keys: string; feature_list_dense_keys: string; "
            "feature_list_ragged_keys: string; "
            "feature_list_dense_missing_assumed_empty: bool; "
            "context_dense_defaults: Tcontext_dense",
            "context_sparse_indices: Ncontext_sparse * int64; "
            "context_sparse_values: context_sparse_types; "
            "context_sparse_shapes: Ncontext_sparse * int64; "
            "context_dense_values: Tcontext_dense; "
            "context_ragged_values: context_ragged_value_types; "
            "context_ragged_row_splits: context_ragged_split_types; "
            "feature_list_sparse_indices: Nfeature_list_sparse * int64; "
            "feature_list_sparse_values: feature_list_sparse_types; "
            "feature_list_sparse_shapes: Nfeature_list_sparse * int64; "
            "feature_list_dense_values: feature_list_dense_types; "
            "feature_list_dense_lengths: Nfeature_list_dense * int64; "
            "feature_list_ragged_values: feature_list_ragged_value_types; "
            "feature_list_ragged_outer_splits: feature_list_ragged_split_types; "
            "feature_list_ragged_inner_splits: feature_list_ragged_split_types",
            "Ncontext_sparse: int >= 0 = 0; Tcontext_dense: " VALUES " = []; "
            "context_sparse_types: " VALUES " = []; context_ragged_value_types: " VALUES " = []; "
            "context_ragged_split_types: " SPLITS " = []; "
            "context_dense_shapes: list(shape) >= 0 = []; "
            "Nfeature_list_sparse: int >= 0 = 0; Nfeature_list_dense: int >= 0 = 0; "
            "feature_list_dense_types: " VALUES " = []; "
            "feature_list_sparse_types: " VALUES " = []; "
            "feature_list_ragged_value_types: " VALUES " = []; "
            "feature_list_ragged_split_types: " SPLITS " = []; "
            "feature_list_dense_shapes: list(shape) >= 0 = []"),
     PARSER(sequence_v2_form)},
    {CPU_OP("ParseSingleSequenceExample",
            "serialized: string; feature_list_dense_missing_assumed_empty: string; "
            "context_sparse_keys: Ncontext_sparse * string; "
            "context_dense_keys: Ncontext_dense * string; "
            "feature_list_sparse_keys: Nfeature_list_sparse * string; "
            "feature_list_dense_keys: Nfeature_list_dense * string; "
            "context_dense_defaults: Tcontext_dense; debug_name: string",
            "context_sparse_indices: Ncontext_sparse * int64; "
            "context_sparse_values: context_sparse_types; "
            "context_sparse_shapes: Ncontext_sparse * int64; "
            "context_dense_values: Tcontext_dense; "
            "feature_list_sparse_indices: Nfeature_list_sparse * int64; "
            "feature_list_sparse_values: feature_list_sparse_types; "
            "feature_list_sparse_shapes: Nfeature_list_sparse * int64; "
            "feature_list_dense_values: feature_list_dense_types",
            "Ncontext_sparse: int >= 0 = 0; Ncontext_dense: int >= 0 = 0; "
            "Nfeature_list_sparse: int >= 0 = 0; Nfeature_list_dense: int >= 0 = 0; "
            "context_sparse_types: " VALUES " = []; Tcontext_dense: " VALUES " = []; "
            "feature_list_dense_types: " VALUES " = []; "
            "context_dense_shapes: list(shape) >= 0 = []; "
            "feature_list_sparse_types: " VALUES " = []; "
            "feature_list_dense_shapes: list(shape) >= 0 = []"),
     PARSER(single_sequence_form)},
};

const struct op_rows example_rows = {rows, COUNT_OF(rows)};
