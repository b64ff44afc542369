/* The slots that act on whole objects, and on the prefixes that stand for directories. */
#include "s3/s3.h"
#include "s3/xml.h"

#include <stdio.h>
#include <stdlib.h>

/* One page of a listing. Each name follows a letter that says whether it is a directory. */
struct page {
  const char *prefix;
  struct bytes names;
  struct bytes token; /* for the next page; empty after the last */
  bool is_encoded;
  bool is_listing;
};

static tfp_code take_element(void *context, const char *path, char *text, tfp_status *status) {
  struct page *page = context;
  bool is_file = strcmp(path, "/ListBucketResult/Contents/Key") == 0;
  bool has_room = true;
  if (is_file || strcmp(path, "/ListBucketResult/CommonPrefixes/Prefix") == 0) {
    has_room = bytes_add(&page->names, is_file ? "f" : "d") &&
               bytes_append(&page->names, text, strlen(text) + 1);
  } else if (strcmp(path, "/ListBucketResult/NextContinuationToken") == 0) {
    has_room = bytes_add(&page->token, text);
  }
  page->is_encoded |= strcmp(path, "/ListBucketResult/EncodingType") == 0;
  page->is_listing |= strcmp(path, "/ListBucketResult") == 0;
  return has_room ? TFP_OK : no_memory(status);
}

static tfp_code read_page(struct exchange *exchange, tfp_status *status) {
  struct page *page = exchange->request->context;
  page->names.size = 0;
  page->token.size = 0;
  page->is_listing = false;
  TRY(xml_walk(&exchange->body, take_element, page, status));
  return page->is_listing
             ? TFP_OK
             : FAIL(status, TFP_FAILED_PRECONDITION,
                    "the server's answer is no listing; check the endpoint and path_style");
}

static tfp_code fetch_page(const char *bucket_uri, const char *most, struct page *page,
                           tfp_status *status) {
  struct bytes query = {0};
  bool has_room =
      (page->token.size == 0 ||
       (bytes_add(&query, "continuation-token=") &&
        url_append_encoded(&query, (tfp_bytes){page->token.data, page->token.size}, "") &&
        bytes_add(&query, "&"))) &&
      bytes_add(&query, "delimiter=%2F&encoding-type=url&list-type=2&max-keys=") &&
      bytes_add(&query, most) && bytes_add(&query, "&prefix=") &&
      url_append_encoded(&query, (tfp_bytes){page->prefix, strlen(page->prefix)}, "");
  struct request request = {&s3_service, bucket_uri,      "GET",
                            query.data,  .context = page, .finish = read_page};
  tfp_code code = has_room ? request_perform(&request, status) : no_memory(status);
  free(query.data);
  return code;
}

struct lister {
  tfp_entry_visitor visit; /* NULL to look only at the first few */
  void *context;
  bool has_any; /* an object that marks the directory counts */
  bool has_children;
};

static tfp_code visit_name(const struct page *page, char *entry, struct lister *lister,
                           tfp_status *status) {
  for (char *plus = entry; page->is_encoded && (plus = strchr(plus, '+')) != NULL;) {
    *plus = ' ';
  }
  char *decoded = page->is_encoded ? curl_easy_unescape(NULL, entry + 1, 0, NULL) : NULL;
  TRY(page->is_encoded && decoded == NULL ? no_memory(status) : TFP_OK);
  char *key = decoded != NULL ? decoded : entry + 1;
  char *name = key + min_u64(strlen(page->prefix), strlen(key));
  name[strcspn(name, "/")] = '\0';
  /* No path could name these, and a copy of them would leave its folder. */
  bool is_child = name[0] != '\0' && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
  lister->has_any = true;
  lister->has_children |= is_child;
  tfp_code code = is_child && lister->visit != NULL
                      ? lister->visit(lister->context, name,
                                      entry[0] == 'd' ? TFP_FILE_IS_DIRECTORY : 0, status)
                      : TFP_OK;
  curl_free(decoded);
  return code;
}

static tfp_code visit_pages(const char *bucket_uri, struct page *page, struct lister *lister,
                            tfp_status *status) {
  do {
    TRY(fetch_page(bucket_uri, lister->visit != NULL ? "1000" : "2", page, status));
    for (size_t i = 0, size; i < page->names.size; i += size) {
      size = strlen(page->names.data + i) + 1;
      TRY(visit_name(page, page->names.data + i, lister, status));
    }
  } while (page->token.size > 0 && (lister->visit != NULL || !lister->has_children));
  return TFP_OK;
}

/* With a slash at its end, to be freed. NULL if memory ran out. */
static char *as_directory(const char *uri) {
  char *directory = NULL;
  return asprintf(&directory, "%s%s", uri, uri[strlen(uri) - 1] == '/' ? "" : "/") < 0 ? NULL
                                                                                       : directory;
}

