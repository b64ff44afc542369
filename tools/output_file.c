#include "output_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool system_failure(TF_Status *status) {
  return FAILURE(status, TF_FAILED_PRECONDITION, "%s", strerror(errno));
}

static mode_t mode_for_new_files(void) {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

static bool open_temporary(struct output_file *file, mode_t mode, TF_Status *status) {
  const char *slash = strrchr(file->target, '/');
  int folder_length = slash != NULL ? (int)(slash + 1 - file->target) : 0;
  char *name;
  if (asprintf(&name, "%.*s.tfplug-XXXXXX", folder_length, file->target) < 0) {
    return NO_MEMORY(status);
  }
  int descriptor = mkstemp(name);
  if (descriptor < 0) {
    system_failure(status);
    free(name);
    return false;
  }
  file->temporary = name;
  /* Some filesystems have no modes. */
  (void)fchmod(descriptor, mode);
  file->stream = fdopen(descriptor, "wb");
  if (file->stream == NULL) {
    system_failure(status);
    close(descriptor);
  }
  return file->stream != NULL;
}

/* The shell has opened the file behind it, and has emptied that or chosen not to. */
static bool names_a_descriptor(const char *path) {
  return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0 ||
         strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

bool output_file_begin(struct output_file *file, const char *path, TF_Status *status) {
  if (is_uri(path)) {
    file->remote = tfp_file_replace(path, status);
    file->stream = open_memstream(&file->contents.data, &file->contents.size);
    return file->remote != NULL && (file->stream != NULL || NO_MEMORY(status));
  }
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (exists && (!S_ISREG(old.st_mode) || names_a_descriptor(path))) {
    file->stream = fopen(path, S_ISREG(old.st_mode) ? "ab" : "wb");
    return file->stream != NULL || system_failure(status);
  }
  file->target = exists ? realpath(path, NULL) : strdup(path);
  if (file->target == NULL || (exists && access(path, W_OK) != 0)) {
    return system_failure(status);
  }
  return open_temporary(file, exists ? old.st_mode & 0777 : mode_for_new_files(), status);
}

bool output_file_finish(struct output_file *file, TF_Status *status) {
  if (fflush(file->stream) != 0 || ferror(file->stream) ||
      (file->temporary != NULL && fsync(fileno(file->stream)) != 0)) {
    return system_failure(status);
  }
  int outcome = fclose(file->stream);
  file->stream = NULL;
  if (outcome != 0 || file->remote == NULL) {
    return outcome == 0 || system_failure(status);
  }
  TF_AppendWritableFile(file->remote, file->contents.data, file->contents.size, status);
  TF_SyncWritableFile(file->remote, status);
  return TF_GetCode(status) == TF_OK;
}

bool output_file_commit(struct output_file *file, TF_Status *status) {
  if (file->remote != NULL) {
    TF_CloseWritableFile(file->remote, status);
    file->remote = NULL;
    return TF_GetCode(status) == TF_OK;
  }
  if (file->temporary != NULL && rename(file->temporary, file->target) != 0) {
    return system_failure(status);
  }
  free(file->temporary);
  file->temporary = NULL;
  return true;
}

bool cannot_write(const char *path, TF_Status *status) {
  return FAILURE(status, TF_GetCode(status), "cannot write %s: %s", path, TF_Message(status));
}

void output_file_free(struct output_file *file) {
  if (file->stream != NULL) {
    fclose(file->stream);
  }
  if (file->temporary != NULL) {
    unlink(file->temporary);
  }
  free(file->temporary);
  free(file->target);
  tfp_file_discard(file->remote);
  free(file->contents.data);
}
