/* A filesystem plugin for TensorFlow: shelf://HOST/PATH is the local file /PATH. */
#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tensorflow/c/experimental/filesystem/filesystem_interface.h>
#include <unistd.h>

enum { MOST_CHILDREN = 64 };

static bool report(bool succeeded, TF_Status *status) {
  TF_Code code = errno == ENOENT   ? TF_NOT_FOUND
                 : errno == EEXIST ? TF_ALREADY_EXISTS
                                   : TF_FAILED_PRECONDITION;
  TF_SetStatus(status, succeeded ? TF_OK : code, succeeded ? "" : "the shelf refuses");
  return succeeded;
}

static void close_reader(TF_RandomAccessFile *file) {
  fclose(file->plugin_file);
}

static int64_t read_part(const TF_RandomAccessFile *file, uint64_t offset, size_t size, char *to,
                         TF_Status *status) {
  ssize_t count = pread(fileno(file->plugin_file), to, size, (off_t)offset);
  if (report(count >= 0, status) && (size_t)count < size) {
    TF_SetStatus(status, TF_OUT_OF_RANGE, "the file ends");
  }
  return count;
}

static void close_writer(TF_WritableFile *file) {
  fclose(file->plugin_file);
}

static void append(const TF_WritableFile *file, const char *from, size_t size, TF_Status *status) {
  report(fwrite(from, 1, size, file->plugin_file) == size, status);
}

static void flush(const TF_WritableFile *file, TF_Status *status) {
  report(fflush(file->plugin_file) == 0, status);
}

static void init(TF_Filesystem *filesystem, TF_Status *status) {
  filesystem->plugin_filesystem = malloc(1);
  report(true, status);
}

static void cleanup(TF_Filesystem *filesystem) {
  free(filesystem->plugin_filesystem);
}

/* Each slot checks that it is given what `init` made, and a path that has been tidied. */
static bool is_in_order(const TF_Filesystem *filesystem, const char *path) {
  errno = EINVAL;
  return filesystem->plugin_filesystem != NULL && strstr(path, "//") == NULL &&
         strstr(path, "/../") == NULL && strstr(path, "/./") == NULL;
}

static FILE *open_file(const TF_Filesystem *filesystem, const char *path, const char *mode,
                       TF_Status *status) {
  FILE *file = is_in_order(filesystem, path) ? fopen(path, mode) : NULL;
  report(file != NULL, status);
  return file;
}

static void open_reader(const TF_Filesystem *filesystem, const char *path,
                        TF_RandomAccessFile *file, TF_Status *status) {
  file->plugin_file = open_file(filesystem, path, "r", status);
}

static void open_writer(const TF_Filesystem *filesystem, const char *path, TF_WritableFile *file,
                        TF_Status *status) {
  file->plugin_file = open_file(filesystem, path, "w", status);
}

static void open_appender(const TF_Filesystem *filesystem, const char *path, TF_WritableFile *file,
                          TF_Status *status) {
  file->plugin_file = open_file(filesystem, path, "a", status);
}

static void create_dir(const TF_Filesystem *filesystem, const char *path, TF_Status *status) {
  report(is_in_order(filesystem, path) && mkdir(path, 0700) == 0, status);
}

static void delete_entry(const TF_Filesystem *filesystem, const char *path, TF_Status *status) {
  report(is_in_order(filesystem, path) && remove(path) == 0, status);
}

static void rename_file(const TF_Filesystem *filesystem, const char *from, const char *to,
                        TF_Status *status) {
  report(is_in_order(filesystem, from) && rename(from, to) == 0, status);
}

static void stat_path(const TF_Filesystem *filesystem, const char *path, TF_FileStatistics *stats,
                      TF_Status *status) {
  struct stat info = {0};
  report(is_in_order(filesystem, path) && stat(path, &info) == 0, status);
  *stats = (TF_FileStatistics){info.st_size, info.st_mtime * 1000000000, S_ISDIR(info.st_mode)};
}

static void path_exists(const TF_Filesystem *filesystem, const char *path, TF_Status *status) {
  TF_FileStatistics stats;
  stat_path(filesystem, path, &stats, status);
}

static bool is_directory(const TF_Filesystem *filesystem, const char *path, TF_Status *status) {
  TF_FileStatistics stats;
  stat_path(filesystem, path, &stats, status);
  return stats.is_directory;
}

static int64_t file_size(const TF_Filesystem *filesystem, const char *path, TF_Status *status) {
  TF_FileStatistics stats;
  stat_path(filesystem, path, &stats, status);
  return stats.length;
}

static int get_children(const TF_Filesystem *filesystem, const char *path, char ***names,
                        TF_Status *status) {
  DIR *directory = is_in_order(filesystem, path) ? opendir(path) : NULL;
  report(directory != NULL, status);
  if (directory == NULL) {
    return -1;
  }
  int count = 0;
  *names = calloc(MOST_CHILDREN, sizeof **names);
  for (struct dirent *entry; count < MOST_CHILDREN && (entry = readdir(directory)) != NULL;) {
    if (entry->d_name[0] != '.') {
      (*names)[count++] = strdup(entry->d_name);
    }
  }
  closedir(directory);
  return count;
}

/* For rack://PATH, which has no host. */
static char *translate_rack(const TF_Filesystem *filesystem, const char *uri) {
  (void)filesystem;
  return strdup(uri + strlen("rack:/"));
}

static void *heap_copy(const void *table, size_t size) {
  return memcpy(malloc(size), table, size);
}

static void describe(TF_FilesystemPluginOps *scheme, const char *name,
                     const TF_FilesystemOps *ops) {
  TF_SetFilesystemVersionMetadata(scheme);
  scheme->scheme = strdup(name);
  scheme->filesystem_ops = heap_copy(ops, sizeof *ops);
  scheme->random_access_file_ops =
      heap_copy(&(TF_RandomAccessFileOps){close_reader, read_part}, sizeof(TF_RandomAccessFileOps));
  if (ops->new_writable_file != NULL) {
    TF_WritableFileOps writer = {
        .cleanup = close_writer, .append = append, .flush = flush, .close = flush};
    scheme->writable_file_ops = heap_copy(&writer, sizeof writer);
  }
}

void TF_InitPlugin(TF_FilesystemPluginInfo *info) {
  *info = (TF_FilesystemPluginInfo){2, calloc(2, sizeof *info->ops), malloc, free};
  describe(&info->ops[0], "shelf",
           &(TF_FilesystemOps){
               .init = init,
               .cleanup = cleanup,
               .new_random_access_file = open_reader,
               .new_writable_file = open_writer,
               .new_appendable_file = open_appender,
               .create_dir = create_dir,
               .delete_file = delete_entry,
               .delete_dir = delete_entry,
               .rename_file = rename_file,
               .path_exists = path_exists,
               .stat = stat_path,
               .get_children = get_children,
           });
  /* Read-only, and without `stat`. */
  describe(&info->ops[1], "rack",
           &(TF_FilesystemOps){
               .init = init,
               .cleanup = cleanup,
               .new_random_access_file = open_reader,
               .path_exists = path_exists,
               .is_directory = is_directory,
               .get_file_size = file_size,
               .translate_name = translate_rack,
           });
}
