#include "model/snappy.h"

#include "graph/wire.h"

#include <dlfcn.h>

#define LIBRARY "libsnappy.so.1"

/* At best three bytes stand for 64. */
enum { MAX_EXPANSION = 22 };

/* snappy_uncompress. It returns 0 for success. */
typedef int (*expander)(const char *from, size_t from_size, char *to, size_t *to_size);

static tfp_code damaged(tfp_status *status) {
  return FAIL(status, TFP_DATA_LOSS, "a block that is compressed with Snappy is malformed");
}

tfp_code snappy_expand(tfp_bytes *bytes, struct arena *arena, tfp_status *status) {
  struct wire header = wire_open(*bytes);
  uint64_t claimed = 0;
  if (!wire_varint(&header, &claimed) || claimed > MAX_EXPANSION * bytes->size) {
    return damaged(status);
  }
  size_t size = claimed;
  char *expansion = arena_zeroed(arena, size, 1);
  if (expansion == NULL) {
    return status_no_memory(status);
  }
  void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
  void *symbol = library == NULL ? NULL : dlsym(library, "snappy_uncompress");
  if (symbol == NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "it is compressed with Snappy; install " LIBRARY " (Debian: libsnappy1v5): %s",
                dlerror());
  }
  expander expand;
  memcpy(&expand, &symbol, sizeof expand);
  bool expanded = expand(bytes->data, bytes->size, expansion, &size) == 0;
  dlclose(library);
  *bytes = (tfp_bytes){expansion, size};
  return expanded ? TFP_OK : damaged(status);
}
