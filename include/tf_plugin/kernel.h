/* Op definitions, shape functions and kernels.
 *
 * The host takes a node through these phases. Each is a function of one tfp_call.
 *
 *   create   once per node        attributes and constant inputs -> `state`
 *   infer    whenever it likes    what is known of the inputs -> what is known of the outputs
 *   plan     once per set of      exact shapes -> `plan`, scratch, aliases and in-place rights
 *            input shapes
 *   run      once per execution   inputs -> outputs
 *   destroy  once per node
 *
 * `infer` belongs to the op and the rest to a kernel, so every device shares one copy of an op's
 * shape logic. Before `plan` and `run`, `infer` has always accepted the exact input shapes and
 * every value that it asked for: a kernel need not check those again.
 *
 * `state` is immutable after `create` and shared by concurrent runs. A `plan` and its scratch
 * serve one run at a time. */
#ifndef TF_PLUGIN_KERNEL_H
#define TF_PLUGIN_KERNEL_H

#include "attr.h"
#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The host's threads, shared by all plugins. */
typedef struct tfp_pool tfp_pool;

/* Tells a waiting kernel that its result is no longer wanted. */
typedef struct tfp_cancellation tfp_cancellation;

/* Made by the host and valid until the phase returns. A plugin writes only `state` and `plan`. */
typedef struct tfp_call {
  uint32_t struct_size;
  const char *op;
  const tfp_attrs *attrs;
  /* The `data` of the tfp_op in `infer`, and of the tfp_kernel in the other phases. */
  const void *data;
  /* The host adds the op's and the node's name to a failure's message. */
  tfp_status *status;

  /* Lists of tensors are flattened, in the order of the definition. Types are always known, and
   * agree with the attributes. Shapes may be partly unknown in `create` and `infer`. Only `run`
   * may read elements directly: the other phases ask with `input_value` or `input_ints`. */
  int32_t input_count;
  int32_t output_count;
  const tfp_tensor *const *inputs;
  /* In `plan`, with the shapes that `infer` set. In `run`, each output of known shape is also
   * allocated, unless the kernel has TFP_KERNEL_SETS_OUTPUTS; `run` supplies the others. */
  const tfp_tensor *const *outputs;

  void *state;   /* `create` may set it */
  void *plan;    /* `plan` may set it */
  void *scratch; /* in `run`: what `plan` reserved, as the driver's `allocate` would give it */

  /* Not in `infer`. `threads` is at least 1, and the same in a `plan` and its runs. */
  tfp_pool *pool;
  int32_t threads;
  /* Not in `infer`: what the driver's `open` gave, and the stream to queue work on, if any. */
  void *device;
  void *stream;
  /* In `run`. NULL if nothing can cancel it. */
  tfp_cancellation *cancellation;
} tfp_call;
#define TFP_CALL_SIZE TFP_SIZE_THROUGH(tfp_call, cancellation)

typedef tfp_code (*tfp_phase)(tfp_call *call);

enum {
  /* It has an effect, or a result that its inputs do not determine. The host never folds it, and
   * keeps such ops in order. */
  TFP_OP_STATEFUL = 1 << 0,
  /* With STATEFUL: it changes no resource that it is given, so it may be dropped when its outputs
   * are unused. Any other op that is given a variable counts as writing it. */
  TFP_OP_READS_ONLY = 1 << 1,
  TFP_OP_COMMUTATIVE = 1 << 2,
  /* A graph may use it although its name starts with an underscore. */
  TFP_OP_PUBLIC = 1 << 3,
  /* With STATEFUL: its Ref inputs are TensorFlow 1 variables. A kernel gets each as a handle for
   * variable.h. If the only output is a Ref, that is the first input, and the kernel has no output.
   * `infer` sees the node both in that form and, for a graph's static shapes, as it is defined. To
   * any other op a Ref is an ordinary tensor. */
  TFP_OP_TAKES_VARIABLES = 1 << 4,
  /* Its inputs or attributes name files. Its kernels pass each name to `check_path` first. */
  TFP_OP_USES_FILES = 1 << 5
};

