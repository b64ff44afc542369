/* The http plugin: files on any web server, read-only. */
#include "net/download.h"

#include <stdlib.h>

static bool is_escape(const char *text) {
  return text[0] == '%' && strspn(text + 1, "0123456789abcdefABCDEF") >= 2;
}

/* A URL may come from a browser, or be a folder's with a file's plain name after it. So escapes
 * stay, and all else that a URL cannot hold gets one. */
static bool append_url(struct bytes *url, const char *uri) {
  const char *path = strchrnul(after_scheme(uri), '/');
  bool has_room = bytes_append(url, uri, (size_t)(path - uri));
  for (; has_room && *path != '\0'; path++) {
    has_room =
        url_append_encoded(url, (tfp_bytes){path, 1}, is_escape(path) ? "%" : "/?:@!$&'()*+,;=");
  }
  return has_room;
}

static tfp_code address(struct exchange *exchange, const char *uri, tfp_status *status) {
  enum { MOST_REDIRECTS = 10 };
  struct bytes url = {0};
  bool is_set = append_url(&url, uri) &&
                curl_easy_setopt(exchange->handle, CURLOPT_URL, url.data) == CURLE_OK;
  free(url.data);
  /* libcurl gives a login only to the host that the URL names. */
  curl_easy_setopt(exchange->handle, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(exchange->handle, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
  curl_easy_setopt(exchange->handle, CURLOPT_REDIR_PROTOCOLS_STR,
                   starts_with_lower(uri, "https") ? "https" : "http,https");
  return is_set ? TFP_OK : no_memory(status);
}

static const struct service web = {address};

static tfp_code stat_uri(const char *uri, tfp_file_info *info, tfp_status *status) {
  tfp_code code = download_stat(&web, uri, info, status);
  /* Some servers, and all signed URLs, allow only GET. */
  if (code == TFP_UNIMPLEMENTED || code == TFP_PERMISSION_DENIED) {
    void *reader = NULL;
    forget_failure(status);
    code = download_open(&web, uri, &reader, info, status);
    if (code == TFP_OK) {
      download_close(reader);
    }
  }
  return blame_uri(code, "find", uri, status);
}

static tfp_code reader_open(const char *uri, void **reader, tfp_file_info *info,
                            tfp_status *status) {
  return blame_uri(download_open(&web, uri, reader, info, status), "read", uri, status);
}

#define WEB_FILES(name)                                                                            \
  {                                                                                                \
    .struct_size = TFP_FILESYSTEM_SIZE, .scheme = (name), .stat = stat_uri,                        \
    .reader_open = reader_open, .reader_read = download_read, .reader_close = download_close,      \
  }

static const tfp_filesystem *filesystem_at(uint32_t index) {
  static const tfp_filesystem filesystems[] = {WEB_FILES("http"), WEB_FILES("https")};
  return index < COUNT_OF(filesystems) ? &filesystems[index] : NULL;
}

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option options[] = {NET_OPTIONS};
  return index < COUNT_OF(options) ? &options[index] : NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("http"),
      .init = net_start,
      .filesystem_at = filesystem_at,
      .option_at = option_at,
  };
  return &descriptor;
}
