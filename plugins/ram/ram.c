/* The ram plugin: files in the process's memory. Writing a file makes the directories above it. */
#include "ram/contents.h"
#include "sdk/tree.h"

#include <pthread.h>
#include <stdlib.h>

/* Contents are dropped outside the lock, since a caller's `release` may use files. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tree_node root;

enum search { FIND, MAKE };

static tfp_code walk(const char *uri, enum search search, struct tree_node **found, bool *is_new,
                     tfp_status *status) {
  struct tree_node *node = &root;
  const char *path = after_scheme(uri);
  *is_new = false;
  for (tfp_bytes name; path_next(&path, &name);) {
    if (node->file != NULL) {
      return FAIL(status, TFP_FAILED_PRECONDITION, "%s is a file, not a directory",
                  node->name.data);
    }
    struct tree_node *up = node->parent != NULL ? node->parent : node;
    struct tree_node *child = is_parent_name(name) ? up : tree_child(node, name);
    *is_new = child == NULL;
    if (*is_new && search == FIND) {
      return FAIL(status, TFP_NOT_FOUND, "there is no such file or directory");
    }
    node = *is_new ? tree_add(node, name) : child;
    if (node == NULL) {
      return no_memory(status);
    }
  }
  *found = node;
  return TFP_OK;
}

enum kind { KIND_FILE, KIND_DIRECTORY, KIND_ANY };

static tfp_code find(const char *uri, enum kind kind, struct tree_node **node, tfp_status *status) {
  TRY(walk(uri, FIND, node, &(bool){false}, status));
  bool is_file = (*node)->file != NULL;
  if (kind != KIND_ANY && is_file != (kind == KIND_FILE)) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "it is a %s", is_file ? "file" : "directory");
  }
  return TFP_OK;
}

static void describe(const struct contents *contents, tfp_file_info *info) {
  give_info(info, contents == NULL ? (tfp_file_info){.flags = TFP_FILE_IS_DIRECTORY}
                                   : (tfp_file_info){.size = contents->bytes.size,
                                                     .modified_ns = contents->modified_ns,
                                                     .change_token = contents->change_token});
}

/* A reference, or NULL for a directory. */
static tfp_code look_up(const char *uri, enum kind kind, struct contents **contents,
                        tfp_status *status) {
  struct tree_node *node = NULL;
  mutex_lock(&lock);
  tfp_code code = find(uri, kind, &node, status);
  *contents = code == TFP_OK && node->file != NULL ? contents_ref(node->file) : NULL;
  mutex_unlock(&lock);
  return code;
}

static tfp_code stat_uri(const char *uri, tfp_file_info *info, tfp_status *status) {
  struct contents *contents;
  TRY(blame_uri(look_up(uri, KIND_ANY, &contents, status), "find", uri, status));
  describe(contents, info);
  contents_unref(contents);
  return TFP_OK;
}

static tfp_code reader_open(const char *uri, void **reader, tfp_file_info *info,
                            tfp_status *status) {
  struct contents *contents;
  TRY(blame_uri(look_up(uri, KIND_FILE, &contents, status), "read", uri, status));
  describe(contents, info);
  *reader = contents;
  return TFP_OK;
}

static tfp_code reader_read(void *reader, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                            tfp_status *status) {
  (void)status;
  const struct contents *contents = reader;
  *count = read_memory(contents->bytes.data, contents->bytes.size, offset, size, to);
  return TFP_OK;
}

/* Gives the name a reference to the contents, and hands back the one that it had. */
static tfp_code put_locked(const char *uri, tfp_write_mode mode, struct contents *contents,
                           struct contents **old, tfp_status *status) {
  struct tree_node *node = NULL;
  bool is_new;
  TRY(walk(uri, MAKE, &node, &is_new, status));
  if (!is_new && node->file == NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "it is a directory");
  }
  bool extends = mode == TFP_WRITE_APPEND && !is_new;
  struct contents *latest =
      extends ? contents_extend(node->file, contents) : contents_ref(contents);
  if (latest == NULL) {
    return no_memory(status);
  }
  if (extends) {
    contents_touch(latest);
  }
  *old = node->file;
  node->file = latest;
  return TFP_OK;
}

static tfp_code put(const char *uri, tfp_write_mode mode, struct contents *contents,
                    tfp_status *status) {
  struct contents *old = NULL;
  contents_touch(contents);
  mutex_lock(&lock);
  tfp_code code = put_locked(uri, mode, contents, &old, status);
  mutex_unlock(&lock);
  contents_unref(old);
  return blame_uri(code, "write", uri, status);
}

static tfp_code mount(const char *uri, const void *data, uint64_t size,
                      void (*release)(void *context), void *context, tfp_status *status) {
  struct contents *contents = contents_create();
  if (contents == NULL) {
    return no_memory(status);
  }
  contents->bytes = (struct bytes){(char *)data, size};
  contents->is_mounted = true;
  tfp_code code = put(uri, TFP_WRITE_REPLACE, contents, status);
  contents->release = code == TFP_OK ? release : NULL;
  contents->context = context;
  contents_unref(contents);
  return code;
}

struct writer {
  struct contents *contents;
  tfp_write_mode mode;
  char uri[];
};

static void writer_discard(void *writer) {
  contents_unref(((struct writer *)writer)->contents);
  free(writer);
}