/* An op's definition. Static, like all that it points to. The host parses the text at first use.
 *
 * `inputs`, `outputs` and `attrs` are lists separated by semicolons; NULL is the empty list.
 *
 *   arguments    x: float        x: T        xs: N * T        xs: Tlist        x: Ref(T)
 *   attributes   name: KIND      name: KIND >= MINIMUM        either, then: = DEFAULT
 *   KIND         string, int, float, bool, type, shape, tensor, func, list(KIND),
 *                {'A', 'B'} for one of some strings, {float, int32} for one of some types, or
 *                numbertype, realnumbertype, quantizedtype, which may also stand inside braces
 *   DEFAULT      3, 0.5, true, 'text', DT_INT32, [1, 1], [], { unknown_rank: true }
 *
 * A name that starts with an underscore is for an op that only fusion patterns create. */
typedef struct tfp_op {
  uint32_t struct_size;
  const char *name; /* mandatory */
  const char *inputs;
  const char *outputs;
  const char *attrs;
  uint32_t flags;
  const void *data;
  /* Sets as much of each output's shape as follows from what is known, and fails if that already
   * shows the node to be wrong. Outputs start with unknown rank. Knowing more of the inputs may
   * only refine the result. It has no side effects. NULL leaves every shape to the kernel. */
  tfp_phase infer;

  /* These two let the host run a large batch in slices that stay in the cache. It has checked by
   * itself that a slice changes only the first dimension of any shape, and all in proportion.
   *
   * `row_inputs` is called like `infer`, but with the exact shapes of the outputs too. It returns a
   * bit for each input that may be cut along its first axis: given the same part of each, the op
   * yields that part of its outputs. The last bit stands for all further inputs. NULL means none.
   * `shape_inputs` has a bit for each input whose elements only state the outputs' shapes. */
  uint64_t (*row_inputs)(tfp_call *call);
  uint64_t shape_inputs;
} tfp_op;
#define TFP_OP_SIZE TFP_SIZE_THROUGH(tfp_op, shape_inputs)

enum {
  /* The host allocates no output: `run` supplies each with `allocate_output` or `set_output`. */
  TFP_KERNEL_SETS_OUTPUTS = 1 << 0,
  /* It waits for something outside the run. If `run` returns TFP_OK, the call stays valid until
   * the kernel passes it to `complete`, exactly once, from any thread, perhaps before `run`
   * returns. It must complete soon after `cancellation` fires. The host meanwhile goes on with
   * the nodes that do not depend on it. On a TFP_THREADING_CONCURRENT device, `run` may do the
   * waiting itself. */
  TFP_KERNEL_WAITS = 1 << 1,
  /* No fusion pattern sees a node that this kernel was chosen for. */
  TFP_KERNEL_UNFUSED = 1 << 2,
  /* Its `run` only queues work on `stream`, and the same work whenever the plan, the addresses and
   * the inputs in host memory are the same. It neither waits nor allocates on the device. The host
   * may then record that work and replay it, without calling `run`; see device.h. */
  TFP_KERNEL_CAPTURABLE = 1 << 3,
  /* It takes about as long as reading its inputs and writing its outputs. The host leaves such work
   * on the CPU where the copies would cost more. */
  TFP_KERNEL_LIGHT = 1 << 4
};

/* One implementation of an op on one type of device, which another plugin may provide. Static.
 * Of the kernels that fit a node, the host takes the one whose plugin has the highest priority,
 * then the one with the highest `priority` of its own, and within a plugin the first. A tie between
 * two plugins is an error. */
typedef struct tfp_kernel {
  uint32_t struct_size;
  const char *op;          /* mandatory */
  const char *device_type; /* mandatory */
  /* It fits if the type attribute `type_attr` (NULL means "T") is among `types`; 0 is any. */
  const char *type_attr;
  uint64_t types;
  /* A further test, or NULL. Non-zero if the kernel can run a node with these attributes. */
  int32_t (*fits)(const tfp_attrs *attrs, const void *data);
  int32_t priority;
  uint32_t flags;
  /* Bit i: argument i of the definition lives in host memory, whatever the device. Strings,
   * resources and variants always do. Mark the inputs that `infer` reads, such as axes and shapes,
   * or each run waits to copy them back. */
  uint64_t host_inputs;
  uint64_t host_outputs;
  /* Further ones by name, with NULL after the last. Or NULL. */
  const char *const *host_arguments;
  const void *data;

  tfp_phase create; /* optional */
  tfp_phase plan;   /* optional */
  /* Mandatory, unless `plan` always aliases every output. Called for empty tensors too. */
  tfp_phase run;
  /* Optional. Called with a non-NULL `state`, even one that a failed `create` left. */
  void (*destroy)(void *state);
} tfp_kernel;
#define TFP_KERNEL_SIZE TFP_SIZE_THROUGH(tfp_kernel, destroy)

