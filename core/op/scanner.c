#include "op/scanner.h"

#include "base/float_mode.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

static bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

char scan_peek(struct scanner *scanner) {
  scanner->next += strspn(scanner->next, " \t\r\n");
  return *scanner->next;
}

bool scan_accept(struct scanner *scanner, const char *token) {
  size_t size = strlen(token);
  if (scan_peek(scanner) != token[0] || strncmp(scanner->next, token, size) != 0 ||
      (is_word_character(token[0]) && is_word_character(scanner->next[size]))) {
    return false;
  }
  scanner->next += size;
  return true;
}

tfp_code scan_expect(struct scanner *scanner, const char *token) {
  return scan_accept(scanner, token) ? TFP_OK : scan_expected(scanner, token);
}

tfp_code scan_word(struct scanner *scanner, const char **word) {
  scan_peek(scanner);
  size_t size = 0;
  while (is_word_character(scanner->next[size])) {
    size++;
  }
  if (size == 0) {
    return scan_expected(scanner, "a name");
  }
  *word = arena_string(scanner->arena, scanner->next, size);
  scanner->next += size;
  return *word == NULL ? status_no_memory(scanner->status) : TFP_OK;
}

tfp_code scan_int(struct scanner *scanner, int64_t *value) {
  scan_peek(scanner);
  char *end = NULL;
  errno = 0;
  *value = strtoll(scanner->next, &end, 0);
  if (end == scanner->next || errno != 0) {
    return scan_expected(scanner, "an integer");
  }
  scanner->next = end;
  return TFP_OK;
}

tfp_code scan_float(struct scanner *scanner, float *value) {
  scan_peek(scanner);
  /* The application's locale may have a decimal comma. */
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (plain == (locale_t)0) {
    return status_no_memory(scanner->status);
  }
  char *end = NULL;
  uint64_t mode = float_mode_enter();
  *value = strtof_l(scanner->next, &end, plain);
  float_mode_leave(mode);
  freelocale(plain);
  if (end == scanner->next) {
    return scan_expected(scanner, "a number");
  }
  scanner->next = *end == 'f' ? end + 1 : end;
  return TFP_OK;
}

/* `*text` is just past a backslash, and moves past the escape. */
static char unescape(const char **text) {
  static const char letters[] = "abfnrtv";
  const char *letter = strchr(letters, **text);
  if (letter != NULL) {
    ++*text;
    return "\a\b\f\n\r\t\v"[letter - letters];
  }
  bool hex = **text == 'x';
  const char *start = hex ? *text + 1 : *text;
  size_t size = strspn(start, hex ? "0123456789abcdefABCDEF" : "01234567");
  if (size == 0) {
    return *(*text)++;
  }
  size_t longest = hex ? 2 : 3;
  size = size < longest ? size : longest;
  char digits[4] = {0};
  memcpy(digits, start, size);
  *text = start + size;
  return (char)strtol(digits, NULL, hex ? 16 : 8);
}

tfp_code scan_string(struct scanner *scanner, tfp_bytes *string) {
  char quote = scan_peek(scanner);
  if (quote != '\'' && quote != '"') {
    return scan_expected(scanner, "a quoted string");
  }
  const char *end = scanner->next + 1;
  while (*end != quote) {
    if (*end == '\0') {
      return scan_expected(scanner, "a closing quote");
    }
    end += *end == '\\' && end[1] != '\0' ? 2 : 1;
  }
  char *bytes = arena_zeroed(scanner->arena, (size_t)(end - scanner->next), 1);
  if (bytes == NULL) {
    return status_no_memory(scanner->status);
  }
  size_t size = 0;
  for (const char *text = scanner->next + 1; text < end; size++) {
    bytes[size] = *text++;
    if (bytes[size] == '\\') {
      bytes[size] = unescape(&text);
    }
  }
  *string = (tfp_bytes){bytes, size};
  scanner->next = end + 1;
  return TFP_OK;
}
