#include "exec/slices.h"

#include "base/log.h"

#include <inttypes.h>
#include <string.h>

enum {
  SLICE_BYTES = 3 << 20,
  /* Each slice reads all the weights, so large weights call for large slices. */
  WEIGHT_BYTES_PER_SLICE_BYTE = 8
};

/* The slice's frame, with headers for its arguments and then for its results. */
struct slice {
  struct frame *frame;
  int64_t rows;
  int64_t all_rows;
  struct tensor *headers;
  struct tensor **pointers;
};

static const tfp_tensor *view_at(const struct frame *frame, int32_t slot) {
  return &frame->values[slot].fact.tensor.view;
}

/* The program was compiled for any size of that dimension. */
static bool is_batched(const struct frame *frame, int32_t arg) {
  const tfp_tensor *declared = &frame->program->slots[arg].shape.view;
  return view_at(frame, arg)->rank > 0 && dtype_is_plain(declared->dtype) &&
         (declared->rank < 0 || declared->dims[0] < 0);
}

static int64_t count_rows(const struct frame *frame) {
  for (int32_t i = 0; i < frame->program->arg_count; i++) {
    if (is_batched(frame, i)) {
      return view_at(frame, i)->dims[0];
    }
  }
  return 0;
}

static int64_t choose_rows(const struct frame *frame, int64_t all_rows) {
  uint64_t weights = 0;
  for (size_t i = 0; i < frame->program->constants.count; i++) {
    weights += tensor_bytes(&frame->program->constants.items[i]->tensor);
  }
  uint64_t bytes = weights / WEIGHT_BYTES_PER_SLICE_BYTE;
  bytes = bytes > SLICE_BYTES ? bytes : SLICE_BYTES;
  int64_t most = (int64_t)(bytes / (frame->arena_sizes[HOST_PLACE] / (uint64_t)all_rows + 1));
  int64_t count = most < 1 ? all_rows : (all_rows + most - 1) / most;
  /* The last slice repeats some rows unless they come out even, so a divisor is worth a search. */
  int64_t rows = (all_rows + count - 1) / count;
  while (rows > 1 && count * rows - all_rows > all_rows / 64) {
    rows--;
    count = (all_rows + rows - 1) / rows;
  }
  return rows;
}

static bool is_in_proportion(const struct frame *frame, int32_t slot) {
  const struct slice *slice = frame->slice;
  const tfp_tensor *whole = view_at(frame, slot);
  const tfp_tensor *part = view_at(slice->frame, slot);
  return whole->count > 0 && whole->rank > 0 && whole->rank == part->rank &&
         whole->dims[0] % slice->all_rows == 0 &&
         whole->dims[0] / slice->all_rows * slice->rows == part->dims[0] &&
         memcmp(whole->dims + 1, part->dims + 1, (size_t)(whole->rank - 1) * sizeof(int64_t)) == 0;
}

/* A value that is computed in the run has been checked with its step. */
static bool is_the_same(const struct frame *frame, int32_t slot) {
  const struct frame_value *whole = &frame->values[slot];
  const struct frame_value *part = &frame->slice->frame->values[slot];
  const struct tensor *tensor = &whole->fact.tensor;
  if (!shape_equal(shape_of(&tensor->view), shape_of(&part->fact.tensor.view)) ||
      (whole->storage == STORAGE_CONSTANT) != (part->storage == STORAGE_CONSTANT)) {
    return false;
  }
  return whole->storage != STORAGE_CONSTANT || tensor->view.count == 0 ||
         (dtype_is_plain(tensor->view.dtype) &&
          memcmp(tensor->view.data, part->fact.tensor.view.data, tensor_bytes(tensor)) == 0);
}

static bool is_cut(const struct frame *frame, int32_t slot) {
  return frame->values[slot].storage != STORAGE_CONSTANT && is_in_proportion(frame, slot);
}

static bool keeps_rows_apart(const struct frame *frame, struct frame_step *ready) {
  const struct step *step = ready->step;
  if (!ready->planned || !step->pure) {
    return false;
  }
  uint64_t row_inputs = invocation_row_inputs(&ready->invocation);
  bool differs = false;
  for (int32_t i = 0; i < step->use.input_count; i++) {
    int32_t slot = step->inputs[i].slot;
    if (step->inputs[i].constant != NULL || is_the_same(frame, slot)) {
      continue;
    }
    uint64_t bit = input_bit(i);
    if ((step->use.def->op->shape_inputs & bit) == 0 &&
        ((row_inputs & bit) == 0 || !is_cut(frame, slot))) {
      return false;
    }
    differs = true;
  }
  for (int32_t i = 0; differs && i < step->use.output_count; i++) {
    if (!is_in_proportion(frame, step->first_output + i)) {
      return false;
    }
  }
  return true;
}

/* A step that only lends its shape is gone from the frame, and so goes unchecked. If it does not
 * fit the slice's shapes, the slice would run it, on arguments that the frame does not take. */
static bool slice_adds_no_work(const struct frame *frame) {
  const struct frame *part = frame->slice->frame;
  int32_t matched = 0;
  for (int32_t i = 0; i < frame->step_count && matched < part->step_count; i++) {
    matched += part->steps[matched].planned && part->steps[matched].step == frame->steps[i].step;
  }
  return matched == part->step_count;
}

