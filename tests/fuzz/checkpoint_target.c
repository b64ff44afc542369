/* A checkpoint. Checksums would stop almost every change, so an input may give the index in one of
 * three forms, of which the last two get the right ones. */
#include "fuzz/mutate.h"
#include "graph/fields.h"
#include "model/bundle.h"
#include "model/checkpoint.h"
#include "model/crc32c.h"
#include "model/table.h"
#include "tensor/tensor.h"

#include <stdio.h>
#include <tensorflow/c/c_api_experimental.h>

enum { SHARD = 1, WHOLE_INDEX = 2, BLOCK = 3, ENTRY = 4 };
enum { MOST_SHARDS = 4, FOOTER_SIZE = 48, MAGIC_SIZE = 8 };

static tfp_code put_entry(void *seed, tfp_bytes key, tfp_bytes value, tfp_status *status) {
  (void)status;
  size_t mark = wire_begin(seed, ENTRY);
  wire_put_bytes(seed, MAP_KEY, key);
  wire_put_bytes(seed, MAP_VALUE, value);
  wire_end(seed, mark);
  return TFP_OK;
}

static void add_seed(struct seeds *seeds, const char *prefix, uint32_t form) {
  char pattern[128];
  snprintf(pattern, sizeof pattern, "tests/model/data/%s.*", prefix);
  struct seeds files = {0};
  seeds_add_files(&files, pattern);
  struct text seed = {0};
  for (size_t i = 0; i + 1 < files.inputs.count; i++) {
    wire_put_bytes(&seed, SHARD, files.inputs.items[i]);
  }
  tfp_bytes index = files.inputs.items[files.inputs.count - 1];
  if (form == ENTRY) {
    MUST(table_walk(index, &files.arena, put_entry, &seed, check_status()), "reading an index");
  } else if (form == BLOCK) {
    /* The footer starts with the offset of the second block, and four bytes are a checksum. */
    struct wire footer = wire_open((tfp_bytes){index.data + index.size - FOOTER_SIZE, FOOTER_SIZE});
    uint64_t end = 0;
    wire_varint(&footer, &end);
    wire_put_bytes(&seed, BLOCK, (tfp_bytes){index.data, end - sizeof(uint32_t)});
  } else {
    wire_put_bytes(&seed, WHOLE_INDEX, index);
  }
  seeds_take(seeds, &seed);
  seeds_free(&files);
}

static void add_seeds(struct seeds *seeds) {
  for (uint32_t form = WHOLE_INDEX; form <= ENTRY; form++) {
    add_seed(seeds, "checkpoint/all", form);
    add_seed(seeds, "tunable/variables/variables", form);
  }
}

/* `block` ends with the byte that says how it is compressed. */
static void put_sealed(tfp_bytes block, struct text *file, struct text *handle) {
  wire_put_varint(handle, file->size);
  wire_put_varint(handle, block.size - 1);
  text_append(file, block.data, block.size);
  text_append(file, &(uint32_t){crc32c_mask(crc32c_extend(0, block.data, block.size))}, 4);
}

static void index_around(tfp_bytes block, struct text *file) {
  struct text handle = {0};
  put_sealed(block, file, &handle);
  struct text top = {0};
  text_append(&top, (const char[]){0, 0, (char)handle.size}, 3);
  text_append(&top, handle.data, handle.size);
  text_append(&top, (const char[5]){0}, 5);
  put_sealed(text_bytes(&top), file, &handle);
  text_append(file, handle.data, handle.size);
  text_append(file, (const char[FOOTER_SIZE]){0}, FOOTER_SIZE - MAGIC_SIZE - handle.size);
  text_append(file, "\x57\xfb\x80\x8b\x24\x75\x47\xdb", MAGIC_SIZE);
  text_free(&top);
  text_free(&handle);
}

/* Strings have checksums of another kind, which stay. */
static void put_checksum(tfp_bytes entry, const tfp_bytes *shards, struct text *out) {
  uint64_t shard = entry_field(entry, ENTRY_SHARD).value;
  uint64_t offset = entry_field(entry, ENTRY_OFFSET).value;
  uint64_t size = entry_field(entry, ENTRY_SIZE).value;
  if (entry_field(entry, ENTRY_DTYPE).value != TFP_STRING && shard < MOST_SHARDS && size > 0 &&
      offset <= shards[shard].size && size <= shards[shard].size - offset) {
    uint32_t sum = crc32c_mask(crc32c_extend(0, shards[shard].data + offset, size));
    wire_put_varint(out, ENTRY_CRC << 3 | WIRE_FIXED32);
    text_append(out, &sum, sizeof sum);
  }
}

static void index_of_entries(tfp_bytes input, const tfp_bytes *shards, struct text *file) {
  struct table_writer writer = {0};
  struct wire wire = wire_open(input);
  tfp_bytes next = {0};
  for (bool has_more = wire_next_bytes(&wire, ENTRY, &next); has_more;) {
    tfp_bytes key = field_of(next, MAP_KEY);
    tfp_bytes entry = field_of(next, MAP_VALUE);
    struct text value = {0};
    text_append(&value, entry.data, entry.size);
    put_checksum(entry, shards, &value);
    has_more = wire_next_bytes(&wire, ENTRY, &next);
    table_add(&writer, key, text_bytes(&value), !has_more);
    text_free(&value);
  }
  table_finish(&writer);
  *file = writer.file;
}

static void put_files(tfp_bytes input, struct text *index) {
  tfp_bytes shards[MOST_SHARDS] = {0};
  int count = 0;
  struct wire wire = wire_open(input);
  while (count < MOST_SHARDS && wire_next_bytes(&wire, SHARD, &shards[count])) {
    count++;
  }
  for (int i = 0; i < count; i++) {
    char uri[64];
    snprintf(uri, sizeof uri, "ram://c.data-%05d-of-%05d", i, count);
    put_ram_file(uri, shards[i]);
  }
  tfp_bytes whole = field_of(input, WHOLE_INDEX);
  if (field_of(input, BLOCK).size > 0) {
    index_around(field_of(input, BLOCK), index);
  } else if (whole.size == 0) {
    index_of_entries(input, shards, index);
  }
  put_ram_file("ram://c.index", index->size > 0 ? text_bytes(index) : whole);
}

static bool read_all(void) {
  TF_CheckpointReader *reader = TF_NewCheckpointReader("ram://c", fuzz_status());
  bool is_accepted = succeeded();
  for (int i = 0; reader != NULL && i < TF_CheckpointReaderSize(reader); i++) {
    const char *name = TF_CheckpointReaderGetVariable(reader, i);
    TF_CheckpointReaderGetVariableNumDims(reader, name);
    TF_DeleteTensor(TF_CheckpointReaderGetTensor(reader, name, fuzz_status()));
    succeeded();
  }
  TF_DeleteCheckpointReader(reader);
  return is_accepted;
}

static bool run(tfp_bytes input) {
  struct text index = {0};
  put_files(input, &index);
  bool is_accepted = read_all();
  if (is_accepted && input.size % 4 == 0) {
    TF_SetStatus(fuzz_status(), TF_OK, "");
    checkpoint_services.merge("ram://merged", (const char *[]){"ram://c"}, 1,
                              (tfp_status *)fuzz_status());
    succeeded();
  }
  tfp_status ignored = {0};
  vfs_remove_file("ram://c.index", &ignored);
  status_clear(&ignored);
  text_free(&index);
  return is_accepted;
}

const struct fuzz_target checkpoint_target = {"checkpoint",   NULL, add_seeds,
                                              mutate_message, run,  1500};
