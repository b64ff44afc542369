#include "model/bundle.h"

#include "base/forks.h"
#include "graph/fields.h"
#include "graph/shape_proto.h"
#include "model/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_INDEX_BYTES = INT32_MAX };

static const char *const endings[] = {[OWN_NAME] = "", [NEXT_NAME] = ".next"};

char *bundle_index_uri(const char *prefix, enum naming naming) {
  char *uri;
  return asprintf(&uri, "%s.index%s", prefix, endings[naming]) < 0 ? NULL : uri;
}

tfp_code bundle_exists(const char *prefix, enum naming naming, bool *exists, tfp_status *status) {
  char *uri = bundle_index_uri(prefix, naming);
  tfp_code code = uri == NULL ? status_no_memory(status) : vfs_exists(uri, exists, status);
  free(uri);
  return code;
}

char *bundle_data_uri(const char *prefix, uint32_t shard, uint32_t shard_count,
                      enum naming naming) {
  char *uri;
  int size = asprintf(&uri, "%s.data-%05" PRIu32 "-of-%05" PRIu32 "%s", prefix, shard, shard_count,
                      endings[naming]);
  return size < 0 ? NULL : uri;
}

static tfp_code add_entry(void *context, tfp_bytes key, tfp_bytes value, tfp_status *status) {
  tfp_checkpoint *checkpoint = context;
  const char *copy = arena_string(&checkpoint->arena, key.data, key.size);
  struct entry *entry =
      arena_copy(&checkpoint->arena, &(struct entry){{copy, key.size}, value}, sizeof *entry);
  if (copy == NULL || entry == NULL || !map_put(&checkpoint->entries, copy, key.size, entry)) {
    return status_no_memory(status);
  }
  return TFP_OK;
}

/* The header is the entry with the empty key. */
static tfp_code read_header(tfp_checkpoint *checkpoint, tfp_status *status) {
  const struct entry *header = map_find(&checkpoint->entries, "", 0);
  if (header == NULL) {
    return FAIL(status, TFP_DATA_LOSS, "it has no header");
  }
  uint64_t shard_count = 0;
  struct wire wire = wire_open(header->proto);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == HEADER_SHARD_COUNT) {
      shard_count = field.value;
    } else if (field.number == HEADER_ENDIANNESS && field.value != 0) {
      return FAIL(status, TFP_UNIMPLEMENTED,
                  "it is big-endian; save the model again on a little-endian machine");
    } else if (field.number == HEADER_VERSIONS &&
               entry_field(field.bytes, VERSIONS_MIN_CONSUMER).value > BUNDLE_VERSION) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "its format is newer than version %d; upgrade tfplug", BUNDLE_VERSION);
    }
  }
  if (wire.failed || shard_count > MAX_SHARDS) {
    return FAIL(status, TFP_DATA_LOSS, "its header is malformed");
  }
  map_remove(&checkpoint->entries, "", 0);
  checkpoint->shards = arena_zeroed(&checkpoint->arena, shard_count, sizeof *checkpoint->shards);
  if (checkpoint->shards == NULL) {
    return status_no_memory(status);
  }
  checkpoint->shard_count = (uint32_t)shard_count;
  return TFP_OK;
}

/* Says which index is at fault, and what to do if it is damaged. */
static tfp_code index_failure(const tfp_checkpoint *checkpoint, tfp_status *status) {
  return status_format(status, status->code, "cannot use %s.index: %s%s", checkpoint->prefix,
                       status_message(status),
                       status->code == TFP_DATA_LOSS ? "; copy or export the model again" : "");
}

static tfp_code read_index_file(tfp_checkpoint *checkpoint, enum naming naming, size_t *size,
                                tfp_status *status) {
  char *uri = bundle_index_uri(checkpoint->prefix, naming);
  checkpoint->naming = naming;
  tfp_code code = uri == NULL
                      ? status_no_memory(status)
                      : vfs_read_file(uri, MAX_INDEX_BYTES, &checkpoint->index, size, status);
  free(uri);
  return code;
}

/* A store that hides its listing also refuses to say that a name is absent. */
static bool is_absent(tfp_code code, tfp_status *status) {
  bool absent = code == TFP_NOT_FOUND || code == TFP_PERMISSION_DENIED;
  if (absent) {
    status_clear(status);
  }
  return absent;
}

static tfp_code read_index(tfp_checkpoint *checkpoint, const char *prefix, tfp_status *status) {
  checkpoint->prefix = arena_string(&checkpoint->arena, prefix, strlen(prefix));
  if (checkpoint->prefix == NULL) {
    return status_no_memory(status);
  }
  size_t size = 0;
  tfp_code code = vfs_is_writable(prefix) ? read_index_file(checkpoint, NEXT_NAME, &size, status)
                                          : TFP_NOT_FOUND;
  TRY(is_absent(code, status) ? read_index_file(checkpoint, OWN_NAME, &size, status) : code);
  if (table_walk((tfp_bytes){checkpoint->index, size}, &checkpoint->arena, add_entry, checkpoint,
                 status) != TFP_OK ||
      read_header(checkpoint, status) != TFP_OK) {
    return index_failure(checkpoint, status);
  }
  return TFP_OK;
}

void checkpoint_close(tfp_checkpoint *checkpoint) {
  if (checkpoint == NULL) {
    return;
  }
  for (uint32_t i = 0; i < checkpoint->shard_count; i++) {
    vfs_close(checkpoint->shards[i]);
  }
  pthread_mutex_destroy(&checkpoint->lock);
  map_free(&checkpoint->entries);
  arena_free(&checkpoint->arena);
  free(checkpoint->index);
  free(checkpoint);
}

