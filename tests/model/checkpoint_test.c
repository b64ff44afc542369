/* The checkpoint services, their table and their checksum. */
#include "model/checkpoint.h"

#include "api/internal.h"
#include "graph/wire.h"
#include "host/host.h"
#include "model/crc32c.h"
#include "model/fixtures.h"
#include "model/table.h"

#include <dlfcn.h>

enum { TRAILER_SIZE = 5, FOOTER_SIZE = 48 };

static uint32_t bitwise_crc(const unsigned char *bytes, size_t size) {
  uint32_t remainder = UINT32_MAX;
  for (size_t bit = 0; bit < 8 * size; bit++) {
    bool carry = ((remainder ^ (bytes[bit / 8] >> (bit % 8))) & 1) != 0;
    remainder = (remainder >> 1) ^ (carry ? 0x82f63b78 : 0);
  }
  return ~remainder;
}

static void checksums_follow_the_definition(void **state) {
  (void)state;
  assert_int_equal(crc32c_extend(0, "123456789", 9), 0xe3069283);
  const unsigned char *bytes =
      TF_TensorData(random_tensor(TF_UINT8, SHAPE(INT64_C(4) * CRC32C_STRIDE), 0, 255));
  for (int round = 0; round < 100; round++) {
    const unsigned char *start = bytes + random_int(0, 8);
    size_t size = (size_t)(random_int(0, 3) * CRC32C_STRIDE + random_int(0, 20));
    size_t cut = round % 2 == 0 ? 0 : (size_t)random_int(0, (int64_t)size);
    uint32_t expected = bitwise_crc(start, size);
    assert_int_equal(crc32c_extend(crc32c_extend(0, start, cut), start + cut, size - cut),
                     expected);
    assert_int_equal(
        crc32c_extend_portable(crc32c_extend_portable(0, start, cut), start + cut, size - cut),
        expected);
  }
}

/* Writing tables, for what TensorFlow writes only into large files or never. */

static void put_entry(struct text *block, size_t shared, const char *added, tfp_bytes value) {
  wire_put_varint(block, shared);
  wire_put_varint(block, strlen(added));
  wire_put_varint(block, value.size);
  text_append(block, added, strlen(added));
  text_append(block, value.data, value.size);
}

static void seal(char *block, size_t size) {
  uint32_t crc = crc32c_mask(crc32c_extend(0, block, size + 1));
  memcpy(block + size + 1, &crc, sizeof crc);
}

/* Moves the entries into the file as a block, and appends its handle. */
static void put_block(struct text *file, struct text *entries, char compression,
                      struct text *handle) {
  if (compression == 0) {
    text_append(entries, (const uint32_t[]){0, 1}, 8);
  }
  size_t offset = file->size;
  wire_put_varint(handle, offset);
  wire_put_varint(handle, entries->size);
  text_append(file, entries->data, entries->size);
  text_append(file, (const char[TRAILER_SIZE]){compression}, TRAILER_SIZE);
  seal(file->data + offset, entries->size);
  text_free(entries);
}

static tfp_code list_entry(void *context, tfp_bytes key, tfp_bytes value, tfp_status *status) {
  (void)status;
  text_format(context, "%.*s=%.*s ", BYTES_ARGS(key), BYTES_ARGS(value));
  return TFP_OK;
}

/* Walks a table whose index has each block `repeats` times, and lists its entries. */
static const char *walk(struct text *blocks, int count, char compression, int repeats,
                        TF_Status *status) {
  struct text file = {0};
  struct text index = {0};
  for (int i = 0; i < count; i++) {
    struct text handle = {0};
    put_block(&file, &blocks[i], compression, &handle);
    for (int k = 0; k < repeats; k++) {
      put_entry(&index, 0, "z", (tfp_bytes){handle.data, handle.size});
    }
    text_free(&handle);
  }
  struct text footer = {0};
  text_append(&footer, "\0", 2);
  put_block(&file, &index, 0, &footer);
  text_append(&footer, (const char[FOOTER_SIZE]){0}, FOOTER_SIZE - 8 - footer.size);
  text_append(&footer, &(const uint64_t){0xdb4775248b80fb57}, 8);
  text_append(&file, footer.data, footer.size);

  struct text listing = {0};
  struct arena arena = {0};
  table_walk((tfp_bytes){file.data, file.size}, &arena, list_entry, &listing, api_status(status));
  arena_free(&arena);
  const char *result = test_format("%s", text_string(&listing));
  text_free(&listing);
  text_free(&footer);
  text_free(&file);
  return result;
}

