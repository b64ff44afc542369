#include "loader/locked_file.h"

#include "loader/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30, TRIES_PER_SECOND = 200 };

/* Every program that uses the config has to read it, whatever the editor's umask. */
#define NEW_FILE_MODE 0644

static tfp_code failure(const char *action, const char *path, tfp_status *status) {
  if (errno == EACCES || errno == EPERM) {
    return FAIL(status, TFP_PERMISSION_DENIED,
                "cannot %s %s: %s; run this as its owner or as root, or set TFPLUG_CONFIG to a "
                "file of your own",
                action, path, strerror(errno));
  }
  return FAIL(status, TFP_FAILED_PRECONDITION, "cannot %s %s: %s", action, path, strerror(errno));
}

static tfp_code resolve(struct arena *arena, const char *path, const char **real,
                        tfp_status *status) {
  char found[PATH_MAX];
  if (realpath(path, found) != NULL) {
    *real = arena_string(arena, found, strlen(found));
    return *real == NULL ? status_no_memory(status) : TFP_OK;
  }
  struct stat link;
  if (errno != ENOENT || (lstat(path, &link) == 0 && S_ISLNK(link.st_mode))) {
    return failure("find", path, status);
  }
  char *head = arena_string(arena, path, strlen(path));
  char *tail = arena_string(arena, path, strlen(path));
  if (head == NULL || tail == NULL) {
    return status_no_memory(status);
  }
  if (realpath(dirname(head), found) == NULL) {
    return failure("find the directory of", path, status);
  }
  *real = layout_resolve(arena, found, basename(tail));
  return *real == NULL ? status_no_memory(status) : TFP_OK;
}

/* The directory is what stays the same while the file is made and replaced. */
static tfp_code wait_for_lock(const struct locked_file *file, tfp_status *status) {
  const struct timespec pause = {.tv_nsec = 1000000000 / TRIES_PER_SECOND};
  for (int tries = 0; tries < PATIENCE_SECONDS * TRIES_PER_SECOND; tries++) {
    if (flock(file->directory, LOCK_EX | LOCK_NB) == 0) {
      return TFP_OK;
    }
    if (errno != EWOULDBLOCK && errno != EINTR) {
      return failure("lock the directory of", file->path, status);
    }
    nanosleep(&pause, NULL);
  }
  return FAIL(status, TFP_DEADLINE_EXCEEDED,
              "another process has kept the directory of %s locked for %d seconds; lslocks shows "
              "which",
              file->path, PATIENCE_SECONDS);
}

tfp_code locked_file_open(struct arena *arena, const char *path, struct locked_file *file,
                          tfp_status *status) {
  TRY(resolve(arena, path, &file->path, status));
  struct stat info;
  if (stat(file->path, &info) == 0 && !S_ISREG(info.st_mode)) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "cannot edit %s, which is not a regular file; set TFPLUG_CONFIG to one", path);
  }
  char *copy = arena_string(arena, file->path, strlen(file->path));
  if (copy == NULL) {
    return status_no_memory(status);
  }
  file->directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (file->directory < 0) {
    return failure("open the directory of", file->path, status);
  }
  tfp_code code = wait_for_lock(file, status);
  if (code != TFP_OK) {
    close(file->directory);
  }
  return code;
}

/* An access control list is among them. Labels that only the system may set are left to it. */
static bool copy_attributes(const char *path, int to) {
  static const char access_list[] = "system.posix_acl_access";
  char *names = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
  if (names == NULL) {
    return false;
  }
  char *value = names + XATTR_LIST_MAX;
  /* The directory may have given the new file one. */
  (void)fremovexattr(to, access_list);
  ssize_t size = listxattr(path, names, XATTR_LIST_MAX);
  bool kept = true;
  for (ssize_t at = 0; kept && at < size; at += (ssize_t)strlen(names + at) + 1) {
    ssize_t value_size = getxattr(path, names + at, value, XATTR_SIZE_MAX);
    kept = (value_size >= 0 && fsetxattr(to, names + at, value, (size_t)value_size, 0) == 0) ||
           strcmp(names + at, access_list) != 0;
  }
  free(names);
  return kept;
}

static tfp_code take_over_identity(const char *path, int to, tfp_status *status) {
  struct stat old;
  struct stat new;
  if (stat(path, &old) != 0) {
    return errno == ENOENT && fchmod(to, NEW_FILE_MODE) == 0 ? TFP_OK
                                                             : failure("create", path, status);
  }
  if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0 || fstat(to, &new) != 0) {
    return failure("change", path, status);
  }
  if ((new.st_uid != old.st_uid || new.st_gid != old.st_gid) &&
      fchown(to, old.st_uid, old.st_gid) != 0) {
    return failure("keep the owner of", path, status);
  }
  return copy_attributes(path, to) && fchmod(to, old.st_mode & ~S_IFMT) == 0
             ? TFP_OK
             : failure("keep the permissions of", path, status);
}

static tfp_code fill(const char *path, int to, const char *data, size_t size, tfp_status *status) {
  TRY(take_over_identity(path, to, status));
  for (size_t done = 0; done < size;) {
    ssize_t written = TEMP_FAILURE_RETRY(write(to, data + done, size - done));
    if (written < 0) {
      return failure("write", path, status);
    }
    done += (size_t)written;
  }
  return fsync(to) == 0 ? TFP_OK : failure("write", path, status);
}

tfp_code locked_file_replace(const struct locked_file *file, const char *data, size_t size,
                             tfp_status *status) {
  /* Readers of conf.d pass over a name that starts with a dot. */
  char temporary[PATH_MAX + sizeof "/.tfplug-XXXXXX"];
  snprintf(temporary, sizeof temporary, "%.*s/.tfplug-XXXXXX",
           (int)(strrchr(file->path, '/') - file->path), file->path);
  int to = mkostemp(temporary, O_CLOEXEC);
  if (to < 0) {
    return failure("replace", file->path, status);
  }
  tfp_code code = fill(file->path, to, data, size, status);
  close(to);
  if (code == TFP_OK && rename(temporary, file->path) != 0) {
    code = failure("replace", file->path, status);
  }
  if (code == TFP_OK) {
    (void)fsync(file->directory);
  } else {
    unlink(temporary);
  }
  return code;
}

void locked_file_close(struct locked_file *file) {
  /* A child that was forked meanwhile shares the descriptor. */
  flock(file->directory, LOCK_UN);
  close(file->directory);
}
