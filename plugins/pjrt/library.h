/* The process's one PJRT library and client, and calls into them. */
#ifndef PLUGINS_PJRT_LIBRARY_H
#define PLUGINS_PJRT_LIBRARY_H

#include "pjrt/interface.h"
#include "sdk/sdk.h"

/* Set by library_start, and constant from then on. */
extern struct library {
  const char *path;
  const struct pjrt_api *api;
  pjrt_client *client;
  pjrt_device *const *devices;
  size_t device_count;
  char *platform; /* the name that modules know it by, in any letter case */
} library;

tfp_code library_start(const tfp_options *options, tfp_status *status);

/* A failure has the library's own code and message. `status` may be NULL. */
tfp_code take_error(pjrt_error *error, tfp_status *status);

static inline tfp_code pjrt_call(enum pjrt_function function, void *arguments, tfp_status *status) {
  pjrt_error *error = library.api->functions[function](arguments);
  return error == NULL ? TFP_OK : take_error(error, status);
}

/* For the common shapes of arguments. `result` of the first is the address of any pointer. */
tfp_code ask_pointer(enum pjrt_function function, void *subject, void *result, tfp_status *status);
tfp_code ask_int(enum pjrt_function function, void *subject, int *result, tfp_status *status);
tfp_code ask_list(enum pjrt_function function, void *subject, struct pjrt_list_query *result,
                  tfp_status *status);
/* False if the call fails. */
bool ask_bool(enum pjrt_function function, void *subject);
tfp_code act(enum pjrt_function function, void *subject, tfp_status *status);
/* Accepts NULL. */
void destroy(enum pjrt_function function, void *subject);

#endif
