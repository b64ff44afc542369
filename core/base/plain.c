#include "base/plain.h"

#include <fnmatch.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <strings.h>

static locale_t c_locale;

/* No C library allocates for this one. */
static void make_locale(void) {
  c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Returns the thread's own. */
static locale_t use_c_locale(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_locale);
  return uselocale(c_locale);
}

int plain_vasprintf(char **text, const char *format, va_list arguments) {
  locale_t own = use_c_locale();
  int size = vasprintf(text, format, arguments);
  uselocale(own);
  return size;
}

bool plain_matches(const char *pattern, const char *name, int flags) {
  locale_t own = use_c_locale();
  bool matches = fnmatch(pattern, name, flags) == 0;
  uselocale(own);
  return matches;
}

bool plain_alike(const char *a, const char *b, size_t size) {
  locale_t own = use_c_locale();
  bool are_alike = strncasecmp(a, b, size) == 0;
  uselocale(own);
  return are_alike;
}
