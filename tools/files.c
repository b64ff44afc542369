#include "files.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

enum { PIECE_SIZE = 1 << 20, LARGEST_WHOLE_FILE = INT32_MAX, DEEPEST_TREE = 200 };

bool has_ending(const char *path, const char *ending) {
  size_t size = strlen(path);
  return size >= strlen(ending) && strcasecmp(path + size - strlen(ending), ending) == 0;
}

char *join_path(const char *folder, const char *name, TF_Status *status) {
  char *path = NULL;
  bool needs_slash = folder[0] != '\0' && name[0] != '\0' && !has_ending(folder, "/");
  if (asprintf(&path, "%s%s%s", folder, needs_slash ? "/" : "", name) < 0) {
    (void)NO_MEMORY(status);
    return NULL;
  }
  return path;
}

char *base_name(const char *path, TF_Status *status) {
  size_t end = strlen(path);
  while (end > 0 && path[end - 1] == '/') {
    end--;
  }
  const char *slash = memrchr(path, '/', end);
  const char *start = slash == NULL ? path : slash + 1;
  char *name = strndup(start, (size_t)(path + end - start));
  if (name == NULL) {
    (void)NO_MEMORY(status);
    return NULL;
  }
  /* A signed URL's query is no part of it. */
  char *query = is_uri(path) ? strchr(name, '?') : NULL;
  if (query != NULL && strchr(query, '=') != NULL) {
    *query = '\0';
  }
  return name;
}

char *resolve_path(const char *path, TF_Status *status) {
  char *resolved = is_uri(path) ? strdup(path) : realpath(path, NULL);
  if (resolved != NULL) {
    return resolved;
  }
  char *copy = strdup(path);
  if (copy == NULL) {
    (void)NO_MEMORY(status);
    return NULL;
  }
  char *folder = realpath(dirname(copy), NULL);
  char *name = base_name(path, status);
  if (name != NULL) {
    resolved = folder != NULL ? join_path(folder, name, status) : join_path(path, "", status);
  }
  free(name);
  free(folder);
  free(copy);
  return resolved;
}

bool is_directory(const char *path) {
  TF_FileStatistics statistics = {0};
  TF_Status *ignored = TF_NewStatus();
  if (ignored != NULL) {
    TF_FileStat(path, &statistics, ignored);
  }
  TF_DeleteStatus(ignored);
  return statistics.is_directory;
}

bool read_in_pieces(const char *path, piece_taker take, void *context, TF_Status *status) {
  tfp_file *file = tfp_file_open(path, status);
  char *piece = malloc(PIECE_SIZE);
  bool ok = file != NULL && (piece != NULL || NO_MEMORY(status));
  for (uint64_t offset = 0, count = PIECE_SIZE; ok && count == PIECE_SIZE; offset += count) {
    count = tfp_file_read(file, offset, PIECE_SIZE, piece, status);
    ok = TF_GetCode(status) == TF_OK && take(context, piece, count, tfp_file_size(file), status);
  }
  free(piece);
  tfp_file_close(file);
  return ok;
}

static bool append_piece(void *context, const char *data, size_t count, int64_t size,
                         TF_Status *status) {
  struct whole_file *file = context;
  if (size > LARGEST_WHOLE_FILE || file->size + count > LARGEST_WHOLE_FILE) {
    return FAILURE(status, TF_RESOURCE_EXHAUSTED,
                   "only a local .npy file can be an input of 2 GiB or more");
  }
  char *grown = realloc(file->data, file->size + count + 1);
  if (grown == NULL) {
    return NO_MEMORY(status);
  }
  memcpy(grown + file->size, data, count);
  *file = (struct whole_file){grown, file->size + count};
  grown[file->size] = '\0';
  return true;
}

bool read_whole(const char *path, struct whole_file *file, TF_Status *status) {
  return read_in_pieces(path, append_piece, file, status);
}

struct walk {
  const char *root;
  tree_visitor visit;
  void *context;
};

/* A directory that the walk is in. */
struct level {
  const struct level *above; /* NULL for the root */
  int depth;
  struct stat info; /* of a local one */
};

static bool enter(struct level *level, const char *path, TF_Status *status) {
  if (level->depth > DEEPEST_TREE) {
    return FAILURE(status, TF_RESOURCE_EXHAUSTED, "%s lies more than %d directories deep", path,
                   DEEPEST_TREE);
  }
  if (is_uri(path) || stat(path, &level->info) != 0) {
    return true;
  }
  for (const struct level *outer = level->above; outer != NULL; outer = outer->above) {
    if (outer->info.st_dev == level->info.st_dev && outer->info.st_ino == level->info.st_ino) {
      return FAILURE(status, TF_FAILED_PRECONDITION,
                     "%s leads back to a directory that holds it; remove the link", path);
    }
  }
  return true;
}

static bool walk_from(const struct walk *walk, const char *relative, bool is_folder,
                      const struct level *above, TF_Status *status);

static bool walk_children(const struct walk *walk, const char *path, const char *relative,
                          const struct level *level, TF_Status *status) {
  TF_StringStream *children = tfp_file_list(path, status);
  bool ok = TF_GetCode(status) == TF_OK;
  for (const char *name; ok && TF_StringStreamNext(children, &name);) {
    char *child = join_path(relative, name, status);
    ok = child != NULL && walk_from(walk, child, has_ending(name, "/"), level, status);
    free(child);
  }
  TF_StringStreamDone(children);
  return ok;
}

static bool walk_from(const struct walk *walk, const char *relative, bool is_folder,
                      const struct level *above, TF_Status *status) {
  char *path = join_path(walk->root, relative, status);
  if (path == NULL) {
    return false;
  }
  /* A link to a directory is listed as a file, and only a local path can be one. */
  is_folder = is_folder || (!is_uri(path) && is_directory(path));
  struct level level = {above, above == NULL ? 0 : above->depth + 1};
  bool ok = (!is_folder || enter(&level, path, status)) &&
            walk->visit(walk->context, path, relative, is_folder, status) &&
            (!is_folder || walk_children(walk, path, relative, &level, status));
  free(path);
  return ok;
}

bool walk_tree(const char *root, tree_visitor visit, void *context, TF_Status *status) {
  return walk_from(&(struct walk){root, visit, context}, "", true, NULL, status);
}
