#include "loader/advice.h"

#include "loader/ascii.h"

static void append_shell_word(struct text *text, const char *word) {
  if (ascii_is_word(word, "/._-+:@,")) {
    text_format(text, "%s", word);
    return;
  }
  text_format(text, "'");
  for (; *word != '\0'; word++) {
    text_append(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
  }
  text_format(text, "'");
}

const char *advice_command(struct catalog *catalog, const char *action, const struct plugin *plugin,
                           const struct ini_line *line) {
  struct text text = {0};
  if (catalog->is_named_by_environment) {
    text_format(&text, "TFPLUG_CONFIG=");
    append_shell_word(&text, catalog->config_path);
    text_format(&text, " ");
  }
  text_format(&text, "tfplug plugins %s %s", action, plugin->name);
  if (line != NULL && strcmp(line->path, catalog->config_path) != 0) {
    text_format(&text, " --file ");
    append_shell_word(&text, line->path);
  }
  const char *command = text_keep(&text, &catalog->arena);
  return command != NULL ? command : "tfplug plugins --help";
}
