#include "net/request.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FIRST_PAUSE_MS = 100, LONGEST_PAUSE_MS = 20000, LARGEST_BODY = 16 * MEBIBYTE };

tfp_code exchange_add_header(struct exchange *exchange, const char *name, const char *value,
                             tfp_status *status) {
  if (strpbrk(value, "\r\n") != NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the value for %s has a line end in it", name);
  }
  struct bytes line = {0};
  struct curl_slist *longer =
      bytes_add(&line, name) && bytes_add(&line, ": ") && bytes_add(&line, value)
          ? curl_slist_append(exchange->headers, line.data)
          : NULL;
  free(line.data);
  if (longer == NULL) {
    return no_memory(status);
  }
  exchange->headers = longer;
  return TFP_OK;
}

const char *exchange_header(const struct exchange *exchange, const char *name) {
  struct curl_header *header = NULL;
  return curl_easy_header(exchange->handle, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
             ? header->value
             : "";
}

bool url_append_encoded(struct bytes *url, tfp_bytes text, const char *also_kept) {
  bool has_room = bytes_append(url, "", 0);
  for (uint64_t i = 0; has_room && i < text.size; i++) {
    char letter = text.data[i];
    bool is_kept = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                   (letter != '\0' && (strchr("0123456789-._~", letter) != NULL ||
                                       strchr(also_kept, letter) != NULL));
    char escape[4];
    snprintf(escape, sizeof escape, "%%%02X", (unsigned char)letter);
    has_room = is_kept ? bytes_append(url, &letter, 1) : bytes_add(url, escape);
  }
  return has_room;
}

static bool is_success(long status) {
  return status >= 200 && status < 300;
}

static size_t take_body(char *data, size_t one, size_t size, void *context) {
  (void)one;
  struct exchange *exchange = context;
  curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &exchange->status);
  if (is_success(exchange->status) && exchange->request->receive != NULL) {
    exchange->failure = exchange->request->receive(exchange, data, size, exchange->details);
  } else if (exchange->body.size > LARGEST_BODY || !bytes_append(&exchange->body, data, size)) {
    exchange->failure =
        FAIL(exchange->details, TFP_RESOURCE_EXHAUSTED, "the server's answer is too long");
  }
  return exchange->failure == TFP_OK ? size : 0;
}

static tfp_code explain_transport(CURLcode outcome, const char *reason, tfp_status *status) {
  switch (outcome) {
  case CURLE_OUT_OF_MEMORY:
    return no_memory(status);
  case CURLE_PEER_FAILED_VERIFICATION:
  case CURLE_SSL_CACERT_BADFILE:
    return FAIL(status, TFP_UNAUTHENTICATED,
                "%s; to trust a private authority, set ca_file in the plugin's section", reason);
  case CURLE_URL_MALFORMAT:
    return FAIL(status, TFP_INVALID_ARGUMENT, "%s", reason);
  case CURLE_UNSUPPORTED_PROTOCOL:
  case CURLE_TOO_MANY_REDIRECTS:
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "the server's redirect or answer is not one to follow: %s", reason);
  default:
    return FAIL(status, TFP_UNAVAILABLE, "%s", reason);
  }
}

static tfp_code code_of(long status) {
  switch (status) {
  case 401:
    return TFP_UNAUTHENTICATED;
  case 403:
    return TFP_PERMISSION_DENIED;
  case 404:
  case 410:
    return TFP_NOT_FOUND;
  case 405:
  case 501:
    return TFP_UNIMPLEMENTED;
  case 408:
  case 429:
    return TFP_UNAVAILABLE;
  case 413:
  case 507:
    return TFP_RESOURCE_EXHAUSTED;
  default:
    return status >= 500 ? TFP_UNAVAILABLE : TFP_FAILED_PRECONDITION;
  }
}

static tfp_code set_up(struct exchange *exchange, tfp_status *status) {
  const struct request *request = exchange->request;
  CURL *handle = exchange->handle;
  TRY(request->service->address(exchange, request->uri, status));
  TRY(request->prepare == NULL ? TFP_OK : request->prepare(exchange, status));
  if (request->method[0] == 'P') {
    TRY(exchange_add_header(exchange, "Content-Type", "application/octet-stream", status));
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->upload.size);
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS,
                     request->upload.size > 0 ? request->upload.data : "");
  }
  curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
  if (strcmp(request->method, "HEAD") == 0) {
    curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
  }
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, exchange->headers);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, exchange);
  return TFP_OK;
}

static tfp_code attempt(struct exchange *exchange, tfp_status *status) {
  const struct request *request = exchange->request;
  TRY(set_up(exchange, status));
  char reason[CURL_ERROR_SIZE] = "";
  curl_easy_setopt(exchange->handle, CURLOPT_ERRORBUFFER, reason);
  CURLcode outcome = curl_easy_perform(exchange->handle);
  curl_easy_setopt(exchange->handle, CURLOPT_ERRORBUFFER, NULL);
  curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &exchange->status);
  TRY(exchange->failure);
  if (outcome != CURLE_OK) {
    return explain_transport(outcome, reason[0] != '\0' ? reason : curl_easy_strerror(outcome),
                             status);
  }
  if (is_success(exchange->status) || exchange->status == request->also_accepted) {
    return request->finish == NULL ? TFP_OK : request->finish(exchange, status);
  }
  tfp_code code =
      host->fail(status, code_of(exchange->status), "the server answers %ld", exchange->status);
  return request->service->explain == NULL ? code
                                           : request->service->explain(exchange, code, status);
}

/* Between a half and all of a time that doubles, so that many clients do not come back together. */
static void pause_after(int64_t failures, int64_t asked_ms) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  int64_t longest = min_i64((int64_t)FIRST_PAUSE_MS << min_i64(failures, 16), LONGEST_PAUSE_MS);
  int64_t chosen = longest / 2 + now.tv_nsec % (longest / 2);
  int64_t pause_ms = min_i64(max_i64(chosen, asked_ms), LONGEST_PAUSE_MS);
  struct timespec left = {pause_ms / 1000, pause_ms % 1000 * 1000000};
  while (nanosleep(&left, &left) != 0) {
  }
}

tfp_code request_perform(struct request *request, tfp_status *status) {
  for (int64_t failures = 0;; failures++) {
    struct exchange exchange = {handle_take(), .request = request, .details = status};
    if (exchange.handle == NULL) {
      return no_memory(status);
    }
    tfp_code code = attempt(&exchange, status);
    curl_off_t asked_s = 0;
    curl_easy_getinfo(exchange.handle, CURLINFO_RETRY_AFTER, &asked_s);
    handle_give_back(exchange.handle);
    curl_slist_free_all(exchange.headers);
    free(exchange.body.data);
    if (code != TFP_UNAVAILABLE) {
      return code;
    }
    failures = exchange.has_progressed ? 0 : failures;
    if (failures >= net_settings.retries) {
      return FAIL(status, TFP_UNAVAILABLE, "%s, after %lld attempts", host->status_message(status),
                  (long long)failures + 1);
    }
    host->log(TFP_LOG_INFO, "trying %s again: %s", request->uri, host->status_message(status));
    forget_failure(status);
    pause_after(failures, min_i64(asked_s, LONGEST_PAUSE_MS) * 1000);
  }
}
