#include "hash/hashes.h"

#include "sdk/strings/murmur.h"

#include <openssl/core_names.h>

/* The library's header is for C++ alone, so configure finds the name that this has there. */
uint64_t farmhash_fingerprint64(const char *data, size_t size) __asm__(FARMHASH_FINGERPRINT64);

uint64_t fingerprint(tfp_bytes bytes) {
  return farmhash_fingerprint64(bytes.data, bytes.size);
}

uint64_t fingerprint_pair(uint64_t first, uint64_t second) {
  return murmur_finish(murmur_absorb(first ^ MURMUR_FACTOR, second));
}

tfp_code keyed_hash_open(struct keyed_hash *hash, const int64_t key[2], tfp_status *status) {
  memcpy(hash->key, key, sizeof hash->key);
  EVP_MAC *method = EVP_MAC_fetch(NULL, OSSL_MAC_NAME_SIPHASH, NULL);
  hash->context = method == NULL ? NULL : EVP_MAC_CTX_new(method);
  EVP_MAC_free(method);
  size_t size = sizeof(uint64_t);
  OSSL_PARAM settings[] = {OSSL_PARAM_size_t(OSSL_MAC_PARAM_SIZE, &size), OSSL_PARAM_END};
  if (hash->context == NULL || !EVP_MAC_CTX_set_params(hash->context, settings)) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "libcrypto offers no SipHash; check its providers");
  }
  return TFP_OK;
}

tfp_code keyed_hash_of(struct keyed_hash *hash, tfp_bytes bytes, uint64_t *value,
                       tfp_status *status) {
  size_t size;
  if (!EVP_MAC_init(hash->context, hash->key, sizeof hash->key, NULL) ||
      !EVP_MAC_update(hash->context, (const unsigned char *)bytes.data, bytes.size) ||
      !EVP_MAC_final(hash->context, (unsigned char *)value, &size, sizeof *value)) {
    return FAIL(status, TFP_INTERNAL, "libcrypto's SipHash failed");
  }
  return TFP_OK;
}

void keyed_hash_close(struct keyed_hash *hash) {
  EVP_MAC_CTX_free(hash->context);
}
