#include "model/model_file.h"

#include "graph/wire.h"
#include "vfs/vfs.h"

#include <stdlib.h>

enum { SAVED_MODEL_META_GRAPH = 2, META_GRAPH_INFO = 1, INFO_TAG = 4 };

static bool folder_holds(const char *folder, const char *name) {
  char *uri = vfs_join(folder, name);
  tfp_status ignored = {0};
  bool exists = false;
  if (uri != NULL && vfs_exists(uri, &exists, &ignored) != TFP_OK) {
    exists = false;
  }
  status_clear(&ignored);
  free(uri);
  return exists;
}

static tfp_code explain_absence(const char *folder, tfp_status *status) {
  if (folder_holds(folder, "saved_model.pbtxt")) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "the SavedModel at %s is in the text format, which is not supported; export it "
                "with as_text=False",
                folder);
  }
  tfp_file_info info;
  const char *reason = "there is no such folder";
  tfp_code code = vfs_stat(folder, &info, status);
  if (code != TFP_OK && code != TFP_NOT_FOUND) {
    return code;
  }
  if (code == TFP_OK) {
    reason = (info.flags & TFP_FILE_IS_DIRECTORY) != 0 ? "the folder has no saved_model.pb"
                                                       : "it is a file";
  }
  return FAIL(status, TFP_NOT_FOUND,
              "no SavedModel at %s: %s; give the folder that holds saved_model.pb", folder, reason);
}

static void free_file(void *data, size_t size, void *context) {
  (void)size;
  (void)context;
  free(data);
}

tfp_code model_file_adopt(struct meta_graph *meta, char *data, size_t size, tfp_status *status) {
  meta->file = buffer_wrap(data, size, free_file, NULL);
  if (meta->file == NULL) {
    free(data);
    return status_no_memory(status);
  }
  return TFP_OK;
}

tfp_code model_file_read(struct meta_graph *meta, const char *folder, tfp_status *status) {
  char *uri = vfs_join(folder, "saved_model.pb");
  meta->folder = arena_string(&meta->arena, folder, strlen(folder));
  meta->uri = uri == NULL ? NULL : arena_string(&meta->arena, uri, strlen(uri));
  free(uri);
  if (meta->folder == NULL || meta->uri == NULL) {
    return status_no_memory(status);
  }
  char *data;
  size_t size;
  tfp_code code = vfs_read_file(meta->uri, MAX_MODEL_FILE_BYTES, &data, &size, status);
  if (code != TFP_OK) {
    bool absent = code == TFP_NOT_FOUND ||
                  (code == TFP_FAILED_PRECONDITION && !folder_holds(folder, "saved_model.pb"));
    return absent ? explain_absence(folder, status) : code;
  }
  return model_file_adopt(meta, data, size, status);
}

static struct wire open_info(tfp_bytes meta_graph) {
  struct wire wire = wire_open(meta_graph);
  tfp_bytes info;
  return wire_open(wire_next_bytes(&wire, META_GRAPH_INFO, &info) ? info : bytes_of(""));
}

static bool has_tag(tfp_bytes meta_graph, const char *wanted) {
  struct wire info = open_info(meta_graph);
  for (tfp_bytes tag; wire_next_bytes(&info, INFO_TAG, &tag);) {
    if (bytes_equal(tag, bytes_of(wanted))) {
      return true;
    }
  }
  return false;
}

static bool is_wanted(const struct tag_set *wanted, tfp_bytes tag) {
  for (size_t i = 0; i < wanted->count; i++) {
    if (bytes_equal(tag, bytes_of(wanted->tags[i]))) {
      return true;
    }
  }
  return false;
}

static bool has_just_tags(tfp_bytes meta_graph, const struct tag_set *wanted) {
  bool same = true;
  for (size_t i = 0; same && i < wanted->count; i++) {
    same = has_tag(meta_graph, wanted->tags[i]);
  }
  struct wire info = open_info(meta_graph);
  for (tfp_bytes tag; same && wire_next_bytes(&info, INFO_TAG, &tag);) {
    same = is_wanted(wanted, tag);
  }
  return same;
}

