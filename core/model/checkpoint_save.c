#include "model/checkpoint_save.h"

#include "base/array.h"
#include "graph/fields.h"
#include "graph/shape_proto.h"
#include "model/bundle.h"
#include "model/slice.h"
#include "model/table.h"
#include "vfs/replacement.h"

#include <stdlib.h>

struct new_entry {
  tfp_bytes key;
  struct text proto;
  bool has_slices;
};

/* A checkpoint in the making. */
struct draft {
  const char *prefix;
  enum naming naming;
  struct arena arena;
  struct map by_key;
  ARRAY_OF(struct new_entry *) entries;
  uint32_t shard_count;
  struct replacement data;
  uint64_t data_size;
  struct replacement index;
  bool has_named_index;
  tfp_status *status;
};

static void draft_free(struct draft *draft) {
  replacement_free(&draft->data);
  replacement_free(&draft->index);
  for (size_t i = 0; i < draft->entries.count; i++) {
    text_free(&draft->entries.items[i]->proto);
  }
  free(draft->entries.items);
  map_free(&draft->by_key);
  arena_free(&draft->arena);
}

static bool same_field(tfp_bytes a, tfp_bytes b, uint32_t number) {
  struct wire_field first = entry_field(a, number);
  struct wire_field second = entry_field(b, number);
  return first.value == second.value && bytes_equal(first.bytes, second.bytes);
}

static tfp_code add_slices(const struct draft *draft, struct new_entry *entry, tfp_bytes proto) {
  tfp_bytes earlier = {entry->proto.data, entry->proto.size};
  if (!entry->has_slices || entry_field(proto, ENTRY_SLICES).number == 0) {
    /* The key of a slice's own entry has the tensor's name after a NUL. */
    return FAIL(draft->status, TFP_INVALID_ARGUMENT, "tensor '%s' is saved twice",
                entry->key.data + (entry->key.data[0] == '\0'));
  }
  if (!same_field(earlier, proto, ENTRY_DTYPE) || !same_field(earlier, proto, ENTRY_SHAPE)) {
    return FAIL(draft->status, TFP_INVALID_ARGUMENT,
                "the slices of tensor '%s' disagree on its type or shape", entry->key.data);
  }
  struct wire wire = wire_open(proto);
  for (tfp_bytes slice; wire_next_bytes(&wire, ENTRY_SLICES, &slice);) {
    wire_put_bytes(&entry->proto, ENTRY_SLICES, slice);
  }
  return TFP_OK;
}

/* Empties `proto`. */
static tfp_code add_entry(struct draft *draft, tfp_bytes key, struct text *proto) {
  tfp_bytes bytes = {proto->data, proto->size};
  struct new_entry *entry = map_find(&draft->by_key, key.data, key.size);
  if (entry != NULL || proto->failed) {
    tfp_code code =
        proto->failed ? status_no_memory(draft->status) : add_slices(draft, entry, bytes);
    text_free(proto);
    return code;
  }
  struct new_entry fresh = {{arena_string(&draft->arena, key.data, key.size), key.size},
                            *proto,
                            entry_field(bytes, ENTRY_SLICES).number != 0};
  entry = fresh.key.data == NULL ? NULL : arena_copy(&draft->arena, &fresh, sizeof fresh);
  if (entry == NULL || !map_put(&draft->by_key, entry->key.data, key.size, entry) ||
      !ARRAY_PUSH(&draft->entries, entry)) {
    text_free(proto);
    return status_no_memory(draft->status);
  }
  *proto = (struct text){0};
  return TFP_OK;
}

