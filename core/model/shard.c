#include "model/shard.h"

#include "base/blocks.h"
#include "base/pool.h"
#include "graph/wire.h"
#include "model/crc32c.h"
#include "tensor/string.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
  /* Small enough to be still in the second-level cache when it is summed. */
  CHUNK_BYTES = 20 * CRC32C_STRIDE,
  /* Holding a file this small open saves nothing worth a descriptor. */
  SMALL_FILE_BYTES = 1 << 20
};

#define COPY_AGAIN "copy or export the model again"

static tfp_code damaged(const struct extent *extent, const char *fault, tfp_status *status) {
  return FAIL(status, TFP_DATA_LOSS, "tensor '%s' in %s %s; " COPY_AGAIN, extent->key,
              vfs_uri(extent->file), fault);
}

static tfp_code check_crc(const struct extent *extent, uint32_t crc, tfp_status *status) {
  if (crc32c_mask(crc) != extent->masked_crc) {
    return damaged(extent, "is damaged: its checksum (CRC32C) does not match", status);
  }
  return TFP_OK;
}

tfp_code shard_check(const struct extent *extent, const struct tensor *tensor, tfp_status *status) {
  uint64_t file_size = vfs_info(extent->file)->size;
  if (extent->offset > file_size || extent->size > file_size - extent->offset) {
    return FAIL(status, TFP_OUT_OF_RANGE,
                "%s is truncated: it has %" PRIu64 " bytes, and tensor '%s' takes %" PRIu64
                " from byte %" PRIu64 " on; " COPY_AGAIN,
                vfs_uri(extent->file), file_size, extent->key, extent->size, extent->offset);
  }
  /* A string takes at least the byte that gives its length. */
  bool fits = tensor->view.dtype == TFP_STRING ? extent->size >= (uint64_t)tensor->view.count
                                               : extent->size == tensor_bytes(tensor);
  if (!fits || extent->size > SIZE_MAX / 2) {
    return damaged(extent, "has a size that does not fit its shape", status);
  }
  return TFP_OK;
}

static tfp_code read_part(const struct extent *extent, uint64_t start, uint64_t size, void *to,
                          tfp_status *status) {
  tfp_code code = vfs_read_exactly(extent->file, extent->offset + start, size, to, status);
  if (code != TFP_OK) {
    status_format(
        status, code, "cannot read tensor '%s': %s%s", extent->key, status_message(status),
        code == TFP_DATA_LOSS ? "; load the model again once its files are complete" : "");
  }
  return code;
}

/* A stretch of whole chunks, for one thread. */
struct share {
  const struct extent *extent;
  char *data;
  uint64_t start;
  uint64_t end;
  uint32_t crc;
  tfp_status status;
};

static void read_share(void *shares, int64_t index, int32_t worker) {
  (void)worker;
  struct share *share = (struct share *)shares + index;
  for (uint64_t done = share->start; done < share->end; done += CHUNK_BYTES) {
    size_t size = share->end - done < CHUNK_BYTES ? share->end - done : CHUNK_BYTES;
    block_prepare(share->data + done, size);
    if (read_part(share->extent, done, size, share->data + done, &share->status) != TFP_OK) {
      return;
    }
    share->crc = crc32c_extend(share->crc, share->data + done, size);
  }
}

static tfp_code read_plain(const struct extent *extent, char *data, tfp_pool *pool,
                           tfp_status *status) {
  enum { MOST_SHARES = 8 };
  uint64_t chunks = (extent->size + CHUNK_BYTES - 1) / CHUNK_BYTES;
  bool may_jump = (vfs_info(extent->file)->flags & TFP_FILE_COSTLY) == 0;
  uint64_t count = may_jump ? (uint64_t)pool_threads(pool) : 1;
  count = count < MOST_SHARES ? count : MOST_SHARES;
  count = count < chunks ? count : chunks;
  struct share shares[MOST_SHARES];
  for (uint64_t i = 0; i < count; i++) {
    uint64_t end = i + 1 == count ? extent->size : chunks * (i + 1) / count * CHUNK_BYTES;
    shares[i] = (struct share){extent, data, chunks * i / count * CHUNK_BYTES, end};
  }
  pool_run(pool, (int64_t)count, read_share, shares);
  tfp_code code = TFP_OK;
  uint32_t crc = 0;
  for (uint64_t i = 0; i < count; i++) {
    struct share *share = &shares[i];
    if (code == TFP_OK && share->status.code != TFP_OK) {
      code = status_copy(status, &share->status);
    }
    status_clear(&share->status);
    crc = i == 0 ? share->crc
                 : crc32c_join(crc, share->crc, crc32c_factor(share->end - share->start));
  }
  return code == TFP_OK ? check_crc(extent, crc, status) : code;
}

/* The bytes are the lengths as varints, a checksum of the lengths, and the strings. The tensor's
 * own checksum takes each length as an integer of four bytes, or of eight if it needs them. */
