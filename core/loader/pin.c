#include "loader/pin.h"

#include "loader/ascii.h"
#include "loader/passing.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { CHUNK = 16 * 1024, LARGEST_TRANSFER = 1 << 30, LONGEST_LABEL = 200 };

static bool fill_and_seal(int copy, int file) {
  off_t offset = 0;
  ssize_t size = 0;
  do {
    size = TEMP_FAILURE_RETRY(sendfile(copy, file, &offset, LARGEST_TRANSFER));
  } while (size > 0);
  return size == 0 &&
         fcntl(copy, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
}

tfp_code pin_seal(int file, const char *path, int *copy, tfp_status *status) {
  /* Profilers and /proc/PID/maps show the label. */
  size_t size = strlen(path);
  const char *label = size > LONGEST_LABEL ? path + size - LONGEST_LABEL : path;
  int memory = memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (memory >= 0 && fill_and_seal(memory, file)) {
    *copy = memory;
    return TFP_OK;
  }
  status_format(status, code_of_errno(errno),
                "cannot make a sealed copy of %s: %s; \"sealed = no\" loads it by path instead",
                path, strerror(errno));
  if (memory >= 0) {
    close(memory);
  }
  return status->code;
}

static bool digest_file(EVP_MD_CTX *context, int file, unsigned char *digest) {
  if (context == NULL || EVP_DigestInit_ex(context, EVP_sha256(), NULL) != 1) {
    return false;
  }
  for (off_t offset = 0;;) {
    char chunk[CHUNK];
    ssize_t size = TEMP_FAILURE_RETRY(pread(file, chunk, sizeof chunk, offset));
    if (size == 0) {
      return EVP_DigestFinal_ex(context, digest, NULL) == 1;
    }
    if (size < 0 || EVP_DigestUpdate(context, chunk, (size_t)size) != 1) {
      return false;
    }
    offset += size;
  }
}

tfp_code pin_digest(int file, const char *path, char digest[PIN_DIGITS + 1], tfp_status *status) {
  unsigned char bytes[EVP_MAX_MD_SIZE];
  errno = 0;
  EVP_MD_CTX *context = EVP_MD_CTX_new();
  bool hashed = digest_file(context, file, bytes);
  int error = errno;
  EVP_MD_CTX_free(context);
  if (!hashed) {
    return status_format(status, code_of_errno(error), "cannot compute the SHA-256 of %s: %s", path,
                         error != 0 ? strerror(error) : "OpenSSL failed");
  }
  for (size_t i = 0; i < PIN_DIGITS / 2; i++) {
    snprintf(digest + 2 * i, 3, "%02x", bytes[i]);
  }
  return TFP_OK;
}

tfp_code pin_check_line(const struct ini_line *line, tfp_status *status) {
  bool is_digest = strspn(line->value, "0123456789abcdefABCDEF") == PIN_DIGITS &&
                   line->value[PIN_DIGITS] == '\0';
  return is_digest ? TFP_OK : ini_reject(line, "the 64 hex digits from sha256sum", status);
}

tfp_code pin_compare(const char *digest, const char *path, const struct ini_line *pin,
                     const char *command, tfp_status *status) {
  if (!ascii_matches(pin->value, digest)) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "its file %s has the checksum %s, but %s:%d pins %s = %s; reinstall it "
                "or, if you upgraded it, pin it again with `%s`",
                path, digest, pin->path, pin->number, pin->key, pin->value, command);
  }
  return TFP_OK;
}
