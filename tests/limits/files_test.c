/* The limits of docs/limits.md on files and on what is compressed. Each is refused in little
 * memory, whatever size it claims. */
#include "limits/confine.h"
#include "support/archives.h"

#include <stdlib.h>
#include <string.h>
#include <tfplug.h>
#include <unistd.h>

enum { LITTLE_MIB = 32, BOMB_BYTES = 64 << 20 };

struct refusal {
  const char *uri;
  TF_Code code;
  const char *fragment;
  const char *config; /* the path of another, or NULL */
};

static void open_model(const void *context) {
  const struct refusal *refusal = context;
  if (refusal->config != NULL) {
    setenv("TFPLUG_CONFIG", refusal->config, 1);
  }
  TF_Status *status = test_status();
  tfp_model_open(refusal->uri, NULL, status);
  assert_error(status, refusal->code, refusal->fragment);
}

#define assert_model_refused(...)                                                                  \
  AT_THIS_LINE(confine(open_model, &(struct refusal){__VA_ARGS__}, LITTLE_MIB))

static const char *config_with(const char *text) {
  const char *path = path_in(temp_folder(), "tfplug.conf");
  write_whole_file(path, text, strlen(text));
  return path;
}

static void a_model_file_or_index_of_over_2_gib_is_refused(void **state) {
  (void)state;
  const char *const names[] = {"saved_model.pb", "variables/variables.index"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    const char *folder = temp_copy(source_path("tests/model/data/updating"));
    assert_int_equal(truncate(path_in(folder, names[i]), (off_t)INT32_MAX + 1), 0);
    assert_model_refused(folder, TF_RESOURCE_EXHAUSTED, "larger than the limit");
  }
}

static void an_endless_config_is_refused(void **state) {
  (void)state;
  assert_model_refused("model", TF_INVALID_ARGUMENT, "4 MiB", "/dev/zero");
}

static void archives_and_gzip_files_stop_at_their_limits(void **state) {
  (void)state;
  const struct archived_file bomb = {"saved_model.pb", NULL, BOMB_BYTES};
  const char *small_archives = config_with("[plugin.archive]\nmax_expanded_mb = 4\n");
  const char *tar = write_archive("model.tar.gz", &bomb, 1);
  assert_model_refused(tar, TF_RESOURCE_EXHAUSTED, "[plugin.archive]", small_archives);
  assert_model_refused(write_archive("model.zip", &bomb, 1), TF_RESOURCE_EXHAUSTED,
                       "[plugin.archive]", small_archives);
  const char *graph = path_in(temp_folder(), "graph.pb");
  assert_int_equal(symlink(tar, graph), 0);
  assert_model_refused(test_format("gzip://%s", graph), TF_RESOURCE_EXHAUSTED, "[plugin.gzip]",
                       config_with("[plugin.gzip]\nmax_expanded_mb = 4\n"));
}

/* Bit by bit: CRC-32C, or with the other polynomial PNG's CRC-32. */
static uint32_t checksum(uint32_t polynomial, const char *bytes, size_t size) {
  uint32_t crc = UINT32_MAX;
  for (size_t i = 0; i < size; i++) {
    crc ^= (unsigned char)bytes[i];
    for (int bit = 0; bit < 8; bit++) {
      crc = crc >> 1 ^ (polynomial & -(crc & 1));
    }
  }
  return ~crc;
}

static void a_snappy_block_cannot_claim_more_than_it_could_hold(void **state) {
  (void)state;
  enum { BLOCK = 6, FOOTER = BLOCK + 1 + 4, FOOTER_SIZE = 48 };
  /* It claims 4 GiB. Then come its kind of compression, its checksum and where it is. */
  char index[FOOTER + FOOTER_SIZE] = "\xff\xff\xff\xff\x0f\0\x01sum.\0\0\0\x06";
  uint32_t crc = checksum(0x82f63b78, index, BLOCK + 1);
  memcpy(index + BLOCK + 1, &(uint32_t){(crc >> 15 | crc << 17) + 0xa282ead8}, sizeof crc);
  memcpy(index + sizeof index - 8, &(uint64_t){0xdb4775248b80fb57}, 8);
  const char *folder = temp_copy(source_path("tests/model/data/updating"));
  write_whole_file(path_in(folder, "variables/variables.index"), index, sizeof index);
  assert_model_refused(folder, TF_DATA_LOSS, "Snappy");
}

static void decode_image(const void *file) {
  TF_Status *status = TRY_OP("DecodeImage", IN((TF_Tensor *)file)).status;
  assert_error(status, TF_INVALID_ARGUMENT, "32639 x 32639");
}

static void an_image_with_too_many_pixels_is_refused(void **state) {
  (void)state;
  skip_without_plugin("image");
  enum { CHUNK = 12, CHUNK_SIZE = 17 };
  char png[] =
      "\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR\0\0\x7f\x7f\0\0\x7f\x7f\x08\x02\0\0\0sum.\0\0\0\x10IDAT";
  uint32_t crc = __builtin_bswap32(checksum(0xedb88320, png + CHUNK, CHUNK_SIZE));
  memcpy(png + CHUNK + CHUNK_SIZE, &crc, sizeof crc);
  confine(decode_image, byte_string(png, sizeof png), LITTLE_MIB);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_model_file_or_index_of_over_2_gib_is_refused),
      TEST(an_endless_config_is_refused),
      TEST(archives_and_gzip_files_stop_at_their_limits),
      TEST(a_snappy_block_cannot_claim_more_than_it_could_hold),
      TEST(an_image_with_too_many_pixels_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
