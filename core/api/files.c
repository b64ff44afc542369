/* The file calls of env.h and tfplug_files.h. A tfp_file is a tfp_reader. */
#include "api/internal.h"
#include "base/secrets.h"
#include "host/host.h"
#include "vfs/replacement.h"
#include "vfs/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <tfplug_files.h>
#include <unistd.h>

struct TF_WritableFileHandle {
  struct replacement file; /* with only a writer, for one that is written in place */
};

struct TF_StringStream {
  struct listing listing;
  size_t position;
};

static bool is_ready(const char *uri, TF_Status *status) {
  return api_enter(uri, "path", status) == TFP_OK && host_start(own_status(status)) == TFP_OK;
}

void TF_CreateDir(const char *path, TF_Status *status) {
  if (is_ready(path, status)) {
    vfs_make_directory(path, own_status(status));
  }
}

void TF_DeleteDir(const char *path, TF_Status *status) {
  if (is_ready(path, status)) {
    vfs_remove_directory(path, own_status(status));
  }
}

void TF_DeleteFile(const char *path, TF_Status *status) {
  if (is_ready(path, status)) {
    vfs_remove_file(path, own_status(status));
  }
}

void TF_DeleteRecursively(const char *path, int64_t *undeleted_files,
                          int64_t *undeleted_directories, TF_Status *status) {
  struct leftovers left = {.directories = 1};
  if (is_ready(path, status)) {
    vfs_remove_tree(path, &left, own_status(status));
  }
  *undeleted_files = left.files;
  *undeleted_directories = left.directories;
}

void TF_FileStat(const char *path, TF_FileStatistics *statistics, TF_Status *status) {
  tfp_file_info info;
  if (is_ready(path, status) && vfs_stat(path, &info, own_status(status)) == TFP_OK) {
    *statistics = (TF_FileStatistics){(int64_t)info.size, info.modified_ns,
                                      (info.flags & TFP_FILE_IS_DIRECTORY) != 0};
  }
}

void tfp_file_copy(const char *from, const char *to, tfp_progress progress, void *context,
                   TF_Status *status) {
  if (is_ready(from, status) && is_ready(to, status)) {
    vfs_copy_watched(from, to, (struct progress){progress, context}, own_status(status));
  }
}

void tfp_file_rename(const char *from, const char *to, TF_Status *status) {
  if (is_ready(from, status) && is_ready(to, status)) {
    vfs_rename(from, to, own_status(status));
  }
}

void tfp_file_mount(const char *uri, const void *data, size_t size, void (*release)(void *context),
                    void *context, TF_Status *status) {
  if (is_ready(uri, status)) {
    vfs_mount(uri, data, size, release, context, own_status(status));
  }
}

void tfp_hide_secrets(char *text) {
  secrets_hide(text);
}

tfp_file *tfp_file_open(const char *uri, TF_Status *status) {
  tfp_reader *reader = NULL;
  if (is_ready(uri, status)) {
    vfs_open(uri, &reader, own_status(status));
  }
  return (tfp_file *)reader;
}

int64_t tfp_file_size(const tfp_file *file) {
  return (int64_t)vfs_info((const tfp_reader *)file)->size;
}

size_t tfp_file_read(tfp_file *file, uint64_t offset, size_t size, void *to, TF_Status *status) {
  uint64_t count = 0;
  return api_enter(file, "file", status) == TFP_OK && vfs_read((tfp_reader *)file, offset, size, to,
                                                               &count, own_status(status)) == TFP_OK
             ? (size_t)count
             : 0;
}

void tfp_file_close(tfp_file *file) {
  vfs_close((tfp_reader *)file);
}

static TF_WritableFileHandle *open_for_writing(const char *uri, bool in_place, TF_Status *status) {
  if (!is_ready(uri, status)) {
    return NULL;
  }
  tfp_status *own = own_status(status);
  TF_WritableFileHandle *handle = calloc(1, sizeof *handle);
  if (handle == NULL) {
    status_no_memory(own);
  } else if ((in_place ? vfs_writer_open(uri, TFP_WRITE_REPLACE, &handle->file.writer, own)
                       : replacement_open(&handle->file, uri, own)) != TFP_OK) {
    tfp_file_discard(handle);
    return NULL;
  }
  return handle;
}

void TF_NewWritableFile(const char *path, TF_WritableFileHandle **file, TF_Status *status) {
  *file = open_for_writing(path, true, status);
}

TF_WritableFileHandle *tfp_file_replace(const char *uri, TF_Status *status) {
  return open_for_writing(uri, false, status);
}

