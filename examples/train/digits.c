#include "digits.h"

#include "eager.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define SPACES " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { DARKEST = 16, HOLD_OUT_EVERY = 5, MOST_DIGITS = 1000 * 1000 };

static bool parse_line(const char *text, struct digit *digit) {
  for (int i = 0; i <= PIXELS; i++) {
    char *end = NULL;
    long value = strtol(text, &end, 10);
    if (end == text || value < 0 || value > (i < PIXELS ? DARKEST : CLASSES - 1)) {
      return false;
    }
    text = end + strspn(end, SPACES);
    if (i == PIXELS) {
      digit->label = (int32_t)value;
    } else if (*text++ == ',') {
      digit->pixels[i] = (float)value / DARKEST;
    } else {
      return false;
    }
  }
  return *text == '\0';
}

static void append(struct digits *digits, const struct digit *digit) {
  bool is_full = (digits->count & (digits->count - 1)) == 0;
  if (is_full) {
    struct digit *items = realloc(digits->items, (2 * (size_t)digits->count + 1) * sizeof *items);
    if (items == NULL) {
      fail("out of memory");
    }
    digits->items = items;
  }
  digits->items[digits->count++] = *digit;
}

void digits_read(const char *path, struct digits *training, struct digits *held_out) {
  gzFile file = gzopen(path, "r");
  if (file == NULL) {
    fail("cannot open %s: %s; install python3-sklearn, or give --data", path, strerror(errno));
  }
  char line[1024];
  int count = 0;
  for (long number = 1; gzgets(file, line, sizeof line) != NULL; number++) {
    size_t marked = strlen(BYTE_ORDER_MARK);
    const char *text = strncmp(line, BYTE_ORDER_MARK, marked) == 0 ? line + marked : line;
    struct digit digit;
    if (text[strspn(text, SPACES)] == '\0') {
      continue;
    }
    if (!parse_line(text, &digit)) {
      fail("%s:%ld: expected %d pixels from 0 to %d and a digit, between commas", path, number,
           PIXELS, DARKEST);
    }
    if (++count > MOST_DIGITS) {
      fail("%s has more than %d images", path, MOST_DIGITS);
    }
    append(count % HOLD_OUT_EVERY == 0 ? held_out : training, &digit);
  }
  int error = Z_OK;
  const char *message = gzerror(file, &error);
  if (error != Z_OK) {
    fail("cannot read %s", message);
  }
  gzclose(file);
  if (held_out->count == 0) {
    fail("%s has fewer than %d images", path, HOLD_OUT_EVERY);
  }
}

const struct digit *digits_at(const struct digits *digits, int64_t position) {
  static int order[MOST_DIGITS];
  static int64_t ordered_pass = -1;
  int64_t pass = position / digits->count;
  if (pass != ordered_pass) {
    unsigned short seed[3] = {1, (unsigned short)(pass >> 16), (unsigned short)pass};
    for (int i = 0; i < digits->count; i++) {
      int other = (int)(erand48(seed) * (i + 1));
      order[i] = order[other];
      order[other] = i;
    }
    ordered_pass = pass;
  }
  return &digits->items[order[position % digits->count]];
}