static void tables_have_many_blocks_and_shared_prefixes(void **state) {
  (void)state;
  struct text blocks[3] = {{0}};
  put_entry(&blocks[0], 0, "apple", bytes_of("1"));
  put_entry(&blocks[0], 4, "y", bytes_of(""));
  put_entry(&blocks[0], 1, "t", bytes_of("3"));
  put_entry(&blocks[2], 0, "b", bytes_of("4"));
  TF_Status *status = test_status();
  assert_string_equal(walk(blocks, 3, 0, 1, status), "apple=1 apply= at=3 b=4 ");
  assert_ok(status);
}

static void hostile_tables_are_refused(void **state) {
  (void)state;
  TF_Status *status = test_status();
  struct text block = {0};
  put_entry(&block, 1, "more than the previous key has", bytes_of(""));
  walk(&block, 1, 0, 1, status);
  assert_error(status, TF_DATA_LOSS, "malformed");

  walk(&block, 1, 0, 2, status);
  assert_error(status, TF_DATA_LOSS, "malformed");

  for (size_t length = 0; length < 1000; length++) {
    put_entry(&block, length, "k", bytes_of(""));
  }
  walk(&block, 1, 0, 1, status);
  assert_error(status, TF_DATA_LOSS, "malformed");

  text_append(&block, "\xff\xff\xff\x7f", 4);
  walk(&block, 1, 1, 1, status);
  assert_error(status, TF_DATA_LOSS, "Snappy");
}

static void blocks_may_be_compressed_with_snappy(void **state) {
  (void)state;
  /* 20 bytes: five as they are, seven that repeat the last one, and eight more as they are. */
  static const char packed[] = "\x14"
                               "\x10\0\x01\x08kv"
                               "\x0d\x01"
                               "\x1c\0\0\0\0\x01\0\0\0";
  struct text block = {0};
  text_append(&block, packed, sizeof packed - 1);
  TF_Status *status = test_status();
  const char *entries = walk(&block, 1, 1, 1, status);
  if (dlopen("libsnappy.so.1", RTLD_NOW) == NULL) {
    assert_error(status, TF_FAILED_PRECONDITION, "install libsnappy.so.1");
    return;
  }
  assert_string_equal(entries, "k=vvvvvvvv ");
  assert_ok(status);
}

static void close_checkpoint(void *checkpoint) {
  checkpoint_services.close(checkpoint);
}

static tfp_checkpoint *try_open_in(const char *folder, TF_Status *status) {
  tfp_checkpoint *checkpoint = NULL;
  assert_int_equal(host_start(api_status(status)), TFP_OK);
  checkpoint_services.open(path_in(folder, "all"), &checkpoint, api_status(status));
  return test_defer(close_checkpoint, checkpoint);
}

static tfp_checkpoint *open_in(const char *folder) {
  TF_Status *status = test_status();
  tfp_checkpoint *checkpoint = try_open_in(folder, status);
  assert_ok(status);
  return checkpoint;
}

static TF_Tensor *try_read(tfp_checkpoint *checkpoint, const char *key, TF_Status *status) {
  tfp_tensor *tensor = NULL;
  checkpoint_services.read(checkpoint, bytes_of(key), &tensor, api_status(status));
  return tensor != NULL ? test_own((TF_Tensor *)tensor) : NULL;
}

static TF_Tensor *read_tensor(tfp_checkpoint *checkpoint, const char *key) {
  TF_Status *status = test_status();
  TF_Tensor *tensor = try_read(checkpoint, key, status);
  assert_ok(status);
  return tensor;
}

static const struct {
  const char *key;
  TF_DataType dtype;
} counting[] = {
    {"layer/float16", TF_HALF},
    {"layer/float32", TF_FLOAT},
    {"layer/float64", TF_DOUBLE},
    {"layer/complex64", TF_COMPLEX64},
    {"layer/complex128", TF_COMPLEX128},
    {"layer/bool", TF_BOOL},
    {"layer/int8", TF_INT8},
    {"layer/int16", TF_INT16},
    {"layer/int32", TF_INT32},
    {"layer/int64", TF_INT64},
    {"layer/uint8", TF_UINT8},
    {"layer/uint16", TF_UINT16},
    {"layer/uint32", TF_UINT32},
    {"layer/uint64", TF_UINT64},
};

static void every_type_is_read_from_both_shards(void **state) {
  (void)state;
  tfp_checkpoint *checkpoint = open_in(fixture("checkpoint"));
  for (size_t i = 0; i < COUNT_OF(counting); i++) {
    assert_tensor(read_tensor(checkpoint, counting[i].key),
                  iota(counting[i].dtype, SHAPE(2, 3, 4)));
  }
  assert_tensor(read_tensor(checkpoint, "scalar"), I64(SCALAR, -7));
  assert_tensor(read_tensor(checkpoint, "empty"), zeros(TF_FLOAT, SHAPE(2, 0)));

  TF_Tensor *words = read_tensor(checkpoint, "words");
  assert_shape(words, SHAPE(2, 2));
  assert_string_equal(string_at(words, 0), "");
  assert_memory_equal(string_at(words, 1), "a\0b", 4);
  assert_int_equal(strspn(string_at(words, 2), "x"), 200);
  assert_string_equal(string_at(words, 3), "end");
}