static int by_key(const void *first, const void *second) {
  tfp_bytes a = (*(struct new_entry *const *)first)->key;
  tfp_bytes b = (*(struct new_entry *const *)second)->key;
  int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
  return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* Frees the URI. */
static tfp_code open_file(char *uri, struct replacement *file, tfp_status *status) {
  tfp_code code = uri == NULL ? status_no_memory(status) : replacement_open(file, uri, status);
  free(uri);
  return code;
}

static tfp_code write_index(struct draft *draft) {
  struct text header = {0};
  wire_put_int(&header, HEADER_SHARD_COUNT, draft->shard_count);
  size_t mark = wire_begin(&header, HEADER_VERSIONS);
  wire_put_int(&header, VERSIONS_PRODUCER, BUNDLE_VERSION);
  wire_end(&header, mark);
  TRY(add_entry(draft, bytes_of(""), &header));
  qsort(draft->entries.items, draft->entries.count, sizeof *draft->entries.items, by_key);

  TRY(open_file(bundle_index_uri(draft->prefix, draft->naming), &draft->index, draft->status));
  struct table_writer table = {0};
  bool failed = false;
  for (size_t i = 0; i < draft->entries.count; i++) {
    const struct new_entry *entry = draft->entries.items[i];
    failed = failed || entry->proto.failed;
    table_add(&table, entry->key, (tfp_bytes){entry->proto.data, entry->proto.size},
              i + 1 == draft->entries.count);
  }
  table_finish(&table);
  tfp_code code =
      failed || table.file.failed
          ? status_no_memory(draft->status)
          : vfs_writer_append(draft->index.writer, table.file.data, table.file.size, draft->status);
  text_free(&table.file);
  return code == TFP_OK ? replacement_finish(&draft->index, draft->status) : code;
}

/* After any failure but a lack of room, the first file's is the better message. */
static tfp_code make_folder_of(const char *prefix, tfp_status *status) {
  const char *slash = strrchr(prefix, '/');
  if (slash == NULL) {
    return TFP_OK;
  }
  char *folder = strndup(prefix, (size_t)(slash - prefix));
  tfp_code code = folder == NULL ? status_no_memory(status) : vfs_make_directory(folder, status);
  free(folder);
  if (code != TFP_RESOURCE_EXHAUSTED) {
    status_clear(status);
  }
  return status->code;
}

/* Frees the URIs. */
static tfp_code rename_file(char *from, char *to, tfp_status *status) {
  tfp_code code =
      from == NULL || to == NULL ? status_no_memory(status) : vfs_rename(from, to, status);
  free(from);
  free(to);
  return code;
}

static tfp_code take_own_names(const char *prefix, uint32_t shard_count, tfp_status *status) {
  for (uint32_t i = 0; i < shard_count; i++) {
    if (rename_file(bundle_data_uri(prefix, i, shard_count, NEXT_NAME),
                    bundle_data_uri(prefix, i, shard_count, OWN_NAME), status) == TFP_NOT_FOUND) {
      status_clear(status);
    }
    TRY(status->code);
  }
  return rename_file(bundle_index_uri(prefix, NEXT_NAME), bundle_index_uri(prefix, OWN_NAME),
                     status);
}

/* Completes what a killed process left half done. */
static tfp_code finish_earlier_save(const char *prefix, tfp_status *status) {
  bool is_pending = false;
  TRY(bundle_exists(prefix, NEXT_NAME, &is_pending, status));
  if (!is_pending) {
    return TFP_OK;
  }
  tfp_checkpoint *pending = NULL;
  TRY(checkpoint_open(prefix, &pending, status));
  uint32_t shard_count = pending->shard_count;
  checkpoint_close(pending);
  return take_own_names(prefix, shard_count, status);
}

static tfp_code begin(struct draft *draft) {
  TRY(make_folder_of(draft->prefix, draft->status));
  TRY(finish_earlier_save(draft->prefix, draft->status));
  bool replaces = false;
  TRY(bundle_exists(draft->prefix, OWN_NAME, &replaces, draft->status));
  draft->naming = replaces ? NEXT_NAME : OWN_NAME;
  return TFP_OK;
}

static tfp_code commit_index(struct draft *draft) {
  TRY(replacement_commit(&draft->index, draft->status));
  draft->has_named_index = true;
  if (draft->naming == NEXT_NAME &&
      take_own_names(draft->prefix, draft->shard_count, draft->status) != TFP_OK) {
    status_add_context(draft->status, "the new checkpoint is whole, but some of its files still "
                                      "end in .next until it is saved again");
  }
  return draft->status->code;
}

/* After a failure. A rename may have happened though it failed, so the filesystem is asked. */
static bool lacks_index(const struct draft *draft) {
  tfp_status ignored = {0};
  bool exists = true;
  bool lacks = !draft->has_named_index &&
               bundle_exists(draft->prefix, draft->naming, &exists, &ignored) == TFP_OK && !exists;
  status_clear(&ignored);
  return lacks;
}

static void put_description(struct text *proto, tfp_dtype dtype, tfp_shape shape) {
  wire_put_int(proto, ENTRY_DTYPE, dtype);
  size_t mark = wire_begin(proto, ENTRY_SHAPE);
  shape_encode(shape, proto);
  wire_end(proto, mark);
}

static tfp_code save_elements(struct draft *draft, tfp_bytes key, const tfp_tensor *tensor) {
  struct extent extent = {0};
  TRY(shard_write(draft->data.writer, tensor_of(tensor), &extent, draft->status));
  struct text proto = {0};
  put_description(&proto, tensor->dtype, shape_of(tensor));
  wire_put_int(&proto, ENTRY_OFFSET, (int64_t)draft->data_size);
  wire_put_int(&proto, ENTRY_SIZE, (int64_t)extent.size);
  wire_put_varint(&proto, ENTRY_CRC << 3 | WIRE_FIXED32);
  text_append(&proto, &extent.masked_crc, sizeof extent.masked_crc);
  draft->data_size += extent.size;
  return add_entry(draft, key, &proto);
}

static tfp_code save_slice(struct draft *draft, const tfp_saved_tensor *saved) {
  const tfp_slice *slice = saved->slice;
  struct text proto = {0};
  put_description(&proto, saved->tensor->dtype, (tfp_shape){slice->rank, slice->whole});
  size_t mark = wire_begin(&proto, ENTRY_SLICES);
  slice_encode(slice, &proto);
  wire_end(&proto, mark);
  TRY(add_entry(draft, saved->key, &proto));
  struct text key = {0};
  slice_key(saved->key, slice, &key);
  tfp_code code = key.failed ? status_no_memory(draft->status)
                             : save_elements(draft, (tfp_bytes){key.data, key.size}, saved->tensor);
  text_free(&key);
  return code;
}

static tfp_code save_tensor(struct draft *draft, const tfp_saved_tensor *saved) {
  const tfp_tensor *tensor = saved->tensor;
  const tfp_slice *slice = saved->slice;
  int64_t dims[TFP_MAX_RANK];
  if (saved->key.size == 0) {
    return FAIL(draft->status, TFP_INVALID_ARGUMENT, "a tensor needs a name to be saved under");
  }
  if (dtype_holds_objects(tensor->dtype) || tensor->device != NULL) {
    return FAIL(draft->status, TFP_UNIMPLEMENTED,
                "tensor '%.*s' is %s; only numbers and strings in host memory can be saved",
                BYTES_ARGS(saved->key), dtype_name(tensor->dtype));
  }
  if (slice != NULL &&
      (!slice_is_valid(slice) || !shape_equal(slice_shape(slice, dims), shape_of(tensor)))) {
    return FAIL(draft->status, TFP_INVALID_ARGUMENT,
                "the slice of '%.*s' does not have its shape, %s", BYTES_ARGS(saved->key),
                shape_text(shape_of(tensor)).text);
  }
  bool is_whole =
      slice == NULL || shape_equal((tfp_shape){slice->rank, slice->whole}, shape_of(tensor));
  return is_whole ? save_elements(draft, saved->key, tensor) : save_slice(draft, saved);
}

static tfp_code save_all(struct draft *draft, const tfp_saved_tensor *tensors, int32_t count) {
  TRY(begin(draft));
  TRY(open_file(bundle_data_uri(draft->prefix, 0, 1, draft->naming), &draft->data, draft->status));
  for (int32_t i = 0; i < count; i++) {
    TRY(save_tensor(draft, &tensors[i]));
  }
  TRY(replacement_finish(&draft->data, draft->status));
  TRY(write_index(draft));
  if ((replacement_commit(&draft->data, draft->status) != TFP_OK ||
       commit_index(draft) != TFP_OK) &&
      lacks_index(draft)) {
    tfp_status ignored = {0};
    vfs_remove_file(draft->data.uri, &ignored);
    status_clear(&ignored);
  }
  return draft->status->code;
}

tfp_code checkpoint_save(const char *prefix, const tfp_saved_tensor *tensors, int32_t count,
                         tfp_status *status) {
  struct draft draft = {prefix, .shard_count = 1, .status = status};
  tfp_code code = save_all(&draft, tensors, count);
  draft_free(&draft);
  return code;
}

/* Takes a part's entries, whose data files come after those of the earlier parts. */
static tfp_code take_entries(struct draft *draft, const tfp_checkpoint *part) {
  for (size_t i = 0; i < part->entries.capacity; i++) {
    const struct entry *entry = part->entries.entries[i].value;
    if (part->entries.entries[i].key == NULL) {
      continue;
    }
    struct text proto = {0};
    text_append(&proto, entry->proto.data, entry->proto.size);
    if (draft->shard_count > 0 && entry_field(entry->proto, ENTRY_SLICES).number == 0) {
      /* Of two values of a field, the later counts. */
      uint64_t shard = entry_field(entry->proto, ENTRY_SHARD).value + draft->shard_count;
      wire_put_int(&proto, ENTRY_SHARD, (int64_t)shard);
    }
    TRY(add_entry(draft, entry->key, &proto));
  }
  draft->shard_count += part->shard_count;
  return draft->shard_count <= MAX_SHARDS
             ? TFP_OK
             : FAIL(draft->status, TFP_INVALID_ARGUMENT, "a checkpoint has at most %d data files",
                    MAX_SHARDS);
}

static tfp_code move_data(const struct draft *draft, const char *part, uint32_t shard_count,
                          uint32_t first) {
  for (uint32_t i = 0; i < shard_count; i++) {
    TRY(rename_file(bundle_data_uri(part, i, shard_count, OWN_NAME),
                    bundle_data_uri(draft->prefix, first + i, draft->shard_count, draft->naming),
                    draft->status));
  }
  return TFP_OK;
}

/* The parts stay whole, so that the merge can be tried again. */
static void return_data(const struct draft *draft, const char *part, uint32_t shard_count,
                        uint32_t first) {
  for (uint32_t i = 0; i < shard_count; i++) {
    tfp_status ignored = {0};
    char *own = bundle_data_uri(part, i, shard_count, OWN_NAME);
    bool has_stayed = true;
    if (own != NULL && vfs_exists(own, &has_stayed, &ignored) == TFP_OK && !has_stayed) {
      rename_file(bundle_data_uri(draft->prefix, first + i, draft->shard_count, draft->naming),
                  strdup(own), &ignored);
    }
    status_clear(&ignored);
    free(own);
  }
}

static tfp_code remove_index(const char *part, tfp_status *status) {
  char *uri = bundle_index_uri(part, OWN_NAME);
  tfp_code code = uri == NULL ? status_no_memory(status) : vfs_remove_file(uri, status);
  free(uri);
  return code;
}

static tfp_code move_and_commit(struct draft *draft, const char *const *parts,
                                const uint32_t *firsts, int32_t count) {
  int32_t tried = 0;
  tfp_code code = TFP_OK;
  for (; code == TFP_OK && tried < count; tried++) {
    code = move_data(draft, parts[tried], firsts[tried + 1] - firsts[tried], firsts[tried]);
  }
  code = code == TFP_OK ? commit_index(draft) : code;
  if (code != TFP_OK && lacks_index(draft)) {
    for (int32_t i = 0; i < tried; i++) {
      return_data(draft, parts[i], firsts[i + 1] - firsts[i], firsts[i]);
    }
  }
  return code;
}

static tfp_code merge_all(struct draft *draft, const char *const *parts, int32_t count) {
  uint32_t *firsts = arena_zeroed(&draft->arena, (size_t)count + 1, sizeof *firsts);
  if (firsts == NULL) {
    return status_no_memory(draft->status);
  }
  for (int32_t i = 0; i < count; i++) {
    tfp_checkpoint *part = NULL;
    TRY(finish_earlier_save(parts[i], draft->status));
    TRY(checkpoint_open(parts[i], &part, draft->status));
    tfp_code code = take_entries(draft, part);
    checkpoint_close(part);
    TRY(code);
    firsts[i + 1] = draft->shard_count;
  }
  TRY(begin(draft));
  TRY(write_index(draft));
  TRY(move_and_commit(draft, parts, firsts, count));
  for (int32_t i = 0; i < count; i++) {
    TRY(strcmp(parts[i], draft->prefix) == 0 ? TFP_OK : remove_index(parts[i], draft->status));
  }
  return TFP_OK;
}

tfp_code checkpoint_merge(const char *prefix, const char *const *parts, int32_t count,
                          tfp_status *status) {
  struct draft draft = {prefix, .status = status};
  tfp_code code = merge_all(&draft, parts, count);
  draft_free(&draft);
  return code;
}
