/* Addresses and signs requests, and reads S3's errors. libcurl signs the URL just as it is given,
 * so this encodes it the way that S3 will. */
#include "s3/account.h"
#include "s3/s3.h"
#include "s3/xml.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>

#define LOWER_NAME "abcdefghijklmnopqrstuvwxyz0123456789-"

struct location s3_location(const char *uri) {
  const char *bucket = after_scheme(uri);
  size_t size = strcspn(bucket, "/");
  return (struct location){{bucket, size}, bucket + size + (bucket[size] == '/')};
}

static tfp_code check_names(const struct account *account, tfp_bytes bucket, tfp_status *status) {
  if (bucket.size == 0 ||
      strspn(bucket.data, LOWER_NAME "._ABCDEFGHIJKLMNOPQRSTUVWXYZ") != bucket.size) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "write s3://BUCKET/KEY, with only letters, digits, '.', '_' and '-' in the bucket");
  }
  if (account->region[strspn(account->region, LOWER_NAME "_")] != '\0') {
    return FAIL(status, TFP_INVALID_ARGUMENT, "\"%s\" is no region; write it like eu-west-1",
                account->region);
  }
  return TFP_OK;
}

static bool append_host(struct bytes *url, const struct account *account, tfp_bytes bucket,
                        bool in_host) {
  const char *endpoint = account->endpoint != NULL ? account->endpoint : "";
  const char *name = strstr(endpoint, "://") != NULL ? after_scheme(endpoint) : endpoint;
  size_t size = strlen(name);
  while (size > 0 && name[size - 1] == '/') {
    size--;
  }
  bool has_room = name == endpoint ? bytes_add(url, "https://")
                                   : bytes_append(url, endpoint, (size_t)(name - endpoint));
  has_room &= !in_host || (bytes_append(url, bucket.data, bucket.size) && bytes_add(url, "."));
  if (account->endpoint != NULL) {
    return has_room && bytes_append(url, name, size);
  }
  return has_room && bytes_add(url, "s3.") && bytes_add(url, account->region) &&
         bytes_add(url, starts_with_lower(account->region, "cn-") ? ".amazonaws.com.cn"
                                                                  : ".amazonaws.com");
}

static tfp_code set_url(struct exchange *exchange, const struct account *account, const char *uri,
                        tfp_status *status) {
  struct location location = s3_location(uri);
  TRY(check_names(account, location.bucket, status));
  /* No certificate would cover a host's name with a further dot in it. */
  bool in_host =
      !account->path_style && strspn(location.bucket.data, LOWER_NAME) == location.bucket.size;
  const char *query = exchange->request->query;
  struct bytes url = {0};
  bool is_set = append_host(&url, account, location.bucket, in_host) && bytes_add(&url, "/") &&
                (in_host || (bytes_append(&url, location.bucket.data, location.bucket.size) &&
                             bytes_add(&url, "/"))) &&
                url_append_encoded(&url, (tfp_bytes){location.key, strlen(location.key)}, "/") &&
                (query == NULL || (bytes_add(&url, "?") && bytes_add(&url, query))) &&
                curl_easy_setopt(exchange->handle, CURLOPT_URL, url.data) == CURLE_OK;
  free(url.data);
  curl_easy_setopt(exchange->handle, CURLOPT_PATH_AS_IS, 1L);
  return is_set ? TFP_OK : no_memory(status);
}