static tfp_code list_prefix(const char *uri, struct lister *lister, tfp_status *status) {
  char *directory = as_directory(uri);
  struct page page = {directory == NULL ? NULL : s3_location(directory).key};
  char *bucket_uri =
      directory == NULL ? NULL : strndup(directory, (size_t)(page.prefix - directory));
  tfp_code code =
      bucket_uri == NULL ? no_memory(status) : visit_pages(bucket_uri, &page, lister, status);
  if (code == TFP_OK && !lister->has_any && page.prefix[0] != '\0') {
    code = FAIL(status, TFP_NOT_FOUND, "no object has that name, or starts with it and a slash");
  }
  free(page.names.data);
  free(page.token.data);
  free(bucket_uri);
  free(directory);
  return code;
}

tfp_code s3_list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status) {
  return blame_uri(list_prefix(uri, &(struct lister){visit, context}, status), "list", uri, status);
}

static bool can_be_object(const char *uri) {
  const char *key = s3_location(uri).key;
  return key[0] != '\0' && key[strlen(key) - 1] != '/';
}

tfp_code s3_need_object(const char *uri, tfp_status *status) {
  return can_be_object(uri) ? TFP_OK : FAIL(status, TFP_FAILED_PRECONDITION, "it is a directory");
}

static tfp_code describe_object(const char *uri, tfp_file_info *info, tfp_status *status) {
  tfp_code code = download_stat(&s3_service, uri, info, status);
  if (code != TFP_PERMISSION_DENIED && code != TFP_FAILED_PRECONDITION) {
    return code;
  }
  /* An answer to HEAD has no body to give the reason in. */
  void *reader = NULL;
  forget_failure(status);
  TRY(download_open(&s3_service, uri, &reader, info, status));
  download_close(reader);
  return TFP_OK;
}

tfp_code s3_stat(const char *uri, tfp_file_info *info, tfp_status *status) {
  tfp_code code = can_be_object(uri) ? describe_object(uri, info, status) : TFP_NOT_FOUND;
  if (code == TFP_NOT_FOUND) {
    forget_failure(status);
    code = list_prefix(uri, &(struct lister){0}, status);
    give_info(info, (tfp_file_info){.flags = TFP_FILE_IS_DIRECTORY});
  }
  return blame_uri(code, "find", uri, status);
}

tfp_code s3_reader_open(const char *uri, void **reader, tfp_file_info *info, tfp_status *status) {
  TRY(blame_uri(s3_need_object(uri, status), "read", uri, status));
  return blame_uri(download_open(&s3_service, uri, reader, info, status), "read", uri, status);
}

static tfp_code delete_object(const char *uri, tfp_status *status) {
  return request_perform(&(struct request){&s3_service, uri, "DELETE", .also_accepted = 404},
                         status);
}

/* S3 would delete what is absent without a word. */
tfp_code s3_remove_file(const char *uri, tfp_status *status) {
  tfp_code code = s3_need_object(uri, status);
  code = code == TFP_OK ? describe_object(uri, &(tfp_file_info){TFP_FILE_INFO_SIZE}, status) : code;
  return blame_uri(code == TFP_OK ? delete_object(uri, status) : code, "remove", uri, status);
}

/* All that can be left of a directory is the empty object by which other tools mark one. */
tfp_code s3_remove_directory(const char *uri, tfp_status *status) {
  struct lister lister = {0};
  tfp_code code = list_prefix(uri, &lister, status);
  if (code == TFP_OK && lister.has_children) {
    code = FAIL(status, TFP_FAILED_PRECONDITION, "it is not empty");
  } else if (code == TFP_OK && s3_location(uri).key[0] != '\0') {
    char *marker = as_directory(uri);
    code = marker == NULL ? no_memory(status) : delete_object(marker, status);
    free(marker);
  }
  return blame_uri(code, "remove", uri, status);
}

static tfp_code name_source(struct exchange *exchange, tfp_status *status) {
  const char *path = after_scheme(exchange->request->context) - 1;
  struct bytes source = {0};
  tfp_code code = url_append_encoded(&source, (tfp_bytes){path, strlen(path)}, "/")
                      ? exchange_add_header(exchange, "x-amz-copy-source", source.data, status)
                      : no_memory(status);
  free(source.data);
  return code;
}

tfp_code s3_copy(const char *from, const char *to, tfp_status *status) {
  tfp_file_info info = {TFP_FILE_INFO_SIZE};
  TRY(blame_uri(s3_need_object(from, status), "copy", from, status));
  TRY(blame_uri(s3_need_object(to, status), "write", to, status));
  TRY(blame_uri(describe_object(from, &info, status), "copy", from, status));
  if (info.size > UINT64_C(5000000000)) {
    return REFUSE(status, TFP_UNIMPLEMENTED, "copy", from, "it is too large for one request");
  }
  struct request request = {&s3_service,
                            to,
                            "PUT",
                            .context = (void *)from,
                            .prepare = name_source,
                            .finish = s3_check_body};
  return blame_uri(request_perform(&request, status), "copy to", to, status);
}
