#include "foreign/files.h"

#include "foreign/client.h"
#include "vfs/route.h"
#include "vfs/vfs.h"

#include <stdlib.h>
#include <string.h>

/* A URI, as the plugin that serves it wants it spelled. */
struct place {
  const struct filesystem *filesystem;
  const TF_FilesystemOps *ops;
  const char *uri;
  char *path;
};

/* Resolves ".", ".." and doubled slashes in place, in a path that starts with a slash. */
static void tidy_path(char *path) {
  size_t size = 0;
  for (const char *part = path; *(part += strspn(part, "/")) != '\0';) {
    size_t length = strcspn(part, "/");
    if (length == 2 && strncmp(part, "..", 2) == 0) {
      const char *slash = memrchr(path, '/', size);
      size = slash == NULL ? 0 : (size_t)(slash - path);
    } else if (length != 1 || part[0] != '.') {
      path[size++] = '/';
      memmove(path + size, part, length);
      size += length;
    }
    part += length;
  }
  path[size > 0 ? size : 1] = '\0';
}

/* To be freed. NULL if memory ran out. */
static char *translate(const struct filesystem *filesystem, const char *uri) {
  if (filesystem->ops.translate_name != NULL) {
    char *theirs = filesystem->ops.translate_name(&filesystem->theirs, uri);
    char *path = theirs == NULL ? NULL : strdup(theirs);
    if (theirs != NULL) {
      filesystem->free(theirs);
    }
    return path;
  }
  size_t scheme_size = strlen(filesystem->scheme);
  const char *start = scheme_size == 0 ? uri : strchr(uri + scheme_size + strlen("://"), '/');
  char *path = strdup(start != NULL ? start : "/");
  if (path != NULL && path[0] == '/') {
    tidy_path(path);
  }
  return path;
}

static tfp_code stat_uri(const char *uri, tfp_file_info *info, tfp_status *status);

/* A slot takes no argument that could tell whose it is, but the scheme of the table in force lies
 * inside its filesystem. Call place_close whatever the outcome. */
static tfp_code place_open(struct place *place, const char *uri, tfp_status *status) {
  *place = (struct place){.uri = uri};
  const tfp_filesystem *table = NULL;
  TRY(route(uri, &table, status));
  if (table->stat != stat_uri) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "another plugin has taken over its scheme");
  }
  place->filesystem =
      (const struct filesystem *)(table->scheme - offsetof(struct filesystem, scheme));
  place->ops = &place->filesystem->ops;
  place->path = translate(place->filesystem, uri);
  return place->path == NULL ? status_no_memory(status) : TFP_OK;
}

/* Returns `code`, and makes a failure name the URI. */
static tfp_code name_uri(const char *uri, tfp_code code, tfp_status *status) {
  if (code != TFP_OK && strstr(status_message(status), uri) == NULL) {
    status_add_context(status, "%s", uri);
  }
  return code;
}

static tfp_code place_close(struct place *place, tfp_code code, tfp_status *status) {
  free(place->path);
  return name_uri(place->uri, code, status);
}

static tfp_code unsupported(const struct place *place, const char *action, tfp_status *status) {
  route_unsupported(&place->filesystem->table, action, place->uri, status);
  return TFP_UNIMPLEMENTED;
}

static tfp_code stat_piecemeal(const struct place *place, tfp_file_info *info, tfp_status *status) {
  const TF_Filesystem *theirs = &place->filesystem->theirs;
  if (place->ops->path_exists == NULL) {
    return unsupported(place, "examine", status);
  }
  TRY(CLIENT_CALL(status, place->ops->path_exists, theirs, place->path));
  /* Some answer "no" with a failure. */
  if (place->ops->is_directory != NULL &&
      place->ops->is_directory(theirs, place->path, client_status(status)) &&
      status->code == TFP_OK) {
    info->flags = TFP_FILE_IS_DIRECTORY;
    return TFP_OK;
  }
  status_clear(status);
  info->size =
      place->ops->get_file_size == NULL
          ? TFP_UNKNOWN_FILE_SIZE
          : (uint64_t)place->ops->get_file_size(theirs, place->path, client_status(status));
  return status->code;
}

static tfp_code stat_place(const struct place *place, tfp_file_info *info, tfp_status *status) {
  if (place->ops->stat == NULL) {
    return stat_piecemeal(place, info, status);
  }
  TF_FileStatistics stats = {0};
  TRY(CLIENT_CALL(status, place->ops->stat, &place->filesystem->theirs, place->path, &stats));
  info->flags = stats.is_directory ? TFP_FILE_IS_DIRECTORY : 0;
  info->size = stats.length < 0 ? TFP_UNKNOWN_FILE_SIZE : (uint64_t)stats.length;
  info->modified_ns = stats.mtime_nsec;
  return TFP_OK;
}

static tfp_code stat_uri(const char *uri, tfp_file_info *info, tfp_status *status) {
  struct place place;
  tfp_code code = place_open(&place, uri, status);
  return place_close(&place, code == TFP_OK ? stat_place(&place, info, status) : code, status);
}