static bool slices_add_up(struct frame *frame) {
  for (int32_t i = 0; i < frame->step_count; i++) {
    if (!keeps_rows_apart(frame, &frame->steps[i])) {
      log_message(TFP_LOG_DEBUG, "'%s' keeps the batch whole", frame->steps[i].step->use.name);
      return false;
    }
  }
  const struct program *program = frame->program;
  for (int32_t i = 0; i < program->result_count; i++) {
    struct operand result = program->results[i];
    if (result.constant != NULL || result.slot < program->arg_count ||
        !dtype_is_plain(view_at(frame, result.slot)->dtype) || !is_cut(frame, result.slot)) {
      return false;
    }
  }
  return slice_adds_no_work(frame);
}

static tfp_code create_slice(struct frame *frame, const struct environment *environment,
                             tfp_status *status) {
  struct slice *slice = frame->slice;
  size_t count = (size_t)frame->program->arg_count + (size_t)frame->program->result_count;
  slice->headers = arena_zeroed(&frame->arena, count, sizeof *slice->headers);
  slice->pointers = arena_zeroed(&frame->arena, count, sizeof *slice->pointers);
  if (slice->headers == NULL || slice->pointers == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < count; i++) {
    slice->pointers[i] = &slice->headers[i];
  }
  for (int32_t i = 0; i < frame->program->arg_count; i++) {
    const tfp_tensor *whole = view_at(frame, i);
    int64_t dims[TFP_MAX_RANK];
    for (int32_t axis = 0; axis < whole->rank; axis++) {
      bool shrinks = axis == 0 && is_batched(frame, i) && whole->dims[0] == slice->all_rows;
      dims[axis] = shrinks ? slice->rows : whole->dims[axis];
    }
    TRY(tensor_describe(&slice->headers[i], whole->dtype, (tfp_shape){whole->rank, dims}, status));
  }
  return frame_create(frame->program, environment, slice->pointers, &slice->frame, status);
}

void slice_destroy(struct frame *frame) {
  struct slice *slice = frame->slice;
  if (slice == NULL) {
    return;
  }
  int32_t count = frame->program->arg_count + frame->program->result_count;
  for (int32_t i = 0; slice->headers != NULL && i < count; i++) {
    tensor_clear(&slice->headers[i]);
  }
  frame_destroy(slice->frame);
  frame->slice = NULL;
}

tfp_code plan_slices(struct frame *frame, const struct environment *environment,
                     tfp_status *status) {
  const struct program *program = frame->program;
  int64_t all_rows = count_rows(frame);
  if (all_rows < 2 || frame->arena_sizes[HOST_PLACE] <= SLICE_BYTES || program->places.count > 1 ||
      program->dependencies != NULL || program->has_invariants) {
    return TFP_OK;
  }
  struct slice slice = {.rows = choose_rows(frame, all_rows), .all_rows = all_rows};
  if (slice.rows == all_rows) {
    return TFP_OK;
  }
  frame->slice = arena_copy(&frame->arena, &slice, sizeof slice);
  TRY(frame->slice == NULL ? status_no_memory(status) : create_slice(frame, environment, status));
  if (!slices_add_up(frame)) {
    slice_destroy(frame);
    return TFP_OK;
  }
  log_message(TFP_LOG_DEBUG, "a batch of %" PRId64 " runs in slices of %" PRId64, all_rows,
              slice.rows);
  frame->arena_sizes = frame->slice->frame->arena_sizes;
  return TFP_OK;
}

/* Where a row starts in a value that is cut. */
static size_t offset_of_row(const struct frame *frame, int32_t slot, int64_t row) {
  return tensor_bytes(&frame->values[slot].fact.tensor) / (size_t)frame->slice->all_rows *
         (size_t)row;
}

static tfp_code run_slice(struct frame *frame, const struct environment *environment, int64_t row,
                          tfp_status *status) {
  const struct program *program = frame->program;
  const struct slice *slice = frame->slice;
  struct tensor *const *results = slice->pointers + program->arg_count;
  for (int32_t i = 0; i < program->arg_count; i++) {
    if (frame->values[i].needed) {
      tensor_point_at(&slice->headers[i], &frame->values[i].fact.tensor,
                      is_cut(frame, i) ? offset_of_row(frame, i, row) : 0);
    }
  }
  tfp_code code = frame_run(slice->frame, environment, slice->pointers, NULL, results, status);
  for (int32_t i = 0; i < program->result_count; i++) {
    int32_t slot = program->results[i].slot;
    if (code == TFP_OK) {
      memcpy((char *)view_at(frame, slot)->data + offset_of_row(frame, slot, row),
             results[i]->view.data, tensor_bytes(results[i]));
    }
    tensor_clear(results[i]);
  }
  for (int32_t i = 0; i < program->arg_count; i++) {
    tensor_drop_elements(&slice->headers[i]);
  }
  return code;
}

tfp_code run_slices(struct frame *frame, const struct environment *environment,
                    tfp_status *status) {
  const struct slice *slice = frame->slice;
  for (int32_t i = 0; i < frame->program->result_count; i++) {
    struct tensor *result = &frame->values[frame->program->results[i].slot].fact.tensor;
    TRY(result->buffer == NULL ? tensor_allocate(result, status) : TFP_OK);
  }
  slice->frame->workspace = frame->workspace;
  for (int64_t next = 0; next < slice->all_rows; next += slice->rows) {
    int64_t row = next + slice->rows <= slice->all_rows ? next : slice->all_rows - slice->rows;
    if (run_slice(frame, environment, row, status) != TFP_OK) {
      return status_format(status, status->code,
                           "%s (in the part of the batch from row %" PRId64 " on)",
                           status_message(status), row);
    }
  }
  for (int32_t i = 0; i < frame->program->arg_count; i++) {
    tensor_drop_elements(&frame->values[i].fact.tensor);
  }
  return TFP_OK;
}
