/* The slots that act on names. */
#include "posix/posix.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

tfp_code posix_stat(const char *uri, tfp_file_info *info, tfp_status *status) {
  const char *path = NULL;
  TRY(posix_path(uri, &path, status));
  struct stat file;
  if (stat(path, &file) != 0) {
    return posix_failure("find", uri, status);
  }
  posix_describe(&file, info);
  return TFP_OK;
}

static uint32_t entry_flags(DIR *directory, const struct dirent *entry) {
  unsigned type = entry->d_type;
  struct stat file;
  if (type == DT_UNKNOWN &&
      fstatat(dirfd(directory), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0) {
    type = IFTODT(file.st_mode);
  }
  return (type == DT_DIR ? TFP_FILE_IS_DIRECTORY : 0) | (type == DT_LNK ? TFP_FILE_IS_LINK : 0);
}

static tfp_code visit_entries(DIR *directory, const char *uri, tfp_entry_visitor visit,
                              void *context, tfp_status *status) {
  for (;;) {
    errno = 0;
    const struct dirent *entry = readdir(directory);
    if (entry == NULL) {
      return errno == 0 ? TFP_OK : posix_failure("list", uri, status);
    }
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
      TRY(visit(context, entry->d_name, entry_flags(directory, entry), status));
    }
  }
}

tfp_code posix_list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status) {
  const char *path = NULL;
  TRY(posix_path(uri, &path, status));
  DIR *directory = opendir(path);
  if (directory == NULL) {
    return posix_failure("list", uri, status);
  }
  tfp_code code = visit_entries(directory, uri, visit, context, status);
  closedir(directory);
  return code;
}

tfp_code posix_make_directory(const char *uri, tfp_status *status) {
  const char *path = NULL;
  TRY(posix_path(uri, &path, status));
  return mkdir(path, 0777) == 0 ? TFP_OK : posix_failure("make the directory", uri, status);
}

tfp_code posix_remove_directory(const char *uri, tfp_status *status) {
  const char *path = NULL;
  TRY(posix_path(uri, &path, status));
  if (rmdir(path) == 0) {
    return TFP_OK;
  }
  errno = errno == EEXIST ? ENOTEMPTY : errno;
  return posix_failure("remove the directory", uri, status);
}

tfp_code posix_remove_file(const char *uri, tfp_status *status) {
  const char *path = NULL;
  TRY(posix_path(uri, &path, status));
  return unlink(path) == 0 ? TFP_OK : posix_failure("remove", uri, status);
}

static bool have_one_parent(const char *one, const char *other) {
  const char *one_slash = strrchr(one, '/');
  const char *other_slash = strrchr(other, '/');
  if (one_slash == NULL || other_slash == NULL) {
    return one_slash == other_slash;
  }
  return one_slash - one == other_slash - other &&
         memcmp(one, other, (size_t)(one_slash - one)) == 0;
}

tfp_code posix_rename(const char *from, const char *to, tfp_status *status) {
  const char *from_path = NULL;
  const char *to_path = NULL;
  TRY(posix_path(from, &from_path, status));
  TRY(posix_path(to, &to_path, status));
  if (rename(from_path, to_path) != 0) {
    tfp_code code = posix_failure("rename", from, status);
    return host->fail(status, code, "%s (the new name is %s)", host->status_message(status), to);
  }
  if (!posix_sync_parent(to_path) ||
      (!have_one_parent(from_path, to_path) && !posix_sync_parent(from_path))) {
    return posix_failure("sync the renaming to", to, status);
  }
  return TFP_OK;
}
