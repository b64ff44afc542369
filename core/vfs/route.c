#include "vfs/route.h"

#include "loader/ascii.h"
#include "loader/registry.h"

#include <stdlib.h>
#include <string.h>

size_t route_scheme_size(const char *uri) {
  size_t size = ascii_is_letter(uri[0]) ? ascii_span(uri, "+-.") : 0;
  return strncmp(uri + size, "://", 3) == 0 ? size : 0;
}

tfp_code route(const char *uri, const tfp_filesystem **filesystem, tfp_status *status) {
  enum { MAX_WRAPPING = 8 };
  int depth = 0;
  for (const char *inner = uri; route_scheme_size(inner) > 0;
       inner += route_scheme_size(inner) + 3) {
    if (++depth > MAX_WRAPPING) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "%.200s has more than %d schemes inside each other",
                  uri, MAX_WRAPPING);
    }
  }
  char *scheme = strndup(uri, route_scheme_size(uri));
  if (scheme == NULL) {
    return status_no_memory(status);
  }
  for (char *letter = scheme; *letter != '\0'; letter++) {
    *letter = ascii_lower(*letter);
  }
  tfp_code code = registry_filesystem(scheme, filesystem, status);
  free(scheme);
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
