/* Short ways to reach the host's services, for bundled plugins. */
#ifndef PLUGINS_SDK_SDK_H
#define PLUGINS_SDK_SDK_H

#include <pthread.h>
#include <stdbool.h>
#include <tf_plugin/fusion.h>
#include <tf_plugin/kernel.h>
#include <tf_plugin/plugin.h>
#include <tf_plugin/variable.h>

/* The plugin's `init` sets it. Each plugin has its own copy of the variable. */
extern const tfp_host *host;

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns early from the calling function unless the expression is TFP_OK. */
#define TRY(expression)                                                                            \
  do {                                                                                             \
    tfp_code try_code = (expression);                                                              \
    if (try_code != TFP_OK) {                                                                      \
      return try_code;                                                                             \
    }                                                                                              \
  } while (0)

/* host->fail for a constant code. As a macro it shows analysers that the result is no success. */
#define FAIL(status, code, ...) (host->fail((status), (code), __VA_ARGS__), (tfp_code)(code))
#define INVALID(call, ...) FAIL((call)->status, TFP_INVALID_ARGUMENT, __VA_ARGS__)

static inline tfp_code no_memory(tfp_status *status) {
  return FAIL(status, TFP_RESOURCE_EXHAUSTED, "out of memory");
}

/* Returns the code of `from`, and leaves `to` alone if that is TFP_OK. */
tfp_code copy_failure(tfp_status *to, const tfp_status *from);
void forget_failure(tfp_status *status);

/* For a plugin without options, and one that only needs `host`. */
const tfp_option *no_option_at(uint32_t index);
tfp_code keep_host(const tfp_host *services, const tfp_options *options, tfp_status *status);

#define BUNDLED_PLUGIN(plugin_name)                                                                \
  .struct_size = TFP_PLUGIN_SIZE, .abi_major = TFP_ABI_MAJOR, .abi_minor = TFP_ABI_MINOR,          \
  .name = (plugin_name), .version = PACKAGE_VERSION

/* Whether two words differ in ASCII letter case at most, whatever the program's locale. */
bool same_word(const char *a, const char *b);

/* For a mutex that a forked child may need. */
static inline void mutex_lock(pthread_mutex_t *mutex) {
  host->hold_forks();
  pthread_mutex_lock(mutex);
}

static inline void mutex_unlock(pthread_mutex_t *mutex) {
  pthread_mutex_unlock(mutex);
  host->release_forks();
}

/* "CPU:0" for a device's full name. It points into that. */
const char *short_name(const char *device_name);

/* Sets of types for tfp_kernel.types. */
#define TYPE(name) TFP_TYPE_BIT(TFP_##name)
#define INDEX_TYPES (TYPE(INT32) | TYPE(INT64))
#define SIGNED_TYPES (TYPE(INT8) | TYPE(INT16) | INDEX_TYPES)
#define UNSIGNED_TYPES (TYPE(UINT8) | TYPE(UINT16) | TYPE(UINT32) | TYPE(UINT64))
#define INTEGER_TYPES (SIGNED_TYPES | UNSIGNED_TYPES)
#define FLOAT_TYPES (TYPE(HALF) | TYPE(BFLOAT16) | TYPE(FLOAT) | TYPE(DOUBLE))
#define COMPLEX_TYPES (TYPE(COMPLEX64) | TYPE(COMPLEX128))
#define REAL_TYPES (INTEGER_TYPES | FLOAT_TYPES)
#define NUMBER_TYPES (REAL_TYPES | COMPLEX_TYPES)

static inline int64_t min_i64(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b) {
  return a > b ? a : b;
}

/* For a >= 0 and b > 0. */
static inline int64_t divide_up(int64_t a, int64_t b) {
  return a / b + (a % b != 0);
}

static inline int64_t round_up(int64_t a, int64_t b) {
  return divide_up(a, b) * b;
}

static inline int64_t element_size(const tfp_tensor *tensor) {
  return (int64_t)host->tensor->dtype_size(tensor->dtype);
}

/* For attributes that the op declares, which are always present. */
static inline const tfp_attr *attr_of(const tfp_attrs *attrs, const char *name) {
  return host->call->attr(attrs, name);
}
/* An int, bool or type. */
int64_t attr_int(const tfp_attrs *attrs, const char *name);
float attr_float(const tfp_attrs *attrs, const char *name);
const char *attr_string(const tfp_attrs *attrs, const char *name);
/* For an attribute that only some of a family's ops declare. */
int64_t attr_int_or(const tfp_attrs *attrs, const char *name, int64_t absent);

/* Zeroed memory from tfp_call_services.allocate. NULL means RESOURCE_EXHAUSTED. */
void *call_zeroed(tfp_call *call, uint64_t size);

/* "[2,?,3]" for messages, shortened if need be: pass shape_text(tensor).text. */
struct shape_text {
  char text[128];
};
struct shape_text dims_text(int32_t rank, const int64_t *dims);
struct shape_text shape_text(const tfp_tensor *tensor);

/* Dimension `axis`, counted from the end if negative; unknown if the rank is. */
static inline int64_t dim_of(const tfp_tensor *tensor, int32_t axis) {
  if (tensor->rank == TFP_UNKNOWN_SIZE) {
    return TFP_UNKNOWN_SIZE;
  }
  return tensor->dims[axis < 0 ? axis + tensor->rank : axis];
}

/* Joins two statements about one dimension into `*dim`. False if they contradict each other. */
bool merge_dim(int64_t *dim, int64_t other);
/* INVALID_ARGUMENT, naming `what`, if the input's rank is known and outside the range. */
tfp_code expect_rank(tfp_call *call, int32_t input, const char *what, int32_t lowest,
                     int32_t highest);
/* Turns an axis in [-rank, rank) into one in [0, rank). INVALID_ARGUMENT for any other. */
tfp_code resolve_axis(tfp_call *call, int64_t axis, int32_t rank, int32_t *resolved);
/* NumPy's broadcast of two partial shapes. `dims` has room for TFP_MAX_RANK, and may be a's. */
tfp_code broadcast_shapes(tfp_call *call, tfp_shape a, tfp_shape b, int32_t *rank, int64_t *dims);

static inline tfp_shape shape_of(const tfp_tensor *tensor) {
  return (tfp_shape){tensor->rank, tensor->dims};
}

bool same_shape(tfp_shape a, tfp_shape b);

/* Shape functions: output 0 is like input 0; every output is a scalar. */
tfp_code infer_like_input(tfp_call *call);
tfp_code infer_scalars(tfp_call *call);

#endif
