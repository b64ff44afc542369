#include "graph/text_scanner.h"

#include "loader/ascii.h"

static const char *line_end(const struct text_scanner *scanner) {
  const char *end = memchr(scanner->next, '\n', (size_t)(scanner->end - scanner->next));
  return end != NULL ? end : scanner->end;
}

static bool is_among(char letter, const char *letters) {
  return letter != '\0' && strchr(letters, letter) != NULL;
}

char text_scan_peek(struct text_scanner *scanner) {
  while (scanner->next < scanner->end) {
    if (*scanner->next == '#') {
      scanner->next = line_end(scanner);
    } else if (is_among(*scanner->next, " \t\r\n\f\v")) {
      scanner->next++;
    } else {
      return *scanner->next;
    }
  }
  return '\0';
}

bool text_scan_take(struct text_scanner *scanner, char punctuation) {
  bool is_there = text_scan_peek(scanner) == punctuation;
  scanner->next += is_there;
  return is_there;
}

tfp_bytes text_scan_word(struct text_scanner *scanner) {
  text_scan_peek(scanner);
  const char *start = scanner->next;
  while (scanner->next < scanner->end &&
         (ascii_is_letter(*scanner->next) || is_among(*scanner->next, "0123456789_.+-"))) {
    scanner->next++;
  }
  return (tfp_bytes){start, (uint64_t)(scanner->next - start)};
}

tfp_code text_scan_expected(const struct text_scanner *scanner, const char *what) {
  size_t line = 1;
  for (const char *letter = scanner->start; letter < scanner->next; letter++) {
    line += *letter == '\n';
  }
  int shown = 0;
  while (shown < 40 && scanner->next + shown < scanner->end && scanner->next[shown] >= ' ' &&
         scanner->next[shown] <= '~') {
    shown++;
  }
  return FAIL(scanner->status, TFP_INVALID_ARGUMENT, "line %zu: expected %s, but found \"%.*s\"",
              line, what, shown, scanner->next);
}

static bool is_at_block(const struct text_scanner *scanner) {
  return scanner->end - scanner->next >= 2 && memcmp(scanner->next, "<<", 2) == 0;
}

bool text_scan_is_at_string(struct text_scanner *scanner) {
  return is_among(text_scan_peek(scanner), "\"'") || is_at_block(scanner);
}

/* Without its line end. */
static tfp_bytes take_line(struct text_scanner *scanner) {
  const char *end = line_end(scanner);
  tfp_bytes line = {scanner->next, (uint64_t)(end - scanner->next)};
  line.size -= line.size > 0 && end[-1] == '\r';
  scanner->next = end + (end < scanner->end);
  return line;
}

static tfp_code scan_block(struct text_scanner *scanner, struct text *out) {
  scanner->next += 2;
  tfp_bytes last = text_scan_word(scanner);
  take_line(scanner);
  for (size_t count = 0; scanner->next < scanner->end; count++) {
    tfp_bytes line = take_line(scanner);
    if (line.size >= last.size && memcmp(line.data, last.data, last.size) == 0) {
      scanner->next = line.data + last.size;
      return TFP_OK;
    }
    text_append(out, "\n", count > 0);
    text_append(out, line.data, line.size);
  }
  return text_scan_expected(scanner, "the word that ends the string");
}

/* -1 if there is no digit. */
static int take_digits(struct text_scanner *scanner, int base, int most) {
  static const char digits[] = "0123456789abcdef";
  int value = -1;
  for (; most > 0 && scanner->next < scanner->end; most--, scanner->next++) {
    const char *digit = memchr(digits, ascii_lower(*scanner->next), (size_t)base);
    if (digit == NULL) {
      break;
    }
    value = (value < 0 ? 0 : value * base) + (int)(digit - digits);
  }
  return value;
}

/* After the backslash. -1 if it is none. */
static int take_escape(struct text_scanner *scanner) {
  static const char letters[] = "abfnrtv\\'\"?";
  static const char meanings[] = "\a\b\f\n\r\t\v\\'\"?";
  if (scanner->next < scanner->end && is_among(*scanner->next, letters)) {
    return meanings[strchr(letters, *scanner->next++) - letters];
  }
  if (scanner->next < scanner->end && *scanner->next == 'x') {
    scanner->next++;
    return take_digits(scanner, 16, 2);
  }
  return take_digits(scanner, 8, 3);
}

static tfp_code scan_quoted(struct text_scanner *scanner, struct text *out) {
  char quote = *scanner->next++;
  while (scanner->next < scanner->end && *scanner->next != '\n') {
    int letter = (unsigned char)*scanner->next++;
    if (letter == quote) {
      return TFP_OK;
    }
    letter = letter == '\\' ? take_escape(scanner) : letter;
    if (letter < 0) {
      return text_scan_expected(scanner, "a letter such as n, x or a digit after the backslash");
    }
    text_append(out, &(unsigned char){(unsigned char)letter}, 1);
  }
  return text_scan_expected(scanner, "the closing quote");
}

tfp_code text_scan_string(struct text_scanner *scanner, struct text *out) {
  if (!text_scan_is_at_string(scanner)) {
    return text_scan_expected(scanner, "a string in quotes");
  }
  if (is_at_block(scanner)) {
    return scan_block(scanner, out);
  }
  while (is_among(text_scan_peek(scanner), "\"'")) {
    TRY(scan_quoted(scanner, out));
  }
  return TFP_OK;
}
