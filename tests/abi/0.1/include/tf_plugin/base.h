/* Conventions, status codes and small value types that the whole plugin ABI shares.
 *
 * Sizes. A struct that begins with `struct_size` only ever grows at its end. Whoever fills one
 * sets that field to the struct's TFP_*_SIZE; whoever reads one treats the fields beyond it as
 * zero. Such a struct always travels by pointer. Structs without the field are frozen.
 *
 * Later versions. They add fields, flags, types and values of enumerations, and raise
 * TFP_ABI_MINOR. Zero in a new field always asks for the old behaviour. Set no flag that is not
 * defined, and ignore those that you do not know. A host does the same, so a plugin that cannot
 * work without a later field or flag compares tfp_host.abi_minor in its `probe`.
 *
 * Ownership. Arguments are borrowed for the length of the call. A result handed back through an
 * out-parameter carries one reference. Memory is freed by the side that allocated it.
 *
 * Errors. A function that can fail returns a tfp_code and, unless that is TFP_OK, has described
 * the failure in the tfp_status that it was given (tfp_host.fail does both). A failed function
 * hands nothing back. No plugin exits, aborts, prints or lets an exception escape.
 *
 * Threads. Unless its comment says otherwise, any function may be called from any thread, and
 * from several at once. */
#ifndef TF_PLUGIN_BASE_H
#define TF_PLUGIN_BASE_H

#include <stddef.h>
#include <stdint.h>

/* A host loads plugins of its own major version, whatever their minor version. */
#define TFP_ABI_MAJOR 1
#define TFP_ABI_MINOR 0

/* Measured to the end of a field, so that a field added into tail padding still changes it. */
#define TFP_SIZE_THROUGH(type, field)                                                              \
  ((uint32_t)(offsetof(type, field) + sizeof(((type *)0)->field)))

/* Whether the struct at `pointer`, made by the other side, is recent enough to have `field`. */
#define TFP_HAS_FIELD(type, pointer, field)                                                        \
  ((pointer)->struct_size >= TFP_SIZE_THROUGH(type, field))

#if defined(__GNUC__)
#define TFP_EXPORT __attribute__((visibility("default")))
#define TFP_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define TFP_EXPORT
#define TFP_PRINTF(text, first)
#endif

/* TensorFlow's status codes. */
typedef int32_t tfp_code;
enum {
  TFP_OK = 0,
  TFP_CANCELLED = 1,
  TFP_UNKNOWN = 2,
  TFP_INVALID_ARGUMENT = 3,
  TFP_DEADLINE_EXCEEDED = 4,
  TFP_NOT_FOUND = 5,
  TFP_ALREADY_EXISTS = 6,
  TFP_PERMISSION_DENIED = 7,
  TFP_RESOURCE_EXHAUSTED = 8,
  TFP_FAILED_PRECONDITION = 9,
  TFP_ABORTED = 10,
  TFP_OUT_OF_RANGE = 11,
  TFP_UNIMPLEMENTED = 12,
  TFP_INTERNAL = 13,
  TFP_UNAVAILABLE = 14,
  TFP_DATA_LOSS = 15,
  TFP_UNAUTHENTICATED = 16
};

/* A code and a message, owned by the host. One thread at a time may use a status. */
typedef struct tfp_status tfp_status;

/* Borrowed bytes. */
typedef struct tfp_bytes {
  const char *data;
  uint64_t size;
} tfp_bytes;

#endif
