/* The hash functions whose values saved models depend on. */
#ifndef PLUGINS_HASH_HASHES_H
#define PLUGINS_HASH_HASHES_H

#include "sdk/strings/strings.h"

#include <openssl/evp.h>

/* FarmHash's Fingerprint64. */
uint64_t fingerprint(tfp_bytes bytes);
/* One fingerprint for two, in order. */
uint64_t fingerprint_pair(uint64_t first, uint64_t second);

/* SipHash-2-4 under one key, for one thread. Close it whatever the outcome. */
struct keyed_hash {
  EVP_MAC_CTX *context;
  unsigned char key[2 * sizeof(int64_t)];
};

tfp_code keyed_hash_open(struct keyed_hash *hash, const int64_t key[2], tfp_status *status);
tfp_code keyed_hash_of(struct keyed_hash *hash, tfp_bytes bytes, uint64_t *value,
                       tfp_status *status);
void keyed_hash_close(struct keyed_hash *hash);

#endif
