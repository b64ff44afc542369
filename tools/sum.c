/* tfplug sum, and tfplug fs sum: checksums in the format of sha256sum. */
#include "command.h"
#include "fs.h"
#include "output_file.h"
#include "progress.h"

#include <openssl/evp.h>
#include <stdlib.h>

struct hashing {
  EVP_MD_CTX *digest;
  uint64_t done;
  struct progress_bar bar;
};

static bool cannot_hash(TF_Status *status) {
  return FAILURE(status, TF_INTERNAL, "libcrypto cannot compute a SHA-256");
}

static bool hash_piece(void *context, const char *data, size_t count, int64_t size,
                       TF_Status *status) {
  struct hashing *hashing = context;
  hashing->done += count;
  progress_show(&hashing->bar, hashing->done, (uint64_t)size);
  return EVP_DigestUpdate(hashing->digest, data, count) || cannot_hash(status);
}

static void print_line(FILE *out, const unsigned char *digest, size_t size, const char *name) {
  fputs(strpbrk(name, "\\\n\r") != NULL ? "\\" : "", out);
  for (size_t i = 0; i < size; i++) {
    fprintf(out, "%02x", digest[i]);
  }
  fputs("  ", out);
  for (; *name != '\0'; name++) {
    const char *escape = *name == '\\'   ? "\\\\"
                         : *name == '\n' ? "\\n"
                         : *name == '\r' ? "\\r"
                                         : NULL;
    fprintf(out, "%.*s", escape != NULL ? 2 : 1, escape != NULL ? escape : name);
  }
  fputc('\n', out);
}

static bool print_sum(FILE *out, const char *path, const char *name, TF_Status *status) {
  struct hashing hashing = {EVP_MD_CTX_new()};
  unsigned char digest[32];
  bool ok = ((hashing.digest != NULL && EVP_DigestInit_ex(hashing.digest, EVP_sha256(), NULL)) ||
             cannot_hash(status)) &&
            read_in_pieces(path, hash_piece, &hashing, status) &&
            (EVP_DigestFinal_ex(hashing.digest, digest, NULL) || cannot_hash(status));
  progress_clear(&hashing.bar);
  EVP_MD_CTX_free(hashing.digest);
  if (ok) {
    print_line(out, digest, sizeof digest, name);
  }
  return ok;
}

static bool sum_operand(const char *path, const struct arguments *arguments, TF_Status *status) {
  (void)arguments;
  return print_sum(stdout, path, path, status);
}

static bool fs_sum(const struct arguments *arguments, TF_Status *status) {
  return for_each_match(arguments, arguments->operands.count, sum_operand, status);
}

/* The manifest itself may lie in the folder, so this takes only what a SavedModel is made of. */
static bool sum_model_file(void *out, const char *path, const char *relative, bool is_folder,
                           TF_Status *status) {
  bool belongs = strchr(relative, '/') != NULL || has_ending(relative, ".pb");
  return is_folder || !belongs || print_sum(out, path, relative, status);
}

static bool write_manifest(FILE *out, const char *model, TF_Status *status) {
  if (!is_directory(model)) {
    char *name = base_name(model, status);
    bool ok = name != NULL && print_sum(out, model, name, status);
    free(name);
    return ok;
  }
  char *graph = join_path(model, "saved_model.pb", status);
  if (graph != NULL) {
    TF_FileStat(graph, &(TF_FileStatistics){0}, status);
  }
  free(graph);
  return TF_GetCode(status) == TF_OK && walk_tree(model, sum_model_file, out, status);
}

static bool sum(const struct arguments *arguments, TF_Status *status) {
  if (arguments->manifest == NULL) {
    return write_manifest(stdout, arguments->model, status);
  }
  struct output_file file = {0};
  const char *path = arguments->manifest;
  bool ok = (output_file_begin(&file, path, status) || cannot_write(path, status)) &&
            write_manifest(file.stream, arguments->model, status) &&
            ((output_file_finish(&file, status) && output_file_commit(&file, status)) ||
             cannot_write(path, status));
  output_file_free(&file);
  return ok;
}

const struct command sum_command = {
    .name = "sum",
    .takes_model = true,
    .options = OPTION_MANIFEST,
    .summary = "Write a manifest of a model's checksums",
    .run = sum,
};

const struct command fs_sum_command = {
    .name = "fs",
    .action = "sum",
    .operands = "FILE...",
    .summary = "Print the SHA-256 of files",
    .run = fs_sum,
};
