/* What a filesystem knows of one path. */
#ifndef TENSORFLOW_C_TF_FILE_STATISTICS_H_
#define TENSORFLOW_C_TF_FILE_STATISTICS_H_

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_FileStatistics {
  int64_t length;     /* in bytes */
  int64_t mtime_nsec; /* since 1970 */
  bool is_directory;
} TF_FileStatistics;

#ifdef __cplusplus
}
#endif

#endif