/* An element of an integer tensor that is not known yet. */
#define TFP_UNKNOWN_INT INT64_MIN

/* `worker` is below the pool's thread count, and no two tasks that run at once share it. */
typedef void (*tfp_task)(void *context, int64_t index, int32_t worker);

/* Who shares a named object, and how long the host keeps it. The last two exist only in a graph or
 * function that has a kernel with TFP_KERNEL_WAITS; elsewhere each request makes a new object. */
typedef int32_t tfp_scope;
enum {
  TFP_SCOPE_SESSION = 0, /* a session or an eager context, with all of its devices */
  TFP_SCOPE_GRAPH = 1,   /* in `create`: the kernels that will run together */
  TFP_SCOPE_RUN = 2      /* in `run`: one run of those kernels, with its calls and loops */
};

/* What a kernel means to do with a path: one of the first two, and perhaps the third. */
enum {
  TFP_PATH_READ = 1 << 0,
  TFP_PATH_WRITE = 1 << 1,     /* or read, replace or remove it, or make the folders above it */
  TFP_PATH_CHECKPOINT = 1 << 2 /* it is the prefix of a checkpoint's files */
};

/* Hands over one reference to a new object. It must not ask for a shared object itself. */
typedef tfp_code (*tfp_object_maker)(void *context, tfp_object **object, tfp_status *status);

/* What a phase may ask of the host. Unless noted, only on the thread that runs the phase. Those
 * that take a call report failures in its status. The host does not check `input` and `output`,
 * which are indices into the call's arrays. */
