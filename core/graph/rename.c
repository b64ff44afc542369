#include "graph/rename.h"

#include <stdio.h>

struct namer {
  const struct graph *graph;
  struct source_list *sources;
  /* Names and their leading folders ("a" and "a/b" of "a/b/c"). Only filled to make names unique.
   */
  struct map in_graph;
  struct map in_import;
  tfp_status *status;
};

static bool is_valid_name(tfp_bytes name) {
  for (size_t i = 0; i < name.size; i++) {
    char c = name.data[i];
    bool anywhere =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.';
    if (!anywhere && (i == 0 || (c != '_' && c != '/' && c != '-' && c != '>'))) {
      return false;
    }
  }
  return name.size > 0;
}

static tfp_code check_name(tfp_bytes name, const char *what, tfp_status *status) {
  return is_valid_name(name)
             ? TFP_OK
             : FAIL(status, TFP_INVALID_ARGUMENT,
                    "the %s '%.*s' has invalid characters: use letters, digits and '.', and after "
                    "the first also '_', '/' and '-'",
                    what, BYTES_ARGS(name));
}

static bool has(const struct map *set, tfp_bytes name) {
  return map_find(set, name.data, name.size) != NULL;
}

static tfp_code add_with_folders(struct namer *namer, struct map *set, tfp_bytes name) {
  for (size_t size = name.size; size > 0; size--) {
    if (size < name.size && name.data[size] != '/') {
      continue;
    }
    if (has(set, (tfp_bytes){name.data, size})) {
      break;
    }
    if (!map_put(set, name.data, size, set)) {
      return status_no_memory(namer->status);
    }
  }
  return TFP_OK;
}

static tfp_code note_names_in_use(struct namer *namer) {
  for (size_t i = 0; i < namer->graph->nodes.count; i++) {
    TRY(add_with_folders(namer, &namer->in_graph, bytes_of(namer->graph->nodes.items[i]->name)));
  }
  for (size_t i = 0; i < namer->sources->count; i++) {
    TRY(add_with_folders(namer, &namer->in_import, namer->sources->items[i].name));
  }
  return TFP_OK;
}

static tfp_code join(struct arena *arena, tfp_bytes head, const char *glue, tfp_bytes tail,
                     tfp_bytes *joined, tfp_status *status) {
  size_t glue_size = strlen(glue);
  size_t size = head.size + glue_size + tail.size;
  char *text = arena_zeroed(arena, size + 1, 1);
  if (text == NULL) {
    return status_no_memory(status);
  }
  memcpy(mempcpy(mempcpy(text, head.data, head.size), glue, glue_size), tail.data, tail.size);
  *joined = (tfp_bytes){text, size};
  return TFP_OK;
}

/* If the graph uses the name, appends the lowest number that nothing uses. */
static tfp_code make_unique(struct namer *namer, tfp_bytes *name) {
  if (!has(&namer->in_graph, *name)) {
    return TFP_OK;
  }
  tfp_bytes original = *name;
  for (size_t number = 1; has(&namer->in_graph, *name) || has(&namer->in_import, *name); number++) {
    char digits[24];
    snprintf(digits, sizeof digits, "%zu", number);
    TRY(join(&namer->sources->arena, original, "_", bytes_of(digits), name, namer->status));
  }
  return add_with_folders(namer, &namer->in_import, *name);
}

static tfp_code fill_names(struct namer *namer, const struct import_options *options,
                           tfp_bytes *names) {
  if (options->uniquify_names || options->uniquify_prefix) {
    TRY(note_names_in_use(namer));
  }
  tfp_bytes prefix = bytes_of(options->prefix == NULL ? "" : options->prefix);
  if (prefix.size > 0) {
    prefix.size -= prefix.data[prefix.size - 1] == '/';
    TRY(check_name(prefix, "prefix", namer->status));
    TRY(options->uniquify_prefix ? make_unique(namer, &prefix) : TFP_OK);
  }
  for (size_t i = 0; i < namer->sources->count; i++) {
    names[i] = namer->sources->items[i].name;
    TRY(check_name(names[i], "node name", namer->status));
    if (prefix.size > 0) {
      TRY(join(&namer->sources->arena, prefix, "/", names[i], &names[i], namer->status));
      TRY(options->uniquify_names ? add_with_folders(namer, &namer->in_import, names[i]) : TFP_OK);
    }
  }
  for (size_t i = 0; i < namer->sources->count; i++) {
    TRY(options->uniquify_names ? make_unique(namer, &names[i]) : TFP_OK);
    if (has(&namer->graph->nodes_by_name, names[i])) {
      return FAIL(namer->status, TFP_INVALID_ARGUMENT,
                  "a node named '%.*s' already exists in the graph; import with a new prefix",
                  BYTES_ARGS(names[i]));
    }
  }
  return TFP_OK;
}

tfp_code choose_names(const struct graph *graph, struct source_list *sources,
                      const struct import_options *options, const tfp_bytes **names,
                      tfp_status *status) {
  tfp_bytes *chosen = arena_zeroed(&sources->arena, sources->count, sizeof *chosen);
  if (chosen == NULL) {
    return status_no_memory(status);
  }
  *names = chosen;
  struct namer namer = {graph, sources, .status = status};
  tfp_code code = fill_names(&namer, options, chosen);
  map_free(&namer.in_graph);
  map_free(&namer.in_import);
  return code;
}

tfp_bytes colocated_name(tfp_bytes group) {
  size_t lead = strlen(COLOCATION_LEAD);
  return strncmp(group.data, COLOCATION_LEAD, lead) == 0
             ? (tfp_bytes){group.data + lead, group.size - lead}
             : (tfp_bytes){0};
}

tfp_code rename_colocations(struct node *node, struct source_list *sources, const tfp_bytes *names,
                            tfp_status *status) {
  const tfp_attr *old = attrs_find(&node->attrs, COLOCATION_ATTR);
  if (old == NULL || old->kind != TFP_ATTR_STRING) {
    return TFP_OK;
  }
  tfp_attr renamed = *old;
  tfp_bytes *groups =
      arena_copy(&sources->arena, old->strings, (size_t)old->count * sizeof *groups);
  if (groups == NULL) {
    return status_no_memory(status);
  }
  tfp_bytes lead = bytes_of(COLOCATION_LEAD);
  for (int32_t i = 0; i < old->count; i++) {
    tfp_bytes name = colocated_name(groups[i]);
    const struct source *other = name.data == NULL ? NULL : source_find(sources, name);
    if (other != NULL) {
      TRY(join(&sources->arena, lead, "", names[other - sources->items], &groups[i], status));
    }
  }
  renamed.strings = groups;
  return attrs_set(&node->attrs, &renamed, status);
}

tfp_code rename_frame(struct node *node, const struct source *source, struct source_list *sources,
                      tfp_status *status) {
  const tfp_attr *old = attrs_find(&node->attrs, "frame_name");
  tfp_bytes name = bytes_of(node->name);
  tfp_bytes prefix = {name.data, name.size - source->name.size};
  if (old == NULL || old->kind != TFP_ATTR_STRING || old->count != 1 ||
      !bytes_equal((tfp_bytes){name.data + prefix.size, source->name.size}, source->name)) {
    return TFP_OK;
  }
  tfp_bytes frame;
  TRY(join(&sources->arena, prefix, "", old->strings[0], &frame, status));
  tfp_attr renamed = *old;
  renamed.strings = &frame;
  return attrs_set(&node->attrs, &renamed, status);
}
