#include "loader/manifest.h"

#include "base/array.h"
#include "loader/ini.h"

#include <stdlib.h>
#include <string.h>

/* How a list spells the empty name, which is the scheme of plain paths. */
#define EMPTY_NAME "/"

static bool is_separator(char character) {
  return character == ',' || character == ' ' || character == '\t';
}

tfp_code name_list_split(struct arena *arena, const char *value, struct name_list *list,
                         tfp_status *status) {
  size_t size = strlen(value);
  char *text = arena_string(arena, value, size);
  if (text == NULL) {
    return status_no_memory(status);
  }
  size_t count = 0;
  for (size_t i = 0; i < size; i++) {
    if (text[i] == NO_BREAK_SPACE[0] && text[i + 1] == NO_BREAK_SPACE[1]) {
      text[i] = ' ';
      text[i + 1] = ' ';
    }
    count += !is_separator(text[i]) && (i == 0 || is_separator(text[i - 1]));
  }
  const char **names = arena_zeroed(arena, count, sizeof *names);
  if (names == NULL) {
    return status_no_memory(status);
  }
  char *rest = NULL;
  for (size_t i = 0; i < count; i++) {
    const char *name = strtok_r(i == 0 ? text : NULL, ", \t", &rest);
    names[i] = strcmp(name, EMPTY_NAME) == 0 ? "" : name;
  }
  *list = (struct name_list){names, count};
  return TFP_OK;
}

/* Keys that it does not know are from a later version. */
static tfp_code read_key(struct arena *arena, const struct ini_line *line,
                         struct manifest *manifest, tfp_status *status) {
  if (strcmp(line->key, "version") == 0) {
    manifest->version = line->value;
  } else if (strcmp(line->key, "library") == 0) {
    manifest->library = line->value;
  } else if (strcmp(line->key, "on_by_default") == 0) {
    return ini_bool(line, &manifest->on_by_default, status);
  }
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    if (strcmp(line->key, table_types[kind].manifest_key) == 0) {
      return name_list_split(arena, line->value, &manifest->provides[kind], status);
    }
  }
  return TFP_OK;
}

tfp_code manifest_read(struct arena *arena, const char *path, struct manifest *manifest,
                       tfp_status *status) {
  struct ini_file file;
  TRY(ini_read(arena, path, &file, status));
  struct manifest found = {0};
  for (const struct ini_line *line = file.lines; line != NULL; line = line->next) {
    if (line->key != NULL && strcmp(line->section, "manifest") == 0) {
      TRY(read_key(arena, line, &found, status));
    }
  }
  TRY(declaration_read(arena, &file, &found.declaration, status));
  if (found.version == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%s gives no version under [manifest]", path);
  }
  *manifest = found;
  return TFP_OK;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static size_t sort_and_drop_repeats(const char **names, size_t count) {
  if (count > 1) {
    qsort(names, count, sizeof *names, compare_names);
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (kept == 0 || strcmp(names[kept - 1], names[i]) != 0) {
      names[kept++] = names[i];
    }
  }
  return kept;
}

static tfp_code list_keys(struct arena *arena, const tfp_plugin *descriptor, enum table_kind kind,
                          struct name_list *list, tfp_status *status) {
  ARRAY_OF(const char *) keys = {0};
  struct arena copies = {0};
  const void *table = NULL;
  tfp_code code = TFP_OK;
  do {
    code = tables_copy(&copies, descriptor, kind, (uint32_t)keys.count, &table, status);
    if (table != NULL && !ARRAY_PUSH(&keys, table_key(kind, table))) {
      code = status_no_memory(status);
    }
  } while (code == TFP_OK && table != NULL);
  if (code == TFP_OK) {
    list->count = sort_and_drop_repeats(keys.items, keys.count);
    list->names = arena_copy(arena, keys.items, list->count * sizeof *keys.items);
    code = list->names == NULL ? status_no_memory(status) : TFP_OK;
  }
  free(keys.items);
  arena_free(&copies);
  return code;
}

tfp_code manifest_describe(struct arena *arena, const tfp_plugin *descriptor,
                           struct manifest *manifest, tfp_status *status) {
  struct manifest found = {
      .version = descriptor->version,
      .on_by_default = (descriptor->flags & TFP_PLUGIN_ON_BY_DEFAULT) != 0,
      .library = descriptor->library,
  };
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    TRY(list_keys(arena, descriptor, kind, &found.provides[kind], status));
  }
  TRY(declaration_describe(arena, descriptor, &found.declaration, status));
  *manifest = found;
  return TFP_OK;
}

void manifest_write(const struct manifest *manifest, struct text *text) {
  text_format(text, "; Generated from the plugin's descriptor. Settings belong in tfplug.conf.\n"
                    "[manifest]\nversion = ");
  ini_append_quoted(text, manifest->version);
  text_format(text, "\non_by_default = %s\n", manifest->on_by_default ? "yes" : "no");
  if (manifest->library != NULL) {
    text_format(text, "library = ");
    ini_append_quoted(text, manifest->library);
    text_format(text, "\n");
  }
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    const struct name_list *list = &manifest->provides[kind];
    text_format(text, "%s =", table_types[kind].manifest_key);
    for (size_t i = 0; i < list->count; i++) {
      text_format(text, " %s", list->names[i][0] == '\0' ? EMPTY_NAME : list->names[i]);
    }
    text_format(text, "\n");
  }
  declaration_write(&manifest->declaration, text);
}
