#include "archive/index.h"

#include "archive/source.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_NAMES = 1000000, LONGEST_PATH = 4096, MOST_LINKS = 40 };
/* A smaller file of a zip is decoded even if it is not compressed, so that its CRC is checked. */
enum { SMALLEST_UNCHECKED = 8 * MEBIBYTE };

static void free_member(void *file) {
  struct member *member = file;
  free(member->link);
  free(member->data.data);
  free(member);
}

struct index *index_ref(struct index *index) {
  index->references++;
  return index;
}

void index_unref(struct index *index) {
  if (index != NULL && --index->references == 0) {
    tree_clear(&index->root, free_member);
    host->file->reader_close(index->file);
    pthread_mutex_destroy(&index->lock);
    free(index);
  }
}

struct scan {
  struct index *index;
  struct source source;
  uint64_t entry_count;
  uint64_t name_count;
  tfp_status *status;
};

static tfp_code count_name(struct scan *scan) {
  return ++scan->name_count <= MOST_NAMES
             ? TFP_OK
             : FAIL(scan->status, TFP_RESOURCE_EXHAUSTED,
                    "the archive has more than %d entries; unpack it", MOST_NAMES);
}

/* A leading slash means the archive's root. */
static tfp_code place_of(struct scan *scan, const char *whole, struct tree_node **place) {
  if (whole == NULL || strlen(whole) > LONGEST_PATH) {
    return FAIL(scan->status, TFP_INVALID_ARGUMENT,
                "an entry's name is not UTF-8, or is longer than %d bytes", LONGEST_PATH);
  }
  struct tree_node *node = &scan->index->root;
  const char *path = whole;
  for (tfp_bytes name; path_next(&path, &name);) {
    if (is_parent_name(name) || node->file != NULL) {
      return FAIL(scan->status, TFP_INVALID_ARGUMENT,
                  "the entry \"%s\" has \"..\", a link or a file among its directories; pack the "
                  "archive again from inside its folder",
                  whole);
    }
    struct tree_node *child = tree_child(node, name);
    TRY(child == NULL && *path != '\0' ? count_name(scan) : TFP_OK);
    node = child != NULL ? child : tree_add(node, name);
    if (node == NULL) {
      return no_memory(scan->status);
    }
  }
  *place = node;
  return TFP_OK;
}

