#include "loader/ini.h"

#include "base/array.h"
#include "loader/ascii.h"
#include "loader/passing.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct parser {
  struct arena *arena;
  const struct ini_file *file;
  const char *at;
  const char *end; /* of this line, before its line end */
  struct ini_line line;
  tfp_status *status;
};

static tfp_code malformed(const struct parser *parser, const char *problem) {
  return FAIL(parser->status, TFP_INVALID_ARGUMENT, "%s:%d: %s", parser->file->path,
              parser->line.number, problem);
}

/* The size of the blank at `at`, or 0. Pasted and joined text brings the two invisible ones. */
static size_t blank_size(const char *at) {
  if (*at == ' ' || *at == '\t' || *at == '\f') {
    return 1;
  }
  if (*at == NO_BREAK_SPACE[0] && at[1] == NO_BREAK_SPACE[1]) {
    return 2;
  }
  return *at == BYTE_ORDER_MARK[0] && strncmp(at, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
}

static void skip_blanks(struct parser *parser) {
  for (size_t size = blank_size(parser->at); size > 0; size = blank_size(parser->at)) {
    parser->at += size;
  }
}

/* Skips blanks. True if at most a comment is left. */
static bool at_end(struct parser *parser) {
  skip_blanks(parser);
  return parser->at == parser->end || *parser->at == ';' || *parser->at == '#';
}

static bool take(struct parser *parser, char wanted) {
  skip_blanks(parser);
  bool found = *parser->at == wanted;
  parser->at += found;
  return found;
}

/* In lower case, and perhaps empty. NULL if memory ran out. */
static const char *take_name(struct parser *parser) {
  skip_blanks(parser);
  size_t size = ascii_span(parser->at, "_-.");
  char *name = arena_string(parser->arena, parser->at, size);
  parser->at += size;
  for (size_t i = 0; name != NULL && i < size; i++) {
    name[i] = ascii_lower(name[i]);
  }
  return name;
}

static tfp_code parse_heading(struct parser *parser) {
  parser->line.section = take_name(parser);
  if (parser->line.section == NULL) {
    return status_no_memory(parser->status);
  }
  if (strlen(parser->line.section) > INI_LONGEST_HEADING) {
    return malformed(parser, "a heading may have at most 200 characters");
  }
  if (parser->line.section[0] == '\0' || !take(parser, ']') || !at_end(parser)) {
    return malformed(parser, "a heading is [NAME] on a line of its own, where NAME has only "
                             "letters, digits, '_', '-' and '.'");
  }
  return TFP_OK;
}

/* A doubled quote stands for itself. */
static tfp_code parse_quoted(struct parser *parser) {
  char quote = *parser->at++;
  char *value = arena_string(parser->arena, parser->at, (size_t)(parser->end - parser->at));
  if (value == NULL) {
    return status_no_memory(parser->status);
  }
  parser->line.value = value;
  for (;;) {
    if (parser->at == parser->end) {
      return malformed(parser, "the value has no closing quote");
    }
    char next = *parser->at++;
    if (next == quote && *parser->at != quote) {
      break;
    }
    parser->at += next == quote;
    *value++ = next;
  }
  *value = '\0';
  parser->line.value_span.end = (size_t)(parser->at - parser->file->text);
  return at_end(parser) ? TFP_OK
                        : malformed(parser, "text follows the closing quote; put the whole value "
                                            "in quotes, and double those within it");
}

/* Only after a blank does ';' or '#' start a comment, since URLs and secrets hold them. */
static tfp_code parse_bare(struct parser *parser) {
  const char *start = parser->at;
  const char *end = start;
  bool follows_the_sign = start[-1] == '=';
  for (bool goes_on = follows_the_sign || !at_end(parser); goes_on; goes_on = !at_end(parser)) {
    while (parser->at < parser->end && blank_size(parser->at) == 0) {
      parser->at++;
    }
    end = parser->at;
  }
  parser->line.value = arena_string(parser->arena, start, (size_t)(end - start));
  parser->line.value_span.end = (size_t)(end - parser->file->text);
  return parser->line.value == NULL ? status_no_memory(parser->status) : TFP_OK;
}

static tfp_code parse_assignment(struct parser *parser) {
  parser->line.key = take_name(parser);
  if (parser->line.key == NULL) {
    return status_no_memory(parser->status);
  }
  if (parser->line.key[0] == '\0' || !take(parser, '=')) {
    return malformed(parser, "expected KEY = VALUE, a [heading], or a comment after ';' or '#'");
  }
  if (parser->line.section == NULL) {
    return malformed(parser, "this key belongs to no section; put a [heading] above it");
  }
  skip_blanks(parser);
  parser->line.value_span.start = (size_t)(parser->at - parser->file->text);
  return *parser->at == '"' || *parser->at == '\'' ? parse_quoted(parser) : parse_bare(parser);
}

tfp_code ini_parse(struct arena *arena, const char *path, const char *text, size_t size,
                   struct ini_file *file, tfp_status *status) {
  *file = (struct ini_file){.size = size};
  if (size > 0 && memchr(text, '\0', size) != NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "%s holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8", path);
  }
  file->path = arena_string(arena, path, strlen(path));
  file->text = arena_string(arena, text, size);
  if (file->path == NULL || file->text == NULL) {
    return status_no_memory(status);
  }
  struct parser parser = {.arena = arena, .file = file, .status = status};
  struct ini_line **tail = &file->lines;
  for (size_t start = 0; start < size; start = parser.line.span.end) {
    parser.at = file->text + start;
    parser.end = parser.at + strcspn(parser.at, "\r\n");
    size_t line_end = parser.end[0] == '\r' && parser.end[1] == '\n' ? 2 : parser.end[0] != '\0';
    parser.line = (struct ini_line){
        .path = file->path,
        .number = parser.line.number + 1,
        .section = parser.line.section,
        .span = {start, (size_t)(parser.end - file->text) + line_end},
    };
    if (at_end(&parser)) {
      continue;
    }
    TRY(take(&parser, '[') ? parse_heading(&parser) : parse_assignment(&parser));
    *tail = arena_copy(arena, &parser.line, sizeof parser.line);
    if (*tail == NULL) {
      return status_no_memory(status);
    }
    tail = &(*tail)->next;
  }
  return TFP_OK;
}