void TF_AppendWritableFile(TF_WritableFileHandle *file, const char *data, size_t length,
                           TF_Status *status) {
  if (api_enter(file, "file", status) == TFP_OK) {
    vfs_writer_append(file->file.writer, data, length, own_status(status));
  }
}

void TF_FlushWritableFile(TF_WritableFileHandle *file, TF_Status *status) {
  if (api_enter(file, "file", status) == TFP_OK) {
    vfs_writer_flush(file->file.writer, own_status(status));
  }
}

void TF_SyncWritableFile(TF_WritableFileHandle *file, TF_Status *status) {
  if (api_enter(file, "file", status) == TFP_OK) {
    vfs_writer_sync(file->file.writer, own_status(status));
  }
}

void TF_CloseWritableFile(TF_WritableFileHandle *file, TF_Status *status) {
  if (api_enter(file, "file", status) == TFP_OK &&
      (file->file.uri == NULL || replacement_finish(&file->file, own_status(status)) == TFP_OK)) {
    replacement_commit(&file->file, own_status(status));
  }
  tfp_file_discard(file);
}

void tfp_file_discard(TF_WritableFileHandle *file) {
  if (file != NULL) {
    replacement_free(&file->file);
    free(file);
  }
}

typedef tfp_code (*lister)(const char *uri, struct listing *listing, tfp_status *status);

static TF_StringStream *stream_of(lister list, const char *uri, TF_Status *status) {
  TF_StringStream *stream = calloc(1, sizeof *stream);
  if (stream == NULL) {
    status_no_memory(api_status(status));
  } else if (is_ready(uri, status) && list(uri, &stream->listing, own_status(status)) != TFP_OK) {
    stream->listing.entries.count = 0;
  }
  return stream;
}

static tfp_code list_marking_directories(const char *uri, struct listing *listing,
                                         tfp_status *status) {
  TRY(vfs_children(uri, listing, status));
  for (size_t i = 0; i < listing->entries.count; i++) {
    struct listed *entry = &listing->entries.items[i];
    struct text name = {0};
    text_format(&name, "%s%s", entry->name, (entry->flags & TFP_FILE_IS_DIRECTORY) != 0 ? "/" : "");
    entry->name = text_keep(&name, &listing->arena);
    TRY(entry->name == NULL ? status_no_memory(status) : TFP_OK);
  }
  return TFP_OK;
}

TF_StringStream *TF_GetChildren(const char *path, TF_Status *status) {
  return stream_of(vfs_children, path, status);
}

TF_StringStream *tfp_file_list(const char *uri, TF_Status *status) {
  return stream_of(list_marking_directories, uri, status);
}

TF_StringStream *tfp_file_glob(const char *pattern, TF_Status *status) {
  return stream_of(vfs_glob, pattern, status);
}

bool TF_StringStreamNext(TF_StringStream *stream, const char **string) {
  bool has_more = stream != NULL && stream->position < stream->listing.entries.count;
  *string = has_more ? stream->listing.entries.items[stream->position++].name : NULL;
  return has_more;
}

void TF_StringStreamDone(TF_StringStream *stream) {
  if (stream != NULL) {
    listing_free(&stream->listing);
    free(stream);
  }
}

/* With a slash after it, to be freed. NULL if there is none. */
static char *temporary_directory(void) {
  const char *const choices[] = {secure_getenv("TEST_TMPDIR"), secure_getenv("TMPDIR"),
                                 secure_getenv("TMP"), "/tmp"};
  for (size_t i = 0; i < COUNT_OF(choices); i++) {
    char *path = choices[i] == NULL || choices[i][0] == '\0' ? NULL : vfs_join(choices[i], "");
    if (path != NULL && access(path, W_OK) == 0) {
      return path;
    }
    free(path);
  }
  return NULL;
}

TF_StringStream *TF_GetLocalTempDirectories(void) {
  TF_StringStream *stream = calloc(1, sizeof *stream);
  char *directory = temporary_directory();
  tfp_status ignored = {0};
  if (stream != NULL && directory != NULL) {
    listing_add(&stream->listing, directory, 0, &ignored);
  }
  status_clear(&ignored);
  free(directory);
  return stream;
}

char *TF_GetTempFileName(const char *extension) {
  const char *ending = extension != NULL ? extension : "";
  const char *dot = ending[0] != '\0' ? "." : "";
  char *directory = temporary_directory();
  char *path = NULL;
  if (directory == NULL || asprintf(&path, "%stfplug-XXXXXX%s%s", directory, dot, ending) < 0) {
    path = NULL;
  }
  free(directory);
  int file = path == NULL ? -1 : mkstemps(path, (int)(strlen(dot) + strlen(ending)));
  if (file < 0) {
    free(path);
    return NULL;
  }
  close(file);
  return path;
}
