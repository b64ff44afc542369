/* What the host offers a plugin. A plugin links to nothing of the host's: it gets this table.
 *
 * The table, and those that it points to, last as long as the process. A plugin that uses a field
 * from a later minor version than 0 checks for it with TFP_HAS_FIELD. */
#ifndef TF_PLUGIN_HOST_H
#define TF_PLUGIN_HOST_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t tfp_log_level;
enum { TFP_LOG_ERROR = 1, TFP_LOG_WARNING = 2, TFP_LOG_INFO = 3, TFP_LOG_DEBUG = 4 };

/* The keys of a plugin's config section that the core does not know. */
typedef struct tfp_options tfp_options;
struct tfp_job;

typedef struct tfp_host {
  uint32_t struct_size;
  uint32_t abi_major;
  uint32_t abi_minor;

  /* Sets the status and returns `code`. A good message names the cause and the remedy. The old
   * message may be among the arguments. */
  tfp_code (*fail)(tfp_status *status, tfp_code code, const char *format, ...) TFP_PRINTF(3, 4);
  tfp_code (*status_code)(const tfp_status *status);
  /* Never NULL. Valid until the status changes. */
  const char *(*status_message)(const tfp_status *status);
  /* For a plugin's own threads. `status_create` is NULL if memory ran out. */
  tfp_status *(*status_create)(void);
  void (*status_destroy)(tfp_status *status);

  /* Silent unless the user asked for this level. */
  void (*log)(tfp_log_level level, const char *format, ...) TFP_PRINTF(2, 3);

  /* Hands what a model prints to the listeners that the program registered. Returns how many there
   * are: with none, the model's own choice of stream applies. */
  int32_t (*tell_listeners)(const char *text);

  /* The value under a lower-case key, or NULL. It lasts as long as the process, except in a
   * wrapper's `create`. */
  const char *(*option)(const tfp_options *options, const char *key);
  /* These leave `value` alone if the key is absent. INVALID_ARGUMENT names the file and line. */
  tfp_code (*option_bool)(const tfp_options *options, const char *key, int32_t *value,
                          tfp_status *status);
  tfp_code (*option_int)(const tfp_options *options, const char *key, int64_t lowest,
                         int64_t highest, int64_t *value, tfp_status *status);

  /* Only in `probe` or `init`, with their options, for a plugin whose descriptor has a `library`.
   * Loads the file that the config names, for good, under the same checks and pins as a plugin,
   * and finds a symbol in it. A failure names the file, or says what to install. */
  tfp_code (*open_library)(const tfp_options *options, const char *symbol, void **address,
                           tfp_status *status);

  /* Opens the transport, if that has not been tried yet, and so may wait for the other ranks. A
   * failure is the same for every caller. Not for `probe`, `init` or a transport's `open`. */
  tfp_code (*join_job)(const struct tfp_job **job, tfp_status *status); /* transport.h */

  const struct tfp_tensor_services *tensor;         /* tensor.h */
  const struct tfp_call_services *call;             /* kernel.h */
  const struct tfp_graph_services *graph;           /* fusion.h */
  const struct tfp_variable_services *variable;     /* variable.h */
  const struct tfp_checkpoint_services *checkpoint; /* variable.h */
  const struct tfp_file_services *file;             /* filesystem.h */
  const struct tfp_handle_services *handle;         /* wrapper.h */
  const struct tfp_gradient_services *gradient;     /* gradient.h */

  /* For memory that grows with what a model does. What a kernel takes this way counts towards its
   * session's cap, as tensors do. NULL `memory` gives new, zeroed bytes, and a `size` of 0 frees
   * them; otherwise it is like realloc. Any thread. */
  void *(*reallocate)(void *memory, uint64_t size);

  /* Between these two, another thread's `fork` waits, for ten seconds at most. Put them around
   * each use of a lock that a child may need. They nest, and pair on one thread. */
  void (*hold_forks)(void);
  void (*release_forks)(void);
} tfp_host;
#define TFP_HOST_SIZE TFP_SIZE_THROUGH(tfp_host, release_forks)

#ifdef __cplusplus
}
#endif

#endif
