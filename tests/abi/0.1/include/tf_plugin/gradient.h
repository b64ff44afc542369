/* Gradient functions. Each is written once, against a builder of ops that serves both the tape,
 * where an op runs as it is added, and graphs, where it becomes a node.
 *
 * The host differentiates calls, If, Case and While itself. Every other op needs an entry here,
 * even Identity: a gradient that reaches an op without one is an error, never zero.
 *
 * Gradients flow through floating-point and complex tensors, variables and variants. That of a
 * variable's handle has the type and shape of the variable's value. */
#ifndef TF_PLUGIN_GRADIENT_H
#define TF_PLUGIN_GRADIENT_H

#include "attr.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A tensor, or a node's output. It belongs to the host, and is valid on the calling thread until
 * the gradient function returns. */
typedef struct tfp_term tfp_term;

/* One use of a gradient function, made by the host. The function writes only `results`. */
typedef struct tfp_backward {
  uint32_t struct_size;
  /* The forward op. Read an attribute with tfp_call_services.attr. */
  const char *op;
  const tfp_attrs *attrs;
  const void *data; /* of the tfp_gradient */
  /* The host adds the op's and the node's name to a failure's message. */
  tfp_status *status;

  /* Lists are flattened. Any of these can be described. Only those that the tfp_gradient keeps, and
   * those whose shape is not fully known, can be inputs of an op. */
  int32_t input_count;
  int32_t output_count;
  tfp_term *const *inputs;
  tfp_term *const *outputs;
  /* One for each output. NULL stands for zeros; at least one is not NULL. */
  tfp_term *const *gradients;
  /* Non-zero for each input whose gradient is wanted; at least one is. */
  const uint8_t *wanted;
  /* The gradient of each input, of that input's type and shape. They start as NULL, which stands
   * for zeros. Those that are not wanted are ignored. */
  tfp_term **results;
} tfp_backward;
#define TFP_BACKWARD_SIZE TFP_SIZE_THROUGH(tfp_backward, results)

enum {
  /* Its outputs count as constants, as those of StopGradient and Floor do. */
  TFP_GRADIENT_NONE = 1 << 0,
  /* It is the derivative only for some of the inputs that the op accepts, or for none, as that of a
   * quantiser is. `tfplug conform` does not compare it with finite differences. */
  TFP_GRADIENT_BY_CONVENTION = 1 << 1
};

/* Static. Of several for one op, the host takes that of the plugin with the highest priority. */
typedef struct tfp_gradient {
  uint32_t struct_size;
  const char *op; /* mandatory */
  uint32_t flags;
  /* Bit i: the function uses the elements of flattened input or output i, so the tape keeps them.
   * The last bit stands for all further ones. The tape always keeps integer inputs and variables'
   * handles. */
  uint64_t kept_inputs;
  uint64_t kept_outputs;
  /* Optional. Further bits for `kept_inputs`, which only some attributes call for. */
  uint64_t (*also_kept)(const tfp_attrs *attrs);
  const void *data;
  /* Mandatory without TFP_GRADIENT_NONE. It has no side effects. */
  tfp_code (*differentiate)(tfp_backward *call);
} tfp_gradient;
#define TFP_GRADIENT_SIZE TFP_SIZE_THROUGH(tfp_gradient, differentiate)

/* The host knows no arithmetic, so it asks for its own through entries with these names in place
 * of an op's. Their operands are the `inputs`, and they set `results[0]`. They have no attributes,
 * outputs, `gradients` or `wanted`. An operand called `like` may be one that can only be described.
 */

/* (a, b, ...): the sum of two or more tensors of one type and shape, or of lists. It may spend `a`.
 */
#define TFP_GRADIENT_SUM "_Sum"
/* (like): zeros, or a list that counts as zeros; and ones. */
#define TFP_GRADIENT_ZEROS "_Zeros"
#define TFP_GRADIENT_ONES "_Ones"
/* (a, b, ...): two or more tensors joined along their first axis. */
#define TFP_GRADIENT_JOIN "_Join"
/* (indices, values, like): zeros, with the rows added to them. See `rows` below. */
#define TFP_GRADIENT_DENSE "_Dense"
/* A loop's gradient saves each iteration's values on stacks, which are scalar variants. Elements
 * of one stack have one type, which may be variant, and any shapes.
 *   (like): an empty stack           (stack, element): the stack with one more
 *   (stack): a bool scalar           (stack, like): the rest, and in `results[1]` the element */
