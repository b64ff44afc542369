/* RestoreV2, and the string ops with which a saver's graph names its files. */
#include "cpu/array/arguments.h"
#include "cpu/array/copy.h"
#include "cpu/array/families.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* A part of a saved tensor. "4 5 0,2:-" is rows 0 and 1 of a [4,5]. */
struct saved_slice {
  struct partial_shape whole;
  struct partial_shape part;
  int64_t starts[TFP_MAX_RANK];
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
    *length = dim;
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
                        &slice->part.dims[i]);
  }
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

static tfp_code infer_restore(tfp_call *call) {
  TRY(expect_rank(call, 0, "prefix", 0, 0));
  tfp_shape one_each = {1, (int64_t[]){call->output_count}};
  if (!shapes_agree(shape_of(call->inputs[1]), one_each) ||
      !shapes_agree(shape_of(call->inputs[2]), one_each)) {
    return INVALID(call, "tensor_names %s and shape_and_slices %s must be as long as dtypes, %s",
                   shape_text(call->inputs[1]).text, shape_text(call->inputs[2]).text,
                   view_text(one_each).text);
  }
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

static tfp_code output_slice(tfp_call *call, int32_t index, const tfp_tensor *saved) {
  struct saved_slice slice;
  TRY(slice_at(call, call->inputs[2], index, &slice));
  if (!shapes_agree(shape_view(&slice.whole), shape_of(saved))) {
    tfp_bytes key = string_at(call->inputs[1], index);
    return INVALID(call, "%.*s was saved with shape %s, not %s", (int)key.size, key.data,
                   shape_text(saved).text, view_text(shape_view(&slice.whole)).text);
  }
  const tfp_tensor *output;
  TRY(new_output(call, index, shape_view(&slice.part), &output));
  if (output->count == 0) {
    return TFP_OK;
  }
  struct region region;
  region_start(&region, 0, 0);
  int64_t stride = 1;
  for (int32_t i = slice.whole.rank - 1; i >= 0; i--) {
    region.from += slice.starts[i] * stride;
    region_axis(&region, slice.part.dims[i], region.count, stride);
    stride *= slice.whole.dims[i];
  }
  return copy_region(call, &region, saved->dtype, output->data, saved->data);
}

static tfp_code restore_one(tfp_call *call, tfp_checkpoint *checkpoint, int32_t index) {
  tfp_bytes key = string_at(call->inputs[1], index);
  bool is_whole = string_at(call->inputs[2], index).size == 0;
  tfp_tensor *saved;
  TRY(is_whole ? host->checkpoint->refer(checkpoint, key, &saved, call->status)
               : host->checkpoint->read(checkpoint, key, &saved, call->status));
  tfp_dtype dtype = call->outputs[index]->dtype;
  tfp_code code;
  if (saved->dtype != dtype) {
    code = INVALID(call, "%.*s was saved as %s, not %s", (int)key.size, key.data,
                   host->tensor->dtype_name(saved->dtype), host->tensor->dtype_name(dtype));
  } else {
    code = is_whole ? host->call->set_output(call, index, saved) : output_slice(call, index, saved);
  }
  host->tensor->release(saved);
  return code;
}

static tfp_code run_restore(tfp_call *call) {
  char *prefix;
  tfp_checkpoint *checkpoint;
  TRY(text_at(call, call->inputs[0], 0, &prefix));
  TRY(host->checkpoint->open(prefix, &checkpoint, call->status));
  tfp_code code = TFP_OK;
  for (int32_t i = 0; code == TFP_OK && i < call->output_count; i++) {
    code = restore_one(call, checkpoint, i);
  }
  host->checkpoint->close(checkpoint);
  return code;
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
     .op.flags = TFP_OP_STATEFUL, .op.infer = infer_restore,
     .kernel.flags = TFP_KERNEL_SETS_OUTPUTS, .kernel.run = run_restore},
    {CPU_OP("StringJoin", "inputs: N * string", "output: string",
            "N: int >= 0; separator: string = ''"),
     .op.infer = infer_string_join, .kernel.run = run_string_join},
    {CPU_OP("ShardedFilename", "basename: string; shard: int32; num_shards: int32",
            "filename: string", NULL),
     .op.infer = infer_sharded_filename, .kernel.run = run_sharded_filename},
};

const struct cpu_family saver_family = {CPU_OPS(ops)};
