#include "base/secrets.h"

#include <string.h>

static const char ends_of_uri[] = " \t\r\n\"";

/* Leaves a star for the `size` letters at `from`, and passes over them. */
static void cover(const char **from, char **to, size_t size) {
  *from += size;
  *(*to)++ = '*';
}

static size_t login_size(const char *authority) {
  const char *at = memrchr(authority, '@', strcspn(authority, "/ \t\r\n\""));
  return at == NULL ? 0 : (size_t)(at - authority);
}

/* Up to where a path inside an archive starts, and without the punctuation of the sentence. */
static size_t query_size(const char *query) {
  size_t size = strcspn(query, ends_of_uri);
  const char *inner = memmem(query, size, "!/", 2);
  size = inner != NULL ? (size_t)(inner - query) : size;
  while (size > 0 && strchr(":;,'", query[size - 1]) != NULL) {
    size--;
  }
  return memchr(query, '=', size) != NULL ? size : 0;
}

void secrets_hide(char *text) {
  char *to = strstr(text, "://");
  if (to == NULL) {
    return;
  }
  /* A path may hold spaces, so any query after the first URI counts. */
  for (const char *from = to; *from != '\0';) {
    size_t lead = strncmp(from, "://", 3) == 0 ? 3 : 1;
    size_t secret = lead == 3 ? login_size(from + 3) : *from == '?' ? query_size(from + 1) : 0;
    /* Further marks in the same word would only repeat the search. */
    lead += *from == '?' && secret == 0 ? strcspn(from + 1, "=:! \t\r\n\"") : 0;
    memmove(to, from, lead);
    to += lead;
    from += lead;
    if (secret > 0) {
      cover(&from, &to, secret);
    }
  }
  *to = '\0';
}