static void what_cannot_be_read_is_named(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_null(try_open_in(temp_folder(), status));
  assert_error(status, TF_NOT_FOUND, "all.index");
  tfp_checkpoint *checkpoint = open_in(fixture("checkpoint"));
  assert_null(try_read(checkpoint, "layer", status));
  assert_error(status, TF_NOT_FOUND, "no tensor 'layer'");
  assert_null(try_read(checkpoint, "", status));
  assert_error(status, TF_NOT_FOUND, "no tensor ''");
  assert_null(try_read(checkpoint, "sliced", status));
  assert_error(status, TF_INVALID_ARGUMENT, "only some slices");
}

static void a_reference_outlives_its_checkpoint(void **state) {
  (void)state;
  const char *folder = temp_copy(fixture("checkpoint"));
  enlarge(path_in(folder, "all.data-00000-of-00002"));
  TF_Status *status = test_status();
  tfp_checkpoint *checkpoint;
  tfp_tensor *view;
  assert_int_equal(
      checkpoint_services.open(path_in(folder, "all"), &checkpoint, api_status(status)), TFP_OK);
  assert_int_equal(
      checkpoint_services.refer(checkpoint, bytes_of("layer/int16"), &view, api_status(status)),
      TFP_OK);
  checkpoint_services.close(checkpoint);
  TF_Tensor *tensor = test_own((TF_Tensor *)view);
  assert_true(tensor_is_stored(api_tensor(tensor)));
  assert_int_equal(tensor_load(api_tensor(tensor), api_status(status)), TFP_OK);
  assert_tensor(tensor, iota(TF_INT16, SHAPE(2, 3, 4)));
}

/* The second shard holds the strings, the scalar, and last the two floats of the slice. */
static void any_damaged_byte_of_a_tensor_shows(void **state) {
  (void)state;
  const char *folder = temp_copy(fixture("checkpoint"));
  const char *path = path_in(folder, "all.data-00001-of-00002");
  size_t size;
  read_whole_file(path, &size);
  TF_Status *status = test_status();
  for (size_t offset = 0; offset < size - 2 * sizeof(float); offset++) {
    test_case("byte %zu", offset);
    flip_byte(path, offset);
    tfp_checkpoint *checkpoint = open_in(folder);
    if (try_read(checkpoint, "words", status) != NULL) {
      try_read(checkpoint, "scalar", status);
    }
    assert_error(status, TF_DATA_LOSS, path);
    flip_byte(path, offset);
  }
}

/* The size of the index's first block, which is where a checksum follows that fits. */
static size_t first_block_size(const char *index, size_t size) {
  for (size_t end = 1; end + TRAILER_SIZE <= size; end++) {
    uint32_t crc = crc32c_mask(crc32c_extend(0, index, end + 1));
    if (memcmp(index + end + 1, &crc, sizeof crc) == 0) {
      return end;
    }
  }
  test_fail("the index has no block");
}

/* Three in four get a fresh checksum, so that the damage reaches the entries. */
static void mutated_indexes_do_no_harm(void **state) {
  (void)state;
  const char *folder = temp_copy(fixture("checkpoint"));
  const char *path = path_in(folder, "all.index");
  size_t size;
  const char *original = read_whole_file(path, &size);
  size_t block_size = first_block_size(original, size);
  char *index = test_memory(size, 1);
  TF_Status *status = test_status();
  int refused_entries = 0;
  for (int round = 0; round < 400; round++) {
    test_case("round %d", round);
    mutate(memcpy(index, original, size), size);
    if (round % 4 != 0) {
      seal(index, block_size);
    }
    write_whole_file(path, index, size);
    tfp_checkpoint *checkpoint = try_open_in(folder, status);
    if (checkpoint == NULL) {
      assert_contains(TF_Message(status), path);
      continue;
    }
    try_read(checkpoint, "words", status);
    for (size_t i = 0; i < COUNT_OF(counting); i++) {
      refused_entries += try_read(checkpoint, counting[i].key, status) == NULL;
    }
  }
  assert_true(refused_entries > 100);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(checksums_follow_the_definition),     TEST(tables_have_many_blocks_and_shared_prefixes),
      TEST(hostile_tables_are_refused),          TEST(blocks_may_be_compressed_with_snappy),
      TEST(every_type_is_read_from_both_shards), TEST(what_cannot_be_read_is_named),
      TEST(a_reference_outlives_its_checkpoint), TEST(any_damaged_byte_of_a_tensor_shows),
      TEST(mutated_indexes_do_no_harm),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
