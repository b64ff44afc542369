#include "model/checksums.h"

#include "loader/ascii.h"
#include "vfs/vfs.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DIGITS = 64, MAX_MANIFEST_BYTES = 16 << 20 };

struct check {
  const char *manifest;
  const char *folder;
  const char *name;
  struct memory_folder *copy;
  tfp_status *status;
};

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static const char *without_dots(const char *path) {
  while (starts_with(path, "./")) {
    path += 2;
  }
  return path;
}

static bool is_read_by_loading(const char *path) {
  return strcmp(path, "saved_model.pb") == 0 || starts_with(path, "variables/") ||
         starts_with(path, "assets/");
}

/* A manifest names a file from the model's folder, or together with that. NULL if loading does not
 * use the file. */
static const char *used_path(const struct check *check, const char *listed) {
  const char *folder = without_dots(check->folder);
  const char *path = without_dots(listed);
  size_t size = strlen(folder);
  size -= size > 0 && folder[size - 1] == '/';
  bool has_folder = strncmp(path, folder, size) == 0 && path[size] == '/';
  /* The model's own folder may be called "assets" too. */
  if (has_folder && (check->name != NULL || is_read_by_loading(path + size + 1))) {
    path += size + 1;
  }
  if (check->name != NULL) {
    /* A signed URL's query is no part of the name. */
    size_t length = strlen(path);
    return starts_with(check->name, path) && strchr("?", check->name[length]) != NULL ? check->name
                                                                                      : NULL;
  }
  return is_read_by_loading(path) ? path : NULL;
}

static tfp_code compare(const struct check *check, const char *uri, tfp_bytes contents,
                        const char *wanted) {
  unsigned char digest[DIGITS / 2];
  char found[DIGITS + 1];
  if (!EVP_Digest(contents.data, contents.size, digest, NULL, EVP_sha256(), NULL)) {
    return FAIL(check->status, TFP_INTERNAL, "libcrypto cannot compute a SHA-256");
  }
  for (size_t i = 0; i < sizeof digest; i++) {
    snprintf(found + 2 * i, 3, "%02x", digest[i]);
  }
  if (!ascii_matches(wanted, found)) {
    return FAIL(check->status, TFP_DATA_LOSS,
                "%s has the SHA-256 %s, but %s says %s; get the model again or, if it was meant to "
                "change, run `tfplug sum`",
                uri, found, check->manifest, wanted);
  }
  return TFP_OK;
}

static tfp_code copy_file(const struct check *check, const char *path, const char *digest) {
  char *uri = vfs_join(check->folder, path);
  char *data = NULL;
  size_t size = 0;
  tfp_code code = uri == NULL ? status_no_memory(check->status)
                              : vfs_read_file(uri, UINT64_MAX, &data, &size, check->status);
  code = code == TFP_OK ? compare(check, uri, (tfp_bytes){data, size}, digest) : code;
  code =
      code == TFP_OK ? memory_folder_add(check->copy, path, data, size, free, check->status) : code;
  if (code != TFP_OK) {
    free(data);
  }
  free(uri);
  return code;
}

/* sha256sum marks a line with a backslash if it has written its name with these. */
static void unescape(char *name) {
  char *to = name;
  for (const char *from = name; *from != '\0'; from++) {
    bool is_escape = *from == '\\' && from[1] != '\0';
    from += is_escape;
    *to++ = (char)(is_escape && *from == 'n' ? '\n' : is_escape && *from == 'r' ? '\r' : *from);
  }
  *to = '\0';
}

static tfp_code follow_line(const struct check *check, char *line, size_t number) {
  line += strspn(line, " \t");
  for (size_t size = strlen(line); size > 0 && strchr(" \t\r", line[size - 1]) != NULL;) {
    line[--size] = '\0';
  }
  if (line[0] == '\0' || line[0] == '#') {
    return TFP_OK;
  }
  char *digest = line + (line[0] == '\\');
  if (strspn(digest, "0123456789abcdefABCDEF") != DIGITS || strspn(digest + DIGITS, " \t") == 0) {
    return FAIL(check->status, TFP_INVALID_ARGUMENT,
                "%s:%zu: expected 64 hex digits and a file's name, in UTF-8, as `tfplug sum` and "
                "sha256sum write them",
                check->manifest, number);
  }
  char *name = digest + DIGITS + strspn(digest + DIGITS, " \t");
  name += name[0] == '*';
  digest[DIGITS] = '\0';
  if (digest != line) {
    unescape(name);
  }
  const char *path = used_path(check, name);
  return path == NULL ? TFP_OK : copy_file(check, path, digest);
}

static tfp_code has_file(const char *folder, const char *path, bool *exists, tfp_status *status) {
  char *uri = vfs_join(folder, path);
  tfp_code code = uri == NULL ? status_no_memory(status) : vfs_exists(uri, exists, status);
  free(uri);
  return code;
}

/* Any other file that the manifest leaves out is missed when the model asks for it. */
static tfp_code check_is_listed(const struct check *check, const char *path, bool is_optional) {
  bool is_copied = false;
  bool is_needed = true;
  if (check->copy->uri[0] != '\0') {
    TRY(has_file(check->copy->uri, path, &is_copied, check->status));
  }
  if (!is_copied && is_optional) {
    TRY(has_file(check->folder, path, &is_needed, check->status));
  }
  return is_copied || !is_needed
             ? TFP_OK
             : FAIL(check->status, TFP_FAILED_PRECONDITION,
                    "%s has no checksum for %s; make it again with `tfplug sum`", check->manifest,
                    path);
}

tfp_code checksums_copy(const char *manifest, const char *folder, const char *name,
                        struct memory_folder *copy, tfp_status *status) {
  const struct check check = {manifest, folder, name, copy, status};
  char *text = NULL;
  size_t size = 0;
  if (vfs_read_file(manifest, MAX_MANIFEST_BYTES, &text, &size, status) != TFP_OK) {
    status_add_context(status, "cannot check the model's checksums");
    return status->code;
  }
  char *rest = text + (starts_with(text, "\xEF\xBB\xBF") ? 3 : 0);
  tfp_code code = TFP_OK;
  const char *line_end = strchr(rest, '\n') == NULL ? "\r" : "\n";
  for (size_t number = 1; code == TFP_OK && rest != NULL; number++) {
    code = follow_line(&check, strsep(&rest, line_end), number);
  }
  free(text);
  TRY(code);
  TRY(check_is_listed(&check, name != NULL ? name : "saved_model.pb", false));
  return name != NULL ? TFP_OK : check_is_listed(&check, "variables/variables.index", true);
}
