#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)info;
  (void)kind;
  (void)walk;
  return remove(path);
}

static void remove_tree(void *path) {
  nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

const char *temp_folder(void) {
  const char *base = getenv("TMPDIR");
  char *path = test_format("%s/tfplug-test-XXXXXX", base != NULL ? base : "/tmp");
  if (mkdtemp(path) == NULL) {
    test_fail("cannot make %s: %s", path, strerror(errno));
  }
  return test_defer(remove_tree, path);
}

const char *source_path(const char *relative) {
  return path_in(SOURCE_ROOT, relative);
}

const char *path_in(const char *folder, const char *name) {
  return test_format("%s/%s", folder, name);
}

char *read_whole_file(const char *path, size_t *size) {
  struct stat info;
  FILE *file = stat(path, &info) == 0 ? fopen(path, "rb") : NULL;
  if (file == NULL) {
    test_fail("cannot read %s: %s", path, strerror(errno));
  }
  char *data = test_memory((size_t)info.st_size + 1, 1);
  size_t got = fread(data, 1, info.st_size, file);
  fclose(file);
  assert_int_equal(got, info.st_size);
  if (size != NULL) {
    *size = got;
  }
  return data;
}

void write_whole_file(const char *path, const void *data, size_t size) {
  for (const char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
    mkdir(test_format("%.*s", (int)(slash - path), path), 0777);
  }
  /* Emptying the file first would make some filesystems wait for the disk. */
  int file = open(path, O_WRONLY | O_CREAT, 0666);
  if (file < 0 || write(file, data, size) != (ssize_t)size || ftruncate(file, (off_t)size) != 0 ||
      close(file) != 0) {
    test_fail("cannot write %s: %s", path, strerror(errno));
  }
}

/* nftw passes no context. */
static const char *copy_source;
static const char *copy_target;

static int copy_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)info;
  (void)walk;
  if (kind == FTW_F) {
    size_t size;
    const char *data = read_whole_file(path, &size);
    write_whole_file(path_in(copy_target, path + strlen(copy_source)), data, size);
  }
  return 0;
}

const char *temp_copy(const char *folder) {
  copy_source = folder;
  copy_target = temp_folder();
  if (nftw(folder, copy_entry, OPEN_FOLDERS, 0) != 0) {
    test_fail("cannot copy %s: %s", folder, strerror(errno));
  }
  return copy_target;
}

bool plugin_is_built(const char *name) {
  assert_int_equal(access(BUILD_ROOT "/plugins.d/cpu.conf", F_OK), 0);
  return access(test_format(BUILD_ROOT "/plugins.d/%s.conf", name), F_OK) == 0;
}

void skip_without_plugin(const char *name) {
  if (!plugin_is_built(name)) {
    print_message("it needs the %s plugin\n", name);
    skip();
  }
}
