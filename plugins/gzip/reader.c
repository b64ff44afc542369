/* Reads forwards, and keeps a copy of the decoder now and then, from which a jump starts again. */
#include "gzip/gzip.h"

#include <pthread.h>
#include <stdlib.h>

/* A copy takes about 40 KiB. When all are in use, every second one goes. */
enum { FIRST_SPACING = 4 * MEBIBYTE, MOST_MARKS = 128 };

struct decoder {
  z_stream stream;
  uint64_t position;
  uint64_t next_input; /* the offset after what `stream` has been given */
  bool is_between_members;
  bool has_ended;
};

struct reader {
  tfp_reader *inner;
  pthread_mutex_t lock;
  struct decoder *current;           /* NULL after a failure */
  struct decoder *marks[MOST_MARKS]; /* by position */
  size_t mark_count;
  uint64_t spacing;
  unsigned char input[BUFFER_SIZE];
  unsigned char skipped[BUFFER_SIZE];
  char uri[];
};

static void free_decoder(struct decoder *decoder) {
  if (decoder != NULL) {
    inflateEnd(&decoder->stream);
    free(decoder);
  }
}

/* With `model` NULL, one at the start. NULL if memory ran out. */
static struct decoder *new_decoder(struct decoder *model) {
  struct decoder *decoder = calloc(1, sizeof *decoder);
  if (decoder == NULL) {
    return NULL;
  }
  if (model != NULL) {
    *decoder = *model;
  }
  if ((model == NULL ? inflateInit2(&decoder->stream, GZIP_FORMAT)
                     : inflateCopy(&decoder->stream, &model->stream)) != Z_OK) {
    free(decoder);
    return NULL;
  }
  decoder->next_input -= decoder->stream.avail_in;
  decoder->stream.avail_in = 0;
  return decoder;
}

tfp_code gzip_reader_open(const char *uri, void **handle, tfp_file_info *info, tfp_status *status) {
  tfp_file_info inner = {TFP_FILE_INFO_SIZE};
  struct reader *reader = calloc(1, sizeof *reader + strlen(uri) + 1);
  if (reader == NULL) {
    return no_memory(status);
  }
  tfp_code code = host->file->reader_open(after_scheme(uri), &reader->inner, &inner, status);
  if (code != TFP_OK) {
    free(reader);
    return blame_uri(code, "read", uri, status);
  }
  pthread_mutex_init(&reader->lock, NULL);
  reader->spacing = FIRST_SPACING;
  memcpy(reader->uri, uri, strlen(uri) + 1);
  give_info(info, gzip_describe(inner));
  *handle = reader;
  return TFP_OK;
}

void gzip_reader_close(void *handle) {
  struct reader *reader = handle;
  for (size_t i = 0; i < reader->mark_count; i++) {
    free_decoder(reader->marks[i]);
  }
  free_decoder(reader->current);
  host->file->reader_close(reader->inner);
  pthread_mutex_destroy(&reader->lock);
  free(reader);
}

static void leave_mark(struct reader *reader) {
  uint64_t last = reader->mark_count == 0 ? 0 : reader->marks[reader->mark_count - 1]->position;
  if (reader->current->position < last + reader->spacing) {
    return;
  }
  if (reader->mark_count == MOST_MARKS) {
    for (size_t i = 0; i < MOST_MARKS / 2; i++) {
      free_decoder(reader->marks[2 * i]);
      reader->marks[i] = reader->marks[2 * i + 1];
    }
    reader->mark_count /= 2;
    reader->spacing *= 2;
  }
  reader->marks[reader->mark_count] = new_decoder(reader->current);
  reader->mark_count += reader->marks[reader->mark_count] != NULL;
}

static tfp_code refill(struct reader *reader, tfp_status *status) {
  struct decoder *decoder = reader->current;
  uint64_t count = 0;
  TRY(host->file->reader_read(reader->inner, decoder->next_input, BUFFER_SIZE, reader->input,
                              &count, status));
  decoder->stream.next_in = reader->input;
  decoder->stream.avail_in = (uInt)count;
  decoder->next_input += count;
  decoder->has_ended = count == 0;
  return count > 0 || decoder->is_between_members
             ? TFP_OK
             : FAIL(status, TFP_DATA_LOSS, "it is cut short; get a complete copy");
}

/* Does some work, and adds to `done` what that gave. */
static tfp_code decode(struct reader *reader, void *to, uint64_t size, uint64_t *done,
                       tfp_status *status) {
  struct decoder *decoder = reader->current;
  z_stream *stream = &decoder->stream;
  if (stream->avail_in == 0) {
    return refill(reader, status);
  }
  /* Tapes and some tools pad a file with zeros. */
  if (decoder->is_between_members && stream->next_in[0] == 0) {
    stream->next_in++;
    stream->avail_in--;
    return TFP_OK;
  }
  stream->next_out = to;
  stream->avail_out = (uInt)min_u64(size, FIRST_SPACING);
  int outcome = inflate(stream, Z_NO_FLUSH);
  if (outcome != Z_OK && outcome != Z_STREAM_END) {
    return outcome == Z_MEM_ERROR
               ? no_memory(status)
               : FAIL(status, TFP_DATA_LOSS, "it is damaged, or is no gzip file (%s)",
                      stream->msg != NULL ? stream->msg : "zlib gives no reason");
  }
  uint64_t count = (uint64_t)(stream->next_out - (unsigned char *)to);
  decoder->position += count;
  *done += count;
  decoder->is_between_members = outcome == Z_STREAM_END && inflateReset(stream) == Z_OK;
  if (decoder->position > (uint64_t)gzip_max_expanded_mb * MEBIBYTE) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED,
                "it expands to more than %lld MiB; raise max_expanded_mb under [plugin.gzip]",
                (long long)gzip_max_expanded_mb);
  }
  leave_mark(reader);
  return TFP_OK;
}

static tfp_code seek(struct reader *reader, uint64_t offset, tfp_status *status) {
  struct decoder *nearest = NULL;
  for (size_t i = 0; i < reader->mark_count && reader->marks[i]->position <= offset; i++) {
    nearest = reader->marks[i];
  }
  if (reader->current == NULL || reader->current->position > offset ||
      (nearest != NULL && nearest->position > reader->current->position)) {
    free_decoder(reader->current);
    reader->current = new_decoder(nearest);
    if (reader->current == NULL) {
      return no_memory(status);
    }
  }
  while (reader->current->position < offset && !reader->current->has_ended) {
    TRY(decode(reader, reader->skipped, min_u64(offset - reader->current->position, BUFFER_SIZE),
               &(uint64_t){0}, status));
  }
  return TFP_OK;
}

tfp_code gzip_reader_read(void *handle, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                          tfp_status *status) {
  struct reader *reader = handle;
  *count = 0;
  mutex_lock(&reader->lock);
  tfp_code code = seek(reader, offset, status);
  while (code == TFP_OK && *count < size && !reader->current->has_ended) {
    code = decode(reader, (char *)to + *count, size - *count, count, status);
  }
  if (code != TFP_OK) {
    free_decoder(reader->current);
    reader->current = NULL;
  }
  mutex_unlock(&reader->lock);
  return blame_uri(code, "read", reader->uri, status);
}
