/* Writing a loaded SavedModel out again. */
#ifndef CORE_MODEL_WRITING_H
#define CORE_MODEL_WRITING_H

#include "exec/session.h"
#include "model/meta_graph.h"

/* Writes the graph, its assets and the session's variables in a folder that need not exist. */
tfp_code model_write(const struct meta_graph *meta, struct session *session, const char *folder,
                     tfp_status *status);

#endif