static enum storage storage_of(const struct scan *scan, struct archive_entry *header) {
  struct archive *archive = scan->source.archive;
  if (archive_filter_count(archive) > 1 || scan->source.file_size == TFP_UNKNOWN_FILE_SIZE ||
      !archive_entry_size_is_set(header) || archive_entry_sparse_count(header) > 0) {
    return STORED_IN_MEMORY;
  }
  if ((archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR) {
    return STORED_PLAINLY;
  }
  bool is_plain = strstr(archive_format_name(archive), "(uncompressed)") != NULL &&
                  !archive_entry_is_encrypted(header);
  return is_plain && archive_entry_size(header) >= SMALLEST_UNCHECKED ? STORED_PLAINLY
                                                                      : STORED_ENCODED;
}

static tfp_code fill_member(struct scan *scan, struct archive_entry *header,
                            struct member *member) {
  member->ordinal = scan->entry_count;
  member->modified_ns = (int64_t)((uint64_t)archive_entry_mtime(header) * 1000000000);
  member->link_is_from_root = archive_entry_hardlink(header) != NULL;
  const char *link =
      member->link_is_from_root ? archive_entry_hardlink(header) : archive_entry_symlink(header);
  if (link != NULL) {
    member->link = strndup(link, LONGEST_PATH);
    return member->link == NULL ? no_memory(scan->status) : TFP_OK;
  }
  member->storage = storage_of(scan, header);
  member->size = (uint64_t)archive_entry_size(header);
  member->offset = (uint64_t)archive_filter_bytes(scan->source.archive, 0);
  if (member->storage == STORED_IN_MEMORY) {
    TRY(source_read(&scan->source, header, &member->data, &scan->index->allowance));
    member->size = member->data.size;
  }
  return TFP_OK;
}

/* Of two entries with one name, the later counts. */
static tfp_code add_entry(struct scan *scan, struct archive_entry *header) {
  struct tree_node *node = NULL;
  TRY(count_name(scan));
  TRY(place_of(scan, archive_entry_pathname(header), &node));
  if (archive_entry_filetype(header) == AE_IFDIR) {
    return TFP_OK;
  }
  if (node->first_child != NULL || node->parent == NULL) {
    return FAIL(scan->status, TFP_INVALID_ARGUMENT, "\"%s\" is both a file and a directory in it",
                archive_entry_pathname(header));
  }
  struct member *member = calloc(1, sizeof *member);
  if (member == NULL) {
    return no_memory(scan->status);
  }
  if (node->file != NULL) {
    free_member(node->file);
  }
  node->file = member;
  return fill_member(scan, header, member);
}

static tfp_code add_entries(struct scan *scan) {
  TRY(source_open(&scan->source, scan->index->file, scan->index->info.size, scan->status));
  for (struct archive_entry *header;; scan->entry_count++) {
    TRY(source_next(&scan->source, &header));
    if (header == NULL) {
      return source_finish(&scan->source);
    }
    TRY(add_entry(scan, header));
  }
}

/* libarchive does not check a gzip file's CRC, and the gzip plugin does. */
static tfp_code open_file(struct index *index, const char *uri, tfp_status *status) {
  TRY(host->file->reader_open(uri, &index->file, &index->info, status));
  char start[2] = "";
  TRY(host->file->reader_read(index->file, 0, sizeof start, start, &(uint64_t){0}, status));
  if (memcmp(start, "\x1f\x8b", sizeof start) != 0) {
    return TFP_OK;
  }
  host->file->reader_close(index->file);
  index->file = NULL;
  char *decoded = NULL;
  if (asprintf(&decoded, "gzip://%s", uri) < 0) {
    return no_memory(status);
  }
  tfp_code code = host->file->reader_open(decoded, &index->file, &index->info, status);
  free(decoded);
  return code;
}

tfp_code index_read(const char *archive_uri, struct index **index, tfp_status *status) {
  struct index *made = calloc(1, sizeof *made);
  if (made == NULL) {
    return no_memory(status);
  }
  atomic_init(&made->references, 1);
  pthread_mutex_init(&made->lock, NULL);
  made->info.struct_size = TFP_FILE_INFO_SIZE;
  made->allowance = (uint64_t)archive_max_expanded_mb * MEBIBYTE;
  tfp_code code = open_file(made, archive_uri, status);
  if (code == TFP_OK) {
    struct scan scan = {made, .status = status};
    code = add_entries(&scan);
    source_close(&scan.source);
  }
  if (code != TFP_OK) {
    index_unref(made);
    return code;
  }
  *index = made;
  return TFP_OK;
}

static tfp_code outside(tfp_status *status) {
  return FAIL(status, TFP_PERMISSION_DENIED, "the path, or a link in it, leads out of the archive");
}

static tfp_code resolve(const struct index *index, const char *path, int *link_count,
                        const struct tree_node **node, tfp_status *status) {
  for (tfp_bytes name; path_next(&path, &name);) {
    if ((*node)->file != NULL) {
      return FAIL(status, TFP_FAILED_PRECONDITION, "%s is a file", (*node)->name.data);
    }
    const struct tree_node *next = is_parent_name(name) ? (*node)->parent : tree_child(*node, name);
    if (next == NULL) {
      return is_parent_name(name) ? outside(status)
                                  : FAIL(status, TFP_NOT_FOUND, "the archive has no such entry");
    }
    const struct member *member = next->file;
    if (member == NULL || member->link == NULL) {
      *node = next;
      continue;
    }
    if (++*link_count > MOST_LINKS) {
      return FAIL(status, TFP_FAILED_PRECONDITION, "its links go round in a circle");
    }
    TRY(member->link[0] == '/' && !member->link_is_from_root ? outside(status) : TFP_OK);
    *node = member->link_is_from_root ? &index->root : *node;
    TRY(resolve(index, member->link, link_count, node, status));
  }
  return TFP_OK;
}

tfp_code index_find(const struct index *index, const char *path, const struct tree_node **node,
                    tfp_status *status) {
  *node = &index->root;
  return resolve(index, path, &(int){0}, node, status);
}

static tfp_code decode(struct index *index, struct source *source, struct member *member,
                       tfp_status *status) {
  TRY(source_open(source, index->file, index->info.size, status));
  struct archive_entry *header = NULL;
  for (uint64_t i = 0; i <= member->ordinal; i++) {
    TRY(source_next(source, &header));
    TRY(header == NULL ? FAIL(status, TFP_DATA_LOSS, "the archive has changed") : TFP_OK);
  }
  TRY(source_read(source, header, &member->data, &index->allowance));
  return member->data.size == member->size
             ? TFP_OK
             : FAIL(status, TFP_DATA_LOSS, "the archive is damaged: it misstates the entry's size");
}

tfp_code index_prepare(struct index *index, struct member *member, tfp_status *status) {
  tfp_code code = TFP_OK;
  mutex_lock(&index->lock);
  if (member->storage == STORED_ENCODED) {
    struct source source;
    code = decode(index, &source, member, status);
    source_close(&source);
    if (code == TFP_OK) {
      member->storage = STORED_IN_MEMORY;
    } else {
      free(member->data.data);
      member->data = (struct bytes){0};
    }
  }
  mutex_unlock(&index->lock);
  return code;
}