static void append_tags(struct text *text, tfp_bytes meta_graph) {
  const char *separator = "";
  struct wire info = open_info(meta_graph);
  for (tfp_bytes tag; wire_next_bytes(&info, INFO_TAG, &tag); separator = ",") {
    text_format(text, "%s%.*s", separator, BYTES_ARGS(tag));
  }
}

static struct wire open_file(const struct meta_graph *meta) {
  return wire_open((tfp_bytes){meta->file->data, meta->file->size});
}

static tfp_code list_tag_sets(const struct meta_graph *meta, const struct tag_set *wanted,
                              tfp_status *status) {
  struct text text = {0};
  for (size_t i = 0; i < wanted->count; i++) {
    text_format(&text, "%s%s", i > 0 ? "," : "", wanted->tags[i]);
  }
  const char *separator = "}; use one of these tag sets: {";
  struct wire file = open_file(meta);
  for (tfp_bytes graph; wire_next_bytes(&file, SAVED_MODEL_META_GRAPH, &graph);
       separator = "}, {") {
    text_format(&text, "%s", separator);
    append_tags(&text, graph);
  }
  status_format(status, TFP_NOT_FOUND, "the SavedModel at %s has no graph with the tags {%s}",
                meta->folder, text_string(&text));
  text_free(&text);
  return TFP_NOT_FOUND;
}

static tfp_code choose(struct meta_graph *meta, tfp_bytes graph, tfp_status *status) {
  struct text tags = {0};
  append_tags(&tags, graph);
  meta->bytes = graph;
  meta->tags = text_keep(&tags, &meta->arena);
  return meta->tags == NULL ? status_no_memory(status) : TFP_OK;
}

/* Whether the field at which a walk failed would be fine if the file went on. */
static bool is_cut_short(struct wire rest) {
  uint64_t tag;
  uint64_t value;
  if (!wire_varint(&rest, &tag) || !wire_varint(&rest, &value)) {
    return true;
  }
  return tag % 8 == WIRE_BYTES && value > rest.left;
}

static tfp_code check_outline(const struct meta_graph *meta, tfp_status *status) {
  struct wire file = open_file(meta);
  struct wire rest = file;
  for (struct wire_field field; wire_next(&file, &field);) {
    rest = file;
  }
  if (file.failed && is_cut_short(rest)) {
    return FAIL(status, TFP_OUT_OF_RANGE,
                "%s is truncated, or is no SavedModel; copy or export the model again", meta->uri);
  }
  return wire_check(&file, "SavedModel", status);
}

tfp_code model_file_select(struct meta_graph *meta, const struct tag_set *wanted,
                           tfp_status *status) {
  TRY(check_outline(meta, status));
  size_t count = 0;
  tfp_bytes last = {0};
  struct wire file = open_file(meta);
  for (tfp_bytes graph; wire_next_bytes(&file, SAVED_MODEL_META_GRAPH, &graph); count++) {
    last = graph;
  }
  if (count == 0) {
    return FAIL(status, TFP_NOT_FOUND,
                "%s holds no graph: it is empty or truncated; copy or export the model again",
                meta->uri);
  }
  if (wanted == NULL && count == 1) {
    return choose(meta, last, status);
  }
  const struct tag_set serving = {(const char *const[]){"serve"}, 1};
  wanted = wanted != NULL ? wanted : &serving;
  file = open_file(meta);
  for (tfp_bytes graph; wire_next_bytes(&file, SAVED_MODEL_META_GRAPH, &graph);) {
    if (has_just_tags(graph, wanted)) {
      return choose(meta, graph, status);
    }
  }
  return list_tag_sets(meta, wanted, status);
}
