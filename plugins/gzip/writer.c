/* Appending adds a member, which every reader of gzip joins to those before it. */
#include "gzip/gzip.h"

#include <stdlib.h>

struct writer {
  tfp_writer *inner;
  z_stream stream;
  bool is_whole; /* a member has ended, and nothing has come since */
  unsigned char output[BUFFER_SIZE];
  char uri[];
};

void gzip_writer_discard(void *handle) {
  struct writer *writer = handle;
  host->file->writer_discard(writer->inner);
  deflateEnd(&writer->stream);
  free(writer);
}

tfp_code gzip_writer_open(const char *uri, tfp_write_mode mode, void **handle, tfp_status *status) {
  enum { USUAL_MEMORY_LEVEL = 8 };
  struct writer *writer = calloc(1, sizeof *writer + strlen(uri) + 1);
  if (writer == NULL || deflateInit2(&writer->stream, (int)gzip_level, Z_DEFLATED, GZIP_FORMAT,
                                     USUAL_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    free(writer);
    return no_memory(status);
  }
  memcpy(writer->uri, uri, strlen(uri) + 1);
  tfp_code code = host->file->writer_open(after_scheme(uri), mode, &writer->inner, status);
  if (code != TFP_OK) {
    gzip_writer_discard(writer);
    return blame_uri(code, "write", uri, status);
  }
  *handle = writer;
  return TFP_OK;
}

static tfp_code encode(struct writer *writer, int flush, tfp_status *status) {
  do {
    writer->stream.next_out = writer->output;
    writer->stream.avail_out = BUFFER_SIZE;
    deflate(&writer->stream, flush);
    TRY(blame_uri(host->file->writer_append(writer->inner, writer->output,
                                            BUFFER_SIZE - writer->stream.avail_out, status),
                  "write", writer->uri, status));
  } while (writer->stream.avail_out == 0);
  return TFP_OK;
}

tfp_code gzip_writer_append(void *handle, const void *from, uint64_t size, tfp_status *status) {
  struct writer *writer = handle;
  for (uint64_t done = 0; done < size; done += LARGEST_STEP) {
    writer->is_whole = false;
    writer->stream.next_in = (const unsigned char *)from + done;
    writer->stream.avail_in = (uInt)min_u64(size - done, LARGEST_STEP);
    TRY(encode(writer, Z_NO_FLUSH, status));
  }
  return TFP_OK;
}

tfp_code gzip_writer_flush(void *handle, tfp_status *status) {
  struct writer *writer = handle;
  TRY(writer->is_whole ? TFP_OK : encode(writer, Z_SYNC_FLUSH, status));
  return blame_uri(host->file->writer_flush(writer->inner, status), "write", writer->uri, status);
}

static tfp_code end_member(struct writer *writer, tfp_status *status) {
  TRY(writer->is_whole ? TFP_OK : encode(writer, Z_FINISH, status));
  deflateReset(&writer->stream);
  writer->is_whole = true;
  return TFP_OK;
}

/* What reaches the disk is a complete file. */
tfp_code gzip_writer_sync(void *handle, tfp_status *status) {
  struct writer *writer = handle;
  TRY(end_member(writer, status));
  return blame_uri(host->file->writer_sync(writer->inner, status), "sync", writer->uri, status);
}

tfp_code gzip_writer_close(void *handle, tfp_status *status) {
  struct writer *writer = handle;
  tfp_code code = end_member(writer, status);
  if (code == TFP_OK) {
    code = blame_uri(host->file->writer_close(writer->inner, status), "write", writer->uri, status);
    writer->inner = NULL;
  }
  gzip_writer_discard(writer);
  return code;
}
