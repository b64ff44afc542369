/* The part of the PJRT C API that this plugin calls. Layouts and numbers are PJRT's.
 *
 * Every function takes one struct of arguments, which starts with its size, and returns an error or
 * NULL. Fields after "results" are the library's to fill. */
#ifndef PLUGINS_PJRT_INTERFACE_H
#define PLUGINS_PJRT_INTERFACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PJRT_ENTRY "GetPjrtApi"

/* Libraries from before the oldest minor version lay some of these structs out differently. */
enum { PJRT_MAJOR = 0, PJRT_OLDEST_MINOR = 54 };

typedef struct pjrt_error pjrt_error;
typedef struct pjrt_event pjrt_event;
typedef struct pjrt_client pjrt_client;
typedef struct pjrt_device pjrt_device;
typedef struct pjrt_buffer pjrt_buffer;
typedef struct pjrt_executable pjrt_executable;

/* Places in pjrt_api.functions. */
enum pjrt_function {
  PJRT_ERROR_DESTROY = 0,
  PJRT_ERROR_MESSAGE = 1,
  PJRT_ERROR_GET_CODE = 2,
  PJRT_PLUGIN_INITIALIZE = 3,
  PJRT_EVENT_DESTROY = 5,
  PJRT_EVENT_IS_READY = 6,
  PJRT_EVENT_AWAIT = 8,
  PJRT_EVENT_ON_READY = 9,
  PJRT_CLIENT_CREATE = 10,
  PJRT_CLIENT_DESTROY = 11,
  PJRT_CLIENT_PLATFORM_NAME = 12,
  PJRT_CLIENT_ADDRESSABLE_DEVICES = 16,
  PJRT_CLIENT_COMPILE = 20,
  PJRT_CLIENT_BUFFER_FROM_HOST = 22,
  PJRT_DESCRIPTION_ID = 23,
  PJRT_DESCRIPTION_KIND = 26,
  PJRT_DEVICE_GET_DESCRIPTION = 29,
  PJRT_DEVICE_MEMORY_STATS = 34,
  PJRT_EXECUTABLE_DESTROY = 40,
  PJRT_EXECUTABLE_NUM_OUTPUTS = 44,
  PJRT_LOADED_DESTROY = 50,
  PJRT_LOADED_GET_EXECUTABLE = 51,
  PJRT_LOADED_EXECUTE = 55,
  PJRT_BUFFER_DESTROY = 58,
  PJRT_BUFFER_ELEMENT_TYPE = 59,
  PJRT_BUFFER_DIMENSIONS = 60,
  PJRT_BUFFER_DYNAMIC_DIMENSIONS = 62,
  PJRT_BUFFER_GET_LAYOUT = 63,
  PJRT_BUFFER_DEVICE = 65,
  PJRT_BUFFER_TO_HOST = 70,
  PJRT_BUFFER_IS_ON_CPU = 71,
  PJRT_BUFFER_READY_EVENT = 72,
  PJRT_BUFFER_INCREASE_REFERENCES = 74,
  PJRT_BUFFER_DECREASE_REFERENCES = 75,
  PJRT_BUFFER_DATA_POINTER = 76,
  PJRT_FUNCTION_COUNT
};

struct pjrt_head {
  size_t struct_size;
  void *extensions;
};

/* A head whose size runs to the end of the struct's last field. */
#define PJRT_HEAD(type, last)                                                                      \
  { offsetof(struct type, last) + sizeof(((struct type *)0)->last), NULL }

struct pjrt_api {
  struct pjrt_head head;
  struct pjrt_version {
    struct pjrt_head head;
    int major;
    int minor;
  } version;
  /* Those that destroy an error or get its message return nothing. */
  pjrt_error *(*functions[PJRT_FUNCTION_COUNT])(void *arguments);
};

/* Most functions have one of these few shapes of arguments. */

struct pjrt_action {
  struct pjrt_head head;
  void *subject;
};

struct pjrt_pointer_query {
  struct pjrt_head head;
  void *subject;
  void *result;
};

struct pjrt_int_query {
  struct pjrt_head head;
  void *subject;
  int result;
};

struct pjrt_bool_query {
  struct pjrt_head head;
  void *subject;
  bool result;
};