static tfp_code writer_open(const char *uri, tfp_write_mode mode, void **handle,
                            tfp_status *status) {
  struct writer *writer = malloc(sizeof *writer + strlen(uri) + 1);
  struct contents *contents = contents_create();
  if (writer == NULL || contents == NULL) {
    free(writer);
    contents_unref(contents);
    return no_memory(status);
  }
  writer->contents = contents;
  writer->mode = mode;
  memcpy(writer->uri, uri, strlen(uri) + 1);
  *handle = writer;
  return TFP_OK;
}

static tfp_code writer_append(void *handle, const void *from, uint64_t size, tfp_status *status) {
  struct writer *writer = handle;
  return bytes_append(&writer->contents->bytes, from, size)
             ? TFP_OK
             : REFUSE(status, TFP_RESOURCE_EXHAUSTED, "write", writer->uri, "out of memory");
}

static tfp_code writer_close(void *handle, tfp_status *status) {
  struct writer *writer = handle;
  tfp_code code = put(writer->uri, writer->mode, writer->contents, status);
  writer_discard(writer);
  return code;
}

/* Each name follows a letter that says whether it is a directory. */
static tfp_code copy_names(const char *uri, struct bytes *names, tfp_status *status) {
  struct tree_node *node = NULL;
  TRY(find(uri, KIND_DIRECTORY, &node, status));
  for (const struct tree_node *child = node->first_child; child != NULL; child = child->next) {
    if (!bytes_add(names, child->file == NULL ? "d" : "f") ||
        !bytes_append(names, child->name.data, child->name.size + 1)) {
      return no_memory(status);
    }
  }
  return TFP_OK;
}

static tfp_code list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status) {
  struct bytes names = {0};
  mutex_lock(&lock);
  tfp_code code = blame_uri(copy_names(uri, &names, status), "list", uri, status);
  mutex_unlock(&lock);
  for (size_t i = 0; code == TFP_OK && i < names.size; i += strlen(names.data + i) + 1) {
    code = visit(context, names.data + i + 1, names.data[i] == 'd' ? TFP_FILE_IS_DIRECTORY : 0,
                 status);
  }
  free(names.data);
  return code;
}

static tfp_code make_directory(const char *uri, tfp_status *status) {
  struct tree_node *node;
  bool is_new;
  mutex_lock(&lock);
  tfp_code code = walk(uri, MAKE, &node, &is_new, status);
  mutex_unlock(&lock);
  if (code == TFP_OK && !is_new) {
    code = FAIL(status, TFP_ALREADY_EXISTS, "something has that name");
  }
  return blame_uri(code, "make the directory", uri, status);
}

static tfp_code remove_node(const char *uri, enum kind kind, tfp_status *status) {
  struct tree_node *node = NULL;
  struct contents *old = NULL;
  mutex_lock(&lock);
  tfp_code code = find(uri, kind, &node, status);
  if (code == TFP_OK && node->first_child != NULL) {
    code = FAIL(status, TFP_FAILED_PRECONDITION, "it is not empty");
  } else if (code == TFP_OK && node != &root) {
    old = node->file;
    tree_remove(node);
  }
  mutex_unlock(&lock);
  contents_unref(old);
  return blame_uri(code, "remove", uri, status);
}

static tfp_code remove_directory(const char *uri, tfp_status *status) {
  return remove_node(uri, KIND_DIRECTORY, status);
}

static tfp_code remove_file(const char *uri, tfp_status *status) {
  return remove_node(uri, KIND_FILE, status);
}

static tfp_code rename_file(const char *from, const char *to, tfp_status *status) {
  struct tree_node *source = NULL;
  struct tree_node *target = NULL;
  struct contents *old = NULL;
  mutex_lock(&lock);
  tfp_code code = find(from, KIND_FILE, &source, status);
  if (code == TFP_OK) {
    code = blame_uri(put_locked(to, TFP_WRITE_REPLACE, source->file, &old, status), "write", to,
                     status);
  } else {
    blame_uri(code, "read", from, status);
  }
  if (code == TFP_OK && find(to, KIND_FILE, &target, status) == TFP_OK && target != source) {
    contents_unref(source->file);
    tree_remove(source);
  }
  mutex_unlock(&lock);
  contents_unref(old);
  return code;
}

static const tfp_filesystem *filesystem_at(uint32_t index) {
  static const tfp_filesystem filesystem = {
      .struct_size = TFP_FILESYSTEM_SIZE,
      .scheme = "ram",
      .flags = TFP_FILESYSTEM_APPENDS | TFP_FILESYSTEM_ATOMIC_RENAME | TFP_FILESYSTEM_ATOMIC_WRITE |
               TFP_FILESYSTEM_LOCAL_PATHS,
      .stat = stat_uri,
      .reader_open = reader_open,
      .reader_read = reader_read,
      .reader_close = contents_unref,
      .writer_open = writer_open,
      .writer_append = writer_append,
      .writer_close = writer_close,
      .writer_discard = writer_discard,
      .list = list,
      .make_directory = make_directory,
      .remove_directory = remove_directory,
      .remove_file = remove_file,
      .rename = rename_file,
      .mount = mount,
  };
  return index == 0 ? &filesystem : NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("ram"),          .flags = TFP_PLUGIN_ON_BY_DEFAULT, .init = keep_host,
      .filesystem_at = filesystem_at, .option_at = no_option_at,
  };
  return &descriptor;
}
