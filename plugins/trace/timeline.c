#include "trace/timeline.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tf_plugin/filesystem.h>
#include <time.h>
#include <unistd.h>

enum { LARGE_FILE = 1 << 20, LARGEST_FILE = 128 << 20, THOUSAND = 1000 };

struct timeline {
  pthread_mutex_t lock;
  FILE *stream; /* fills `events` */
  char *events;
  size_t flushed;
  /* What a failed write leaves beyond this is no part of the file. */
  size_t size;
  size_t saved_size;
  int64_t dropped;
  pid_t writer; /* a forked child must not replace its parent's file as it exits */
  struct timeline *next;
  char uri[];
};

static pthread_mutex_t timelines_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(struct timeline *) timelines;

int64_t timeline_now(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * THOUSAND * THOUSAND * THOUSAND + now.tv_nsec;
}

/* The length of the UTF-8 sequence of several bytes that starts here, or 0 if there is none. */
static size_t sequence_length(const unsigned char *text) {
  size_t length = text[0] < 0xc2 || text[0] > 0xf4 ? 0 : 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
  unsigned lowest = text[0] == 0xe0 ? 0xa0 : text[0] == 0xf0 ? 0x90 : 0x80;
  unsigned highest = text[0] == 0xed ? 0x9f : text[0] == 0xf4 ? 0x8f : 0xbf;
  for (size_t i = 1; i < length; i++) {
    if (text[i] < (i == 1 ? lowest : 0x80) || text[i] > (i == 1 ? highest : 0xbf)) {
      return 0;
    }
  }
  return length;
}

static void write_string(FILE *stream, const char *before, const char *text) {
  fprintf(stream, "%s\"", before);
  for (const unsigned char *at = (const unsigned char *)text; *at != '\0';) {
    size_t length = *at < 0x80 ? 1 : sequence_length(at);
    if (length == 0 || *at < ' ' || *at == '"' || *at == '\\') {
      fprintf(stream, "\\u%04x", length == 0 ? 0xfffdU : *at);
      length = 1;
    } else {
      fwrite_unlocked(at, 1, length, stream);
    }
    at += length;
  }
  fputc('"', stream);
}

/* In microseconds, whatever the locale's decimal point. */
static void write_time(FILE *stream, const char *key, int64_t nanoseconds) {
  fprintf(stream, ",\"%s\":%" PRId64 ".%03d", key, nanoseconds / THOUSAND,
          (int)(nanoseconds % THOUSAND));
}

static void write_span(FILE *stream, const struct span *span, int64_t end) {
  write_string(stream, "{\"ph\":\"X\",\"name\":", span->name);
  write_string(stream, ",\"cat\":", span->device);
  write_time(stream, "ts", span->start);
  write_time(stream, "dur", end - span->start);
  fprintf(stream, ",\"pid\":%d,\"tid\":%d", (int)getpid(), (int)gettid());
  write_string(stream, ",\"args\":{\"device\":", span->child);
  if (span->error != NULL) {
    write_string(stream, ",\"error\":", span->error);
  }
  fputs("}}", stream);
}

void timeline_add(struct timeline *timeline, const struct span *span) {
  int64_t end = timeline_now();
  mutex_lock(&timeline->lock);
  bool has_room = timeline->size < LARGEST_FILE && timeline->dropped == 0;
  if (has_room) {
    fputs(timeline->size == 0 ? "\n" : ",\n", timeline->stream);
    write_span(timeline->stream, span, end);
  }
  if (has_room && fflush(timeline->stream) == 0 && !ferror(timeline->stream)) {
    timeline->size = timeline->flushed;
  } else {
    timeline->dropped++;
  }
  mutex_unlock(&timeline->lock);
}

