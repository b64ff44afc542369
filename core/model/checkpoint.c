/* Reads a tensor, or a slice of it, from the pieces that it was saved in. */
#include "model/checkpoint.h"

#include "model/bundle.h"
#include "model/checkpoint_save.h"
#include "model/slice.h"

struct request {
  tfp_checkpoint *checkpoint;
  const struct entry *entry;
  bool may_stay_stored;
  struct tensor whole; /* only described */
  const tfp_slice *wanted;
  struct tensor *result;
  int64_t found; /* how many of the wanted elements the pieces so far have */
  tfp_status *status;
};

/* A saved slice, or the whole tensor if it was saved in one piece. */
struct piece {
  struct slice slice;
  struct tensor tensor; /* described */
  struct extent extent;
};

typedef tfp_code (*piece_visitor)(struct request *request, struct piece *piece);

static tfp_code inconsistent(const struct request *request) {
  return FAIL(request->status, TFP_DATA_LOSS,
              "%s.index contradicts itself on the slices of tensor '%s'; copy or export the model "
              "again",
              request->checkpoint->prefix, request->entry->key.data);
}

static tfp_code visit_piece(struct request *request, const struct entry *entry, struct piece *piece,
                            piece_visitor visit) {
  const char *name = request->entry->key.data;
  int64_t dims[TFP_MAX_RANK];
  TRY(bundle_describe(request->checkpoint, entry, name, &piece->tensor, request->status));
  if (piece->tensor.view.dtype != request->whole.view.dtype ||
      !shape_equal(shape_of(&piece->tensor.view), slice_shape(&piece->slice.view, dims))) {
    return inconsistent(request);
  }
  TRY(bundle_locate(request->checkpoint, entry, name, &piece->extent, request->status));
  return visit(request, piece);
}

static tfp_code visit_slice(struct request *request, tfp_bytes proto, struct piece *piece,
                            piece_visitor visit) {
  if (!slice_decode(proto, shape_of(&request->whole.view), &piece->slice)) {
    return inconsistent(request);
  }
  if (slice_overlap(&piece->slice.view, request->wanted) == 0) {
    return TFP_OK;
  }
  struct text key = {0};
  slice_key(request->entry->key, &piece->slice.view, &key);
  const struct entry *entry = map_find(&request->checkpoint->entries, text_string(&key), key.size);
  bool failed = key.failed;
  text_free(&key);
  if (failed || entry == NULL) {
    return failed ? status_no_memory(request->status) : inconsistent(request);
  }
  return visit_piece(request, entry, piece, visit);
}

/* Those that have some of the wanted elements. */
static tfp_code visit_pieces(struct request *request, piece_visitor visit) {
  struct piece piece = {0};
  tfp_code code = TFP_OK;
  if (entry_field(request->entry->proto, ENTRY_SLICES).number == 0) {
    slice_of_all(&piece.slice, shape_of(&request->whole.view));
    code = visit_piece(request, request->entry, &piece, visit);
  }
  struct wire wire = wire_open(request->entry->proto);
  for (tfp_bytes proto; code == TFP_OK && wire_next_bytes(&wire, ENTRY_SLICES, &proto);) {
    code = visit_slice(request, proto, &piece, visit);
  }
  tensor_clear(&piece.tensor);
  return code;
}

static tfp_code count_piece(struct request *request, struct piece *piece) {
  int64_t count = slice_overlap(&piece->slice.view, request->wanted);
  if (count > request->result->view.count - request->found) {
    return inconsistent(request);
  }
  request->found += count;
  return shard_check(&piece->extent, &piece->tensor, request->status);
}

