/* ApiDefs: the names and descriptions that a binding's generator is to give the ops. One thread at
 * a time. */
#ifndef CORE_GRAPH_API_DEFS_H
#define CORE_GRAPH_API_DEFS_H

#include "base/map.h"
#include "graph/wire.h"

/* Zero is empty. */
struct api_defs {
  struct arena arena;
  struct map by_op;
};

/* Starts each op of an OpList with what its definition says. INVALID_ARGUMENT. */
tfp_code api_defs_add_ops(struct api_defs *defs, tfp_bytes op_list, tfp_status *status);
/* Applies ApiDefs in the text format, passing over those of other ops. INVALID_ARGUMENT for the
 * text; FAILED_PRECONDITION for an argument or attribute that the op lacks. */
tfp_code api_defs_override(struct api_defs *defs, tfp_bytes text, tfp_status *status);
/* Appends the fields of an ApiDef. False if there is no such op. */
bool api_defs_encode(const struct api_defs *defs, tfp_bytes op, struct text *out);
void api_defs_free(struct api_defs *defs);

#endif