static tfp_code sign(struct exchange *exchange, const struct account *account, tfp_status *status) {
  const struct credentials *credentials = &account->credentials;
  tfp_bytes upload = exchange->request->upload;
  unsigned char digest[32];
  char hex[2 * sizeof digest + 1];
  if (!EVP_Digest(upload.data, upload.size, digest, NULL, EVP_sha256(), NULL)) {
    return FAIL(status, TFP_INTERNAL, "libcrypto cannot compute a SHA-256");
  }
  for (size_t i = 0; i < sizeof digest; i++) {
    snprintf(hex + 2 * i, 3, "%02x", digest[i]);
  }
  TRY(exchange_add_header(exchange, "x-amz-content-sha256", hex, status));
  if (credentials->token != NULL) {
    TRY(exchange_add_header(exchange, "x-amz-security-token", credentials->token, status));
  }
  if (strpbrk(credentials->key_id, " \t\r\n") != NULL) {
    return FAIL(status, TFP_UNAUTHENTICATED, "the access key's ID has white space in it");
  }
  char scope[128];
  snprintf(scope, sizeof scope, "aws:amz:%s:s3", account->region);
  curl_easy_setopt(exchange->handle, CURLOPT_USERNAME, credentials->key_id);
  curl_easy_setopt(exchange->handle, CURLOPT_PASSWORD, credentials->secret);
  return curl_easy_setopt(exchange->handle, CURLOPT_AWS_SIGV4, scope) == CURLE_OK
             ? TFP_OK
             : FAIL(status, TFP_UNIMPLEMENTED, "this libcurl cannot sign requests for S3");
}

/* Redirects are not followed, so the credentials go nowhere else. */
static tfp_code address(struct exchange *exchange, const char *uri, tfp_status *status) {
  struct account account = {0};
  tfp_code code = account_read(&account, status);
  code = code == TFP_OK ? set_url(exchange, &account, uri, status) : code;
  if (code == TFP_OK && account.credentials.key_id != NULL) {
    code = sign(exchange, &account, status);
  }
  account_free(&account);
  return code;
}

static const struct {
  const char *name;
  tfp_code code;
  const char *remedy;
} errors[] = {
    {"InvalidAccessKeyId", TFP_UNAUTHENTICATED, "; check the access key's ID"},
    {"SignatureDoesNotMatch", TFP_UNAUTHENTICATED, "; check the secret access key"},
    {"ExpiredToken", TFP_UNAUTHENTICATED, "; renew the credentials"},
    {"InvalidToken", TFP_UNAUTHENTICATED, "; check the session token"},
    {"RequestTimeTooSkewed", TFP_UNAUTHENTICATED, "; set this machine's clock"},
    {"AuthorizationHeaderMalformed", TFP_FAILED_PRECONDITION, "; check the region"},
    {"NoSuchBucket", TFP_NOT_FOUND, "; check the bucket's name and the endpoint"},
    {"RequestTimeout", TFP_UNAVAILABLE, ""},
    {"IncompleteBody", TFP_UNAVAILABLE, ""},
    {"XAmzContentSHA256Mismatch", TFP_UNAVAILABLE, ""},
    {"InternalError", TFP_UNAVAILABLE, ""},
    {"SlowDown", TFP_UNAVAILABLE, ""},
};

/* Only the error's code is shown, since the rest of it may quote the request. */
static tfp_code explain(const struct exchange *exchange, tfp_code code, tfp_status *status) {
  char name[64];
  xml_find(&exchange->body, "/Error/Code", name, sizeof name);
  const char *remedy =
      code == TFP_PERMISSION_DENIED
          ? "; check the credentials in [plugin.s3], the AWS_* variables or ~/.aws/credentials"
          : "";
  for (size_t i = 0; i < COUNT_OF(errors); i++) {
    code = strcmp(name, errors[i].name) == 0 ? errors[i].code : code;
    remedy = strcmp(name, errors[i].name) == 0 ? errors[i].remedy : remedy;
  }
  const char *region = exchange_header(exchange, "x-amz-bucket-region");
  if (code == TFP_FAILED_PRECONDITION && region[0] != '\0') {
    return FAIL(status, code, "the server answers %ld %s; the bucket is in the region %.40s",
                exchange->status, name, region);
  }
  return host->fail(status, code, "the server answers %ld%s%s%s", exchange->status,
                    name[0] != '\0' ? " " : "", name, remedy);
}

const struct service s3_service = {address, explain};

static tfp_code notice_error(void *is_error, const char *path, char *text, tfp_status *status) {
  (void)text;
  (void)status;
  *(bool *)is_error = strcmp(path, "/Error") == 0;
  return TFP_OK;
}

tfp_code s3_check_body(struct exchange *exchange, tfp_status *status) {
  bool is_error = false;
  TRY(xml_walk(&exchange->body, notice_error, &is_error, status));
  return is_error ? explain(exchange, TFP_FAILED_PRECONDITION, status) : TFP_OK;
}
