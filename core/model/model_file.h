/* Finding a SavedModel's saved_model.pb, and one graph in it. */
#ifndef CORE_MODEL_MODEL_FILE_H
#define CORE_MODEL_MODEL_FILE_H

#include "model/meta_graph.h"

/* Protobuf's own limit. */
enum { MAX_MODEL_FILE_BYTES = INT32_MAX };

/* Sets `file` to memory from malloc, or frees that. */
tfp_code model_file_adopt(struct meta_graph *meta, char *data, size_t size, tfp_status *status);
/* Sets `folder`, `uri` and `file`. */
tfp_code model_file_read(struct meta_graph *meta, const char *folder, tfp_status *status);
/* Then sets `bytes` and `tags`. Malformed bytes are INVALID_ARGUMENT. */
tfp_code model_file_select(struct meta_graph *meta, const struct tag_set *wanted,
                           tfp_status *status);

#endif
