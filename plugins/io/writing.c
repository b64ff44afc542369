#include "io/writing.h"

#include <unistd.h>

static tfp_code write_whole(const char *uri, tfp_write_mode mode, tfp_bytes contents,
                            tfp_status *status) {
  tfp_writer *writer;
  TRY(host->file->writer_open(uri, mode, &writer, status));
  tfp_code code = host->file->writer_append(writer, contents.data, contents.size, status);
  if (code != TFP_OK) {
    host->file->writer_discard(writer);
    return code;
  }
  return host->file->writer_close(writer, status);
}

tfp_code append_to_file(const char *uri, tfp_bytes contents, tfp_status *status) {
  return write_whole(uri, TFP_WRITE_APPEND, contents, status);
}

/* What follows "SCHEME://", and the schemes of the URIs that it wraps. */
static char *after_schemes(char *uri) {
  while (uri + strcspn(uri, ":/") == strstr(uri, "://")) {
    uri = strchr(uri, ':') + strlen("://");
  }
  return uri;
}

static tfp_code make_parents(char *uri, tfp_status *status) {
  char *path = after_schemes(uri);
  /* The name after a scheme may be a host's, which cannot be made. */
  const char *host_end = path == uri ? NULL : strchr(path, '/');
  for (char *slash = path + strspn(path, "/"); (slash = strchr(slash, '/')) != NULL; slash++) {
    *slash = '\0';
    tfp_code code = host->file->make_directory(uri, status);
    *slash = '/';
    if (code != TFP_OK && code != TFP_ALREADY_EXISTS && slash != host_end) {
      return code;
    }
    forget_failure(status);
  }
  return TFP_OK;
}

static void remove_quietly(const char *uri) {
  tfp_status *ignored = host->status_create();
  if (ignored != NULL) {
    host->file->remove_file(uri, ignored);
    host->status_destroy(ignored);
  }
}

tfp_code replace_file(tfp_call *call, char *uri, tfp_bytes contents) {
  uint32_t abilities;
  TRY(host->file->abilities(uri, &abilities, call->status));
  TRY((abilities & TFP_FILESYSTEM_DIRECTORIES) != 0 ? make_parents(uri, call->status) : TFP_OK);
  if ((abilities & TFP_FILESYSTEM_ATOMIC_RENAME) == 0) {
    return write_whole(uri, TFP_WRITE_REPLACE, contents, call->status);
  }
  uint64_t suffix;
  if (getentropy(&suffix, sizeof suffix) != 0) {
    return FAIL(call->status, TFP_INTERNAL, "the system gives no random name for a temporary file");
  }
  struct buffer temporary = {call};
  buffer_format(&temporary, "%s.%016" PRIx64 ".tmp%c", uri, suffix, '\0');
  TRY(buffer_check(&temporary));
  tfp_code code = write_whole(temporary.data, TFP_WRITE_REPLACE, contents, call->status);
  if (code == TFP_OK) {
    code = host->file->rename(temporary.data, uri, call->status);
  }
  if (code != TFP_OK) {
    remove_quietly(temporary.data);
  }
  return code;
}
