/* Filesystems, and the services by which a plugin reaches any of them.
 *
 * A URI is "SCHEME://REST" or a plain path, whose scheme is "". Schemes match in any letter case.
 * A filesystem gets the whole URI as the user wrote it: the host neither decodes nor tidies it, and
 * names a directory's child by appending a slash and the name.
 *
 * Every failure's message names the URI, from which the host removes any password and query.
 * These codes mean the same in all slots:
 *
 *   NOT_FOUND             the file, or the directory that should hold it, does not exist
 *   FAILED_PRECONDITION   a directory where a file is needed, or the reverse
 *   PERMISSION_DENIED     UNAUTHENTICATED     RESOURCE_EXHAUSTED, for a full disk or quota
 *   UNAVAILABLE           a passing fault that outlasted the filesystem's own retries */
#ifndef TF_PLUGIN_FILESYSTEM_H
#define TF_PLUGIN_FILESYSTEM_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a filesystem can do beyond reading. Slots that it fills declare the rest. */
enum {
  /* A directory exists even while it is empty, and must exist before a file is made in it. Without
   * this flag it is only a prefix that files share. */
  TFP_FILESYSTEM_DIRECTORIES = 1 << 0,
  /* `writer_open` takes TFP_WRITE_APPEND. */
  TFP_FILESYSTEM_APPENDS = 1 << 1,
  /* `rename` replaces its target in one step, even if the process is killed. */
  TFP_FILESYSTEM_ATOMIC_RENAME = 1 << 2,
  /* What a writer wrote appears all at once, when `writer_close` succeeds. */
  TFP_FILESYSTEM_ATOMIC_WRITE = 1 << 3,
  /* "SCHEME://" and an absolute path make a URI that reaches no other machine. `tfplug conform` can
   * then choose a place to work in by itself. */
  TFP_FILESYSTEM_LOCAL_PATHS = 1 << 4
};

enum {
  TFP_FILE_IS_DIRECTORY = 1 << 0,
  /* From `list` only: a symbolic link. Whatever it points to, it counts as a file there. */
  TFP_FILE_IS_LINK = 1 << 1,
  /* Reading bytes a second time is slow or impossible: read forwards, and keep what you need. */
  TFP_FILE_READ_ONCE = 1 << 2,
  /* Reads may be anywhere, but a jump costs a round trip or much decoding. The host then reads a
   * model's weights at once, and not when each is needed. */
  TFP_FILE_COSTLY = 1 << 3
};

/* The size of a stream whose end shows only when it is reached. */
#define TFP_UNKNOWN_FILE_SIZE UINT64_MAX

/* The caller zeroes it and sets `struct_size`; the callee fills the fields that fit. */
typedef struct tfp_file_info {
  uint32_t struct_size;
  uint32_t flags;
  uint64_t size;       /* in bytes, or TFP_UNKNOWN_FILE_SIZE */
  int64_t modified_ns; /* since 1970; 0 if unknown */
  /* Changes when the contents do, as far as the filesystem can tell. 0 if it cannot tell. */
  uint64_t change_token;
} tfp_file_info;
#define TFP_FILE_INFO_SIZE TFP_SIZE_THROUGH(tfp_file_info, change_token)

typedef int32_t tfp_write_mode;
enum {
  TFP_WRITE_REPLACE = 0, /* creates the file, or empties it */
  TFP_WRITE_APPEND = 1   /* creates the file, or adds to its end */
};

/* Is told of one entry, whose `flags` are TFP_FILE_IS_*. It may use any filesystem. A failure ends
 * the listing, which returns that code. */
typedef tfp_code (*tfp_entry_visitor)(void *context, const char *name, uint32_t flags,
                                      tfp_status *status);

/* Static. `reader` and `writer` are the filesystem's own pointers. A reader serves many threads at
 * once, a writer one at a time. A missing optional slot answers UNIMPLEMENTED unless its comment
 * gives a default. */
