#include "loader/bridge.h"

#include "loader/advice.h"
#include "loader/loader.h"
#include "loader/options.h"

#include <string.h>

bool bridge_has_key(const struct plugin *plugin, const char *key) {
  return plugin->manifest.library != NULL &&
         (strcmp(key, BRIDGE_PATH_KEY) == 0 || strcmp(key, BRIDGE_PIN_KEY) == 0);
}

tfp_code bridge_check_line(const struct ini_line *line, tfp_status *status) {
  if (strcmp(line->key, BRIDGE_PIN_KEY) == 0) {
    return pin_check_line(line, status);
  }
  return line->value[0] == '/' ? TFP_OK : ini_reject(line, "an absolute path", status);
}

struct library_request bridge_request(const struct plugin *plugin) {
  const tfp_options *options = plugin->manifest.library == NULL ? NULL : &plugin->options;
  return (struct library_request){
      .path = options_string(options, BRIDGE_PATH_KEY),
      .pin = options_line(options, BRIDGE_PIN_KEY),
      .sealed = plugin->sealed,
      .is_bridged = true,
  };
}

tfp_code bridge_check_pinned(struct catalog *catalog, const struct plugin *plugin,
                             tfp_status *status) {
  struct library_request request = bridge_request(plugin);
  if (catalog->verify != VERIFY_REQUIRED || request.path == NULL || request.pin != NULL) {
    return TFP_OK;
  }
  return FAIL(status, TFP_FAILED_PRECONDITION,
              "its library %s is not pinned, and the config says verify = required; run `%s`",
              request.path, advice_command(catalog, "pin", plugin, NULL));
}

static tfp_code open_for(struct catalog *catalog, const struct plugin *plugin, const char *symbol,
                         void **address, tfp_status *status) {
  struct library_request request = bridge_request(plugin);
  if (request.path == NULL) {
    return FAIL(status, TFP_NOT_FOUND, "it has no library; " BRIDGE_ADVICE,
                plugin->manifest.library, plugin->name);
  }
  TRY(bridge_check_pinned(catalog, plugin, status));
  request.pin = catalog->verify == VERIFY_OFF ? NULL : request.pin;
  request.pin_command = advice_command(catalog, "pin", plugin, request.pin);
  TRY(library_find_symbol(&request, symbol, address, status));
  if (*address == NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "%s does not export %s; " BRIDGE_ADVICE,
                request.path, symbol, plugin->manifest.library, plugin->name);
  }
  return TFP_OK;
}

tfp_code bridge_open_library(const tfp_options *options, const char *symbol, void **address,
                             tfp_status *status) {
  struct loader *loader = loader_held();
  for (size_t i = 0; loader != NULL && i < loader->catalog.plugins.count; i++) {
    const struct plugin *plugin = loader->catalog.plugins.items[i];
    if (&plugin->options == options && plugin->manifest.library != NULL) {
      return open_for(&loader->catalog, plugin, symbol, address, status);
    }
  }
  return FAIL(status, TFP_FAILED_PRECONDITION,
              "open_library is only for the `probe` and `init` of a configured plugin whose "
              "descriptor has a `library`");
}
