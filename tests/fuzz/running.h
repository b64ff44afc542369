/* Importing and running whatever graph an input holds. Failures go to fuzz_status. */
#ifndef TESTS_FUZZ_RUNNING_H
#define TESTS_FUZZ_RUNNING_H

#include "fuzz/fuzz.h"

/* NULL if it is refused. */
TF_Graph *import_graph(tfp_bytes graph_def);
/* Options for that many threads, and a timeout unless it is 0. */
TF_SessionOptions *session_options(int threads, int timeout_ms);
TF_Session *open_session(TF_Graph *graph, int threads, int timeout_ms);

/* Small numbers of that type and shape, in which an unknown size is `open_size`. NULL if there can
 * be no such tensor. */
TF_Tensor *made_up_tensor(TF_DataType dtype, int rank, const int64_t *dims, int64_t open_size);

enum feeding {
  FEED_PLACEHOLDERS, /* so that what depends on constants alone is computed ahead */
  FEED_CONSTANTS_TOO
};

/* Runs every node that nothing uses, twice. If no op has state, the results must be the same
 * although new memory is not. */
bool run_graph(TF_Graph *graph, enum feeding feeding, int threads);

/* Of the last unused output, by the first few nodes whose op starts with the prefix. */
bool add_gradients(TF_Graph *graph, const char *op_prefix, bool integers_too);

#endif
