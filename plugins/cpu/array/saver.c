/* The ops that read and write checkpoints, and the string ops with which a saver's graph names its
 * files. */
#include "sdk/arguments.h"

#include "cpu/array/families.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tf_plugin/filesystem.h>

static tfp_bytes string_at(const tfp_tensor *tensor, int64_t index) {
  return host->tensor->string_view((const tfp_string *)tensor->data + index);
}

/* A copy with a NUL after it, which lasts until the phase ends. */
static tfp_code text_at(tfp_call *call, const tfp_tensor *tensor, int64_t index, char **text) {
  tfp_bytes bytes = string_at(tensor, index);
  *text = call_zeroed(call, bytes.size + 1);
  if (*text == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  memcpy(*text, bytes.data, bytes.size);
  return strlen(*text) == bytes.size ? TFP_OK : INVALID(call, "a NUL follows '%s'", *text);
}

static tfp_code prefix_at(tfp_call *call, int32_t input, int64_t index, uint32_t use,
                          char **prefix) {
  TRY(text_at(call, call->inputs[input], index, prefix));
  return host->call->check_path(call, *prefix, use | TFP_PATH_CHECKPOINT);
}

/* A part of a saved tensor. "4 5 0,2:-" is rows 0 and 1 of a [4,5]. */
struct saved_slice {
  struct partial_shape whole;
  struct partial_shape part;
  int64_t starts[TFP_MAX_RANK];
  int64_t sizes[TFP_MAX_RANK]; /* as in tfp_slice */
  tfp_slice view;
};

/* Advances past a size and the character after it, if that is `follower`. */
static bool take_size(const char **text, char follower, int64_t *size) {
  enum { MAX_DIGITS = 18 };
  size_t digits = strspn(*text, "0123456789");
  if (digits == 0 || digits > MAX_DIGITS || (*text)[digits] != follower) {
    return false;
  }
  *size = strtoll(*text, NULL, 10);
  *text += digits + 1;
  return true;
}

static bool take_extent(const char **text, char follower, int64_t dim, int64_t *start,
                        int64_t *length) {
  if ((*text)[0] == '-' && (*text)[1] == follower) {
    *text += 2;
    *start = 0;
    *length = TFP_UNKNOWN_SIZE;
    return true;
  }
  return take_size(text, ',', start) && take_size(text, follower, length) && *length > 0 &&
         *start + *length <= dim;
}

static tfp_code parse_slice(tfp_call *call, const char *text, struct saved_slice *slice) {
  const char *rest = text;
  int32_t rank = 0;
  while (rank < TFP_MAX_RANK && take_size(&rest, ' ', &slice->whole.dims[rank])) {
    rank++;
  }
  slice->whole.rank = rank;
  slice->part.rank = rank;
  bool valid = rank > 0;
  for (int32_t i = 0; valid && i < rank; i++) {
    valid = take_extent(&rest, i + 1 < rank ? ':' : '\0', slice->whole.dims[i], &slice->starts[i],
                        &slice->sizes[i]);
    slice->part.dims[i] = valid && slice->sizes[i] >= 0 ? slice->sizes[i] : slice->whole.dims[i];
  }
  slice->view = (tfp_slice){rank, slice->whole.dims, slice->starts, slice->sizes};
  if (!valid) {
    return INVALID(call, "'%s' is not a shape and a slice within it, such as '4 5 0,2:-'", text);
  }
  return TFP_OK;
}

static tfp_code slice_at(tfp_call *call, const tfp_tensor *slices, int32_t index,
                         struct saved_slice *slice) {
  char *text;
  TRY(text_at(call, slices, index, &text));
  return parse_slice(call, text, slice);
}

static tfp_code check_names(tfp_call *call, int32_t count) {
  TRY(expect_rank(call, 0, "prefix", 0, 0));
  tfp_shape one_each = {1, (int64_t[]){count}};
  if (!shapes_agree(shape_of(call->inputs[1]), one_each) ||
      !shapes_agree(shape_of(call->inputs[2]), one_each)) {
    return INVALID(call, "tensor_names %s and shape_and_slices %s must be as long as dtypes, %s",
                   shape_text(call->inputs[1]).text, shape_text(call->inputs[2]).text,
                   view_text(one_each).text);
  }
  return TFP_OK;
}

static tfp_code infer_restore(tfp_call *call) {
  TRY(check_names(call, call->output_count));
  const tfp_tensor *slices = host->call->input_value(call, 2);
  for (int32_t i = 0; slices != NULL && i < call->output_count; i++) {
    if (string_at(slices, i).size > 0) {
      struct saved_slice slice;
      TRY(slice_at(call, slices, i, &slice));
      TRY(set_shape(call, i, shape_view(&slice.part)));
    }
  }
  return TFP_OK;
}

static tfp_code restore_one(tfp_call *call, tfp_checkpoint *checkpoint, int32_t index) {
  tfp_bytes key = string_at(call->inputs[1], index);
  tfp_tensor *saved;
  if (string_at(call->inputs[2], index).size == 0) {
    TRY(host->checkpoint->refer(checkpoint, key, &saved, call->status));
  } else {
    struct saved_slice slice;
    TRY(slice_at(call, call->inputs[2], index, &slice));
    TRY(host->checkpoint->refer_slice(checkpoint, key, &slice.view, &saved, call->status));
  }
  tfp_dtype dtype = call->outputs[index]->dtype;
  tfp_code code;
  if (saved->dtype != dtype) {
    code = INVALID(call, "%.*s was saved as %s, not %s", (int)key.size, key.data,
                   host->tensor->dtype_name(saved->dtype), host->tensor->dtype_name(dtype));
  } else {
    code = host->call->set_output(call, index, saved);
  }
  host->tensor->release(saved);
  return code;
}

static tfp_code run_restore(tfp_call *call) {
  char *prefix;
  tfp_checkpoint *checkpoint;
  TRY(prefix_at(call, 0, 0, TFP_PATH_READ, &prefix));
  TRY(host->checkpoint->open(prefix, &checkpoint, call->status));
  tfp_code code = TFP_OK;
  for (int32_t i = 0; code == TFP_OK && i < call->output_count; i++) {
    code = restore_one(call, checkpoint, i);
  }
  host->checkpoint->close(checkpoint);
  return code;
}

enum { FIRST_SAVED_INPUT = 3 };

static tfp_code infer_save(tfp_call *call) {
  return check_names(call, call->input_count - FIRST_SAVED_INPUT);
}

static tfp_code describe_saved(tfp_call *call, int32_t index, tfp_saved_tensor *saved) {
  *saved = (tfp_saved_tensor){string_at(call->inputs[1], index),
                              call->inputs[FIRST_SAVED_INPUT + index]};
  if (string_at(call->inputs[2], index).size == 0) {
    return TFP_OK;
  }
  struct saved_slice *slice = call_zeroed(call, sizeof *slice);
  if (slice == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  saved->slice = &slice->view;
  return slice_at(call, call->inputs[2], index, slice);
}

static tfp_code run_save(tfp_call *call) {
  char *prefix;
  TRY(prefix_at(call, 0, 0, TFP_PATH_WRITE, &prefix));
  int32_t count = call->input_count - FIRST_SAVED_INPUT;
  tfp_saved_tensor *tensors = call_zeroed(call, (uint64_t)count * sizeof *tensors);
  if (tensors == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int32_t i = 0; i < count; i++) {
    TRY(describe_saved(call, i, &tensors[i]));
  }
  return host->checkpoint->save(prefix, tensors, count, call->status);
}

static tfp_code infer_merge(tfp_call *call) {
  TRY(expect_rank(call, 0, "checkpoint_prefixes", 1, 1));
  return expect_rank(call, 1, "destination_prefix", 0, 0);
}

static tfp_code collect_part(tfp_call *call, int64_t index, char **parts, int32_t *count) {
  TRY(prefix_at(call, 0, index, TFP_PATH_WRITE, &parts[*count]));
  tfp_checkpoint *checkpoint = NULL;
  tfp_code code = host->checkpoint->open(parts[*count], &checkpoint, call->status);
  host->checkpoint->close(checkpoint);
  if (code != TFP_NOT_FOUND) {
    ++*count;
    return code;
  }
  if (attr_int(call->attrs, "allow_missing_files") == 0) {
    return INVALID(call, "%s, and allow_missing_files is false",
                   host->status_message(call->status));
  }
  forget_failure(call->status);
  return TFP_OK;
}

/* A folder that still holds anything stays. */
static void remove_folder_of(tfp_call *call, char *prefix) {
  char *slash = strrchr(prefix, '/');
  if (slash != NULL) {
    *slash = '\0';
    host->file->remove_directory(prefix, call->status);
    forget_failure(call->status);
  }
}

static tfp_code run_merge(tfp_call *call) {
  char *prefix;
  TRY(prefix_at(call, 1, 0, TFP_PATH_WRITE, &prefix));
  int64_t given = call->inputs[0]->count;
  char **parts = call_zeroed(call, (uint64_t)(given + 1) * sizeof *parts);
  if (parts == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  int32_t count = 0;
  for (int64_t i = 0; i < given; i++) {
    TRY(collect_part(call, i, parts, &count));
  }
  if (count == 0) {
    return INVALID(call, "none of the %" PRId64 " checkpoints to merge exists", given);
  }
  TRY(host->checkpoint->merge(prefix, (const char *const *)parts, count, call->status));
  for (int32_t i = 0; attr_int(call->attrs, "delete_old_dirs") != 0 && i < count; i++) {
    remove_folder_of(call, parts[i]);
  }
  return TFP_OK;
}

static tfp_code write_joined(tfp_call *call, int64_t index, const tfp_bytes *parts, int32_t count,
                             tfp_bytes separator) {
  uint64_t size = 0;
  for (int32_t i = 0; i < count; i++) {
    size += parts[i].size + (i > 0 ? separator.size : 0);
  }
  char *end = host->tensor->string_reset((tfp_string *)call->outputs[0]->data + index, size);
  if (end == NULL) {
    return FAIL(call->status, TFP_RESOURCE_EXHAUSTED, "no memory for %" PRIu64 " bytes", size);
  }
  for (int32_t i = 0; i < count; i++) {
    if (i > 0) {
      end = (char *)memcpy(end, separator.data, separator.size) + separator.size;
    }
    end = (char *)memcpy(end, parts[i].data, parts[i].size) + parts[i].size;
  }
  return TFP_OK;
}

/* Scalars go with any shape. */
static tfp_code infer_string_join(tfp_call *call) {
  struct partial_shape shape;
  shape.rank = TFP_UNKNOWN_SIZE;
  bool all_scalars = true;
  for (int32_t i = 0; i < call->input_count; i++) {
    const tfp_tensor *input = call->inputs[i];
    all_scalars = all_scalars && input->rank == 0;
    if (input->rank != 0 && !shape_merge(&shape, shape_of(input))) {
      return INVALID(call, "input %d must be a scalar or have shape %s, but has shape %s", i,
                     view_text(shape_view(&shape)).text, shape_text(input).text);
    }
  }
  return all_scalars ? infer_scalars(call) : set_shape(call, 0, shape_view(&shape));
}

static tfp_code run_string_join(tfp_call *call) {
  tfp_bytes separator = attr_of(call->attrs, "separator")->strings[0];
  tfp_bytes *parts = host->call->allocate(call, (uint64_t)(call->input_count + 1) * sizeof *parts);
  if (parts == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int64_t i = 0; i < call->outputs[0]->count; i++) {
    for (int32_t j = 0; j < call->input_count; j++) {
      parts[j] = string_at(call->inputs[j], call->inputs[j]->rank == 0 ? 0 : i);
    }
    TRY(write_joined(call, i, parts, call->input_count, separator));
  }
  return TFP_OK;
}

static tfp_code infer_sharded_filename(tfp_call *call) {
  for (int32_t i = 0; i < call->input_count; i++) {
    TRY(expect_rank(call, i, "each input", 0, 0));
  }
  return infer_scalars(call);
}

static tfp_code run_sharded_filename(tfp_call *call) {
  char suffix[64];
  int length = snprintf(suffix, sizeof suffix, "%05" PRId64 "-of-%05" PRId64,
                        index_at(call->inputs[1], 0), index_at(call->inputs[2], 0));
  tfp_bytes parts[] = {string_at(call->inputs[0], 0), {suffix, (uint64_t)length}};
  return write_joined(call, 0, parts, COUNT_OF(parts), (tfp_bytes){"-", 1});
}

static const struct cpu_op ops[] = {
    {CPU_OP("RestoreV2", "prefix: string; tensor_names: string; shape_and_slices: string",
            "tensors: dtypes", "dtypes: list(type) >= 1"),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_USES_FILES, .op.infer = infer_restore,
     .kernel.flags = TFP_KERNEL_SETS_OUTPUTS, .kernel.run = run_restore},
    {CPU_OP("SaveV2",
            "prefix: string; tensor_names: string; shape_and_slices: string; tensors: dtypes", NULL,
            "dtypes: list(type) >= 1"),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_USES_FILES, .op.infer = infer_save,
     .kernel.run = run_save},
    {CPU_OP("MergeV2Checkpoints", "checkpoint_prefixes: string; destination_prefix: string", NULL,
            "delete_old_dirs: bool = true; allow_missing_files: bool = false"),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_USES_FILES, .op.infer = infer_merge,
     .kernel.run = run_merge},
    {CPU_OP("StringJoin", "inputs: N * string", "output: string",
            "N: int >= 0; separator: string = ''"),
     .op.infer = infer_string_join, .kernel.run = run_string_join},
    {CPU_OP("ShardedFilename", "basename: string; shard: int32; num_shards: int32",
            "filename: string", NULL),
     .op.infer = infer_sharded_filename, .kernel.run = run_sharded_filename},
};

const struct cpu_family saver_family = {CPU_OPS(ops)};
