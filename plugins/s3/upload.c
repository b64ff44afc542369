/* Writing an object: in one request, or in parts once it outgrows the buffer. */
#include "s3/s3.h"
#include "s3/xml.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* S3 takes 10,000 parts, so they double in size after each thousand. */
enum { FIRST_PART_SIZE = 8 * MEBIBYTE, PARTS_OF_ONE_SIZE = 1000, MOST_PARTS = 10000 };

/* It shows whose upload made an object, should the answer to the last request be lost. */
#define MARK_HEADER "x-amz-meta-tfplug-upload"

struct upload {
  struct bytes buffer;
  struct bytes id_query; /* "uploadId=...", from when there are parts */
  struct bytes parts;    /* the XML that will complete it */
  int part_count;
  char mark[20];
  char uri[];
};

tfp_code s3_writer_open(const char *uri, tfp_write_mode mode, void **handle, tfp_status *status) {
  (void)mode;
  TRY(blame_uri(s3_need_object(uri, status), "write", uri, status));
  struct upload *upload = calloc(1, sizeof *upload + strlen(uri) + 1);
  if (upload == NULL) {
    return no_memory(status);
  }
  memcpy(upload->uri, uri, strlen(uri) + 1);
  *handle = upload;
  return TFP_OK;
}

static tfp_code add_mark(struct exchange *exchange, tfp_status *status) {
  const struct upload *upload = exchange->request->context;
  return exchange_add_header(exchange, MARK_HEADER, upload->mark, status);
}

static tfp_code take_id(struct exchange *exchange, tfp_status *status) {
  struct upload *upload = exchange->request->context;
  char id[2048];
  TRY(s3_check_body(exchange, status));
  xml_find(&exchange->body, "/InitiateMultipartUploadResult/UploadId", id, sizeof id);
  if (id[0] == '\0') {
    return FAIL(status, TFP_FAILED_PRECONDITION, "the server gives the upload no ID");
  }
  bool has_room = bytes_add(&upload->id_query, "uploadId=") &&
                  url_append_encoded(&upload->id_query, (tfp_bytes){id, strlen(id)}, "") &&
                  bytes_add(&upload->parts, "<CompleteMultipartUpload>");
  return has_room ? TFP_OK : no_memory(status);
}

static tfp_code begin_parts(struct upload *upload, tfp_status *status) {
  uint64_t nonce = 0;
  if (getentropy(&nonce, sizeof nonce) != 0) {
    return FAIL(status, TFP_INTERNAL, "the system has no random number to mark the upload with");
  }
  snprintf(upload->mark, sizeof upload->mark, "%016" PRIx64, nonce);
  struct request request = {&s3_service,       upload->uri,         "POST",           "uploads=",
                            .context = upload, .prepare = add_mark, .finish = take_id};
  return request_perform(&request, status);
}

static tfp_code note_part(struct exchange *exchange, tfp_status *status) {
  struct upload *upload = exchange->request->context;
  const char *tag = exchange_header(exchange, "ETag");
  if (tag[0] == '\0' || strpbrk(tag, "<&") != NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "the server gives a part no usable ETag");
  }
  char start[64];
  snprintf(start, sizeof start, "<Part><PartNumber>%d</PartNumber><ETag>", upload->part_count);
  return bytes_add(&upload->parts, start) && bytes_add(&upload->parts, tag) &&
                 bytes_add(&upload->parts, "</ETag></Part>")
             ? TFP_OK
             : no_memory(status);
}

static tfp_code send_part(struct upload *upload, tfp_status *status) {
  TRY(upload->part_count == 0 ? begin_parts(upload, status) : TFP_OK);
  if (++upload->part_count > MOST_PARTS) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "it is larger than an object can be");
  }
  char *query = NULL;
  if (asprintf(&query, "partNumber=%d&%s", upload->part_count, upload->id_query.data) < 0) {
    return no_memory(status);
  }
  struct request request = {
      &s3_service, upload->uri,        "PUT", query, {upload->buffer.data, upload->buffer.size},
      upload,      .finish = note_part};
  tfp_code code = request_perform(&request, status);
  free(query);
  upload->buffer.size = 0;
  return code;
}

static uint64_t size_of_part(int index) {
  uint64_t size = FIRST_PART_SIZE;
  for (; index >= PARTS_OF_ONE_SIZE; index -= PARTS_OF_ONE_SIZE) {
    size *= 2;
  }
  return size;
}

tfp_code s3_writer_append(void *handle, const void *from, uint64_t size, tfp_status *status) {
  struct upload *upload = handle;
  for (uint64_t done = 0; done < size;) {
    uint64_t part_size = size_of_part(upload->part_count);
    uint64_t piece = min_u64(size - done, part_size - upload->buffer.size);
    if (piece == 0) {
      TRY(blame_uri(send_part(upload, status), "write", upload->uri, status));
    } else if (!bytes_append(&upload->buffer, (const char *)from + done, piece)) {
      return no_memory(status);
    }
    done += piece;
  }
  return TFP_OK;
}

static tfp_code check_mark(struct exchange *exchange, tfp_status *status) {
  const struct upload *upload = exchange->request->context;
  return strcmp(exchange_header(exchange, MARK_HEADER), upload->mark) == 0
             ? TFP_OK
             : FAIL(status, TFP_ABORTED, "the server has dropped the upload");
}

static tfp_code complete(struct upload *upload, tfp_status *status) {
  if (upload->part_count == 0) {
    return request_perform(
        &(struct request){
            &s3_service, upload->uri, "PUT", NULL, {upload->buffer.data, upload->buffer.size}},
        status);
  }
  TRY(send_part(upload, status));
  TRY(bytes_add(&upload->parts, "</CompleteMultipartUpload>") ? TFP_OK : no_memory(status));
  struct request request = {&s3_service,
                            upload->uri,
                            "POST",
                            upload->id_query.data,
                            {upload->parts.data, upload->parts.size},
                            .finish = s3_check_body};
  tfp_code code = request_perform(&request, status);
  if (code != TFP_NOT_FOUND) {
    return code;
  }
  forget_failure(status);
  return request_perform(&(struct request){&s3_service, upload->uri, "HEAD", .context = upload,
                                           .finish = check_mark, .also_accepted = 404},
                         status);
}

static void free_upload(struct upload *upload) {
  free(upload->buffer.data);
  free(upload->id_query.data);
  free(upload->parts.data);
  free(upload);
}

void s3_writer_discard(void *handle) {
  struct upload *upload = handle;
  tfp_status *status = upload->id_query.size > 0 ? host->status_create() : NULL;
  struct request request = {&s3_service, upload->uri, "DELETE", upload->id_query.data,
                            .also_accepted = 404};
  if (status != NULL && request_perform(&request, status) != TFP_OK) {
    host->log(TFP_LOG_WARNING, "the parts of %s stay on the server: %s", upload->uri,
              host->status_message(status));
  }
  host->status_destroy(status);
  free_upload(upload);
}

tfp_code s3_writer_close(void *handle, tfp_status *status) {
  struct upload *upload = handle;
  tfp_code code = blame_uri(complete(upload, status), "write", upload->uri, status);
  if (code == TFP_OK) {
    free_upload(upload);
  } else {
    s3_writer_discard(upload);
  }
  return code;
}
