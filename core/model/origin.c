#include "model/origin.h"

#include "base/text.h"
#include "loader/ascii.h"
#include "loader/registry.h"
#include "model/checksums.h"
#include "vfs/tree.h"

#include <stdlib.h>
#include <string.h>

#define MODEL_FILE "saved_model.pb"

static bool has_ending_at(const char *uri, size_t end, const char *ending) {
  size_t size = strlen(ending);
  bool matches = end >= size;
  for (size_t i = 0; matches && i < size; i++) {
    matches = ascii_lower(uri[end - size + i]) == ending[i];
  }
  return matches;
}

bool uri_ends_with(const char *uri, const char *ending) {
  return has_ending_at(uri, strlen(uri), ending) ||
         (strstr(uri, "!/") == NULL && has_ending_at(uri, strcspn(uri, "?"), ending));
}

static bool is_archive(const char *uri) {
  static const char *const endings[] = {".zip",    ".tar",     ".tgz",    ".tar.gz",
                                        ".tar.xz", ".tar.bz2", ".tar.zst"};
  for (size_t i = 0; i < COUNT_OF(endings); i++) {
    if (uri_ends_with(uri, endings[i])) {
      return true;
    }
  }
  return false;
}

/* NULL if memory ran out. */
static const char *joined(struct arena *arena, const char *folder, const char *name) {
  char *uri = folder == NULL ? NULL : vfs_join(folder, name);
  const char *kept = uri == NULL ? NULL : arena_string(arena, uri, strlen(uri));
  free(uri);
  return kept;
}

/* What is absent is for whoever reads it to explain. */
static tfp_code is_plain_file(const char *uri, bool *is_file, tfp_status *status) {
  tfp_file_info info;
  tfp_code code = uri == NULL ? status_no_memory(status) : vfs_stat(uri, &info, status);
  *is_file = code == TFP_OK && (info.flags & TFP_FILE_IS_DIRECTORY) == 0;
  if (code == TFP_NOT_FOUND || code == TFP_FAILED_PRECONDITION) {
    status_clear(status);
  }
  return status->code;
}

/* A web server answers for a folder as for a file, so the model's own file decides. */
static tfp_code names_a_file(const char *uri, struct arena *arena, bool *is_file,
                             tfp_status *status) {
  bool has_model = false;
  if (!is_archive(uri) && !uri_ends_with(uri, ".pb") && !uri_ends_with(uri, ".pbtxt")) {
    TRY(is_plain_file(joined(arena, uri, MODEL_FILE), &has_model, status));
  }
  *is_file = false;
  return has_model ? TFP_OK : is_plain_file(uri, is_file, status);
}

struct search {
  struct arena *arena;
  const char *found;
  size_t count;
  struct text all;
};

static tfp_code search_folder(struct search *search, const char *folder, int depth,
                              tfp_status *status) {
  enum { MOST_SHOWN = 10 };
  if (folder == NULL) {
    return status_no_memory(status);
  }
  struct listing children = {0};
  tfp_code code = vfs_children(folder, &children, status);
  bool is_model = false;
  for (size_t i = 0; code == TFP_OK && i < children.entries.count; i++) {
    is_model |= strcmp(children.entries.items[i].name, MODEL_FILE) == 0;
  }
  if (is_model && search->count++ < MOST_SHOWN) {
    search->found = folder;
    text_format(&search->all, "%s%s", search->count > 1 ? ", " : "", folder);
  }
  for (size_t i = 0; code == TFP_OK && !is_model && i < children.entries.count; i++) {
    const struct listed *child = &children.entries.items[i];
    if ((child->flags & TFP_FILE_IS_DIRECTORY) != 0 && depth < MAX_TREE_DEPTH) {
      code = search_folder(search, joined(search->arena, folder, child->name), depth + 1, status);
    }
  }
  listing_free(&children);
  return code;
}

static tfp_code enter_archive(struct origin *origin, struct arena *arena, tfp_status *status) {
  struct text root = {0};
  text_format(&root, "archive://%s!/", origin->uri);
  struct search search = {arena};
  tfp_code code = search_folder(&search, text_keep(&root, arena), 0, status);
  if (code == TFP_OK && search.count == 0) {
    code = FAIL(status, TFP_NOT_FOUND,
                "the archive %s has no " MODEL_FILE "; to run a frozen graph in it, give "
                "archive://%s!/PATH",
                origin->uri, origin->uri);
  } else if (code == TFP_OK && search.count > 1) {
    code = FAIL(status, TFP_INVALID_ARGUMENT, "the archive holds %zu SavedModels; give one of: %s",
                search.count, text_string(&search.all));
  }
  text_free(&search.all);
  origin->uri = search.found;
  origin->is_file = false;
  return code;
}

/* `beside` says that the manifest is named from the model's folder. */
static tfp_code switch_to_checked_copy(struct origin *origin, const char *manifest, bool beside,
                                       struct arena *arena, tfp_status *status) {
  const char *folder = origin->uri;
  const char *name = NULL;
  if (origin->is_file) {
    const char *slash = strrchr(origin->uri, '/');
    name = slash == NULL ? origin->uri : slash + 1;
    folder = arena_string(arena, origin->uri, (size_t)(name - origin->uri));
  }
  manifest = beside ? joined(arena, folder, manifest) : manifest;
  if (folder == NULL || manifest == NULL) {
    return status_no_memory(status);
  }
  TRY(checksums_copy(manifest, folder, name, &origin->checked, status));
  const char *copy = origin->checked.uri;
  origin->uri = name != NULL ? joined(arena, copy, name) : arena_string(arena, copy, strlen(copy));
  return origin->uri == NULL ? status_no_memory(status) : TFP_OK;
}

tfp_code origin_find(const char *uri, const char *checksums, struct arena *arena,
                     struct origin *origin, tfp_status *status) {
  origin->uri = uri;
  TRY(names_a_file(uri, arena, &origin->is_file, status));
  const char *manifest = checksums != NULL ? checksums : registry_checksums();
  if (manifest != NULL) {
    bool beside = checksums == NULL && strchr(manifest, '/') == NULL;
    TRY(switch_to_checked_copy(origin, manifest, beside, arena, status));
  }
  return origin->is_file && is_archive(origin->uri) ? enter_archive(origin, arena, status) : TFP_OK;
}