#define TFP_GRADIENT_STACK "_Stack"
#define TFP_GRADIENT_PUSH "_Push"
#define TFP_GRADIENT_HAS_MORE "_HasMore"
#define TFP_GRADIENT_POP "_Pop"
/* (a, ...): tensors of one type and of known shapes. Each of `results` is the sum of one of them
 * over a group. Only this entry has attributes: CollectiveReduce's `group_size`, `group_key`,
 * `instance_key`, `final_op` and `timeout_seconds`. */
#define TFP_GRADIENT_ALL_REDUCE "_AllReduce"

enum {
  /* The op also takes those attributes of the forward op that it declares, and that neither `attrs`
   * nor its inputs' types and number settle. */
  TFP_TERM_INHERITS_ATTRS = 1 << 0,
  /* The function makes no further use of the first input, so the op may change it in place. */
  TFP_TERM_SPENDS_FIRST = 1 << 1
};

/* An op to add. */
typedef struct tfp_term_request {
  uint32_t struct_size;
  const char *op;
  /* Flattened. If the op has several lists of inputs, they are equally long unless `attrs` gives
   * their lengths. */
  tfp_term *const *inputs;
  int32_t input_count;
  const tfp_attr *const *attrs; /* copied */
  int32_t attr_count;
  uint32_t flags;
} tfp_term_request;
#define TFP_TERM_REQUEST_SIZE TFP_SIZE_THROUGH(tfp_term_request, flags)

/* What a gradient function may ask of the host, on the thread that runs it.
 *
 * A failure sticks. The service sets the call's status and returns NULL; so do all later ones, and
 * the gradient fails with that first status whatever the function returns. So a formula can nest
 * calls without checking each. A NULL term as an operand is a failure too. */
typedef struct tfp_gradient_services {
  uint32_t struct_size;

  /* The type, and as much of the shape as is known: in a graph, what holds in every run. Never
   * NULL: a NULL term has no type and unknown rank. */
  const tfp_tensor *(*describe)(const tfp_term *term);
  /* The same of what a variable or a list holds. A hint: NULL if nothing is known. */
  const tfp_tensor *(*content)(const tfp_term *term);
  /* The elements of an int32 or int64 term, widened. NULL, which is no failure, unless all are
   * known. On the tape they are, except where a wrapper device's components differ. */
  const int64_t *(*ints)(tfp_backward *call, tfp_term *term);
  /* Zeroed memory that lasts until the function returns. */
  void *(*allocate)(tfp_backward *call, uint64_t size);

  /* Copies the elements, which are numbers or bools. */
  tfp_term *(*constant)(tfp_backward *call, tfp_dtype dtype, int32_t rank, const int64_t *dims,
                        const void *elements);
  /* The op's outputs, flattened, with NULL after the last. */
  tfp_term *const *(*add_op)(tfp_backward *call, const tfp_term_request *request);
  /* Zeros in place of an absent gradient. `like` need not have been kept, unless it is a list. */
  tfp_term *(*zeros)(tfp_backward *call, tfp_term *like);
  /* A gradient for the forward input `like`, a tensor or a variable's handle, that is zero but for
   * some rows. `indices` is an int64 vector, and `values` has a row for each; those of a repeated
   * index add up. It stays in this form while functions only pass it on, so that it can reach a
   * sparse optimiser op. As an op's input it becomes dense. */
  tfp_term *(*rows)(tfp_backward *call, tfp_term *indices, tfp_term *values, tfp_term *like);
} tfp_gradient_services;
#define TFP_GRADIENT_SERVICES_SIZE TFP_SIZE_THROUGH(tfp_gradient_services, rows)

#ifdef __cplusplus
}
#endif

#endif
