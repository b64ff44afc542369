/* What the client API's opaque types are. Each is the core's own object, so that translation is a
 * cast: TF_Status is a tfp_status, TF_Tensor a struct tensor from tensor_new, TF_Graph a struct
 * graph, TF_Operation a struct node, TF_Output a struct port and TF_Session a struct session. */
#ifndef CORE_API_INTERNAL_H
#define CORE_API_INTERNAL_H

#include "base/text.h"
#include "exec/session.h"

#include <tensorflow/c/c_api.h>

/* The status of an entry point, reset to success. */
static inline tfp_status *api_status(TF_Status *status) {
  tfp_status *own = (tfp_status *)status;
  if (own->code != TFP_OK) {
    status_clear(own);
  }
  return own;
}

/* Resets the status, and fails if a client passed NULL for its `what`. */
static inline tfp_code api_enter(const void *object, const char *what, TF_Status *status) {
  tfp_status *own = api_status(status);
  return object != NULL
             ? TFP_OK
             : FAIL(own, TFP_INVALID_ARGUMENT, "the %s is NULL; did making it fail?", what);
}

/* A status that has been reset already. */
static inline tfp_status *own_status(TF_Status *status) {
  return (tfp_status *)status;
}

static inline struct graph *api_graph(const TF_Graph *graph) {
  return (struct graph *)graph;
}

static inline struct node *api_node(const TF_Operation *oper) {
  return (struct node *)oper;
}

static inline struct port api_port(TF_Output output) {
  return (struct port){api_node(output.oper), output.index};
}

_Static_assert(sizeof(TF_Output) == sizeof(struct port) &&
                   offsetof(TF_Output, index) == offsetof(struct port, index),
               "arrays of TF_Output are read in place");

static inline const struct port *api_ports(const TF_Output *outputs) {
  return (const struct port *)outputs;
}

static inline struct node *const *api_nodes(const TF_Operation *const *opers) {
  return (struct node *const *)opers;
}

static inline struct session *api_session(const TF_Session *session) {
  return (struct session *)session;
}

static inline TF_Output client_output(struct port port) {
  return (TF_Output){(TF_Operation *)port.node, port.index};
}

static inline struct tensor *api_tensor(const TF_Tensor *tensor) {
  return (struct tensor *)tensor;
}

/* Hands a client a tensor from tensor_new whose elements nothing else refers to. */
static inline TF_Tensor *client_tensor(struct tensor *tensor) {
  if (tensor->buffer != NULL) {
    tensor->buffer->foreign = true;
  }
  return (TF_Tensor *)tensor;
}

/* A client's tensor with a copy of the elements. */
tfp_code client_tensor_copy(const struct tensor *tensor, TF_Tensor **copy, tfp_status *status);

/* Deletes each, and leaves NULL in its place. */
static inline void api_delete_tensors(TF_Tensor **tensors, int count) {
  for (int i = 0; i < count; i++) {
    tensor_delete(api_tensor(tensors[i]));
    tensors[i] = NULL;
  }
}

static inline tfp_shape client_shape(const int64_t *dims, int num_dims) {
  return (tfp_shape){num_dims < 0 ? TFP_UNKNOWN_SIZE : num_dims, dims};
}

TF_AttrType client_attr_type(tfp_attr_kind kind);
/* `attr`, which may be NULL; or NULL with INVALID_ARGUMENT. An empty list is of every kind. */
const tfp_attr *api_attr_of_kind(const tfp_attr *attr, tfp_attr_kind kind, bool is_list,
                                 TF_Status *status);
/* INVALID_ARGUMENT unless the tensor can be an attribute's value. */
tfp_code api_check_attr_tensor(const char *name, const TF_Tensor *value, tfp_status *status);

/* INVALID_ARGUMENT unless the bytes are an AttrValue. */
tfp_code api_check_attr_proto(const char *name, tfp_bytes proto, tfp_status *status);
/* INVALID_ARGUMENT unless a client's partial shape is well formed. */
tfp_code api_check_shape(tfp_shape shape, tfp_status *status);

/* TF_NewOperation, with a number after the name if that is taken. It frees the text. */
TF_OperationDescription *api_new_unique_operation(TF_Graph *graph, const char *op,
                                                  struct text *name);

/* The function's FunctionDef, borrowed. */
tfp_bytes api_function_def(const TF_Function *function);
/* Whether the program built all of its nodes. */
bool api_function_is_trusted(const TF_Function *function);

/* NULL is empty. */
static inline tfp_bytes api_bytes(const TF_Buffer *buffer) {
  return buffer == NULL || buffer->data == NULL ? (tfp_bytes){"", 0}
                                                : (tfp_bytes){buffer->data, buffer->length};
}

/* Fill a client's buffer; INVALID_ARGUMENT unless it is empty. The second takes the text's memory
 * or frees it, and fails if the text has. */
tfp_code api_buffer_copy(TF_Buffer *buffer, tfp_bytes bytes, tfp_status *status);
tfp_code api_buffer_take(TF_Buffer *buffer, struct text *text, tfp_status *status);
/* The same into a new buffer. NULL on failure. */
TF_Buffer *api_new_buffer(struct text *text, tfp_status *status);

/* Starts the host and gives the options, borrowed, that a session is to be created with. NULL
 * gives the defaults. */
tfp_code api_session_options(const TF_SessionOptions *options, struct session_options *result,
                             tfp_status *status);
/* Or NULL. */
const char *api_session_checksums(const TF_SessionOptions *options);
/* Lists a client's session among those that TF_Reset closes. After a failure it is destroyed. */
tfp_code api_session_enlist(struct session **session, tfp_status *status);
/* TF_SessionRun for a request in the core's form. */
void api_session_run(struct session *session, const TF_Buffer *run_options,
                     const struct run_request *request, TF_Tensor **results,
                     TF_Buffer *run_metadata, tfp_status *status);

struct run_options {
  int64_t timeout_ms;
  bool wants_times;
  bool wants_graph;
};
/* Reads a serialized RunOptions, and refuses what no run can do. Accepts NULL. */
tfp_code api_run_options(const TF_Buffer *proto, struct run_options *result, tfp_status *status);
/* session_run, which also fills a RunMetadata with what the options ask for. */
tfp_code api_run_with_metadata(struct session *session, const struct run_options *options,
                               struct run_request request, struct tensor *const *results,
                               TF_Buffer *metadata, tfp_status *status);

#endif
