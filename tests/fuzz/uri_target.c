/* URIs and patterns, and the archives behind them. An input is a message of the fields below. */
#include "fuzz/mutate.h"
#include "model/origin.h"
#include "vfs/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <tfplug_files.h>

enum { URI = 1, OTHER_URI = 2, FILE_CONTENTS = 3 };

/* A tar with one file in a folder. */
static void make_tar(struct text *tar) {
  enum { BLOCK = 512, SIZE_AT = 124, SUM_AT = 148, KIND_AT = 156, MAGIC_AT = 257 };
  char blocks[2 * BLOCK] = "d/saved_model.pb";
  snprintf(blocks + SIZE_AT, SUM_AT - SIZE_AT, "%011o", 5);
  memset(blocks + SUM_AT, ' ', KIND_AT - SUM_AT);
  blocks[KIND_AT] = '0';
  memcpy(blocks + MAGIC_AT, "ustar\00000", 9);
  unsigned sum = 0;
  for (int i = 0; i < BLOCK; i++) {
    sum += (unsigned char)blocks[i];
  }
  snprintf(blocks + SUM_AT, KIND_AT - SUM_AT, "%06o", sum);
  text_append(tar, blocks, sizeof blocks);
}

static void add_seed(struct seeds *seeds, const char *uri, const char *other, tfp_bytes contents) {
  struct text seed = {0};
  wire_put_string(&seed, URI, uri);
  wire_put_string(&seed, OTHER_URI, other);
  wire_put_bytes(&seed, FILE_CONTENTS, contents);
  seeds_take(seeds, &seed);
}

static void add_seeds(struct seeds *seeds) {
  static const char *const uris[] = {"ram://a/f",
                                     "RAM://a/../a//./f",
                                     "ram://*/[e-g]",
                                     "ram://a/\\f?",
                                     "ram://a",
                                     "a/f",
                                     "gzip://ram://a/new.gz",
                                     "gzip://gzip://ram://a/f",
                                     "file://localhost/a/f",
                                     "https://user:word@host.invalid/m.zip?key=1#part",
                                     "s3://bucket/key"};
  for (size_t i = 0; i < COUNT_OF(uris); i++) {
    add_seed(seeds, uris[i], uris[(i + 6) % COUNT_OF(uris)], bytes_of("text"));
  }
  struct text tar = {0};
  make_tar(&tar);
  add_seed(seeds, "archive://ram://a/f!/d/saved_model.pb", "ram://b", text_bytes(&tar));
  add_seed(seeds, "archive://archive://ram://a/f!/d!/*", "archive://ram://a/f!", text_bytes(&tar));
  text_free(&tar);
  static const char gzipped[] = "\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\x04\0\x43\xbe\xb7\xe8\x01\0\0\0";
  add_seed(seeds, "gzip://ram://a/f", "ram://b", (tfp_bytes){gzipped, sizeof gzipped - 1});
}

static bool look_at(const char *uri, tfp_status *status) {
  char *data = NULL;
  bool is_read = vfs_read_file(uri, 1 << 16, &data, &(size_t){0}, status) == TFP_OK;
  free(data);
  succeeded();
  vfs_stat(uri, &(tfp_file_info){0}, status);
  vfs_abilities(uri, &(uint32_t){0}, status);
  struct listing listing = {0};
  vfs_children(uri, &listing, status);
  status_clear(status);
  vfs_glob(uri, &listing, status);
  listing_free(&listing);
  succeeded();
  status_clear(status);
  struct arena arena = {0};
  struct origin origin = {0};
  origin_find(uri, NULL, &arena, &origin, status);
  memory_folder_remove(&origin.checked);
  arena_free(&arena);
  succeeded();
  return is_read;
}

static void change(const char *uri, const char *other) {
  TF_Status *status = fuzz_status();
  tfp_file_copy(uri, other, NULL, NULL, status);
  succeeded();
  tfp_file_rename(other, uri, status);
  succeeded();
  TF_CreateDir(other, status);
  succeeded();
  TF_DeleteRecursively(uri, &(int64_t){0}, &(int64_t){0}, status);
  succeeded();
}

static bool run(tfp_bytes input) {
  put_ram_file("ram://a/f", field_of(input, FILE_CONTENTS));
  char *uri = string_of(field_of(input, URI));
  char *other = string_of(field_of(input, OTHER_URI));
  bool is_read = look_at(uri, (tfp_status *)fuzz_status());
  change(uri, other);
  tfp_hide_secrets(uri);
  free(uri);
  free(other);
  return is_read;
}

static void mutate(tfp_bytes input, struct random *random, struct text *out) {
  if (!mutate_field(input, (uint32_t)random_int(random, URI, 4), mutate_bytes, random, out)) {
    mutate_message(input, random, out);
  }
}

const struct fuzz_target uri_target = {"uri", NULL, add_seeds, mutate, run, 3000};