static tfp_code take_piece(struct request *request, struct piece *piece) {
  struct tensor *result = request->result;
  int64_t count = result->view.count;
  if (piece->tensor.view.count == count && count > 0 &&
      slice_overlap(&piece->slice.view, request->wanted) == count) {
    return (request->may_stay_stored ? shard_refer : shard_read)(&piece->extent, result,
                                                                 request->status);
  }
  TRY(shard_read(&piece->extent, &piece->tensor, request->status));
  if (result->buffer == NULL) {
    TRY(tensor_allocate(result, request->status));
    /* A damaged index could name one slice twice and leave another out. */
    if (count > 0 && dtype_is_plain(result->view.dtype)) {
      memset(result->view.data, 0, tensor_bytes(result));
    }
  }
  return slice_copy(result, request->wanted, &piece->tensor, &piece->slice.view, request->status);
}

static tfp_code fulfil(struct request *request, const tfp_slice *wanted) {
  const char *name = request->entry->key.data;
  tfp_shape whole = shape_of(&request->whole.view);
  if (!slice_is_valid(wanted)) {
    return FAIL(request->status, TFP_INVALID_ARGUMENT, "the slice of '%s' is out of bounds", name);
  }
  if (!shape_equal(whole, (tfp_shape){wanted->rank, wanted->whole})) {
    return FAIL(request->status, TFP_INVALID_ARGUMENT, "%s was saved with shape %s, not %s", name,
                shape_text(whole).text, shape_text((tfp_shape){wanted->rank, wanted->whole}).text);
  }
  int64_t dims[TFP_MAX_RANK];
  request->wanted = wanted;
  TRY(tensor_describe(request->result, request->whole.view.dtype, slice_shape(wanted, dims),
                      request->status));
  TRY(visit_pieces(request, count_piece));
  if (request->found < request->result->view.count) {
    return FAIL(request->status, TFP_INVALID_ARGUMENT,
                "checkpoint %s has only some slices of tensor '%s'; merge all of its parts",
                request->checkpoint->prefix, name);
  }
  TRY(visit_pieces(request, take_piece));
  return request->result->buffer != NULL ? TFP_OK
                                         : tensor_allocate(request->result, request->status);
}

static tfp_code get_tensor(struct request request, tfp_bytes key, const tfp_slice *wanted,
                           tfp_tensor **tensor) {
  TRY(bundle_find(request.checkpoint, key, &request.entry, request.status));
  request.result = tensor_new();
  tfp_code code = request.result == NULL
                      ? status_no_memory(request.status)
                      : bundle_describe(request.checkpoint, request.entry, request.entry->key.data,
                                        &request.whole, request.status);
  if (code == TFP_OK) {
    struct slice all;
    slice_of_all(&all, shape_of(&request.whole.view));
    code = fulfil(&request, wanted != NULL ? wanted : &all.view);
  }
  tensor_clear(&request.whole);
  if (code != TFP_OK) {
    tensor_delete(request.result);
    return code;
  }
  *tensor = &request.result->view;
  return TFP_OK;
}

static tfp_code checkpoint_read(tfp_checkpoint *checkpoint, tfp_bytes key, tfp_tensor **tensor,
                                tfp_status *status) {
  return get_tensor((struct request){checkpoint, .status = status}, key, NULL, tensor);
}

static tfp_code checkpoint_refer_slice(tfp_checkpoint *checkpoint, tfp_bytes key,
                                       const tfp_slice *slice, tfp_tensor **tensor,
                                       tfp_status *status) {
  return get_tensor((struct request){checkpoint, .may_stay_stored = true, .status = status}, key,
                    slice, tensor);
}

static tfp_code checkpoint_refer(tfp_checkpoint *checkpoint, tfp_bytes key, tfp_tensor **tensor,
                                 tfp_status *status) {
  return checkpoint_refer_slice(checkpoint, key, NULL, tensor, status);
}

const tfp_checkpoint_services checkpoint_services = {
    .struct_size = TFP_CHECKPOINT_SERVICES_SIZE,
    .open = checkpoint_open,
    .close = checkpoint_close,
    .read = checkpoint_read,
    .refer = checkpoint_refer,
    .refer_slice = checkpoint_refer_slice,
    .save = checkpoint_save,
    .merge = checkpoint_merge,
};
