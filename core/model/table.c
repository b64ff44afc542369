#include "model/table.h"

#include "graph/wire.h"
#include "model/crc32c.h"
#include "model/snappy.h"

#define TABLE_MAGIC UINT64_C(0xdb4775248b80fb57)

enum {
  FOOTER_SIZE = 48,
  /* After each block: its compression, then the checksum of both. */
  TRAILER_SIZE = 5,
  UNCOMPRESSED = 0,
  SNAPPY = 1,
  /* Writers spell out every sixteenth key, so theirs stay well below this. */
  MAX_KEY_EXPANSION = 64,
  WRITTEN_BLOCK_SIZE = 64 * 1024
};

struct table {
  tfp_bytes file;
  struct arena *arena;
  /* Blocks follow one another, so that none is visited twice. */
  uint64_t next_block;
  table_visitor visit;
  void *context;
};

static uint32_t load_uint32(const char *bytes) {
  uint32_t value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

static tfp_code malformed(tfp_status *status) {
  return FAIL(status, TFP_DATA_LOSS, "its table is malformed");
}

/* Follows the offset and size at `handle`. */
static tfp_code find_block(tfp_bytes file, struct wire *handle, tfp_bytes *block,
                           tfp_status *status) {
  uint64_t offset;
  uint64_t size;
  uint64_t end = file.size - TRAILER_SIZE;
  if (!wire_varint(handle, &offset) || !wire_varint(handle, &size) || offset > end ||
      size > end - offset) {
    return malformed(status);
  }
  *block = (tfp_bytes){file.data + offset, size};
  if (crc32c_mask(crc32c_extend(0, block->data, size + 1)) != load_uint32(block->data + size + 1)) {
    return FAIL(status, TFP_DATA_LOSS, "a block has the wrong checksum (CRC32C)");
  }
  return TFP_OK;
}

static tfp_code unpack_block(tfp_bytes *block, struct arena *arena, tfp_status *status) {
  char compression = block->data[block->size];
  if (compression == SNAPPY) {
    return snappy_expand(block, arena, status);
  }
  return compression == UNCOMPRESSED ? TFP_OK : malformed(status);
}

/* Turns the previous key into the next one, which may begin with a part of it. */
static tfp_code next_entry(struct wire *entries, struct text *key, tfp_bytes *value,
                           tfp_status *status) {
  uint64_t shared;
  uint64_t added;
  if (!wire_varint(entries, &shared) || !wire_varint(entries, &added) ||
      !wire_varint(entries, &value->size) || shared > key->size || added > entries->left ||
      value->size > entries->left - added) {
    return malformed(status);
  }
  key->size = shared;
  text_append(key, entries->next, added);
  value->data = (const char *)entries->next + added;
  entries->next += added + value->size;
  entries->left -= added + value->size;
  return key->failed ? status_no_memory(status) : TFP_OK;
}

static tfp_code walk_entries(tfp_bytes block, struct text *key, table_visitor visit, void *context,
                             tfp_status *status) {
  /* A block ends with the places where a search may start, and their number. */
  if (block.size < 4) {
    return malformed(status);
  }
  uint64_t restart_bytes = 4 * ((uint64_t)load_uint32(block.data + block.size - 4) + 1);
  if (restart_bytes > block.size) {
    return malformed(status);
  }
  struct wire entries = wire_open((tfp_bytes){block.data, block.size - restart_bytes});
  uint64_t key_bytes = 0;
  while (entries.left > 0) {
    tfp_bytes value;
    TRY(next_entry(&entries, key, &value, status));
    key_bytes += key->size;
    if (key_bytes > MAX_KEY_EXPANSION * block.size) {
      return malformed(status);
    }
    TRY(visit(context, (tfp_bytes){text_string(key), key->size}, value, status));
  }
  return TFP_OK;
}

static tfp_code walk_block(tfp_bytes block, table_visitor visit, void *context,
                           tfp_status *status) {
  struct text key = {0};
  tfp_code code = walk_entries(block, &key, visit, context, status);
  text_free(&key);
  return code;
}

static tfp_code visit_data_block(void *context, tfp_bytes last_key, tfp_bytes handle_bytes,
                                 tfp_status *status) {
  (void)last_key;
  struct table *table = context;
  struct wire handle = wire_open(handle_bytes);
  tfp_bytes block;
  TRY(find_block(table->file, &handle, &block, status));
  uint64_t offset = (uint64_t)(block.data - table->file.data);
  if (offset < table->next_block) {
    return malformed(status);
  }
  table->next_block = offset + block.size + TRAILER_SIZE;
  TRY(unpack_block(&block, table->arena, status));
  return walk_block(block, table->visit, table->context, status);
}

tfp_code table_walk(tfp_bytes file, struct arena *arena, table_visitor visit, void *context,
                    tfp_status *status) {
  const uint64_t magic = TABLE_MAGIC;
  if (file.size < FOOTER_SIZE ||
      memcmp(file.data + file.size - sizeof magic, &magic, sizeof magic) != 0) {
    return FAIL(status, TFP_DATA_LOSS, "it is truncated, or is no checkpoint index");
  }
  struct wire footer =
      wire_open((tfp_bytes){file.data + file.size - FOOTER_SIZE, FOOTER_SIZE - sizeof magic});
  /* The first handle is of a block that checkpoints leave empty. */
  uint64_t unused;
  wire_varint(&footer, &unused);
  wire_varint(&footer, &unused);
  tfp_bytes index;
  TRY(find_block(file, &footer, &index, status));
  TRY(unpack_block(&index, arena, status));
  struct table table = {file, arena, 0, visit, context};
  return walk_block(index, visit_data_block, &table, status);
}

/* Every key is spelled out, so a search may start at any entry. */
static void put_entry(struct table_block *block, tfp_bytes key, tfp_bytes value) {
  text_append(&block->starts, &(uint32_t){(uint32_t)block->entries.size}, sizeof(uint32_t));
  wire_put_varint(&block->entries, 0);
  wire_put_varint(&block->entries, key.size);
  wire_put_varint(&block->entries, value.size);
  text_append(&block->entries, key.data, key.size);
  text_append(&block->entries, value.data, value.size);
}

/* Moves the block into the file, and appends its offset and size to `handle`. */
static void put_block(struct text *file, struct table_block *block, struct text *handle) {
  if (block->starts.size == 0) {
    text_append(&block->starts, &(uint32_t){0}, sizeof(uint32_t));
  }
  struct text *bytes = &block->entries;
  text_append(bytes, block->starts.data, block->starts.size);
  text_append(bytes, &(uint32_t){(uint32_t)(block->starts.size / sizeof(uint32_t))},
              sizeof(uint32_t));
  wire_put_varint(handle, file->size);
  wire_put_varint(handle, bytes->size);
  text_append(bytes, &(char){UNCOMPRESSED}, 1);
  text_append(bytes, &(uint32_t){crc32c_mask(crc32c_extend(0, bytes->data, bytes->size))},
              sizeof(uint32_t));
  text_append(file, bytes->data, bytes->size);
  file->failed = file->failed || bytes->failed || block->starts.failed || handle->failed;
  text_free(&block->entries);
  text_free(&block->starts);
}

void table_add(struct table_writer *writer, tfp_bytes key, tfp_bytes value, bool is_last) {
  put_entry(&writer->block, key, value);
  if (is_last || writer->block.entries.size >= WRITTEN_BLOCK_SIZE) {
    struct text handle = {0};
    put_block(&writer->file, &writer->block, &handle);
    put_entry(&writer->index, key, (tfp_bytes){handle.data, handle.size});
    text_free(&handle);
  }
}

void table_finish(struct table_writer *writer) {
  const uint64_t magic = TABLE_MAGIC;
  struct text handles = {0};
  put_block(&writer->file, &writer->block, &handles);
  put_block(&writer->file, &writer->index, &handles);
  text_append(&writer->file, handles.data, handles.size);
  text_append(&writer->file, (const char[FOOTER_SIZE]){0},
              FOOTER_SIZE - sizeof magic - handles.size);
  text_append(&writer->file, &magic, sizeof magic);
  text_free(&handles);
}