struct pjrt_size_query {
  struct pjrt_head head;
  void *subject;
  size_t result;
};

/* The result is borrowed from the subject. */
struct pjrt_list_query {
  struct pjrt_head head;
  void *subject;
  const void *items;
  size_t count;
};

enum pjrt_value_kind { PJRT_STRING, PJRT_INT, PJRT_INT_LIST, PJRT_FLOAT, PJRT_BOOL };

struct pjrt_named_value {
  struct pjrt_head head;
  const char *name;
  size_t name_size;
  enum pjrt_value_kind kind;
  union {
    const char *string;
    int64_t integer;
    const int64_t *integers;
    float real;
    bool truth;
  };
  size_t count;
};

struct pjrt_client_create {
  struct pjrt_head head;
  const struct pjrt_named_value *options;
  size_t option_count;
  void *store_callbacks[4]; /* for jobs of several processes */
  pjrt_client *client;      /* result */
  void *more_store_callbacks[2];
};

struct pjrt_on_ready {
  struct pjrt_head head;
  pjrt_event *event;
  void (*callback)(pjrt_error *error, void *context); /* owns the error */
  void *context;
};

struct pjrt_program {
  struct pjrt_head head;
  const char *code;
  size_t code_size;
  const char *format;
  size_t format_size;
};

struct pjrt_compile {
  struct pjrt_head head;
  pjrt_client *client;
  const struct pjrt_program *program;
  const void *options; /* a serialized CompileOptions */
  size_t options_size;
  pjrt_executable *executable; /* result */
};

enum pjrt_host_use { PJRT_READS_DURING_CALL = 0, PJRT_MAY_SHARE = 2 };

struct pjrt_from_host {
  struct pjrt_head head;
  pjrt_client *client;
  const void *data;
  int type;
  const int64_t *dims;
  size_t rank;
  const int64_t *byte_strides;
  size_t stride_count;
  enum pjrt_host_use use;
  pjrt_device *device;
  void *memory_space;
  void *layout;
  /* results */
  pjrt_event *done_with_data;
  pjrt_buffer *buffer;
};

enum pjrt_layout_kind { PJRT_TILED = 0 };

/* Its other kind, which has strides, is shorter and shares the place of `tiled`. */
struct pjrt_layout {
  struct pjrt_head head;
  struct pjrt_tiled {
    struct pjrt_head head;
    const int64_t *minor_to_major;
    size_t rank;
    const int64_t *tile_dims;
    const size_t *tile_ranks;
    size_t tile_count;
  } tiled;
  enum pjrt_layout_kind kind;
};

struct pjrt_layout_query {
  struct pjrt_head head;
  pjrt_buffer *buffer;
  struct pjrt_layout result;
};

struct pjrt_to_host {
  struct pjrt_head head;
  pjrt_buffer *buffer;
  const struct pjrt_layout *layout;
  void *data;
  size_t size;
  pjrt_event *done; /* result */
};

struct pjrt_execute_options {
  struct pjrt_head head;
  void *send_callbacks;
  void *receive_callbacks;
  size_t send_count;
  size_t receive_count;
  int launch_id;
  const int64_t *undonated_inputs;
  size_t undonated_count;
  void *context;
  const char *call_location;
  size_t task_count;
  int *task_ids;
  int64_t *incarnations;
};

/* The outer arrays have an item for each device. */
struct pjrt_execute {
  struct pjrt_head head;
  pjrt_executable *executable;
  struct pjrt_execute_options *options;
  pjrt_buffer *const *const *inputs;
  size_t device_count;
  size_t input_count;
  pjrt_buffer **const *outputs; /* filled */
  pjrt_event **done;            /* filled */
  pjrt_device *device;
};

enum pjrt_statistic {
  PJRT_PEAK_BYTES = 0,
  PJRT_LIMIT_BYTES = 3,
  PJRT_POOL_BYTES = 8,
  PJRT_STATISTIC_COUNT = 10
};

struct pjrt_memory_stats {
  struct pjrt_head head;
  pjrt_device *device;
  /* results */
  int64_t used_bytes;
  struct {
    int64_t value;
    bool is_set;
  } statistics[PJRT_STATISTIC_COUNT];
};

#endif
