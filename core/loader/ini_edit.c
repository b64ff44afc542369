#include "loader/ini_edit.h"

#include <string.h>

static void copy_range(const struct ini_file *file, size_t start, size_t end, struct text *text) {
  if (start < end) {
    text_append(text, file->text + start, end - start);
  }
}

static bool sets(const struct ini_line *line, const char *section, const char *key) {
  return line->key != NULL && strcmp(line->key, key) == 0 && strcmp(line->section, section) == 0;
}

static size_t indentation_end(const struct ini_file *file, const struct ini_line *line) {
  return line->span.start + strspn(file->text + line->span.start, " \t");
}

static void remove_lines(const struct ini_file *file, const char *section, const char *key,
                         struct text *text) {
  size_t copied = 0;
  for (const struct ini_line *line = file->lines; line != NULL; line = line->next) {
    if (sets(line, section, key)) {
      size_t rest = line->value_span.end + strcspn(file->text + line->value_span.end, ";#\r\n");
      bool has_comment = file->text[rest] == ';' || file->text[rest] == '#';
      copy_range(file, copied, has_comment ? indentation_end(file, line) : line->span.start, text);
      copied = has_comment ? rest : line->span.end;
    }
  }
  copy_range(file, copied, file->size, text);
}

/* Quotes stay, since a comment may follow them without a blank. An empty value gets one. */
static void replace_value(const struct ini_file *file, const struct ini_line *line,
                          const char *word, struct text *text) {
  char first = file->text[line->value_span.start];
  size_t quote = first == '"' || first == '\'';
  copy_range(file, 0, line->value_span.start + quote, text);
  bool meets_comment = line->value[0] == '\0' && (first == ';' || first == '#');
  text_format(text, "%s%s", word, meets_comment ? " " : "");
  copy_range(file, line->value_span.end - quote, file->size, text);
}

static const char *line_end_of(const struct ini_file *file) {
  const char *first = file->size == 0 ? NULL : strpbrk(file->text, "\r\n");
  if (first == NULL || first[0] == '\n') {
    return "\n";
  }
  return first[1] == '\n' ? "\r\n" : "\r";
}

/* `last` is the section's last line, or NULL if there is no such section. */
static void add_line(const struct ini_file *file, const struct ini_line *last, const char *section,
                     const char *key, const char *word, struct text *text) {
  const char *line_end = line_end_of(file);
  size_t place = last != NULL ? last->span.end : file->size;
  copy_range(file, 0, place, text);
  if (place > 0 && strchr("\r\n", file->text[place - 1]) == NULL) {
    text_format(text, "%s", line_end);
  }
  if (last == NULL) {
    text_format(text, "%s[%s]%s", place > 0 ? line_end : "", section, line_end);
  } else {
    copy_range(file, last->span.start, indentation_end(file, last), text);
  }
  text_format(text, "%s = %s%s", key, word, line_end);
  copy_range(file, place, file->size, text);
}

void ini_edit(const struct ini_file *file, const char *section, const char *key, const char *word,
              struct text *text) {
  if (word == NULL) {
    remove_lines(file, section, key, text);
    return;
  }
  const struct ini_line *last = NULL;
  const struct ini_line *counting = NULL;
  for (const struct ini_line *line = file->lines; line != NULL; line = line->next) {
    last = strcmp(line->section, section) == 0 ? line : last;
    counting = sets(line, section, key) ? line : counting;
  }
  if (counting != NULL) {
    replace_value(file, counting, word, text);
  } else {
    add_line(file, last, section, key, word, text);
  }
}
