#include "loader/wrapper_definition.h"

#include "loader/catalog.h"
#include "loader/options.h"

#include <string.h>

tfp_code wrapper_definition_read(struct arena *arena, const tfp_wrapper *wrapper, int32_t ordinal,
                                 const tfp_options *options, struct wrapper_definition **definition,
                                 tfp_status *status) {
  const struct ini_line *line = options_line(options, WRAPPER_CHILDREN_KEY);
  if (line == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "%s:%d wraps nothing; give it a line such as \"" WRAPPER_CHILDREN_KEY " = CPU:0\"",
                wrapper->type, ordinal);
  }
  struct wrapper_definition found = {wrapper, ordinal, .options = options};
  TRY(name_list_split(arena, line->value, &found.children, status));
  if (found.children.count == 0 || found.children.count > MOST_WRAPPER_CHILDREN) {
    return ini_reject(line, "from 1 to 1024 devices, such as CPU:0, CPU:1", status);
  }
  *definition = arena_copy(arena, &found, sizeof found);
  return *definition == NULL ? status_no_memory(status) : TFP_OK;
}

static tfp_code gather_options(struct arena *arena, struct ini_line *lines, tfp_options *options,
                               tfp_status *status) {
  size_t count = 0;
  for (struct ini_line *line = lines; line != NULL; line = line->next, count++) {
    /* The heading that the client did not write. */
    line->number--;
    if (line->key == NULL) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "%s:%d: only \"key = value\" may stand here",
                  line->path, line->number);
    }
  }
  options->lines.items = arena_zeroed(arena, count, sizeof *options->lines.items);
  if (options->lines.items == NULL) {
    return status_no_memory(status);
  }
  for (const struct ini_line *line = lines; line != NULL; line = line->next) {
    options->lines.items[options->lines.count++] = line;
  }
  return TFP_OK;
}

tfp_code wrapper_definition_parse(struct arena *arena, const tfp_wrapper *wrapper, int32_t ordinal,
                                  const char *lines, struct wrapper_definition **definition,
                                  tfp_status *status) {
  struct text section = {0};
  text_format(&section, "[device]\n%s", lines);
  size_t size = section.size;
  const char *text = section.failed ? NULL : arena_string(arena, section.data, size);
  text_free(&section);
  tfp_options *options = arena_zeroed(arena, 1, sizeof *options);
  if (text == NULL || options == NULL) {
    return status_no_memory(status);
  }
  struct ini_file file;
  TRY(ini_parse(arena, "settings", text, size, &file, status));
  TRY(gather_options(arena, file.lines->next, options, status));
  return wrapper_definition_read(arena, wrapper, ordinal, options, definition, status);
}