struct file {
  const struct filesystem *filesystem;
  TF_RandomAccessFile reader;
  TF_WritableFile writer;
  char uri[];
};

static tfp_code open_reader(const struct place *place, struct file *file, tfp_file_info *info,
                            tfp_status *status) {
  if (place->ops->new_random_access_file == NULL || place->filesystem->reader_ops.read == NULL) {
    return unsupported(place, "read", status);
  }
  tfp_code code = stat_place(place, info, status);
  if (code == TFP_UNIMPLEMENTED) {
    info->size = TFP_UNKNOWN_FILE_SIZE;
  } else if (code != TFP_OK) {
    return code;
  }
  return CLIENT_CALL(status, place->ops->new_random_access_file, &place->filesystem->theirs,
                     place->path, &file->reader);
}

static tfp_code open_writer(const struct place *place, struct file *file, tfp_write_mode mode,
                            tfp_status *status) {
  void (*open)(const TF_Filesystem *, const char *, TF_WritableFile *, TF_Status *) =
      mode == TFP_WRITE_APPEND ? place->ops->new_appendable_file : place->ops->new_writable_file;
  if (open == NULL) {
    return unsupported(place, mode == TFP_WRITE_APPEND ? "append to" : "write", status);
  }
  return CLIENT_CALL(status, open, &place->filesystem->theirs, place->path, &file->writer);
}

/* For reading if there is an `info`, and otherwise for writing. */
static tfp_code open_file(const char *uri, tfp_file_info *info, tfp_write_mode mode, void **opened,
                          tfp_status *status) {
  size_t size = strlen(uri) + 1;
  struct file *file = calloc(1, sizeof *file + size);
  if (file == NULL) {
    return status_no_memory(status);
  }
  memcpy(file->uri, uri, size);
  struct place place;
  tfp_code code = place_open(&place, uri, status);
  if (code == TFP_OK) {
    file->filesystem = place.filesystem;
    code = info != NULL ? open_reader(&place, file, info, status)
                        : open_writer(&place, file, mode, status);
  }
  if (code == TFP_OK) {
    *opened = file;
  } else {
    free(file);
  }
  return place_close(&place, code, status);
}

static tfp_code reader_open(const char *uri, void **reader, tfp_file_info *info,
                            tfp_status *status) {
  return open_file(uri, info, TFP_WRITE_REPLACE, reader, status);
}

static tfp_code reader_read(void *reader, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                            tfp_status *status) {
  const struct file *file = reader;
  *count = 0;
  for (bool ended = false; !ended && *count < size;) {
    uint64_t left = size - *count;
    int64_t got = file->filesystem->reader_ops.read(&file->reader, offset + *count, left,
                                                    (char *)to + *count, client_status(status));
    if (status->code != TFP_OK && status->code != TFP_OUT_OF_RANGE) {
      return name_uri(file->uri, status->code, status);
    }
    if (got < 0 ? status->code == TFP_OK : (uint64_t)got > left) {
      return FAIL(status, TFP_INTERNAL, "%s: its plugin reports an impossible count of bytes",
                  file->uri);
    }
    ended = status->code == TFP_OUT_OF_RANGE || got == 0;
    *count += got < 0 ? 0 : (uint64_t)got;
  }
  status_clear(status);
  return TFP_OK;
}

static void reader_close(void *reader) {
  struct file *file = reader;
  file->filesystem->reader_ops.cleanup(&file->reader);
  free(file);
}

static tfp_code writer_open(const char *uri, tfp_write_mode mode, void **writer,
                            tfp_status *status) {
  return open_file(uri, NULL, mode, writer, status);
}

static tfp_code writer_append(void *writer, const void *from, uint64_t size, tfp_status *status) {
  const struct file *file = writer;
  return name_uri(
      file->uri,
      CLIENT_CALL(status, file->filesystem->writer_ops.append, &file->writer, from, size), status);
}

static tfp_code tell_writer(const struct file *file,
                            void (*slot)(const TF_WritableFile *, TF_Status *),
                            tfp_status *status) {
  return slot == NULL ? TFP_OK
                      : name_uri(file->uri, CLIENT_CALL(status, slot, &file->writer), status);
}

static tfp_code writer_flush(void *writer, tfp_status *status) {
  const struct file *file = writer;
  return tell_writer(file, file->filesystem->writer_ops.flush, status);
}

static tfp_code writer_sync(void *writer, tfp_status *status) {
  const struct file *file = writer;
  const TF_WritableFileOps *ops = &file->filesystem->writer_ops;
  return tell_writer(file, ops->sync != NULL ? ops->sync : ops->flush, status);
}

static void writer_discard(void *writer) {
  struct file *file = writer;
  file->filesystem->writer_ops.cleanup(&file->writer);
  free(file);
}

static tfp_code writer_close(void *writer, tfp_status *status) {
  const struct file *file = writer;
  tfp_code code = tell_writer(file, file->filesystem->writer_ops.close, status);
  writer_discard(writer);
  return code;
}

