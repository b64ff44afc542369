/* The archive plugin: the files inside a zip or tar, as archive://URI!/PATH. */
#include "archive/cache.h"
#include "archive/source.h"

#include <stdlib.h>

struct place {
  struct index *index; /* a reference */
  const struct tree_node *node;
};

static int count_archives(const char *uri) {
  int count = 0;
  for (; uri + strcspn(uri, ":/") == strstr(uri, "://"); uri = after_scheme(uri)) {
    count += starts_with_lower(uri, "archive://");
  }
  return count;
}

/* The "!" that ends the archive's own URI, or the end. Each archive around it has an earlier one.
 */
static const char *separator(const char *inner) {
  const char *mark = strstr(inner, "!/");
  for (int outer = count_archives(inner); outer > 0 && mark != NULL; outer--) {
    mark = strstr(mark + 1, "!/");
  }
  const char *end = strchr(inner, '\0');
  return mark != NULL ? mark : end - (end > inner && end[-1] == '!');
}

static tfp_code locate(const char *uri, struct place *place, tfp_status *status) {
  const char *inner = after_scheme(uri);
  const char *mark = separator(inner);
  char *archive_uri = strndup(inner, (size_t)(mark - inner));
  if (archive_uri == NULL) {
    return no_memory(status);
  }
  tfp_code code = cache_get(archive_uri, &place->index, status);
  free(archive_uri);
  TRY(code);
  return index_find(place->index, mark + (*mark == '!'), &place->node, status);
}

static void describe(const struct place *place, uint32_t flags, tfp_file_info *info) {
  const struct member *member = place->node->file;
  give_info(info, member == NULL ? (tfp_file_info){.flags = TFP_FILE_IS_DIRECTORY}
                                 : (tfp_file_info){0, flags, member->size, member->modified_ns,
                                                   place->index->info.change_token});
}

static tfp_code stat_uri(const char *uri, tfp_file_info *info, tfp_status *status) {
  struct place place = {0};
  tfp_code code = locate(uri, &place, status);
  if (code == TFP_OK) {
    describe(&place, 0, info);
  }
  index_unref(place.index);
  return blame_uri(code, "find", uri, status);
}

static tfp_code list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status) {
  struct place place = {0};
  tfp_code code = locate(uri, &place, status);
  if (code == TFP_OK && place.node->file != NULL) {
    code = FAIL(status, TFP_FAILED_PRECONDITION, "it is a file");
  }
  blame_uri(code, "list", uri, status);
  const struct tree_node *child = code == TFP_OK ? place.node->first_child : NULL;
  for (; code == TFP_OK && child != NULL; child = child->next) {
    const struct member *member = child->file;
    bool is_link = member != NULL && member->link != NULL && !member->link_is_from_root;
    code = visit(context, child->name.data,
                 (member == NULL ? TFP_FILE_IS_DIRECTORY : 0) | (is_link ? TFP_FILE_IS_LINK : 0),
                 status);
  }
  index_unref(place.index);
  return code;
}

struct reader {
  struct place place;
  char uri[];
};

static void reader_close(void *handle) {
  index_unref(((struct reader *)handle)->place.index);
  free(handle);
}

static tfp_code open_member(const char *uri, struct place *place, tfp_file_info *info,
                            tfp_status *status) {
  TRY(locate(uri, place, status));
  struct member *member = place->node->file;
  if (member == NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "it is a directory");
  }
  TRY(index_prepare(place->index, member, status));
  describe(place, member->storage == STORED_PLAINLY ? place->index->info.flags : 0, info);
  return TFP_OK;
}

static tfp_code reader_open(const char *uri, void **handle, tfp_file_info *info,
                            tfp_status *status) {
  struct reader *reader = calloc(1, sizeof *reader + strlen(uri) + 1);
  if (reader == NULL) {
    return no_memory(status);
  }
  memcpy(reader->uri, uri, strlen(uri) + 1);
  tfp_code code = open_member(uri, &reader->place, info, status);
  if (code != TFP_OK) {
    reader_close(reader);
    return blame_uri(code, "read", uri, status);
  }
  *handle = reader;
  return TFP_OK;
}

static tfp_code reader_read(void *handle, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                            tfp_status *status) {
  const struct reader *reader = handle;
  const struct member *member = reader->place.node->file;
  if (member->storage == STORED_IN_MEMORY || offset >= member->size) {
    *count = read_memory(member->data.data, member->size, offset, size, to);
    return TFP_OK;
  }
  uint64_t wanted = min_u64(size, member->size - offset);
  tfp_code code = host->file->reader_read(reader->place.index->file, member->offset + offset,
                                          wanted, to, count, status);
  if (code == TFP_OK && *count < wanted) {
    code = FAIL(status, TFP_DATA_LOSS, "the archive is cut short; get a complete copy");
  }
  return blame_uri(code, "read", reader->uri, status);
}

static const tfp_filesystem *filesystem_at(uint32_t index) {
  static const tfp_filesystem filesystem = {
      .struct_size = TFP_FILESYSTEM_SIZE,
      .scheme = "archive",
      .flags = TFP_FILESYSTEM_DIRECTORIES,
      .stat = stat_uri,
      .reader_open = reader_open,
      .reader_read = reader_read,
      .reader_close = reader_close,
      .list = list,
  };
  return index == 0 ? &filesystem : NULL;
}

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option option = {TFP_OPTION_SIZE,
                                    "max_expanded_mb",
                                    "The most MiB of one archive to decode into memory",
                                    "4096",
                                    TFP_OPTION_INT,
                                    .lowest = 1,
                                    .highest = INT32_MAX};
  return index == 0 ? &option : NULL;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  source_init();
  return host->option_int(options, "max_expanded_mb", 1, INT32_MAX, &archive_max_expanded_mb,
                          status);
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("archive"),
      .flags = TFP_PLUGIN_ON_BY_DEFAULT,
      .init = init,
      .filesystem_at = filesystem_at,
      .option_at = option_at,
  };
  return &descriptor;
}
