#include "net/handles.h"

#include <pthread.h>

enum { MOST_IDLE = 8, RECEIVE_BUFFER = 256 * 1024 };

struct net_settings net_settings = {.retries = 6, .timeout = 30};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CURL *idle[MOST_IDLE];
static int idle_count;

/* The connections stay the parent's. */
static void start_over_in_child(void) {
  pthread_mutex_init(&lock, NULL);
  idle_count = 0;
}

tfp_code net_start(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  TRY(host->option_int(options, "retries", 0, 100, &net_settings.retries, status));
  TRY(host->option_int(options, "timeout", 1, 86400, &net_settings.timeout, status));
  net_settings.ca_file = host->option(options, "ca_file");
  CURLcode outcome = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (outcome != CURLE_OK) {
    return FAIL(status, TFP_INTERNAL, "libcurl does not start: %s", curl_easy_strerror(outcome));
  }
  pthread_atfork(NULL, NULL, start_over_in_child);
  return TFP_OK;
}

CURL *handle_take(void) {
  pthread_mutex_lock(&lock);
  CURL *handle = idle_count > 0 ? idle[--idle_count] : NULL;
  pthread_mutex_unlock(&lock);
  handle = handle != NULL ? handle : curl_easy_init();
  if (handle == NULL) {
    return NULL;
  }
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_USERAGENT, "tfplug/" PACKAGE_VERSION);
  curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)net_settings.timeout);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)net_settings.timeout);
  if (net_settings.ca_file != NULL) {
    curl_easy_setopt(handle, CURLOPT_CAINFO, net_settings.ca_file);
    curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
  }
  return handle;
}

void handle_give_back(CURL *handle) {
  curl_easy_reset(handle);
  pthread_mutex_lock(&lock);
  bool is_kept = idle_count < MOST_IDLE;
  if (is_kept) {
    idle[idle_count++] = handle;
  }
  pthread_mutex_unlock(&lock);
  if (!is_kept) {
    curl_easy_cleanup(handle);
  }
}