static tfp_code write_file(const struct timeline *timeline, const char *uri, tfp_status *status) {
  static const char head[] = "{\"traceEvents\":[";
  char tail[64];
  snprintf(tail, sizeof tail, "\n],\"droppedEvents\":%" PRId64 "}\n", timeline->dropped);
  tfp_writer *writer = NULL;
  TRY(host->file->writer_open(uri, TFP_WRITE_REPLACE, &writer, status));
  /* Closing repeats a failure of these. */
  host->file->writer_append(writer, head, strlen(head), status);
  host->file->writer_append(writer, timeline->events, timeline->size, status);
  host->file->writer_append(writer, tail, strlen(tail), status);
  return host->file->writer_close(writer, status);
}

static tfp_code replace_file(const struct timeline *timeline, tfp_status *status) {
  char *draft = NULL;
  if (asprintf(&draft, "%s.%d.tmp", timeline->uri, (int)getpid()) < 0) {
    return no_memory(status);
  }
  tfp_code code = write_file(timeline, draft, status);
  if (code == TFP_OK) {
    code = host->file->rename(draft, timeline->uri, status);
  }
  tfp_status *ignored = code == TFP_OK ? NULL : host->status_create();
  if (ignored != NULL) {
    host->file->remove_file(draft, ignored);
    host->status_destroy(ignored);
  }
  free(draft);
  return code;
}

static tfp_code save(struct timeline *timeline, bool always, tfp_status *status) {
  mutex_lock(&timeline->lock);
  size_t growth = timeline->size - timeline->saved_size;
  tfp_code code = TFP_OK;
  if (always || growth > (timeline->size < LARGE_FILE ? 0 : timeline->saved_size / 10)) {
    code = replace_file(timeline, status);
    timeline->saved_size = code == TFP_OK ? timeline->size : timeline->saved_size;
  }
  mutex_unlock(&timeline->lock);
  if (code != TFP_OK) {
    host->fail(status, code,
               "cannot write the trace to '%s' (choose another with the key file): %s",
               timeline->uri, host->status_message(status));
  }
  return code;
}

tfp_code timeline_save(struct timeline *timeline, tfp_status *status) {
  return save(timeline, false, status);
}

void timeline_close(struct timeline *timeline) {
  tfp_status *status = host->status_create();
  if (status == NULL || save(timeline, true, status) != TFP_OK) {
    host->log(TFP_LOG_ERROR, "%s", status == NULL ? "out of memory" : host->status_message(status));
  }
  host->status_destroy(status);
}

static bool has_unsaved_events(struct timeline *timeline) {
  mutex_lock(&timeline->lock);
  bool has_some = timeline->size != timeline->saved_size;
  mutex_unlock(&timeline->lock);
  return has_some;
}

/* Many programs never delete their context. */
__attribute__((destructor)) static void save_at_exit(void) {
  for (struct timeline *timeline = timelines; timeline != NULL; timeline = timeline->next) {
    if (timeline->writer == getpid() && has_unsaved_events(timeline)) {
      timeline_close(timeline);
    }
  }
}

/* Needs `timelines_lock`. NULL if memory ran out. */
static struct timeline *find_or_add(const char *uri) {
  for (struct timeline *timeline = timelines; timeline != NULL; timeline = timeline->next) {
    if (strcmp(timeline->uri, uri) == 0) {
      return timeline;
    }
  }
  size_t size = strlen(uri) + 1;
  struct timeline *timeline = calloc(1, sizeof *timeline + size);
  FILE *stream = timeline == NULL ? NULL : open_memstream(&timeline->events, &timeline->flushed);
  if (stream == NULL) {
    free(timeline);
    return NULL;
  }
  fflush(stream);
  timeline->stream = stream;
  timeline->writer = getpid();
  pthread_mutex_init(&timeline->lock, NULL);
  memcpy(timeline->uri, uri, size);
  timeline->next = timelines;
  timelines = timeline;
  return timeline;
}

tfp_code timeline_open(const char *uri, struct timeline **timeline, tfp_status *status) {
  mutex_lock(&timelines_lock);
  *timeline = find_or_add(uri);
  mutex_unlock(&timelines_lock);
  return *timeline == NULL ? no_memory(status) : save(*timeline, true, status);
}
