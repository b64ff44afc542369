/* Filesystems: what a library that defines TF_InitPlugin fills in.
 *
 * All memory that a plugin hands over comes from its `plugin_memory_allocate`, and the host frees
 * it with `plugin_memory_free`. A `path` has been through `translate_name`. Slots are called from
 * any thread, and are optional unless their comment says otherwise. Those marked "unused" are for
 * TensorFlow: the host does that work with the others. */
#ifndef TENSORFLOW_C_EXPERIMENTAL_FILESYSTEM_FILESYSTEM_INTERFACE_H_
#define TENSORFLOW_C_EXPERIMENTAL_FILESYSTEM_FILESYSTEM_INTERFACE_H_

#include "tensorflow/c/tf_file_statistics.h"
#include "tensorflow/c/tf_status.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each holds a pointer of the plugin's, which it sets when it opens the thing. */
typedef struct TF_RandomAccessFile {
  void *plugin_file;
} TF_RandomAccessFile;

typedef struct TF_WritableFile {
  void *plugin_file;
} TF_WritableFile;

typedef struct TF_ReadOnlyMemoryRegion {
  void *plugin_memory_region;
} TF_ReadOnlyMemoryRegion;

typedef struct TF_Filesystem {
  void *plugin_filesystem;
} TF_Filesystem;

/* The types of the unused slots for transactions and options. */
typedef struct TF_TransactionToken {
  void *token;
  TF_Filesystem *owner;
} TF_TransactionToken;

typedef union TF_Filesystem_Option_Value_Union {
  int64_t int_val;
  double real_val;
  struct {
    char *buf;
    int buf_length;
  } buffer_val;
} TF_Filesystem_Option_Value_Union;

typedef struct TF_Filesystem_Option_Value {
  int type_tag; /* a TF_Filesystem_Option_Type */
  int num_values;
  TF_Filesystem_Option_Value_Union *values;
} TF_Filesystem_Option_Value;

typedef enum TF_Filesystem_Option_Type {
  TF_Filesystem_Option_Type_Int = 0,
  TF_Filesystem_Option_Type_Real,
  TF_Filesystem_Option_Type_Buffer,
  TF_Filesystem_Num_Option_Types
} TF_Filesystem_Option_Type;

typedef struct TF_Filesystem_Option {
  char *name;
  char *description;
  int per_file;
  TF_Filesystem_Option_Value *value;
} TF_Filesystem_Option;

/* In each table `cleanup` is mandatory, and frees what opening the thing made. */
typedef struct TF_RandomAccessFileOps {
  void (*cleanup)(TF_RandomAccessFile *file);
  /* Returns how many bytes it read, with TF_OUT_OF_RANGE if the file ended first; or -1. */
  int64_t (*read)(const TF_RandomAccessFile *file, uint64_t offset, size_t size, char *to,
                  TF_Status *status);
} TF_RandomAccessFileOps;

typedef struct TF_WritableFileOps {
  void (*cleanup)(TF_WritableFile *file);
  void (*append)(const TF_WritableFile *file, const char *from, size_t size, TF_Status *status);
  int64_t (*tell)(const TF_WritableFile *file, TF_Status *status); /* unused */
  void (*flush)(const TF_WritableFile *file, TF_Status *status);
  void (*sync)(const TF_WritableFile *file, TF_Status *status);
  void (*close)(const TF_WritableFile *file, TF_Status *status);
} TF_WritableFileOps;

/* Unused: the host reads files, and never maps them. */
typedef struct TF_ReadOnlyMemoryRegionOps {
  void (*cleanup)(TF_ReadOnlyMemoryRegion *region);
  const void *(*data)(const TF_ReadOnlyMemoryRegion *region);
  uint64_t (*length)(const TF_ReadOnlyMemoryRegion *region);
} TF_ReadOnlyMemoryRegionOps;

