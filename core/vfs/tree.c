#include "vfs/tree.h"

#include "base/plain.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

tfp_code listing_add(struct listing *listing, const char *name, uint32_t flags,
                     tfp_status *status) {
  const struct listed entry = {arena_string(&listing->arena, name, strlen(name)), flags};
  return entry.name != NULL && ARRAY_PUSH(&listing->entries, entry) ? TFP_OK
                                                                    : status_no_memory(status);
}

void listing_free(struct listing *listing) {
  free(listing->entries.items);
  arena_free(&listing->arena);
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const struct listed *)a)->name, ((const struct listed *)b)->name);
}

static void sort(struct listing *listing) {
  if (listing->entries.count > 1) {
    qsort(listing->entries.items, listing->entries.count, sizeof(struct listed), by_name);
  }
}

static tfp_code collect(void *listing, const char *name, uint32_t flags, tfp_status *status) {
  return listing_add(listing, name, flags, status);
}

tfp_code vfs_children(const char *uri, struct listing *listing, tfp_status *status) {
  TRY(vfs_list(uri, collect, listing, status));
  sort(listing);
  return TFP_OK;
}

static tfp_code too_deep(const char *uri, tfp_status *status) {
  return FAIL(status, TFP_RESOURCE_EXHAUSTED, "%s lies more than %d directories deep", uri,
              MAX_TREE_DEPTH);
}

/* What is absent, or is a file, merely has no matches in it. */
static tfp_code unless_absent(tfp_code code, tfp_status *status) {
  if (code == TFP_NOT_FOUND || code == TFP_FAILED_PRECONDITION) {
    status_clear(status);
  }
  return status->code;
}

/* Appends the text without the backslashes that protect its letters. */
static void append_plain(struct text *out, const char *text, size_t size) {
  for (size_t i = 0; i < size; i++) {
    i += text[i] == '\\' && i + 1 < size;
    text_append(out, &text[i], 1);
  }
}

static tfp_code expand(struct text *path, const char *pattern, int depth, struct listing *found,
                       tfp_status *status);

/* `path` is a directory with its slash, or empty, and `pattern` starts with a wild name. */
static tfp_code expand_children(struct text *path, const char *pattern, int depth,
                                struct listing *found, tfp_status *status) {
  const char *rest = strchrnul(pattern, '/');
  char *wanted = strndup(pattern, (size_t)(rest - pattern));
  if (wanted == NULL) {
    return status_no_memory(status);
  }
  struct listing children = {0};
  tfp_code code =
      unless_absent(vfs_children(path->size > 0 ? path->data : ".", &children, status), status);
  for (size_t i = 0, size = path->size; code == TFP_OK && i < children.entries.count; i++) {
    const struct listed *child = &children.entries.items[i];
    if (!plain_matches(wanted, child->name, 0)) {
      continue;
    }
    path->size = size;
    text_format(path, "%s", child->name);
    code = *rest == '\0' && !path->failed ? listing_add(found, path->data, child->flags, status)
                                          : expand(path, rest, depth + 1, found, status);
  }
  listing_free(&children);
  free(wanted);
  return code;
}

static tfp_code expand(struct text *path, const char *pattern, int depth, struct listing *found,
                       tfp_status *status) {
  size_t plain = 0;
  size_t name_start = 0;
  for (; pattern[plain] != '\0' && strchr("*?[", pattern[plain]) == NULL; plain++) {
    plain += pattern[plain] == '\\' && pattern[plain + 1] != '\0';
    name_start = pattern[plain] == '/' ? plain + 1 : name_start;
  }
  bool is_wild = pattern[plain] != '\0';
  append_plain(path, pattern, is_wild ? name_start : plain);
  if (path->failed || depth > MAX_TREE_DEPTH) {
    return path->failed ? status_no_memory(status) : too_deep(text_string(path), status);
  }
  if (is_wild) {
    return expand_children(path, pattern + name_start, depth, found, status);
  }
  tfp_file_info info;
  tfp_code code = vfs_stat(text_string(path), &info, status);
  return code == TFP_OK ? listing_add(found, text_string(path), info.flags, status)
                        : unless_absent(code, status);
}

tfp_code vfs_glob(const char *pattern, struct listing *listing, tfp_status *status) {
  /* A plugin that is off is no reason to say that nothing matches. */
  TRY(vfs_abilities(pattern, &(uint32_t){0}, status));
  struct text path = {0};
  tfp_code code = expand(&path, pattern, 0, listing, status);
  text_free(&path);
  sort(listing);
  return code;
}

struct removal {
  struct leftovers *left;
  tfp_status *first_failure;
  tfp_status latest;
};

static void note(struct removal *removal, int64_t *count) {
  if (removal->latest.code != TFP_OK) {
    ++*count;
    if (removal->first_failure->code == TFP_OK) {
      status_copy(removal->first_failure, &removal->latest);
    }
  }
  status_clear(&removal->latest);
}

static void remove_directory(struct removal *removal, const char *uri, int depth) {
  struct listing children = {0};
  tfp_code code = depth > MAX_TREE_DEPTH ? too_deep(uri, &removal->latest)
                                         : vfs_children(uri, &children, &removal->latest);
  for (size_t i = 0; code == TFP_OK && i < children.entries.count; i++) {
    char *child = vfs_join(uri, children.entries.items[i].name);
    if (child == NULL) {
      code = status_no_memory(&removal->latest);
    } else if ((children.entries.items[i].flags & TFP_FILE_IS_DIRECTORY) != 0) {
      remove_directory(removal, child, depth + 1);
    } else {
      vfs_remove_file(child, &removal->latest);
      note(removal, &removal->left->files);
    }
    free(child);
  }
  /* One that is only a prefix has gone with its last file. */
  if (code == TFP_OK && vfs_remove_directory(uri, &removal->latest) == TFP_NOT_FOUND) {
    status_clear(&removal->latest);
  }
  note(removal, &removal->left->directories);
  listing_free(&children);
}

tfp_code vfs_remove_tree(const char *uri, struct leftovers *left, tfp_status *status) {
  *left = (struct leftovers){0};
  struct removal removal = {left, status};
  /* As a file first, so that a link to a directory is not entered. */
  if (vfs_remove_file(uri, &removal.latest) == TFP_OK) {
    return TFP_OK;
  }
  tfp_file_info info;
  tfp_status of_stat = {0};
  if (vfs_stat(uri, &info, &of_stat) == TFP_OK && (info.flags & TFP_FILE_IS_DIRECTORY) == 0) {
    note(&removal, &left->files);
  } else {
    status_clear(&removal.latest);
    remove_directory(&removal, uri, 0);
  }
  status_clear(&of_stat);
  return status->code;
}
