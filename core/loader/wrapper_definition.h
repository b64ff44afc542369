/* A wrapper device as a config, or a client, describes it. */
#ifndef CORE_LOADER_WRAPPER_DEFINITION_H
#define CORE_LOADER_WRAPPER_DEFINITION_H

#include "base/arena.h"
#include "loader/inventory.h"

#include <tf_plugin/wrapper.h>

#define WRAPPER_CHILDREN_KEY "devices"
enum { MOST_WRAPPER_CHILDREN = 1024 };

struct wrapper_definition {
  const tfp_wrapper *wrapper;
  int32_t ordinal;
  struct name_list children; /* as written; at least one */
  const tfp_options *options;
};

/* The result lives in the arena and borrows the options. INVALID_ARGUMENT. */
tfp_code wrapper_definition_read(struct arena *arena, const tfp_wrapper *wrapper, int32_t ordinal,
                                 const tfp_options *options, struct wrapper_definition **definition,
                                 tfp_status *status);
/* The same from the lines of a section, without its heading. */
tfp_code wrapper_definition_parse(struct arena *arena, const tfp_wrapper *wrapper, int32_t ordinal,
                                  const char *lines, struct wrapper_definition **definition,
                                  tfp_status *status);

#endif
