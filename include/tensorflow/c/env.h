/* Files, time, threads and libraries. Every path may be a URI of an enabled filesystem plugin.
 *
 * Any call may come from any thread, but a file or stream is for one at a time. The codes are
 * TF_NOT_FOUND, TF_PERMISSION_DENIED, TF_FAILED_PRECONDITION for a directory in place of a file or
 * the reverse, and TF_UNIMPLEMENTED for what the filesystem cannot do. tfplug_files.h has more. */
#ifndef TENSORFLOW_C_ENV_H_
#define TENSORFLOW_C_ENV_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_file_statistics.h"
#include "tensorflow/c/tf_status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_WritableFileHandle TF_WritableFileHandle;
typedef struct TF_StringStream TF_StringStream;
typedef struct TF_Thread TF_Thread;

/* One level. TF_ALREADY_EXISTS. */
TF_CAPI_EXPORT void TF_CreateDir(const char *path, TF_Status *status);
/* TF_FAILED_PRECONDITION unless it is empty. */
TF_CAPI_EXPORT void TF_DeleteDir(const char *path, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteFile(const char *path, TF_Status *status);
/* Deletes all that it can, and follows no link. It counts what is left and reports the first
 * failure; a path that does not exist counts as one directory. */
TF_CAPI_EXPORT void TF_DeleteRecursively(const char *path, int64_t *undeleted_files,
                                         int64_t *undeleted_directories, TF_Status *status);
/* `length` is -1 for a stream whose end shows only when it is reached. */
TF_CAPI_EXPORT void TF_FileStat(const char *path, TF_FileStatistics *statistics, TF_Status *status);

/* Creates the file, or empties it. After a failure, each later call on the file repeats it. */
TF_CAPI_EXPORT void TF_NewWritableFile(const char *path, TF_WritableFileHandle **file,
                                       TF_Status *status);
TF_CAPI_EXPORT void TF_AppendWritableFile(TF_WritableFileHandle *file, const char *data,
                                          size_t length, TF_Status *status);
TF_CAPI_EXPORT void TF_FlushWritableFile(TF_WritableFileHandle *file, TF_Status *status);
/* Waits until the bytes would survive a power cut. An object store keeps them only from the close.
 */
TF_CAPI_EXPORT void TF_SyncWritableFile(TF_WritableFileHandle *file, TF_Status *status);
/* Frees the handle even if it fails. */
TF_CAPI_EXPORT void TF_CloseWritableFile(TF_WritableFileHandle *file, TF_Status *status);

/* The names in a directory, sorted. There is a stream to end even after a failure. */
TF_CAPI_EXPORT TF_StringStream *TF_GetChildren(const char *path, TF_Status *status);
/* The first that can be written of TEST_TMPDIR, TMPDIR, TMP and /tmp, with a slash after it. */
TF_CAPI_EXPORT TF_StringStream *TF_GetLocalTempDirectories(void);
/* False after the last. The strings last as long as the stream. */
TF_CAPI_EXPORT bool TF_StringStreamNext(TF_StringStream *stream, const char **string);
/* Accepts NULL. */
TF_CAPI_EXPORT void TF_StringStreamDone(TF_StringStream *stream);
/* Makes an empty file with a new name there, and gives its path, to be freed. NULL on failure. */
TF_CAPI_EXPORT char *TF_GetTempFileName(const char *extension);

/* Since 1970. */
TF_CAPI_EXPORT uint64_t TF_NowNanos(void);
TF_CAPI_EXPORT uint64_t TF_NowMicros(void);
TF_CAPI_EXPORT uint64_t TF_NowSeconds(void);

/* A size of 0 is the system's default. `numa_node` has no effect. */
typedef struct TF_ThreadOptions {
  size_t stack_size;
  size_t guard_size;
  int numa_node;
} TF_ThreadOptions;

TF_CAPI_EXPORT void TF_DefaultThreadOptions(TF_ThreadOptions *options);
/* NULL if it cannot start. */
TF_CAPI_EXPORT TF_Thread *TF_StartThread(const TF_ThreadOptions *options, const char *name,
                                         void (*work)(void *), void *argument);
/* Waits for the thread, and frees it. Accepts NULL. */
TF_CAPI_EXPORT void TF_JoinThread(TF_Thread *thread);

/* dlopen and dlsym, for libraries that are no plugins. NULL with TF_NOT_FOUND. */
TF_CAPI_EXPORT void *TF_LoadSharedLibrary(const char *name, TF_Status *status);
TF_CAPI_EXPORT void *TF_GetSymbolFromLibrary(void *library, const char *name, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
