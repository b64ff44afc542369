/* A file is named by the SHA-256 of its key. It holds the binary, and then the binary's SHA-256,
 * because drivers crash on a damaged one. */
#include "opencl/cache.h"

#include "sdk/sdk.h"
#include "sdk/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIGEST = SHA256_DIGEST_LENGTH, LARGEST_FILE = 64 << 20 };

static bool path_of(const char *folder, const char *key, const char *suffix, char path[PATH_MAX]) {
  unsigned char digest[DIGEST];
  char name[2 * DIGEST + 1];
  SHA256((const unsigned char *)key, strlen(key), digest);
  for (size_t i = 0; i < DIGEST; i++) {
    (void)snprintf(name + 2 * i, 3, "%02x", digest[i]);
  }
  return snprintf(path, PATH_MAX, "%s/%s%s", folder, name, suffix) < PATH_MAX;
}

/* A binary is code, so only this user's own files will do. */
static struct binary read_checked(int file) {
  struct stat facts;
  if (fstat(file, &facts) != 0 || facts.st_uid != geteuid() || facts.st_size <= DIGEST ||
      facts.st_size > LARGEST_FILE) {
    return (struct binary){0};
  }
  struct binary binary = {malloc((size_t)facts.st_size), (size_t)facts.st_size - DIGEST};
  unsigned char digest[DIGEST];
  if (binary.bytes != NULL && read(file, binary.bytes, (size_t)facts.st_size) == facts.st_size &&
      memcmp(SHA256(binary.bytes, binary.size, digest), binary.bytes + binary.size, DIGEST) == 0) {
    return binary;
  }
  free(binary.bytes);
  return (struct binary){0};
}

struct binary cache_read(const char *folder, const char *key) {
  char path[PATH_MAX];
  int file = path_of(folder, key, "", path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
  if (file < 0) {
    return (struct binary){0};
  }
  struct binary binary = read_checked(file);
  close(file);
  return binary;
}

/* A failure shows when the file is made. */
static void make_parents(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, S_IRWXU);
    *slash = '/';
  }
}

static bool replace_file(const char *path, char *temporary, struct binary binary) {
  unsigned char digest[DIGEST];
  SHA256(binary.bytes, binary.size, digest);
  make_parents(temporary);
  int file = mkostemp(temporary, O_CLOEXEC);
  if (file < 0) {
    return false;
  }
  bool written = write_all(file, binary.bytes, binary.size) && write_all(file, digest, DIGEST);
  if (close(file) == 0 && written && rename(temporary, path) == 0) {
    return true;
  }
  int cause = errno;
  unlink(temporary);
  errno = cause;
  return false;
}

void cache_write(const char *folder, const char *key, struct binary binary) {
  char path[PATH_MAX];
  char temporary[PATH_MAX];
  errno = ENAMETOOLONG;
  if (!path_of(folder, key, "", path) || !path_of(folder, key, ".XXXXXX", temporary) ||
      !replace_file(path, temporary, binary)) {
    host->log(TFP_LOG_WARNING, "cannot keep a compiled OpenCL program in %s: %s", folder,
              strerror(errno));
  }
}
