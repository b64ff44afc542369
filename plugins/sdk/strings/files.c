#include "sdk/strings/files.h"

tfp_code file_name(tfp_call *call, tfp_bytes name, char **uri) {
  *uri = call_zeroed(call, name.size + 1);
  if (*uri == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  memcpy(*uri, name.data, name.size);
  return strlen(*uri) == name.size ? TFP_OK : INVALID(call, "a NUL follows the name '%s'", *uri);
}

static tfp_code read_rest(tfp_reader *reader, uint64_t size, struct buffer *contents) {
  enum { STREAM_PIECE = 1 << 16 };
  uint64_t piece = size == TFP_UNKNOWN_FILE_SIZE ? STREAM_PIECE : size + 1;
  for (uint64_t offset = 0;; piece = STREAM_PIECE) {
    void *end = buffer_extend(contents, piece);
    TRY(buffer_check(contents));
    uint64_t count = 0;
    TRY(host->file->reader_read(reader, offset, piece, end, &count, contents->call->status));
    contents->size -= piece - count;
    offset += count;
    if (count < piece) {
      return TFP_OK;
    }
  }
}

tfp_code read_whole(const char *uri, struct buffer *contents) {
  tfp_reader *reader;
  tfp_file_info info = {TFP_FILE_INFO_SIZE};
  TRY(host->call->check_path(contents->call, uri, TFP_PATH_READ));
  TRY(host->file->reader_open(uri, &reader, &info, contents->call->status));
  tfp_code code = read_rest(reader, info.size, contents);
  host->file->reader_close(reader);
  return code;
}