/* The status codes are those of tf_plugin/filesystem.h. */
typedef struct TF_FilesystemOps {
  void (*init)(TF_Filesystem *filesystem, TF_Status *status); /* mandatory */
  void (*cleanup)(TF_Filesystem *filesystem);

  void (*new_random_access_file)(const TF_Filesystem *filesystem, const char *path,
                                 TF_RandomAccessFile *file, TF_Status *status);
  /* The first empties a file that exists. */
  void (*new_writable_file)(const TF_Filesystem *filesystem, const char *path,
                            TF_WritableFile *file, TF_Status *status);
  void (*new_appendable_file)(const TF_Filesystem *filesystem, const char *path,
                              TF_WritableFile *file, TF_Status *status);
  /* Unused. */
  void (*new_read_only_memory_region_from_file)(const TF_Filesystem *filesystem, const char *path,
                                                TF_ReadOnlyMemoryRegion *region, TF_Status *status);

  void (*create_dir)(const TF_Filesystem *filesystem, const char *path, TF_Status *status);
  /* Unused. */
  void (*recursively_create_dir)(const TF_Filesystem *filesystem, const char *path,
                                 TF_Status *status);
  void (*delete_file)(const TF_Filesystem *filesystem, const char *path, TF_Status *status);
  void (*delete_dir)(const TF_Filesystem *filesystem, const char *path, TF_Status *status);
  /* Unused. */
  void (*delete_recursively)(const TF_Filesystem *filesystem, const char *path,
                             uint64_t *undeleted_files, uint64_t *undeleted_dirs,
                             TF_Status *status);
  void (*rename_file)(const TF_Filesystem *filesystem, const char *from, const char *to,
                      TF_Status *status);
  void (*copy_file)(const TF_Filesystem *filesystem, const char *from, const char *to,
                    TF_Status *status);

  /* `path_exists`, `is_directory` and `get_file_size` stand in for a missing `stat`. */
  void (*path_exists)(const TF_Filesystem *filesystem, const char *path, TF_Status *status);
  /* Unused. */
  bool (*paths_exist)(const TF_Filesystem *filesystem, char **paths, int count,
                      TF_Status **statuses);
  void (*stat)(const TF_Filesystem *filesystem, const char *path, TF_FileStatistics *stats,
               TF_Status *status);
  bool (*is_directory)(const TF_Filesystem *filesystem, const char *path, TF_Status *status);
  int64_t (*get_file_size)(const TF_Filesystem *filesystem, const char *path, TF_Status *status);

  /* The default drops the scheme and the host, and resolves ".", ".." and doubled slashes. */
  char *(*translate_name)(const TF_Filesystem *filesystem, const char *uri);
  /* Hands over the array and each name. Returns their number, or -1. */
  int (*get_children)(const TF_Filesystem *filesystem, const char *path, char ***entries,
                      TF_Status *status);

  /* The rest are unused. */
  int (*get_matching_paths)(const TF_Filesystem *filesystem, const char *glob, char ***entries,
                            TF_Status *status);
  void (*flush_caches)(const TF_Filesystem *filesystem);
  int (*start_transaction)(const TF_Filesystem *filesystem, TF_TransactionToken **token,
                           TF_Status *status);
  int (*end_transaction)(const TF_Filesystem *filesystem, TF_TransactionToken *token,
                         TF_Status *status);
  int (*add_to_transaction)(const TF_Filesystem *filesystem, const char *path,
                            TF_TransactionToken *token, TF_Status *status);
  int (*get_transaction_for_path)(const TF_Filesystem *filesystem, const char *path,
                                  TF_TransactionToken **token, TF_Status *status);
  int (*get_or_start_transaction_for_path)(const TF_Filesystem *filesystem, const char *path,
                                           TF_TransactionToken **token, TF_Status *status);
  char *(*decode_transaction_token)(const TF_Filesystem *filesystem,
                                    const TF_TransactionToken *token);
  void (*get_filesystem_configuration)(const TF_Filesystem *filesystem,
                                       TF_Filesystem_Option **options, int *count,
                                       TF_Status *status);
  void (*set_filesystem_configuration)(const TF_Filesystem *filesystem,
                                       const TF_Filesystem_Option *options, int count,
                                       TF_Status *status);
  void (*get_filesystem_configuration_option)(const TF_Filesystem *filesystem, const char *key,
                                              TF_Filesystem_Option **option, TF_Status *status);
  void (*set_filesystem_configuration_option)(const TF_Filesystem *filesystem,
                                              const TF_Filesystem_Option *option,
                                              TF_Status *status);
  void (*get_filesystem_configuration_keys)(const TF_Filesystem *filesystem, char **keys,
                                            int *count, TF_Status *status);
} TF_FilesystemOps;

