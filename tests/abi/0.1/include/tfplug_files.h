/* What tensorflow/c/env.h lacks. Its conventions and codes hold here too. */
#ifndef TFPLUG_FILES_H
#define TFPLUG_FILES_H

#include <tensorflow/c/env.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A file that is open for reading. Several threads may read it at once. */
typedef struct tfp_file tfp_file;

/* NULL on failure. */
TF_CAPI_EXPORT tfp_file *tfp_file_open(const char *uri, TF_Status *status);
/* As it was when the file was opened. -1 if the end shows only when it is reached. */
TF_CAPI_EXPORT int64_t tfp_file_size(const tfp_file *file);
/* Returns how many bytes it read, which is fewer than `size` only where the file ends, and 0 after
 * a failure. TF_DATA_LOSS if the file has changed since it was opened. */
TF_CAPI_EXPORT size_t tfp_file_read(tfp_file *file, uint64_t offset, size_t size, void *to,
                                    TF_Status *status);
/* Accepts NULL. */
TF_CAPI_EXPORT void tfp_file_close(tfp_file *file);

/* Like TF_NewWritableFile, but any old file stays whole until TF_CloseWritableFile succeeds. */
TF_CAPI_EXPORT TF_WritableFileHandle *tfp_file_replace(const char *uri, TF_Status *status);
/* Frees the handle without completing the file. Accepts NULL. */
TF_CAPI_EXPORT void tfp_file_discard(TF_WritableFileHandle *file);

/* `total` is UINT64_MAX if it is unknown. */
typedef void (*tfp_progress)(void *context, uint64_t done, uint64_t total);
/* Each replaces `to`, which may be on another filesystem, or leaves it as it was. `progress` may be
 * NULL, and is not called if the filesystem makes the copy by itself. */
TF_CAPI_EXPORT void tfp_file_copy(const char *from, const char *to, tfp_progress progress,
                                  void *context, TF_Status *status);
TF_CAPI_EXPORT void tfp_file_rename(const char *from, const char *to, TF_Status *status);

/* Like TF_GetChildren, with a slash after the name of each directory. A link is no directory. */
TF_CAPI_EXPORT TF_StringStream *tfp_file_list(const char *uri, TF_Status *status);
/* The URIs that match, sorted, which may be none. `*`, `?` and `[...]` stand for parts of one name,
 * and a backslash takes their meaning away. There is a stream to end even after a failure. */
TF_CAPI_EXPORT TF_StringStream *tfp_file_glob(const char *pattern, TF_Status *status);

/* Makes the caller's bytes a file under ram://, without a copy. They must not change until
 * `release`, which may be NULL, is called: on any thread, once the file has been deleted or
 * replaced and nothing reads it any more. After a failure it is not called. */
TF_CAPI_EXPORT void tfp_file_mount(const char *uri, const void *data, size_t size,
                                   void (*release)(void *context), void *context,
                                   TF_Status *status);

/* Removes the logins and queries of URIs from a text, as the library does from its messages. */
TF_CAPI_EXPORT void tfp_hide_secrets(char *text);

#ifdef __cplusplus
}
#endif

#endif