/* The plugin gives only names. Stores of objects end those of directories with a slash. */
static tfp_code visit_child(const char *uri, char *name, tfp_entry_visitor visit, void *context,
                            tfp_status *status) {
  tfp_file_info info = {TFP_FILE_INFO_SIZE};
  size_t size = strlen(name);
  if (size > 0 && name[size - 1] == '/') {
    name[size - 1] = '\0';
    info.flags = TFP_FILE_IS_DIRECTORY;
  }
  if (name[0] == '\0' || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
    return TFP_OK;
  }
  if (info.flags == 0) {
    char *child = vfs_join(uri, name);
    tfp_code code = child == NULL ? status_no_memory(status) : stat_uri(child, &info, status);
    free(child);
    /* A dangling link, or a file that has just gone, still counts as a file. */
    if (code != TFP_OK && code != TFP_NOT_FOUND && code != TFP_UNIMPLEMENTED) {
      return code;
    }
    status_clear(status);
  }
  return visit(context, name, info.flags, status);
}

static tfp_code list_place(const struct place *place, tfp_entry_visitor visit, void *context,
                           tfp_status *status) {
  char **names = NULL;
  int count = place->ops->get_children(&place->filesystem->theirs, place->path, &names,
                                       client_status(status));
  TRY(status->code);
  tfp_code code = TFP_OK;
  for (int i = 0; i < count; i++) {
    code = code == TFP_OK ? visit_child(place->uri, names[i], visit, context, status) : code;
    place->filesystem->free(names[i]);
  }
  if (names != NULL) {
    place->filesystem->free(names);
  }
  return code;
}

static tfp_code list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status) {
  struct place place;
  tfp_code code = place_open(&place, uri, status);
  return place_close(&place, code == TFP_OK ? list_place(&place, visit, context, status) : code,
                     status);
}

/* `slot` is the offset of one in TF_FilesystemOps that takes one path. */
static tfp_code change(const char *uri, size_t slot, tfp_status *status) {
  struct place place;
  tfp_code code = place_open(&place, uri, status);
  if (code == TFP_OK) {
    void (*function)(const TF_Filesystem *, const char *, TF_Status *) = NULL;
    memcpy(&function, (const char *)place.ops + slot, sizeof function);
    code = CLIENT_CALL(status, function, &place.filesystem->theirs, place.path);
  }
  return place_close(&place, code, status);
}

static tfp_code make_directory(const char *uri, tfp_status *status) {
  return change(uri, offsetof(TF_FilesystemOps, create_dir), status);
}

static tfp_code remove_directory(const char *uri, tfp_status *status) {
  return change(uri, offsetof(TF_FilesystemOps, delete_dir), status);
}

static tfp_code remove_file(const char *uri, tfp_status *status) {
  return change(uri, offsetof(TF_FilesystemOps, delete_file), status);
}

static tfp_code transfer(const char *from, const char *to, bool renames, tfp_status *status) {
  struct place source;
  struct place target = {0};
  tfp_code code = place_open(&source, from, status);
  if (code == TFP_OK) {
    code = place_open(&target, to, status);
  }
  /* Between two filesystems, the host does it. */
  if (code == TFP_OK && source.filesystem != target.filesystem) {
    code = unsupported(&source, "move data to another scheme from", status);
  }
  if (code == TFP_OK) {
    code = CLIENT_CALL(status, renames ? source.ops->rename_file : source.ops->copy_file,
                       &source.filesystem->theirs, source.path, target.path);
  }
  free(target.path);
  return place_close(&source, code, status);
}

static tfp_code rename_file(const char *from, const char *to, tfp_status *status) {
  return transfer(from, to, true, status);
}

static tfp_code copy_file(const char *from, const char *to, tfp_status *status) {
  return transfer(from, to, false, status);
}

void filesystem_fill_table(struct filesystem *filesystem) {
  const TF_FilesystemOps *ops = &filesystem->ops;
  tfp_filesystem *table = &filesystem->table;
  *table = (tfp_filesystem){
      .struct_size = TFP_FILESYSTEM_SIZE,
      .scheme = filesystem->scheme,
      .flags = ops->create_dir != NULL ? TFP_FILESYSTEM_DIRECTORIES : 0,
      .stat = stat_uri,
      .reader_open = reader_open,
      .reader_read = reader_read,
      .reader_close = reader_close,
      .list = ops->get_children != NULL ? list : NULL,
      .make_directory = ops->create_dir != NULL ? make_directory : NULL,
      .remove_directory = ops->delete_dir != NULL ? remove_directory : NULL,
      .remove_file = ops->delete_file != NULL ? remove_file : NULL,
      .rename = ops->rename_file != NULL ? rename_file : NULL,
      .copy = ops->copy_file != NULL ? copy_file : NULL,
  };
  if (filesystem->writer_ops.append != NULL) {
    table->flags |= ops->new_appendable_file != NULL ? TFP_FILESYSTEM_APPENDS : 0;
    table->writer_open = writer_open;
    table->writer_append = writer_append;
    table->writer_close = writer_close;
    table->writer_discard = writer_discard;
    table->writer_flush = writer_flush;
    table->writer_sync = writer_sync;
  }
}
