#include "loader/options.h"

#include "loader/catalog.h"

#include <string.h>

const struct ini_line *options_line(const tfp_options *options, const char *key) {
  for (size_t i = options == NULL ? 0 : options->lines.count; i > 0; i--) {
    if (strcmp(options->lines.items[i - 1]->key, key) == 0) {
      return options->lines.items[i - 1];
    }
  }
  return NULL;
}

const char *options_string(const tfp_options *options, const char *key) {
  const struct ini_line *line = options_line(options, key);
  return line == NULL ? NULL : line->value;
}

tfp_code options_bool(const tfp_options *options, const char *key, int32_t *value,
                      tfp_status *status) {
  const struct ini_line *line = options_line(options, key);
  if (line != NULL) {
    bool truth = false;
    TRY(ini_bool(line, &truth, status));
    *value = truth;
  }
  return TFP_OK;
}

tfp_code options_int(const tfp_options *options, const char *key, int64_t lowest, int64_t highest,
                     int64_t *value, tfp_status *status) {
  const struct ini_line *line = options_line(options, key);
  return line == NULL ? TFP_OK : ini_int(line, lowest, highest, value, status);
}
