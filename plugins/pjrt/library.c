#include "pjrt/library.h"

#include "pjrt/create_options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct library library;

static void call_without_result(enum pjrt_function function, void *arguments) {
  void (*procedure)(void *) = NULL;
  memcpy(&procedure, &library.api->functions[function], sizeof procedure);
  procedure(arguments);
}

static void destroy_error(pjrt_error *error) {
  if (error != NULL) {
    call_without_result(PJRT_ERROR_DESTROY,
                        &(struct pjrt_action){PJRT_HEAD(pjrt_action, subject), error});
  }
}

tfp_code take_error(pjrt_error *error, tfp_status *status) {
  if (error == NULL) {
    return TFP_OK;
  }
  struct pjrt_int_query query = {PJRT_HEAD(pjrt_int_query, result), error};
  destroy_error(library.api->functions[PJRT_ERROR_GET_CODE](&query));
  bool is_known = query.result > TFP_OK && query.result <= TFP_UNAUTHENTICATED;
  tfp_code code = is_known ? query.result : TFP_UNKNOWN;
  if (status != NULL) {
    struct pjrt_list_query message = {PJRT_HEAD(pjrt_list_query, count), error, ""};
    call_without_result(PJRT_ERROR_MESSAGE, &message);
    host->fail(status, code, "%.*s", message.count > INT_MAX ? INT_MAX : (int)message.count,
               (const char *)message.items);
  }
  destroy_error(error);
  return code;
}

tfp_code ask_pointer(enum pjrt_function function, void *subject, void *result, tfp_status *status) {
  struct pjrt_pointer_query query = {PJRT_HEAD(pjrt_pointer_query, result), subject};
  TRY(pjrt_call(function, &query, status));
  memcpy(result, &query.result, sizeof query.result);
  return TFP_OK;
}

tfp_code ask_int(enum pjrt_function function, void *subject, int *result, tfp_status *status) {
  struct pjrt_int_query query = {PJRT_HEAD(pjrt_int_query, result), subject};
  TRY(pjrt_call(function, &query, status));
  *result = query.result;
  return TFP_OK;
}

tfp_code ask_list(enum pjrt_function function, void *subject, struct pjrt_list_query *result,
                  tfp_status *status) {
  *result = (struct pjrt_list_query){PJRT_HEAD(pjrt_list_query, count), subject};
  return pjrt_call(function, result, status);
}

bool ask_bool(enum pjrt_function function, void *subject) {
  struct pjrt_bool_query query = {PJRT_HEAD(pjrt_bool_query, result), subject};
  return pjrt_call(function, &query, NULL) == TFP_OK && query.result;
}

tfp_code act(enum pjrt_function function, void *subject, tfp_status *status) {
  return pjrt_call(function, &(struct pjrt_action){PJRT_HEAD(pjrt_action, subject), subject},
                   status);
}

void destroy(enum pjrt_function function, void *subject) {
  if (subject != NULL) {
    act(function, subject, NULL);
  }
}

static tfp_code check_version(const struct pjrt_api *api, tfp_status *status) {
  if (api == NULL || api->head.struct_size < offsetof(struct pjrt_api, functions) ||
      api->version.head.struct_size < sizeof api->version) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "%s gives no PJRT version; install a newer PJRT library", library.path);
  }
  if (api->version.major != PJRT_MAJOR || api->version.minor < PJRT_OLDEST_MINOR) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "%s has PJRT version %d.%d; install one with major version %d, from %d.%d on",
                library.path, api->version.major, api->version.minor, PJRT_MAJOR, PJRT_MAJOR,
                PJRT_OLDEST_MINOR);
  }
  return TFP_OK;
}

/* A library fills even the slots that it does not implement, with functions that say so. */
static tfp_code check_functions(const struct pjrt_api *api, tfp_status *status) {
  size_t count = (api->head.struct_size - offsetof(struct pjrt_api, functions)) / sizeof(void *);
  for (size_t i = 0; i < PJRT_FUNCTION_COUNT; i++) {
    if (i >= count || api->functions[i] == NULL) {
      return FAIL(status, TFP_FAILED_PRECONDITION,
                  "%s lacks function %zu of PJRT's table; install a complete PJRT library",
                  library.path, i);
    }
  }
  return TFP_OK;
}

static tfp_code create_client(const tfp_options *options, tfp_status *status) {
  struct create_options parsed = {0};
  tfp_code code = create_options_parse(host->option(options, "create_options"), &parsed, status);
  struct pjrt_client_create create = {PJRT_HEAD(pjrt_client_create, more_store_callbacks),
                                      parsed.values, parsed.count};
  if (code == TFP_OK) {
    code = pjrt_call(PJRT_PLUGIN_INITIALIZE, &(struct pjrt_head){sizeof(struct pjrt_head)}, status);
  }
  if (code == TFP_OK) {
    code = pjrt_call(PJRT_CLIENT_CREATE, &create, status);
  }
  create_options_free(&parsed);
  library.client = code == TFP_OK ? create.client : NULL;
  return code;
}

static tfp_code survey_client(const tfp_options *options, tfp_status *status) {
  struct pjrt_list_query devices;
  struct pjrt_list_query platform;
  TRY(ask_list(PJRT_CLIENT_ADDRESSABLE_DEVICES, library.client, &devices, status));
  TRY(ask_list(PJRT_CLIENT_PLATFORM_NAME, library.client, &platform, status));
  library.devices = devices.items;
  library.device_count = devices.count;
  const char *chosen = host->option(options, "platform");
  library.platform = chosen != NULL ? strdup(chosen) : strndup(platform.items, platform.count);
  return library.platform == NULL ? no_memory(status) : TFP_OK;
}

tfp_code library_start(const tfp_options *options, tfp_status *status) {
  void *address = NULL;
  TRY(host->open_library(options, PJRT_ENTRY, &address, status));
  const struct pjrt_api *(*entry)(void) = NULL;
  memcpy(&entry, &address, sizeof entry);
  library = (struct library){host->option(options, "library"), entry()};
  TRY(check_version(library.api, status));
  TRY(check_functions(library.api, status));
  tfp_code code = create_client(options, status);
  if (code == TFP_OK) {
    code = survey_client(options, status);
  }
  if (code != TFP_OK) {
    destroy(PJRT_CLIENT_DESTROY, library.client);
    return host->fail(status, code, "%s makes no client: %s", library.path,
                      host->status_message(status));
  }
  return TFP_OK;
}
