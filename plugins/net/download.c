#include "net/download.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIRST_WINDOW = 64 * 1024, LARGEST_WINDOW = 8 * MEBIBYTE };
enum { WHOLE_FILE = 200, PART_OF_FILE = 206, NO_SUCH_PART = 416 };

struct download {
  const struct service *service;
  pthread_mutex_t lock;
  bool is_described;
  tfp_file_info info;
  /* The latest bytes that were asked for. */
  struct bytes window;
  uint64_t window_start;
  uint64_t window_size; /* to ask for next, if the reads go on from there */
  /* A server without ranges sends all of the file, which goes to this file without a name. */
  int spool;
  bool is_spooled;
  char uri[];
};

static uint64_t token_of(const char *text) {
  uint64_t hash = 0;
  for (; *text != '\0'; text++) {
    hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3) + 1;
  }
  return hash;
}

static tfp_file_info describe(const struct exchange *exchange) {
  curl_off_t length = -1;
  curl_easy_getinfo(exchange->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
  tfp_file_info info = {.flags = TFP_FILE_COSTLY, .size = (uint64_t)length};
  if (exchange->status != WHOLE_FILE) {
    const char *total = strchr(exchange_header(exchange, "Content-Range"), '/');
    info.size =
        total == NULL || total[1] == '*' ? TFP_UNKNOWN_FILE_SIZE : strtoull(total + 1, NULL, 10);
  }
  time_t modified = curl_getdate(exchange_header(exchange, "Last-Modified"), NULL);
  info.modified_ns = modified < 0 ? 0 : (int64_t)((uint64_t)modified * 1000000000);
  info.change_token = token_of(exchange_header(exchange, "ETag"));
  return info;
}

static tfp_code take_description(struct exchange *exchange, tfp_status *status) {
  (void)status;
  give_info(exchange->request->context, describe(exchange));
  return TFP_OK;
}

tfp_code download_stat(const struct service *service, const char *uri, tfp_file_info *info,
                       tfp_status *status) {
  return request_perform(
      &(struct request){service, uri, "HEAD", .context = info, .finish = take_description}, status);
}

/* One range, over as many attempts as it takes. */
struct fetch {
  struct download *download;
  uint64_t next;
  uint64_t end;
  char *to; /* for the byte at `next` */
  uint64_t furthest;
  /* Of this attempt. */
  bool has_begun;
  uint64_t spooled;
};

static tfp_code ask_for_range(struct exchange *exchange, tfp_status *status) {
  struct fetch *fetch = exchange->request->context;
  char range[64];
  /* A fault may strike after the last byte, and a range cannot be empty. */
  if (fetch->next == fetch->end) {
    fetch->next--;
    fetch->to--;
  }
  snprintf(range, sizeof range, "bytes=%" PRIu64 "-%" PRIu64, fetch->next, fetch->end - 1);
  fetch->has_begun = false;
  fetch->spooled = 0;
  return exchange_add_header(exchange, "Range", range, status);
}

static tfp_code has_changed(tfp_status *status) {
  return FAIL(status, TFP_DATA_LOSS, "it changed on the server while it was being read");
}

static tfp_code begin_answer(struct exchange *exchange, tfp_status *status) {
  struct fetch *fetch = exchange->request->context;
  struct download *download = fetch->download;
  tfp_file_info now = describe(exchange);
  tfp_file_info known = download->is_described ? download->info : now;
  if (now.change_token != known.change_token || now.modified_ns != known.modified_ns ||
      (now.size != known.size && now.size != TFP_UNKNOWN_FILE_SIZE)) {
    return has_changed(status);
  }
  const char *range = exchange_header(exchange, "Content-Range");
  if (exchange->status != WHOLE_FILE &&
      (exchange->status != PART_OF_FILE || now.size == TFP_UNKNOWN_FILE_SIZE ||
       strtoull(range + strcspn(range, "0123456789"), NULL, 10) != fetch->next)) {
    return FAIL(status, TFP_DATA_LOSS, "the server answers %ld with the wrong range, \"%s\"",
                exchange->status, range);
  }
  fetch->has_begun = true;
  fetch->end = min_u64(fetch->end, known.size);
  /* An answer with all of the file starts over, and so need not match an earlier one. */
  download->is_described |= exchange->status == PART_OF_FILE;
  download->info = known;
  return TFP_OK;
}

static tfp_code spool_failure(tfp_status *status) {
  return FAIL(status, TFP_RESOURCE_EXHAUSTED,
              "the server has no ranges, and a temporary copy failed (%s); set TMPDIR to a folder "
              "with room",
              strerror(errno));
}

static int open_spool(void) {
  const char *folder = secure_getenv("TMPDIR");
  char *path = NULL;
  if (asprintf(&path, "%s/tfplug-XXXXXX", folder != NULL && folder[0] != '\0' ? folder : "/tmp") <
      0) {
    return -1;
  }
  int file = mkostemp(path, O_CLOEXEC);
  if (file >= 0) {
    unlink(path);
  }
  free(path);
  return file;
}

static tfp_code spool(struct fetch *fetch, const char *data, size_t size, tfp_status *status) {
  struct download *download = fetch->download;
  download->spool = download->spool < 0 ? open_spool() : download->spool;
  TRY(download->spool < 0 ? spool_failure(status) : TFP_OK);
  for (size_t done = 0; done < size;) {
    ssize_t count = TEMP_FAILURE_RETRY(
        pwrite(download->spool, data + done, size - done, (off_t)(fetch->spooled + done)));
    TRY(count < 0 ? spool_failure(status) : TFP_OK);
    done += (size_t)count;
  }
  fetch->spooled += size;
  return TFP_OK;
}

static tfp_code receive(struct exchange *exchange, const char *data, size_t size,
                        tfp_status *status) {
  struct fetch *fetch = exchange->request->context;
  TRY(fetch->has_begun ? TFP_OK : begin_answer(exchange, status));
  if (exchange->status == WHOLE_FILE) {
    return spool(fetch, data, size, status);
  }
  if (fetch->next > fetch->end || size > fetch->end - fetch->next) {
    return FAIL(status, TFP_DATA_LOSS, "the server sends more than the range that was asked for");
  }
  memcpy(fetch->to, data, size);
  fetch->to += size;
  fetch->next += size;
  exchange->has_progressed |= size > 0 && fetch->next > fetch->furthest;
  fetch->furthest = fetch->next;
  return TFP_OK;
}

static tfp_code finish(struct exchange *exchange, tfp_status *status) {
  struct fetch *fetch = exchange->request->context;
  struct download *download = fetch->download;
  if (exchange->status == NO_SUCH_PART) {
    /* Only an empty file lacks its first byte. */
    TRY(download->is_described ? has_changed(status) : TFP_OK);
    download->info = describe(exchange);
    download->info.size = 0;
    return TFP_OK;
  }
  TRY(fetch->has_begun ? TFP_OK : begin_answer(exchange, status));
  if (exchange->status == WHOLE_FILE) {
    TRY(download->is_described && fetch->spooled != download->info.size ? has_changed(status)
                                                                        : TFP_OK);
    download->info.size = fetch->spooled;
    download->is_spooled = true;
    return TFP_OK;
  }
  return fetch->next == fetch->end
             ? TFP_OK
             : FAIL(status, TFP_UNAVAILABLE, "the server's answer ends before the range does");
}

/* Unless the file turns out to be spooled, `to` gets `size` bytes, or all up to the file's end. */
static tfp_code fetch_range(struct download *download, uint64_t offset, uint64_t size, char *to,
                            tfp_status *status) {
  struct fetch fetch = {download, offset, offset + size, to};
  struct request request = {
      download->service,
      download->uri,
      "GET",
      .context = &fetch,
      .prepare = ask_for_range,
      .receive = receive,
      .finish = finish,
      .also_accepted = NO_SUCH_PART,
  };
  tfp_code code = request_perform(&request, status);
  return code == TFP_NOT_FOUND && download->is_described ? has_changed(status) : code;
}

static tfp_code fill_window(struct download *download, uint64_t offset, uint64_t size,
                            tfp_status *status) {
  download->window.size = 0;
  if (!bytes_reserve(&download->window, size)) {
    return no_memory(status);
  }
  TRY(fetch_range(download, offset, size, download->window.data, status));
  download->window_start = offset;
  download->window.size = min_u64(size, download->info.size - offset);
  return TFP_OK;
}

void download_close(void *handle) {
  struct download *download = handle;
  if (download->spool >= 0) {
    close(download->spool);
  }
  free(download->window.data);
  pthread_mutex_destroy(&download->lock);
  free(download);
}

tfp_code download_open(const struct service *service, const char *uri, void **handle,
                       tfp_file_info *info, tfp_status *status) {
  struct download *download = calloc(1, sizeof *download + strlen(uri) + 1);
  if (download == NULL) {
    return no_memory(status);
  }
  download->service = service;
  pthread_mutex_init(&download->lock, NULL);
  download->window_size = FIRST_WINDOW;
  download->spool = -1;
  memcpy(download->uri, uri, strlen(uri) + 1);
  tfp_code code = fill_window(download, 0, FIRST_WINDOW, status);
  if (code != TFP_OK) {
    download_close(download);
    return code;
  }
  give_info(info, download->info);
  *handle = download;
  return TFP_OK;
}

/* Reads at least a byte, unless it finds that the file is spooled. */
static tfp_code read_some(struct download *download, uint64_t offset, uint64_t size, char *to,
                          uint64_t *count, tfp_status *status) {
  uint64_t window_end = download->window_start + download->window.size;
  if (download->is_spooled) {
    ssize_t done = TEMP_FAILURE_RETRY(pread(download->spool, to, size, (off_t)offset));
    TRY(done <= 0 ? spool_failure(status) : TFP_OK);
    *count += (uint64_t)done;
    return TFP_OK;
  }
  if (offset >= download->window_start && offset < window_end) {
    *count += read_memory(download->window.data, download->window.size,
                          offset - download->window_start, size, to);
    return TFP_OK;
  }
  bool goes_on = offset >= window_end && offset - window_end <= download->window_size;
  download->window_size =
      goes_on ? min_u64(4 * download->window_size, LARGEST_WINDOW) : FIRST_WINDOW;
  if (size < download->window_size) {
    return fill_window(download, offset,
                       min_u64(download->window_size, download->info.size - offset), status);
  }
  TRY(fetch_range(download, offset, size, to, status));
  download->window_start = offset + size;
  download->window.size = 0;
  *count += download->is_spooled ? 0 : size;
  return TFP_OK;
}

tfp_code download_read(void *handle, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                       tfp_status *status) {
  struct download *download = handle;
  pthread_mutex_lock(&download->lock);
  size = offset < download->info.size ? min_u64(size, download->info.size - offset) : 0;
  tfp_code code = TFP_OK;
  for (*count = 0; code == TFP_OK && *count < size;) {
    code = read_some(download, offset + *count, size - *count, (char *)to + *count, count, status);
  }
  pthread_mutex_unlock(&download->lock);
  return blame_uri(code, "read", download->uri, status);
}
