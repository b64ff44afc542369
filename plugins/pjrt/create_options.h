/* The key `create_options`: NAME=VALUE items between commas, typed by how each value is written. */
#ifndef PLUGINS_PJRT_CREATE_OPTIONS_H
#define PLUGINS_PJRT_CREATE_OPTIONS_H

#include "pjrt/interface.h"
#include "sdk/sdk.h"

struct create_options {
  struct pjrt_named_value *values;
  size_t count;
  int64_t *integers; /* of all the lists */
  size_t integer_count;
};

/* The result points into `text`, which may be NULL, and needs freeing even after a failure. */
tfp_code create_options_parse(const char *text, struct create_options *options, tfp_status *status);
void create_options_free(struct create_options *options);

#endif
