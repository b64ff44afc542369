#include "loader/declaration.h"

#include "base/array.h"
#include "loader/ascii.h"
#include "loader/tables.h"

#include <inttypes.h>

#define SECTION_PREFIX "option."
#define EXISTS_KEY "declares_options"

enum { MOST_OPTIONS = 1000 };

static const char *const kind_names[] = {
    [TFP_OPTION_TEXT] = "text",
    [TFP_OPTION_BOOL] = "bool",
    [TFP_OPTION_INT] = "int",
    [TFP_OPTION_CHOICE] = "choice",
};

static bool has_line_end(const char *text) {
  return strpbrk(text, "\r\n") != NULL;
}

/* Fills in the defaults. Returns what is wrong with the option, or NULL. */
static const char *complete(tfp_option *option) {
  if (option->key == NULL || option->help == NULL) {
    return "it lacks its `key` or `help`";
  }
  if (!ascii_is_word(option->key, "-_.") || ascii_has_capital(option->key)) {
    return "its `key` is not made of lower-case letters, digits, '-', '_' and '.'";
  }
  /* The plugin checks a kind from a later version by itself. */
  if (option->kind < 0 || (size_t)option->kind >= COUNT_OF(kind_names)) {
    option->kind = TFP_OPTION_TEXT;
  }
  option->fallback = option->fallback == NULL ? "" : option->fallback;
  option->choices = option->choices == NULL ? "" : option->choices;
  if (option->kind == TFP_OPTION_CHOICE && option->choices[0] == '\0') {
    return "it has no `choices`";
  }
  if (option->kind == TFP_OPTION_INT && option->lowest >= option->highest) {
    return "its `lowest` is not below its `highest`";
  }
  bool spans_lines =
      has_line_end(option->help) || has_line_end(option->fallback) || has_line_end(option->choices);
  return spans_lines ? "one of its strings holds a line end" : NULL;
}

tfp_code declaration_describe(struct arena *arena, const tfp_plugin *descriptor,
                              struct declaration *declaration, tfp_status *status) {
  uint32_t count = 0;
  while (descriptor->option_at != NULL && descriptor->option_at(count) != NULL) {
    if (++count > MOST_OPTIONS) {
      return FAIL(status, TFP_FAILED_PRECONDITION,
                  "its list of options does not end within %d; ask its author for a fixed build",
                  MOST_OPTIONS);
    }
  }
  tfp_option *options = arena_zeroed(arena, count, sizeof *options);
  if (options == NULL) {
    return status_no_memory(status);
  }
  for (uint32_t i = 0; i < count; i++) {
    tables_copy_sized(&options[i], sizeof options[i], descriptor->option_at(i));
    const char *problem = complete(&options[i]);
    if (problem != NULL) {
      return FAIL(status, TFP_FAILED_PRECONDITION,
                  "its option %u is invalid: %s; ask its author for a fixed build", i, problem);
    }
  }
  *declaration = (struct declaration){descriptor->option_at != NULL, options, count};
  return TFP_OK;
}

/* Keys and kinds that it does not know are from a later version. */
static tfp_code read_field(const struct ini_line *line, tfp_option *option, tfp_status *status) {
  if (strcmp(line->key, "help") == 0) {
    option->help = line->value;
  } else if (strcmp(line->key, "default") == 0) {
    option->fallback = line->value;
  } else if (strcmp(line->key, "choices") == 0) {
    option->choices = line->value;
  } else if (strcmp(line->key, "lowest") == 0) {
    return ini_int(line, INT64_MIN, INT64_MAX, &option->lowest, status);
  } else if (strcmp(line->key, "highest") == 0) {
    return ini_int(line, INT64_MIN, INT64_MAX, &option->highest, status);
  } else if (strcmp(line->key, "secret") == 0) {
    bool secret = false;
    TRY(ini_bool(line, &secret, status));
    option->flags = secret ? TFP_OPTION_SECRET : 0;
  } else if (strcmp(line->key, "kind") == 0) {
    for (size_t i = 0; i < COUNT_OF(kind_names); i++) {
      option->kind = ascii_matches(line->value, kind_names[i]) ? (tfp_option_kind)i : option->kind;
    }
  }
  return TFP_OK;
}

