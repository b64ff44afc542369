#include "text/syntax.h"

#define CALLOUT "(?C)"

enum { MOST_REPEATS = 1000, END = -1 };

struct translation {
  tfp_bytes pattern;
  uint64_t at;
  struct buffer *out;
  int64_t depth;
  bool can_repeat;
};

static int peek(const struct translation *t, uint64_t ahead) {
  return t->at + ahead < t->pattern.size ? (unsigned char)t->pattern.data[t->at + ahead] : END;
}

static bool accept_text(struct translation *t, const char *text) {
  bool found = bytes_start_with(bytes_from(t->pattern, t->at), text);
  t->at += found ? strlen(text) : 0;
  return found;
}

static bool is_among(int c, const char *set) {
  return c > 0 && strchr(set, c) != NULL;
}

static bool is_alphanumeric(int c) {
  return is_digit((char)c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Takes up to `most` characters of the set. */
static tfp_bytes take_run(struct translation *t, const char *set, uint64_t most) {
  uint64_t start = t->at;
  while (t->at - start < most && is_among(peek(t, 0), set)) {
    t->at++;
  }
  return bytes_part(t->pattern, start, t->at);
}

static tfp_code refuse(const struct translation *t, const char *cause) {
  return INVALID(t->out->call, "pattern '%.*s' has %s near byte %" PRIu64, SHOWN(t->pattern), cause,
                 t->at);
}

static tfp_code emit(struct translation *t, const char *text) {
  buffer_add_text(t->out, text);
  return TFP_OK;
}

/* One character that stands for itself. */
static tfp_code literal(struct translation *t) {
  int c = peek(t, 0);
  if (c < 0x80 && !is_alphanumeric(c)) {
    t->at++;
    buffer_format(t->out, "\\x{%x}", (unsigned)c);
    return TFP_OK;
  }
  do {
    buffer_add_byte(t->out, t->pattern.data[t->at++]);
  } while (c >= 0x80 && is_continuation((char)peek(t, 0)) && peek(t, 0) != END);
  return TFP_OK;
}

static tfp_code hexadecimal(struct translation *t) {
  bool is_braced = accept_text(t, "{");
  tfp_bytes digits = take_run(t, "0123456789abcdefABCDEF", is_braced ? UINT64_MAX : 2);
  if (is_braced ? digits.size == 0 || !accept_text(t, "}") : digits.size != 2) {
    return refuse(t, "a malformed \\x");
  }
  emit(t, "\\x{");
  buffer_add(t->out, digits);
  return emit(t, "}");
}

static tfp_code octal(struct translation *t) {
  tfp_bytes digits = take_run(t, "01234567", 3);
  if (digits.size == 0 || (digits.size == 1 && digits.data[0] != '0')) {
    return refuse(t, "a backreference, which RE2's syntax lacks,");
  }
  buffer_format(t->out, "\\o{%.*s}", SHOWN(digits));
  return TFP_OK;
}

static tfp_code property(struct translation *t, bool is_negated) {
  bool is_braced = accept_text(t, "{");
  is_negated = is_negated != (is_braced && accept_text(t, "^"));
  uint64_t start = t->at;
  while ((is_braced || t->at == start) && (is_alphanumeric(peek(t, 0)) || peek(t, 0) == '_')) {
    t->at++;
  }
  tfp_bytes name = bytes_part(t->pattern, start, t->at);
  if (name.size == 0 || name.data[0] < 'A' || name.data[0] > 'Z' ||
      (is_braced && !accept_text(t, "}"))) {
    return refuse(t, "a malformed \\p");
  }
  /* A script's bare name would also take in the characters that it shares with others. */
  bool is_script = (name.size > 2 && !bytes_equal(name, bytes_of("Any"))) || name.data[0] == 'Y';
  buffer_format(t->out, "\\%c{%s%.*s}", is_negated ? 'P' : 'p', is_script ? "sc:" : "",
                SHOWN(name));
  return TFP_OK;
}

/* After a backslash: what means the same inside brackets and outside. */
static tfp_code escape(struct translation *t) {
  int c = peek(t, 0);
  if (c == END || c >= 0x80) {
    return refuse(t, "a stray backslash");
  }
  if (!is_alphanumeric(c)) {
    return literal(t);
  }
  if (is_digit((char)c)) {
    return octal(t);
  }
  t->at++;
  switch (c) {
  case 'x':
    return hexadecimal(t);
  case 'p':
  case 'P':
    return property(t, c == 'P');
  case 'v':
    return emit(t, "\\x{b}");
  default:
    buffer_format(t->out, "\\%c", c);
    return is_among(c, "afnrtdDwW") ? TFP_OK : refuse(t, "an escape that RE2's syntax lacks");
  }
}

static tfp_code class_character(struct translation *t) {
  return accept_text(t, "\\") ? escape(t) : literal(t);
}

static tfp_code class_member(struct translation *t) {
  /* RE2's spaces leave out the vertical tab. */
  if (accept_text(t, "\\s")) {
    return emit(t, "\\t\\n\\f\\r\\x{20}");
  }
  if (accept_text(t, "\\S")) {
    return emit(t, "\\S\\x{b}");
  }
  tfp_bytes rest = bytes_from(t->pattern, t->at);
  if (accept_text(t, "[:")) {
    take_run(t, "^abcdefghijklmnopqrstuvwxyz", strlen("^xdigit"));
    if (accept_text(t, ":]")) {
      buffer_add(t->out, bytes_part(rest, 0, rest.size - (t->pattern.size - t->at)));
      return TFP_OK;
    }
    t->at = t->pattern.size - rest.size;
  }
  bool is_set = peek(t, 0) == '\\' && is_among(peek(t, 1), "dDwWpP");
  TRY(class_character(t));
  if (is_set || peek(t, 0) != '-' || peek(t, 1) == ']' || peek(t, 1) == END) {
    return TFP_OK;
  }
  t->at++;
  emit(t, "-");
  return class_character(t);
}

static tfp_code bracket(struct translation *t) {
  emit(t, accept_text(t, "^") ? "[^" : "[");
  do {
    TRY(peek(t, 0) == END ? refuse(t, "a [ without a ]") : class_member(t));
  } while (!accept_text(t, "]"));
  return emit(t, "]");
}

static tfp_code group(struct translation *t) {
  t->can_repeat = false;
  t->depth++;
  if (!accept_text(t, "?")) {
    return emit(t, "(");
  }
  if (accept_text(t, "P<") || (!is_among(peek(t, 1), "=!") && accept_text(t, "<"))) {
    uint64_t start = t->at;
    while (is_alphanumeric(peek(t, 0)) || peek(t, 0) == '_' || peek(t, 0) >= 0x80) {
      t->at++;
    }
    return t->at > start && accept_text(t, ">") ? emit(t, "(") : refuse(t, "a malformed name");
  }
  emit(t, "(?");
  buffer_add(t->out, take_run(t, "imsU-", UINT64_MAX));
  bool ends_with_minus = t->pattern.data[t->at - 1] == '-';
  if (ends_with_minus || !is_among(peek(t, 0), ":)")) {
    return refuse(t, "a kind of group, such as a lookaround, that RE2's syntax lacks,");
  }
  t->depth -= peek(t, 0) == ')';
  buffer_add_byte(t->out, t->pattern.data[t->at++]);
  return TFP_OK;
}

/* -1 if there is no number here. */
static int64_t repeat_count(struct translation *t) {
  enum { MOST_DIGITS = 9 };
  tfp_bytes digits = take_run(t, "0123456789", MOST_DIGITS);
  int64_t count = 0;
  for (uint64_t i = 0; i < digits.size; i++) {
    count = 10 * count + (digits.data[i] - '0');
  }
  return digits.size == 0 || (digits.size > 1 && digits.data[0] == '0') ? -1 : count;
}

/* Takes a repetition and gives its highest number, or takes nothing and gives -1. */
static int64_t take_repetition(struct translation *t) {
  if (take_run(t, "*+?", 1).size > 0) {
    return 0;
  }
  uint64_t start = t->at;
  int64_t count = accept_text(t, "{") ? repeat_count(t) : -1;
  if (count >= 0 && accept_text(t, ",") && peek(t, 0) != '}') {
    int64_t most = repeat_count(t);
    count = most < 0 ? -1 : max_i64(count, most);
  }
  if (count < 0 || !accept_text(t, "}")) {
    t->at = start;
    return -1;
  }
  return count;
}

static tfp_code quotation(struct translation *t, bool could_repeat) {
  t->can_repeat = could_repeat;
  while (peek(t, 0) != END && !accept_text(t, "\\E")) {
    t->can_repeat = true;
    literal(t);
  }
  return TFP_OK;
}

/* RE2 lets an assertion repeat, which PCRE2 allows only to a group. */
static const char *const fixed_atoms[][2] = {{".", "."},
                                             {"^", "(?:^)"},
                                             {"$", "(?:$)"},
                                             {"\\A", "(?:\\A)"},
                                             {"\\z", "(?:\\z)"},
                                             {"\\b", "(?:\\b)"},
                                             {"\\B", "(?:\\B)"},
                                             {"\\s", "[\\t\\n\\f\\r ]"},
                                             {"\\S", "[^\\t\\n\\f\\r ]"}};

static tfp_code atom(struct translation *t) {
  bool could_repeat = t->can_repeat;
  t->can_repeat = true;
  for (size_t i = 0; i < COUNT_OF(fixed_atoms); i++) {
    if (accept_text(t, fixed_atoms[i][0])) {
      return emit(t, fixed_atoms[i][1]);
    }
  }
  if (accept_text(t, "\\C")) {
    return FAIL(t->out->call->status, TFP_UNIMPLEMENTED,
                "\\C, which can split a character, is not supported; use (?s:.)");
  }
  if (accept_text(t, "\\Q")) {
    return quotation(t, could_repeat);
  }
  if (accept_text(t, "|")) {
    t->can_repeat = false;
    return emit(t, CALLOUT "|");
  }
  if (accept_text(t, ")")) {
    return t->depth-- == 0 ? refuse(t, "a ) without a (") : emit(t, CALLOUT ")");
  }
  if (accept_text(t, "(")) {
    return group(t);
  }
  return accept_text(t, "[") ? bracket(t) : class_character(t);
}

tfp_code translate_pattern(tfp_bytes pattern, struct buffer *out) {
  struct translation t = {.pattern = pattern, .out = out};
  while (t.at < pattern.size) {
    uint64_t start = t.at;
    int64_t count = take_repetition(&t);
    if (count < 0) {
      TRY(atom(&t));
      continue;
    }
    if (!t.can_repeat || count > MOST_REPEATS) {
      return refuse(&t, t.can_repeat ? "a count above 1000" : "nothing to repeat");
    }
    accept_text(&t, "?");
    buffer_add(out, bytes_part(pattern, start, t.at));
    emit(&t, CALLOUT);
    t.can_repeat = false;
  }
  return t.depth == 0 ? buffer_check(out) : refuse(&t, "a ( without a )");
}