typedef struct tfp_call_services {
  uint32_t struct_size;

  /* Any phase, any thread. Borrowed from `attrs`; NULL if absent. It compares strings, so a fast
   * kernel asks in `create` or `plan`. */
  const tfp_attr *(*attr)(const tfp_attrs *attrs, const char *name);
  /* Any phase. The node's name, borrowed until the phase ends. Empty for an eager op. */
  const char *(*node_name)(const tfp_call *call);
  /* Not in `infer`. The kernel's device: its full name, which lasts as long as the process, its
   * ordinal, and a number that tells it from any other device, in any process. */
  void (*identify_device)(const tfp_call *call, const char **name, int32_t *ordinal,
                          uint64_t *incarnation);

  /* Any phase. Undefined host memory, 64-byte aligned, that the host frees: with the state in
   * `create`, with the plan in `plan`, and otherwise when the phase ends. NULL means
   * RESOURCE_EXHAUSTED. */
  void *(*allocate)(tfp_call *call, uint64_t size);

  /* Any phase. The input with its elements in host memory, borrowed until the phase ends, or NULL
   * if they are not known yet. In `create`, only constants are known. An `infer` that gets NULL
   * does what it can without; a `plan` returns at once, with any code. The host then repeats both
   * when the value exists. */
  const tfp_tensor *(*input_value)(tfp_call *call, int32_t input);
  /* The same for an int32 or int64 input, widened. Before the run, single elements may be
   * TFP_UNKNOWN_INT, which has the same consequences as NULL. That is also a true int64, so ask
   * `input_value` before taking it for unknown. */
  const int64_t *(*input_ints)(tfp_call *call, int32_t input);

  /* `infer`. Unknown parts are TFP_UNKNOWN_SIZE; `dims` NULL makes every dimension unknown.
   * INVALID_ARGUMENT for a shape that no tensor can have. */
  tfp_code (*set_shape)(tfp_call *call, int32_t output, int32_t rank, const int64_t *dims);
  /* `infer`, after setting the exact shape of an int32 or int64 output: its elements, some perhaps
   * TFP_UNKNOWN_INT. This carries shape arithmetic through a graph. If all are known, the host
   * need not run the kernel. */
  tfp_code (*set_ints)(tfp_call *call, int32_t output, const int64_t *values);
  /* `infer`. The type and shape of what a resource or variant holds, such as a list's elements.
   * `input_content` is NULL if nothing is known. It is a hint that may be absent at run time. */
  const tfp_tensor *(*input_content)(tfp_call *call, int32_t input);
  tfp_code (*set_content)(tfp_call *call, int32_t output, tfp_dtype dtype, int32_t rank,
                          const int64_t *dims);

  /* `create`. The state holds all that the kernel needs of this constant input, so the host may
   * free it. Later phases still see its type and shape. */
  void (*release_input)(tfp_call *call, int32_t input);

  /* `plan`. Sets the size of `scratch`. */
  void (*reserve_scratch)(tfp_call *call, uint64_t size);
  /* `plan`. The output, whose shape is known, is the input's own elements from element `first`
   * on. `run` must not write it, and is skipped if every output is an alias. */
  tfp_code (*alias_output)(tfp_call *call, int32_t output, int32_t input, int64_t first);
  /* `plan`. The kernel works even if the output has the input's address. The host does that when
   * the two have one size and nothing else needs the input. Several inputs may be offered. */
  void (*allow_in_place)(tfp_call *call, int32_t output, int32_t input);

  /* `run`. Supplies an output that the host did not allocate. Its shape must agree with what
   * `infer` said. `allocate_output` returns `outputs[output]`, or NULL with the status set (its
   * code is in tfp_host.status_code). `set_output` shares the tensor as `keep` does, or copies it
   * to where the output lives. */
  const tfp_tensor *(*allocate_output)(tfp_call *call, int32_t output, int32_t rank,
                                       const int64_t *dims);
  tfp_code (*set_output)(tfp_call *call, int32_t output, const tfp_tensor *tensor);
  /* `run`, on a device with TFP_DEVICE_ARRAYS. The same for one of its arrays, which the host takes
   * over even if this fails. */
  tfp_code (*adopt_output)(tfp_call *call, int32_t output, void *memory);
  /* `run`. Non-zero if nothing will read the input's elements again. The kernel may then change
   * them, and an unshared object among them, and pass the input to `set_output`. */
  int32_t (*input_is_exclusive)(tfp_call *call, int32_t input);

  /* Calls `task` for each index below `count` and returns when all are done. The caller takes
   * part. A NULL pool, a busy one, or a call from inside a task runs them on the caller alone. */
  void (*parallel_for)(tfp_pool *pool, int64_t count, tfp_task task, void *context);

  /* Any thread. Ends the `run` of a kernel with TFP_KERNEL_WAITS. */
  void (*complete)(tfp_call *call, tfp_code code);
  /* Any thread. Has `notify(context)` called once on cancellation, on the cancelling thread.
   * CANCELLED, with no call, if that has happened already. A NULL token never fires. */
  tfp_code (*subscribe)(tfp_cancellation *token, void (*notify)(void *context), void *context,
                        tfp_status *status);
  /* Any thread, even inside `notify`. Afterwards no other thread is in `notify` or will enter. */
  void (*unsubscribe)(tfp_cancellation *token, void *context);

  /* Not in `infer`. A reference to the scope's object of that name, which `make` supplies if there
   * is none yet. All plugins share the names, so start one with your plugin's. */
  tfp_code (*shared_object)(tfp_call *call, tfp_scope scope, tfp_bytes name, tfp_object_maker make,
                            void *context, tfp_object **object);

  /* Not in `infer`, and only for an op with TFP_OP_USES_FILES. `use` has TFP_PATH_* flags.
   * PERMISSION_DENIED if the node is a loaded model's, and neither the model's folder, the caller's
   * feeds (known only in `run`) nor the config allow that. The file services check nothing. */
  tfp_code (*check_path)(tfp_call *call, const char *uri, uint32_t use);
} tfp_call_services;
#define TFP_CALL_SERVICES_SIZE TFP_SIZE_THROUGH(tfp_call_services, check_path)

#ifdef __cplusplus
}
#endif

#endif