static bool describes_option(const struct ini_line *line) {
  return strncmp(line->section, SECTION_PREFIX, strlen(SECTION_PREFIX)) == 0;
}

tfp_code declaration_read(struct arena *arena, const struct ini_file *manifest,
                          struct declaration *declaration, tfp_status *status) {
  struct declaration found = {0};
  for (const struct ini_line *line = manifest->lines; line != NULL; line = line->next) {
    found.count += line->key == NULL && describes_option(line);
  }
  tfp_option *options = arena_zeroed(arena, found.count, sizeof *options);
  if (options == NULL) {
    return status_no_memory(status);
  }
  size_t count = 0;
  for (const struct ini_line *line = manifest->lines; line != NULL; line = line->next) {
    if (line->key == NULL && describes_option(line)) {
      options[count++] = (tfp_option){TFP_OPTION_SIZE, line->section + strlen(SECTION_PREFIX), "",
                                      "", .choices = ""};
    } else if (line->key != NULL && describes_option(line)) {
      TRY(read_field(line, &options[count - 1], status));
    } else if (line->key != NULL && strcmp(line->key, EXISTS_KEY) == 0) {
      TRY(ini_bool(line, &found.exists, status));
    }
  }
  found.options = options;
  *declaration = found;
  return TFP_OK;
}

static void write_field(struct text *text, const char *key, const char *value) {
  if (value[0] != '\0') {
    text_format(text, "%s = ", key);
    ini_append_quoted(text, value);
    text_format(text, "\n");
  }
}

void declaration_write(const struct declaration *declaration, struct text *text) {
  text_format(text, EXISTS_KEY " = %s\n", declaration->exists ? "yes" : "no");
  for (size_t i = 0; i < declaration->count; i++) {
    const tfp_option *option = &declaration->options[i];
    text_format(text, "\n[" SECTION_PREFIX "%s]\nkind = %s\n", option->key,
                kind_names[option->kind]);
    write_field(text, "help", option->help);
    write_field(text, "default", option->fallback);
    write_field(text, "choices", option->choices);
    if (option->kind == TFP_OPTION_INT) {
      text_format(text, "lowest = %" PRId64 "\nhighest = %" PRId64 "\n", option->lowest,
                  option->highest);
    }
    if ((option->flags & TFP_OPTION_SECRET) != 0) {
      text_format(text, "secret = yes\n");
    }
  }
}

const tfp_option *declaration_find(const struct declaration *declaration, const char *key) {
  for (size_t i = 0; i < declaration->count; i++) {
    if (strcmp(declaration->options[i].key, key) == 0) {
      return &declaration->options[i];
    }
  }
  return NULL;
}

void option_describe_values(const tfp_option *option, struct text *text) {
  if (option->kind == TFP_OPTION_INT) {
    text_format(text, "a whole number from %" PRId64 " to %" PRId64, option->lowest,
                option->highest);
  } else if (option->kind == TFP_OPTION_CHOICE) {
    text_format(text, "one of: %s", option->choices);
  } else {
    text_format(text, "%s", option->kind == TFP_OPTION_BOOL ? "yes or no" : "text");
  }
}

static bool is_among(const char *value, const char *words) {
  for (const char *word = words; *word != '\0'; word += strspn(word, " ")) {
    size_t size = strcspn(word, " ");
    size_t same = 0;
    while (same < size && ascii_lower(value[same]) == word[same]) {
      same++;
    }
    if (same == size && value[size] == '\0') {
      return true;
    }
    word += size;
  }
  return false;
}

tfp_code option_check_value(const tfp_option *option, const struct ini_line *line,
                            tfp_status *status) {
  /* The message would show it. */
  if ((option->flags & TFP_OPTION_SECRET) != 0) {
    return TFP_OK;
  }
  if (option->kind == TFP_OPTION_BOOL) {
    bool truth = false;
    return ini_bool(line, &truth, status);
  }
  if (option->kind == TFP_OPTION_INT) {
    int64_t number = 0;
    return ini_int(line, option->lowest, option->highest, &number, status);
  }
  if (option->kind != TFP_OPTION_CHOICE || is_among(line->value, option->choices)) {
    return TFP_OK;
  }
  struct text expected = {0};
  option_describe_values(option, &expected);
  tfp_code code = ini_reject(line, text_string(&expected), status);
  text_free(&expected);
  return code;
}
