/* Translation between the system's terms and the plugin ABI's. */
#include "posix/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

tfp_code posix_path(const char *uri, const char **path, tfp_status *status) {
  *path = uri;
  if (!starts_with_lower(uri, "file://")) {
    return TFP_OK;
  }
  *path += strlen("file://");
  if (starts_with_lower(*path, "localhost/")) {
    *path += strlen("localhost");
  }
  if (**path != '/') {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "%s does not name a file on this machine; write file:///ABSOLUTE/PATH, with three "
                "slashes, or a plain path",
                uri);
  }
  return TFP_OK;
}

static tfp_code code_of(int error) {
  switch (error) {
  case ENOENT:
    return TFP_NOT_FOUND;
  case EEXIST:
    return TFP_ALREADY_EXISTS;
  case EACCES:
  case EPERM:
  case EROFS:
    return TFP_PERMISSION_DENIED;
  case ENOTDIR:
  case EISDIR:
  case ENOTEMPTY:
  case ELOOP:
  case EBUSY:
  case ETXTBSY:
  case EPIPE:
    return TFP_FAILED_PRECONDITION;
  case ENOSPC:
  case EDQUOT:
  case EFBIG:
  case EMFILE:
  case ENFILE:
  case EMLINK:
  case ENOMEM:
    return TFP_RESOURCE_EXHAUSTED;
  case EINVAL:
  case ENAMETOOLONG:
    return TFP_INVALID_ARGUMENT;
  case EXDEV:
    return TFP_UNIMPLEMENTED;
  case EAGAIN:
  case ESTALE:
  case ETIMEDOUT:
    return TFP_UNAVAILABLE;
  default:
    return TFP_UNKNOWN;
  }
}

tfp_code posix_failure(const char *action, const char *uri, tfp_status *status) {
  int error = errno;
  return FAIL(status, code_of(error), "cannot %s %s: %s", action, uri, strerror(error));
}

/* The time of the last change of status is left out, since renaming or unlinking a file moves it
 * and leaves the contents alone. */
static uint64_t change_token(const struct stat *file, int64_t modified_ns) {
  const uint64_t parts[] = {file->st_dev, file->st_ino, (uint64_t)file->st_size,
                            (uint64_t)modified_ns};
  uint64_t token = 0;
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    token = (token ^ parts[i]) * UINT64_C(0x9e3779b97f4a7c15);
    token ^= token >> 32;
  }
  return token == 0 ? 1 : token;
}

void posix_describe(const struct stat *file, tfp_file_info *info) {
  tfp_file_info full = {0};
  full.modified_ns =
      (int64_t)((uint64_t)file->st_mtim.tv_sec * 1000000000 + (uint64_t)file->st_mtim.tv_nsec);
  if (S_ISDIR(file->st_mode)) {
    full.flags = TFP_FILE_IS_DIRECTORY;
  } else if (S_ISREG(file->st_mode)) {
    full.size = (uint64_t)file->st_size;
    full.change_token = change_token(file, full.modified_ns);
  } else {
    full.flags = TFP_FILE_READ_ONCE;
    full.size = TFP_UNKNOWN_FILE_SIZE;
  }
  give_info(info, full);
}

bool posix_sync_parent(const char *path) {
  char *copy = strdup(path);
  if (copy == NULL) {
    return false;
  }
  int directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  /* A directory that can be written but not read, or a filesystem that cannot sync one, leaves
   * nothing more to do. */
  bool done = directory < 0 ? errno == EACCES : fsync(directory) == 0 || errno == EINVAL;
  int error = errno;
  if (directory >= 0) {
    close(directory);
  }
  free(copy);
  errno = error;
  return done;
}
