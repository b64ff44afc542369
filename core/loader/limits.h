/* What the config allows a model. */
#ifndef CORE_LOADER_LIMITS_H
#define CORE_LOADER_LIMITS_H

#include "loader/manifest.h"

/* In seconds. As milliseconds it fits 32 bits. */
enum { LONGEST_RUN_TIMEOUT = 2000000 };

/* Zero is the default. */
struct model_limits {
  struct name_list read_paths;
  struct name_list write_paths;
  int64_t session_memory_mb; /* 0 is no limit */
  int64_t run_timeout;       /* in seconds; 0 is none */
};

#endif
