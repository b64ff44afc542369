/* Compiled programs on disk. A cache that cannot be read or written only costs time. */
#ifndef PLUGINS_OPENCL_CACHE_H
#define PLUGINS_OPENCL_CACHE_H

#include <stddef.h>

struct binary {
  unsigned char *bytes; /* for free(); NULL if there is none */
  size_t size;
};

/* `key` is all that the binary depends on. A file that is damaged counts as absent. */
struct binary cache_read(const char *folder, const char *key);
void cache_write(const char *folder, const char *key, struct binary binary);

#endif
