/* What the s3 plugin's files share. The slots are described in tf_plugin/filesystem.h. */
#ifndef PLUGINS_S3_S3_H
#define PLUGINS_S3_S3_H

#include "net/download.h"

/* The parts of s3://BUCKET/KEY. */
struct location {
  tfp_bytes bucket;
  const char *key;
};
struct location s3_location(const char *uri);
/* FAILED_PRECONDITION for a bucket, or a key that ends with a slash. */
tfp_code s3_need_object(const char *uri, tfp_status *status);

/* A request's query must be sorted, with a "=" after each name, since that is what is signed. */
extern const struct service s3_service;
/* For a request's `finish`: S3 may send an error in an answer whose status says success. */
tfp_code s3_check_body(struct exchange *exchange, tfp_status *status);

tfp_code s3_stat(const char *uri, tfp_file_info *info, tfp_status *status);
tfp_code s3_reader_open(const char *uri, void **reader, tfp_file_info *info, tfp_status *status);
tfp_code s3_list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status);
tfp_code s3_remove_file(const char *uri, tfp_status *status);
tfp_code s3_remove_directory(const char *uri, tfp_status *status);
tfp_code s3_copy(const char *from, const char *to, tfp_status *status);

tfp_code s3_writer_open(const char *uri, tfp_write_mode mode, void **handle, tfp_status *status);
tfp_code s3_writer_append(void *handle, const void *from, uint64_t size, tfp_status *status);
tfp_code s3_writer_close(void *handle, tfp_status *status);
void s3_writer_discard(void *handle);

#endif