static tfp_code decode_strings(const struct extent *extent, tfp_bytes bytes, struct tensor *tensor,
                               tfp_status *status) {
  struct wire rest = wire_open(bytes);
  uint32_t crc = 0;
  uint64_t total = sizeof crc;
  for (int64_t i = 0; i < tensor->view.count && total <= bytes.size; i++) {
    uint64_t length;
    if (!wire_varint(&rest, &length) || length > bytes.size) {
      return damaged(extent, "is damaged: a string's length is malformed", status);
    }
    crc = crc32c_extend(crc, &length, length > UINT32_MAX ? 8 : 4);
    total += length;
  }
  if (total != rest.left) {
    return damaged(extent, "is damaged: its strings' lengths do not add up", status);
  }
  TRY(check_crc(extent, crc32c_extend(crc, rest.next, rest.left), status));

  tfp_string *strings = tensor->view.data;
  const char *next = (const char *)rest.next + sizeof crc;
  struct wire lengths = wire_open(bytes);
  uint64_t length;
  for (int64_t i = 0; i < tensor->view.count && wire_varint(&lengths, &length); i++) {
    if (!string_assign(&strings[i], next, length)) {
      return status_no_memory(status);
    }
    next += length;
  }
  return TFP_OK;
}

static tfp_code read_strings(const struct extent *extent, struct tensor *tensor,
                             tfp_status *status) {
  char *bytes = malloc(extent->size + 1);
  if (bytes == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = read_part(extent, 0, extent->size, bytes, status);
  if (code == TFP_OK) {
    code = decode_strings(extent, (tfp_bytes){bytes, extent->size}, tensor, status);
  }
  free(bytes);
  return code;
}

tfp_code shard_read(const struct extent *extent, struct tensor *tensor, tfp_status *status) {
  TRY(shard_check(extent, tensor, status));
  TRY(tensor_allocate(tensor, status));
  return tensor->view.dtype == TFP_STRING ? read_strings(extent, tensor, status)
                                          : read_plain(extent, tensor->view.data, NULL, status);
}

/* An extent that owns its key and a reference to its file. */
struct kept_extent {
  struct extent extent;
  char key[];
};

static tfp_code read_kept(void *context, void *data, size_t size, tfp_pool *pool,
                          tfp_status *status) {
  (void)size;
  const struct kept_extent *kept = context;
  return read_plain(&kept->extent, data, pool, status);
}

static void destroy_kept(void *context) {
  struct kept_extent *kept = context;
  vfs_close(kept->extent.file);
  free(kept);
}

static _Thread_local bool is_deferring;
static _Thread_local bool has_deferred;

void shard_begin_deferring(void) {
  is_deferring = true;
}

bool shard_end_deferring(void) {
  bool any = has_deferred;
  is_deferring = false;
  has_deferred = false;
  return any;
}

tfp_code shard_refer(const struct extent *extent, struct tensor *tensor, tfp_status *status) {
  static const struct buffer_source source = {read_kept, destroy_kept};
  const tfp_file_info *file = vfs_info(extent->file);
  bool is_costly = (file->flags & TFP_FILE_COSTLY) != 0;
  if (tensor->view.dtype == TFP_STRING || tensor->view.count == 0 ||
      file->size <= SMALL_FILE_BYTES || (file->flags & TFP_FILE_READ_ONCE) != 0 ||
      (is_costly && !is_deferring)) {
    return shard_read(extent, tensor, status);
  }
  TRY(shard_check(extent, tensor, status));
  size_t key_size = strlen(extent->key) + 1;
  struct kept_extent *kept = malloc(sizeof *kept + key_size);
  if (kept == NULL) {
    return status_no_memory(status);
  }
  kept->extent = *extent;
  kept->extent.file = vfs_retain(extent->file);
  kept->extent.key = memcpy(kept->key, extent->key, key_size);
  struct buffer *buffer = buffer_stored(extent->size, &source, kept);
  if (buffer == NULL) {
    destroy_kept(kept);
    return status_no_memory(status);
  }
  buffer->costly_place = is_costly ? extent->offset + 1 : 0;
  has_deferred |= is_costly;
  tensor_attach(tensor, buffer);
  return TFP_OK;
}

/* Returns the checksum. */
static uint32_t encode_strings(const struct tensor *tensor, struct text *out) {
  const tfp_string *strings = tensor->view.data;
  uint32_t crc = 0;
  for (int64_t i = 0; i < tensor->view.count; i++) {
    uint64_t length = string_view(&strings[i]).size;
    wire_put_varint(out, length);
    crc = crc32c_extend(crc, &length, length > UINT32_MAX ? 8 : 4);
  }
  size_t lengths_end = out->size;
  text_append(out, &(uint32_t){crc32c_mask(crc)}, sizeof crc);
  for (int64_t i = 0; i < tensor->view.count; i++) {
    tfp_bytes string = string_view(&strings[i]);
    text_append(out, string.data, string.size);
  }
  return out->failed ? 0 : crc32c_extend(crc, out->data + lengths_end, out->size - lengths_end);
}

tfp_code shard_write(tfp_writer *file, const struct tensor *tensor, struct extent *extent,
                     tfp_status *status) {
  if (tensor->view.dtype != TFP_STRING) {
    extent->size = tensor_bytes(tensor);
    extent->masked_crc = crc32c_mask(crc32c_extend(0, tensor->view.data, extent->size));
    return extent->size == 0 ? TFP_OK
                             : vfs_writer_append(file, tensor->view.data, extent->size, status);
  }
  struct text bytes = {0};
  extent->masked_crc = crc32c_mask(encode_strings(tensor, &bytes));
  extent->size = bytes.size;
  tfp_code code = bytes.failed ? status_no_memory(status)
                               : vfs_writer_append(file, bytes.data, bytes.size, status);
  text_free(&bytes);
  return code;
}
