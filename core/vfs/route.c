#include "vfs/route.h"

#include "loader/ascii.h"
#include "loader/registry.h"

#include <string.h>

size_t route_scheme_size(const char *uri) {
  size_t size = ascii_is_letter(uri[0]) ? ascii_span(uri, "+-.") : 0;
  return strncmp(uri + size, "://", 3) == 0 ? size : 0;
}

tfp_code route(const char *uri, const tfp_filesystem **filesystem, tfp_status *status) {
  enum { MAX_WRAPPING = 8, LONGEST_SCHEME = 255 };
  int depth = 0;
  for (const char *inner = uri; route_scheme_size(inner) > 0;
       inner += route_scheme_size(inner) + 3) {
    if (++depth > MAX_WRAPPING) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "%.200s has more than %d schemes inside each other",
                  uri, MAX_WRAPPING);
    }
  }
  /* Not allocated, so that a file can still be removed when memory has run out. */
  char scheme[LONGEST_SCHEME + 1];
  size_t size = route_scheme_size(uri) < LONGEST_SCHEME ? route_scheme_size(uri) : LONGEST_SCHEME;
  for (size_t i = 0; i < size; i++) {
    scheme[i] = ascii_lower(uri[i]);
  }
  scheme[size] = '\0';
  tfp_code code = registry_filesystem(scheme, filesystem, status);
  /* NOT_FOUND would say that the file does not exist. */
  if (code == TFP_NOT_FOUND) {
    code = status->code = TFP_UNIMPLEMENTED;
  }
  return code;
}

tfp_code route_unsupported(const tfp_filesystem *filesystem, const char *action, const char *uri,
                           tfp_status *status) {
  return FAIL(status, TFP_UNIMPLEMENTED, "cannot %s %s: the \"%s\" filesystem does not offer that",
              action, uri, filesystem->scheme);
}
