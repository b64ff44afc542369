#include "model/writing.h"

#include "model/saved_model.h"
#include "vfs/replacement.h"
#include "vfs/tree.h"

#include <stdlib.h>
#include <string.h>

/* Makes those above it too. It changes the URI only for a while. */
static tfp_code make_folder_of(char *uri, tfp_status *status) {
  char *slash = strrchr(uri, '/');
  if (slash == NULL || slash == uri) {
    return TFP_OK;
  }
  *slash = '\0';
  if (vfs_make_directory(uri, status) == TFP_NOT_FOUND) {
    status_clear(status);
    if (make_folder_of(uri, status) == TFP_OK) {
      vfs_make_directory(uri, status);
    }
  }
  *slash = '/';
  if (status->code == TFP_ALREADY_EXISTS) {
    status_clear(status);
  }
  return status->code;
}

static tfp_code write_file(const char *folder, const char *name, tfp_bytes bytes,
                           tfp_status *status) {
  char *uri = vfs_join(folder, name);
  struct replacement file = {0};
  tfp_code code = uri == NULL ? status_no_memory(status) : make_folder_of(uri, status);
  code = code == TFP_OK ? replacement_open(&file, uri, status) : code;
  code = code == TFP_OK ? vfs_writer_append(file.writer, bytes.data, bytes.size, status) : code;
  code = code == TFP_OK ? replacement_finish(&file, status) : code;
  code = code == TFP_OK ? replacement_commit(&file, status) : code;
  replacement_free(&file);
  free(uri);
  return code;
}

static tfp_code copy_asset(const struct meta_graph *meta, const struct graph *graph,
                           const char *file, const char *folder, tfp_status *status) {
  if (strchr(file, '/') != NULL) {
    return FAIL(status, TFP_UNIMPLEMENTED, "its asset '%s' is not directly in the folder assets",
                file);
  }
  char *name = vfs_join("assets", file);
  char *from = name == NULL ? NULL : vfs_join(meta->folder, name);
  char *data = NULL;
  size_t size = 0;
  tfp_code code =
      from == NULL ? status_no_memory(status) : paths_check_read(&graph->folders, from, status);
  code = code == TFP_OK ? vfs_read_file(from, SIZE_MAX / 2, &data, &size, status) : code;
  code = code == TFP_OK ? write_file(folder, name, (tfp_bytes){data, size}, status) : code;
  free(data);
  free(from);
  free(name);
  return code;
}

/* Where the saver that TensorFlow exports puts the parts that it then merges. */
static void remove_parts(const char *folder) {
  tfp_status ignored = {0};
  char *uri = vfs_join(folder, CHECKPOINT_PREFIX "_temp");
  if (uri != NULL) {
    vfs_remove_tree(uri, &(struct leftovers){0}, &ignored);
  }
  status_clear(&ignored);
  free(uri);
}

static tfp_code write_variables(const struct meta_graph *meta, struct session *session,
                                const char *folder, tfp_status *status) {
  char *prefix = vfs_join(folder, CHECKPOINT_PREFIX);
  tfp_code code = prefix == NULL ? status_no_memory(status) : make_folder_of(prefix, status);
  free(prefix);
  if (code == TFP_OK && saved_model_save_variables(meta, session, folder, status) != TFP_OK) {
    remove_parts(folder);
  }
  return status->code;
}

/* It has a hash of the old checkpoint. */
static tfp_code remove_fingerprint(const char *folder, tfp_status *status) {
  char *uri = vfs_join(folder, "fingerprint.pb");
  bool exists = false;
  tfp_code code = uri == NULL ? status_no_memory(status) : vfs_exists(uri, &exists, status);
  code = code == TFP_OK && exists ? vfs_remove_file(uri, status) : code;
  free(uri);
  return code;
}

/* The graph comes last, so that a new folder is no model until it is whole. */
static tfp_code write_files(const struct meta_graph *meta, struct session *session,
                            const char *folder, tfp_status *status) {
  if (meta->is_frozen || folder[0] == '\0') {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%s",
                meta->is_frozen ? "it is a frozen graph, which has no variables" : "name a folder");
  }
  for (size_t i = 0; i < meta->assets.count; i++) {
    TRY(copy_asset(meta, session_graph(session), meta->assets.items[i].file, folder, status));
  }
  TRY(meta->save_op == NULL ? TFP_OK : write_variables(meta, session, folder, status));
  TRY(remove_fingerprint(folder, status));
  return write_file(folder, "saved_model.pb", (tfp_bytes){meta->file->data, meta->file->size},
                    status);
}

tfp_code model_write(const struct meta_graph *meta, struct session *session, const char *folder,
                     tfp_status *status) {
  if (write_files(meta, session, folder, status) != TFP_OK) {
    status_add_context(status, "cannot save the model in '%s'", folder);
  }
  return status->code;
}