/* A table of another ABI number is refused. One of another size or interface number is not. */
#define TF_FILESYSTEM_OPS_API 0
#define TF_FILESYSTEM_OPS_ABI 0
#define TF_FILESYSTEM_OPS_SIZE sizeof(TF_FilesystemOps)
#define TF_RANDOM_ACCESS_FILE_OPS_API 0
#define TF_RANDOM_ACCESS_FILE_OPS_ABI 0
#define TF_RANDOM_ACCESS_FILE_OPS_SIZE sizeof(TF_RandomAccessFileOps)
#define TF_WRITABLE_FILE_OPS_API 0
#define TF_WRITABLE_FILE_OPS_ABI 0
#define TF_WRITABLE_FILE_OPS_SIZE sizeof(TF_WritableFileOps)
#define TF_READ_ONLY_MEMORY_REGION_OPS_API 0
#define TF_READ_ONLY_MEMORY_REGION_OPS_ABI 0
#define TF_READ_ONLY_MEMORY_REGION_OPS_SIZE sizeof(TF_ReadOnlyMemoryRegionOps)

/* One scheme. Only its first table is mandatory. */
typedef struct TF_FilesystemPluginOps {
  char *scheme;
  int filesystem_ops_abi;
  int filesystem_ops_api;
  size_t filesystem_ops_size;
  TF_FilesystemOps *filesystem_ops;
  int random_access_file_ops_abi;
  int random_access_file_ops_api;
  size_t random_access_file_ops_size;
  TF_RandomAccessFileOps *random_access_file_ops;
  int writable_file_ops_abi;
  int writable_file_ops_api;
  size_t writable_file_ops_size;
  TF_WritableFileOps *writable_file_ops;
  int read_only_memory_region_ops_abi;
  int read_only_memory_region_ops_api;
  size_t read_only_memory_region_ops_size;
  TF_ReadOnlyMemoryRegionOps *read_only_memory_region_ops;
} TF_FilesystemPluginOps;

typedef struct TF_FilesystemPluginInfo {
  size_t num_schemes;
  TF_FilesystemPluginOps *ops;
  /* Both are mandatory. */
  void *(*plugin_memory_allocate)(size_t size);
  void (*plugin_memory_free)(void *memory);
} TF_FilesystemPluginInfo;

/* A plugin calls this for each of its schemes. */
static inline void TF_SetFilesystemVersionMetadata(TF_FilesystemPluginOps *ops) {
  ops->filesystem_ops_abi = TF_FILESYSTEM_OPS_ABI;
  ops->filesystem_ops_api = TF_FILESYSTEM_OPS_API;
  ops->filesystem_ops_size = TF_FILESYSTEM_OPS_SIZE;
  ops->random_access_file_ops_abi = TF_RANDOM_ACCESS_FILE_OPS_ABI;
  ops->random_access_file_ops_api = TF_RANDOM_ACCESS_FILE_OPS_API;
  ops->random_access_file_ops_size = TF_RANDOM_ACCESS_FILE_OPS_SIZE;
  ops->writable_file_ops_abi = TF_WRITABLE_FILE_OPS_ABI;
  ops->writable_file_ops_api = TF_WRITABLE_FILE_OPS_API;
  ops->writable_file_ops_size = TF_WRITABLE_FILE_OPS_SIZE;
  ops->read_only_memory_region_ops_abi = TF_READ_ONLY_MEMORY_REGION_OPS_ABI;
  ops->read_only_memory_region_ops_api = TF_READ_ONLY_MEMORY_REGION_OPS_API;
  ops->read_only_memory_region_ops_size = TF_READ_ONLY_MEMORY_REGION_OPS_SIZE;
}

/* The plugin defines this. */
TF_CAPI_EXPORT void TF_InitPlugin(TF_FilesystemPluginInfo *info);

#ifdef __cplusplus
}
#endif

#endif
