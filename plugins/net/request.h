/* One HTTP request, repeated after passing faults. Messages give only the cause. */
#ifndef PLUGINS_NET_REQUEST_H
#define PLUGINS_NET_REQUEST_H

#include "net/handles.h"

/* One attempt. It is valid while its callbacks run. */
struct exchange {
  CURL *handle;
  struct curl_slist *headers;
  long status;         /* 0 until the server has answered */
  struct bytes body;   /* unless `receive` takes it */
  bool has_progressed; /* set by a callback: the attempt does not count as a failed one */
  struct request *request;
  tfp_code failure;
  tfp_status *details;
};

/* How a plugin reaches its servers. */
struct service {
  /* Sets the URL of the URI, and what else each request for it needs. */
  tfp_code (*address)(struct exchange *exchange, const char *uri, tfp_status *status);
  /* Optional. Improves on the code and the message that an answer's status gave. */
  tfp_code (*explain)(const struct exchange *exchange, tfp_code code, tfp_status *status);
};

/* All but the first three fields are optional. A callback that fails with UNAVAILABLE has the
 * request repeated. */
struct request {
  const struct service *service;
  const char *uri;
  const char *method;
  const char *query; /* encoded, for a service that takes one */
  tfp_bytes upload;  /* of a PUT or POST */
  void *context;
  tfp_code (*prepare)(struct exchange *exchange, tfp_status *status);
  /* Gets the body of a successful answer, piece by piece. */
  tfp_code (*receive)(struct exchange *exchange, const char *data, size_t size, tfp_status *status);
  /* Gets a complete answer: a successful one, or one with the status `also_accepted`. */
  tfp_code (*finish)(struct exchange *exchange, tfp_status *status);
  long also_accepted;
};

tfp_code request_perform(struct request *request, tfp_status *status);

/* Adds "NAME: VALUE". INVALID_ARGUMENT if the value has a line end. */
tfp_code exchange_add_header(struct exchange *exchange, const char *name, const char *value,
                             tfp_status *status);
/* Of the answer, until the next such call. "" if it has none. */
const char *exchange_header(const struct exchange *exchange, const char *name);

/* Appends the text with %XX in place of all but letters, digits, "-._~" and `also_kept`. */
bool url_append_encoded(struct bytes *url, tfp_bytes text, const char *also_kept);

#endif