static tfp_code unreadable(const char *path, tfp_status *status) {
  tfp_code code = errno == EACCES ? TFP_PERMISSION_DENIED : code_of_errno(errno);
  return FAIL(status, code, "cannot read %s: %s", path, strerror(errno));
}

static tfp_code read_all(int descriptor, const char *path, struct text *text, tfp_status *status) {
  for (;;) {
    char chunk[4096];
    ssize_t size = TEMP_FAILURE_RETRY(read(descriptor, chunk, sizeof chunk));
    if (size <= 0) {
      return size == 0 ? TFP_OK : unreadable(path, status);
    }
    text_append(text, chunk, (size_t)size);
    if (text->failed) {
      return status_no_memory(status);
    }
    if (text->size > INI_LARGEST_FILE) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "%s is larger than the %d MiB that a config or manifest may be", path,
                  INI_LARGEST_FILE >> 20);
    }
  }
}

/* A link to nothing is a file that got lost, and not the wish to have none. */
static tfp_code check_absent(const char *path, tfp_status *status) {
  struct stat link;
  if (lstat(path, &link) == 0 && S_ISLNK(link.st_mode)) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "%s is a link to a file that does not exist; restore that, or remove the link",
                path);
  }
  return TFP_OK;
}

tfp_code ini_read(struct arena *arena, const char *path, struct ini_file *file,
                  tfp_status *status) {
  *file = (struct ini_file){0};
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (descriptor < 0) {
    return errno == ENOENT ? check_absent(path, status) : unreadable(path, status);
  }
  struct text text = {0};
  tfp_code code = read_all(descriptor, path, &text, status);
  close(descriptor);
  if (code == TFP_OK) {
    code = ini_parse(arena, path, text_string(&text), text.size, file, status);
  }
  text_free(&text);
  return code;
}

tfp_code ini_reject(const struct ini_line *line, const char *expected, tfp_status *status) {
  return FAIL(status, TFP_INVALID_ARGUMENT, "%s:%d: %s is \"%.200s\", but must be %s", line->path,
              line->number, line->key, line->value, expected);
}

tfp_code ini_bool(const struct ini_line *line, bool *value, tfp_status *status) {
  static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    if (ascii_matches(line->value, words[i])) {
      *value = i % 2 == 1;
      return TFP_OK;
    }
  }
  return ini_reject(line, "yes or no (or true, false, on, off, 1, 0)", status);
}

tfp_code ini_int(const struct ini_line *line, int64_t lowest, int64_t highest, int64_t *value,
                 tfp_status *status) {
  char *end = NULL;
  errno = 0;
  long long number = strtoll(line->value, &end, 10);
  if (errno != 0 || end == line->value || *end != '\0' || number < lowest || number > highest) {
    char expected[96];
    snprintf(expected, sizeof expected, "a whole number from %" PRId64 " to %" PRId64, lowest,
             highest);
    return ini_reject(line, expected, status);
  }
  *value = number;
  return TFP_OK;
}

void ini_append_quoted(struct text *text, const char *value) {
  text_append(text, "\"", 1);
  for (; *value != '\0'; value++) {
    text_append(text, value, 1);
    if (*value == '"') {
      text_append(text, value, 1);
    }
  }
  text_append(text, "\"", 1);
}