typedef struct tfp_filesystem {
  uint32_t struct_size;
  /* Mandatory. "" for plain paths, or a lower-case letter and then letters, digits, '+', '-' and
   * '.'. A plugin offers one table for each of its schemes. */
  const char *scheme;
  uint32_t flags;

  /* Mandatory. Follows links. */
  tfp_code (*stat)(const char *uri, tfp_file_info *info, tfp_status *status);

  /* Mandatory. `info` describes the contents that this reader will give. */
  tfp_code (*reader_open)(const char *uri, void **reader, tfp_file_info *info, tfp_status *status);
  /* Mandatory. Reads `size` bytes, which is above 0, and stores how many in `count`: fewer only
   * where the file ends, and 0 at or past its end. A fault is never reported as the end. DATA_LOSS
   * if the contents that `reader_open` described have changed or are damaged. */
  tfp_code (*reader_read)(void *reader, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                          tfp_status *status);
  /* Mandatory. */
  void (*reader_close)(void *reader);

  /* These four together, or none: without them the filesystem is read-only. */
  tfp_code (*writer_open)(const char *uri, tfp_write_mode mode, void **writer, tfp_status *status);
  /* Takes all of the bytes, or fails. After a failure the host only discards the writer. */
  tfp_code (*writer_append)(void *writer, const void *from, uint64_t size, tfp_status *status);
  /* Completes the file. Frees the writer even if it fails. */
  tfp_code (*writer_close)(void *writer, tfp_status *status);
  /* Frees the writer without completing the file. With TFP_FILESYSTEM_ATOMIC_WRITE that leaves no
   * trace; otherwise part of the bytes may remain. */
  void (*writer_discard)(void *writer);
  /* Optional. Hands buffered bytes on, as far as the format allows. The default does nothing. */
  tfp_code (*writer_flush)(void *writer, tfp_status *status);
  /* Optional. Flushes, and waits until the bytes would survive a power cut. The default flushes. */
  tfp_code (*writer_sync)(void *writer, tfp_status *status);

  /* Optional. Visits each entry of a directory once, in any order, without "." and "..". */
  tfp_code (*list)(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status);
  /* Optional. Makes one level. ALREADY_EXISTS if anything has that name. On a writable filesystem
   * without TFP_FILESYSTEM_DIRECTORIES, the default does nothing. */
  tfp_code (*make_directory)(const char *uri, tfp_status *status);
  /* Optional. FAILED_PRECONDITION unless it is empty. The default is as for `make_directory`. */
  tfp_code (*remove_directory)(const char *uri, tfp_status *status);
  /* Optional. Removes a link itself, not its target. */
  tfp_code (*remove_file)(const char *uri, tfp_status *status);

  /* Optional. Both URIs name files, and `to` is replaced. The host calls a slot only if the tables
   * of both schemes hold the same function there. Otherwise, or after UNIMPLEMENTED, it copies by
   * reading and writing, and renames by copying and removing. */
  tfp_code (*rename)(const char *from, const char *to, tfp_status *status);
  tfp_code (*copy)(const char *from, const char *to, tfp_status *status);

  /* Optional, for one that wraps others: its flags for this URI. The default gives `flags`. */
  tfp_code (*abilities)(const char *uri, uint32_t *flags, tfp_status *status);
  /* Optional. Makes the file, or replaces it, with bytes that stay where they are. After a success
   * it calls `release`, unless that is NULL, once neither the name nor a reader needs them. */
  tfp_code (*mount)(const char *uri, const void *data, uint64_t size,
                    void (*release)(void *context), void *context, tfp_status *status);
} tfp_filesystem;
#define TFP_FILESYSTEM_SIZE TFP_SIZE_THROUGH(tfp_filesystem, mount)

/* Open files of the host's. A reader serves many threads at once, a writer one at a time. */
typedef struct tfp_reader tfp_reader;
typedef struct tfp_writer tfp_writer;

/* Any URI, for kernels and for filesystems that wrap others. Each does what the tfp_filesystem slot
 * of its name does, with the defaults applied. A scheme that no plugin has is UNIMPLEMENTED; one
 * whose plugin is off or broken is FAILED_PRECONDITION. */
typedef struct tfp_file_services {
  uint32_t struct_size;

  /* The TFP_FILESYSTEM_* flags of the filesystem that serves the URI. */
  tfp_code (*abilities)(const char *uri, uint32_t *flags, tfp_status *status);
  tfp_code (*stat)(const char *uri, tfp_file_info *info, tfp_status *status);

  /* `info` may be NULL, and `size` 0. */
  tfp_code (*reader_open)(const char *uri, tfp_reader **reader, tfp_file_info *info,
                          tfp_status *status);
  tfp_code (*reader_read)(tfp_reader *reader, uint64_t offset, uint64_t size, void *to,
                          uint64_t *count, tfp_status *status);
  /* Accepts NULL. */
  void (*reader_close)(tfp_reader *reader);

  /* Once a call on a writer has failed, all later ones repeat that failure. */
  tfp_code (*writer_open)(const char *uri, tfp_write_mode mode, tfp_writer **writer,
                          tfp_status *status);
  tfp_code (*writer_append)(tfp_writer *writer, const void *from, uint64_t size,
                            tfp_status *status);
  tfp_code (*writer_close)(tfp_writer *writer, tfp_status *status);
  /* Accepts NULL. */
  void (*writer_discard)(tfp_writer *writer);
  tfp_code (*writer_flush)(tfp_writer *writer, tfp_status *status);
  tfp_code (*writer_sync)(tfp_writer *writer, tfp_status *status);

  tfp_code (*list)(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status);
  tfp_code (*make_directory)(const char *uri, tfp_status *status);
  tfp_code (*remove_directory)(const char *uri, tfp_status *status);
  tfp_code (*remove_file)(const char *uri, tfp_status *status);

  /* The two URIs may belong to different filesystems. */
  tfp_code (*rename)(const char *from, const char *to, tfp_status *status);
  tfp_code (*copy)(const char *from, const char *to, tfp_status *status);
} tfp_file_services;
#define TFP_FILE_SERVICES_SIZE TFP_SIZE_THROUGH(tfp_file_services, copy)

#ifdef __cplusplus
}
#endif

#endif