tfp_code checkpoint_open(const char *prefix, tfp_checkpoint **result, tfp_status *status) {
  tfp_checkpoint *checkpoint = calloc(1, sizeof *checkpoint);
  if (checkpoint == NULL) {
    return status_no_memory(status);
  }
  pthread_mutex_init(&checkpoint->lock, NULL);
  tfp_code code = read_index(checkpoint, prefix, status);
  if (code != TFP_OK) {
    checkpoint_close(checkpoint);
    return code;
  }
  *result = checkpoint;
  return TFP_OK;
}

static tfp_code open_shard_file(tfp_checkpoint *checkpoint, uint32_t shard, enum naming naming,
                                tfp_status *status) {
  char *uri = bundle_data_uri(checkpoint->prefix, shard, checkpoint->shard_count, naming);
  tfp_code code =
      uri == NULL ? status_no_memory(status) : vfs_open(uri, &checkpoint->shards[shard], status);
  free(uri);
  return code;
}

static tfp_code open_shard(tfp_checkpoint *checkpoint, uint32_t shard, tfp_status *status) {
  tfp_code code = open_shard_file(checkpoint, shard, checkpoint->naming, status);
  if (checkpoint->naming == NEXT_NAME && is_absent(code, status)) {
    code = open_shard_file(checkpoint, shard, OWN_NAME, status);
  }
  if (code == TFP_NOT_FOUND) {
    status_format(status, code, "%s; copy all of the checkpoint's data files beside its index",
                  status_message(status));
  }
  return code;
}

/* Borrowed. */
static tfp_code shard_file(tfp_checkpoint *checkpoint, uint32_t shard, tfp_reader **file,
                           tfp_status *status) {
  mutex_lock(&checkpoint->lock);
  tfp_code code =
      checkpoint->shards[shard] != NULL ? TFP_OK : open_shard(checkpoint, shard, status);
  *file = checkpoint->shards[shard];
  mutex_unlock(&checkpoint->lock);
  return code;
}

static tfp_code describe(const char *name, uint64_t dtype, tfp_bytes shape_proto,
                         struct tensor *tensor, tfp_status *status) {
  if (dtype > INT32_MAX || dtype_size((tfp_dtype)dtype) == 0 ||
      dtype_holds_objects((tfp_dtype)dtype)) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "tensor '%s' has type number %" PRIu64 "; only numbers and strings can be restored",
                name, dtype);
  }
  struct arena arena = {0};
  tfp_shape shape;
  tfp_code code = shape_decode(shape_proto, &arena, &shape, status);
  if (code == TFP_OK) {
    code = tensor_describe(tensor, (tfp_dtype)dtype, shape, status);
  }
  arena_free(&arena);
  if (code == TFP_INVALID_ARGUMENT || (code == TFP_OK && tensor->view.count < 0)) {
    return FAIL(status, TFP_DATA_LOSS, "tensor '%s' has an impossible shape", name);
  }
  return code;
}

tfp_code bundle_find(const tfp_checkpoint *checkpoint, tfp_bytes key, const struct entry **entry,
                     tfp_status *status) {
  *entry = map_find(&checkpoint->entries, key.data, key.size);
  if (*entry == NULL) {
    return FAIL(status, TFP_NOT_FOUND,
                "checkpoint %s has no tensor '%.*s'; use the one that was saved with this graph",
                checkpoint->prefix, BYTES_ARGS(key));
  }
  return TFP_OK;
}

struct wire_field entry_field(tfp_bytes proto, uint32_t number) {
  struct wire_field found = {0};
  struct wire wire = wire_open(proto);
  for (struct wire_field field; wire_next(&wire, &field);) {
    found = field.number == number ? field : found;
  }
  return found;
}

static tfp_code malformed_entry(const tfp_checkpoint *checkpoint, const char *name,
                                tfp_status *status) {
  status_format(status, TFP_DATA_LOSS, "the entry of tensor '%s' is malformed", name);
  index_failure(checkpoint, status);
  return TFP_DATA_LOSS;
}

tfp_code bundle_describe(const tfp_checkpoint *checkpoint, const struct entry *entry,
                         const char *name, struct tensor *tensor, tfp_status *status) {
  struct wire wire = wire_open(entry->proto);
  for (struct wire_field field; wire_next(&wire, &field);) {
  }
  if (wire.failed) {
    return malformed_entry(checkpoint, name, status);
  }
  tfp_code code = describe(name, entry_field(entry->proto, ENTRY_DTYPE).value,
                           entry_field(entry->proto, ENTRY_SHAPE).bytes, tensor, status);
  return code == TFP_OK ? TFP_OK : index_failure(checkpoint, status);
}

tfp_code bundle_locate(tfp_checkpoint *checkpoint, const struct entry *entry, const char *name,
                       struct extent *extent, tfp_status *status) {
  uint64_t shard = entry_field(entry->proto, ENTRY_SHARD).value;
  if (shard >= checkpoint->shard_count) {
    return malformed_entry(checkpoint, name, status);
  }
  *extent = (struct extent){NULL, name, entry_field(entry->proto, ENTRY_OFFSET).value,
                            entry_field(entry->proto, ENTRY_SIZE).value,
                            (uint32_t)entry_field(entry->proto, ENTRY_CRC).value};
  return shard_file(checkpoint, (uint32_t)shard, &extent->file, status);
}
