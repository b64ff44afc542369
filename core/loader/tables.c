#include "loader/tables.h"

#include "loader/ascii.h"

#include <string.h>
#include <tf_plugin/device.h>
#include <tf_plugin/filesystem.h>
#include <tf_plugin/fusion.h>
#include <tf_plugin/gradient.h>
#include <tf_plugin/kernel.h>
#include <tf_plugin/pass.h>
#include <tf_plugin/transport.h>
#include <tf_plugin/wrapper.h>

/* Stops an accessor that never returns NULL. */
enum { MOST_TABLES = 100000 };

#define REQUIRE(table, slot)                                                                       \
  do {                                                                                             \
    if ((table)->slot == NULL) {                                                                   \
      return "it lacks the mandatory slot `" #slot "`";                                            \
    }                                                                                              \
  } while (0)

#define DEFAULT(table, slot, value)                                                                \
  ((table)->slot = (table)->slot == NULL ? (value) : (table)->slot)

#define ACCESSOR(slot)                                                                             \
  static const void *slot(const tfp_plugin *descriptor, uint32_t index) {                          \
    return descriptor->slot == NULL ? NULL : descriptor->slot(index);                              \
  }

ACCESSOR(driver_at)
ACCESSOR(filesystem_at)
ACCESSOR(op_at)
ACCESSOR(kernel_at)
ACCESSOR(fusion_at)
ACCESSOR(wrapper_at)
ACCESSOR(pass_at)
ACCESSOR(gradient_at)
ACCESSOR(transport_at)

static void release_nothing(void *object) {
  (void)object;
}

static bool is_op_name(const char *name) {
  return ascii_is_word(name, "_>");
}

static const char not_a_device_type[] =
    "its `type` is not made of capital letters, digits and underscores";

static bool is_device_type(const char *type) {
  return ascii_is_word(type, "_") && strpbrk(type, "abcdefghijklmnopqrstuvwxyz") == NULL;
}

static const char *check_streams(const tfp_device_driver *driver) {
  if (driver->stream_create != NULL || driver->stream_destroy != NULL ||
      driver->stream_synchronize != NULL || driver->stream_wait != NULL ||
      driver->event_record != NULL || driver->event_query != NULL ||
      driver->event_synchronize != NULL || driver->event_destroy != NULL) {
    REQUIRE(driver, stream_create);
    REQUIRE(driver, stream_destroy);
    REQUIRE(driver, stream_synchronize);
    REQUIRE(driver, stream_wait);
    REQUIRE(driver, event_record);
    REQUIRE(driver, event_query);
    REQUIRE(driver, event_synchronize);
    REQUIRE(driver, event_destroy);
  }
  return NULL;
}

static const char *check_captures(const tfp_device_driver *driver) {
  if (driver->capture_begin != NULL || driver->capture_end != NULL ||
      driver->capture_launch != NULL || driver->capture_destroy != NULL) {
    REQUIRE(driver, stream_create);
    REQUIRE(driver, capture_begin);
    REQUIRE(driver, capture_end);
    REQUIRE(driver, capture_launch);
    REQUIRE(driver, capture_destroy);
  }
  return NULL;
}

static const char *check_bytes(const tfp_device_driver *driver) {
  REQUIRE(driver, allocate);
  if ((driver->flags & TFP_DEVICE_HOST_MEMORY) == 0) {
    REQUIRE(driver, copy_to_device);
    REQUIRE(driver, copy_to_host);
    REQUIRE(driver, copy_within);
  }
  return NULL;
}

static const char *check_arrays(const tfp_device_driver *driver) {
  REQUIRE(driver, array_create);
  REQUIRE(driver, array_read);
  REQUIRE(driver, array_describe);
  if (driver->array_map != NULL || driver->array_unmap != NULL) {
    REQUIRE(driver, array_map);
    REQUIRE(driver, array_unmap);
  }
  bool has_bytes = (driver->flags & TFP_DEVICE_HOST_MEMORY) != 0 || driver->dlpack_type != 0 ||
                   driver->capture_begin != NULL;
  return has_bytes ? "a device of arrays cannot use host memory, DLPack or recording" : NULL;
}

static const char *complete_driver(void *table) {
  tfp_device_driver *driver = table;
  REQUIRE(driver, type);
  REQUIRE(driver, count);
  REQUIRE(driver, open);
  REQUIRE(driver, deallocate);
  if (!is_device_type(driver->type)) {
    return not_a_device_type;
  }
  /* A model from a later version is served by the strictest one. */
  if (driver->threading < TFP_THREADING_SERIAL || driver->threading > TFP_THREADING_CONCURRENT) {
    driver->threading = TFP_THREADING_SERIAL;
  }
  DEFAULT(driver, close, release_nothing);
  const char *flaw =
      (driver->flags & TFP_DEVICE_ARRAYS) != 0 ? check_arrays(driver) : check_bytes(driver);
  flaw = flaw != NULL ? flaw : check_streams(driver);
  return flaw != NULL ? flaw : check_captures(driver);
}

/* The VFS supplies the defaults, since they are built from other slots. */
static const char *complete_filesystem(void *table) {
  const tfp_filesystem *filesystem = table;
  REQUIRE(filesystem, scheme);
  REQUIRE(filesystem, stat);
  REQUIRE(filesystem, reader_open);
  REQUIRE(filesystem, reader_read);
  REQUIRE(filesystem, reader_close);
  if (filesystem->writer_open != NULL || filesystem->writer_append != NULL ||
      filesystem->writer_close != NULL || filesystem->writer_discard != NULL) {
    REQUIRE(filesystem, writer_open);
    REQUIRE(filesystem, writer_append);
    REQUIRE(filesystem, writer_close);
    REQUIRE(filesystem, writer_discard);
  }
  const char *scheme = filesystem->scheme;
  if (scheme[0] != '\0' &&
      (!ascii_is_letter(scheme[0]) || !ascii_is_word(scheme, "+-.") || ascii_has_capital(scheme))) {
    return "its `scheme` is not a lower-case URI scheme";
  }
  return NULL;
}

static const char *complete_op(void *table) {
  const tfp_op *op = table;
  REQUIRE(op, name);
  return is_op_name(op->name) ? NULL : "its `name` is not made of letters, digits, '_' and '>'";
}

static const char *complete_kernel(void *table) {
  tfp_kernel *kernel = table;
  REQUIRE(kernel, op);
  REQUIRE(kernel, device_type);
  if (kernel->plan == NULL) {
    REQUIRE(kernel, run);
  }
  DEFAULT(kernel, type_attr, "T");
  DEFAULT(kernel, destroy, release_nothing);
  return is_op_name(kernel->op) ? NULL : "its `op` is not made of letters, digits, '_' and '>'";
}

static const char *complete_fusion(void *table) {
  const tfp_fusion *fusion = table;
  REQUIRE(fusion, name);
  REQUIRE(fusion, device_type);
  REQUIRE(fusion, rewrite);
  return ascii_is_word(fusion->device_type, "_") ? NULL : "its `device_type` is no device type";
}

static const char *complete_wrapper(void *table) {
  const tfp_wrapper *wrapper = table;
  REQUIRE(wrapper, type);
  REQUIRE(wrapper, create);
  REQUIRE(wrapper, destroy);
  REQUIRE(wrapper, execute);
  REQUIRE(wrapper, copy_on);
  REQUIRE(wrapper, copy_off);
  REQUIRE(wrapper, release);
  REQUIRE(wrapper, shape);
  if (wrapper->component_count != NULL || wrapper->pack != NULL || wrapper->unpack != NULL) {
    REQUIRE(wrapper, component_count);
    REQUIRE(wrapper, pack);
    REQUIRE(wrapper, unpack);
  }
  return is_device_type(wrapper->type) ? NULL : not_a_device_type;
}

static const char *complete_pass(void *table) {
  const tfp_pass *pass = table;
  REQUIRE(pass, name);
  REQUIRE(pass, device_type);
  REQUIRE(pass, rewrite);
  return is_device_type(pass->device_type) ? NULL : "its `device_type` is no device type";
}

static const char *complete_gradient(void *table) {
  const tfp_gradient *gradient = table;
  REQUIRE(gradient, op);
  if ((gradient->flags & TFP_GRADIENT_NONE) == 0) {
    REQUIRE(gradient, differentiate);
  }
  return is_op_name(gradient->op) ? NULL : "its `op` is not made of letters, digits, '_' and '>'";
}

static const char *complete_transport(void *table) {
  const tfp_transport *transport = table;
  REQUIRE(transport, name);
  REQUIRE(transport, open);
  REQUIRE(transport, send);
  REQUIRE(transport, receive);
  REQUIRE(transport, abort);
  return is_plugin_name(transport->name)
             ? NULL
             : "its `name` is not made of lower-case letters, digits, '-' and '_'";
}

const struct table_type table_types[TABLE_KIND_COUNT] = {
    [TABLE_DRIVER] = {"device type", "devices", true, sizeof(tfp_device_driver),
                      offsetof(tfp_device_driver, type), driver_at, complete_driver},
    [TABLE_FILESYSTEM] = {"URI scheme", "schemes", true, sizeof(tfp_filesystem),
                          offsetof(tfp_filesystem, scheme), filesystem_at, complete_filesystem},
    [TABLE_OP] = {"op", "ops", false, sizeof(tfp_op), offsetof(tfp_op, name), op_at, complete_op},
    [TABLE_KERNEL] = {"kernel of op", "kernels", false, sizeof(tfp_kernel),
                      offsetof(tfp_kernel, op), kernel_at, complete_kernel},
    [TABLE_FUSION] = {"fusion pattern for device type", "fusions", false, sizeof(tfp_fusion),
                      offsetof(tfp_fusion, device_type), fusion_at, complete_fusion},
    [TABLE_WRAPPER] = {"wrapper device type", "wrappers", true, sizeof(tfp_wrapper),
                       offsetof(tfp_wrapper, type), wrapper_at, complete_wrapper},
    [TABLE_PASS] = {"graph pass for device type", "passes", false, sizeof(tfp_pass),
                    offsetof(tfp_pass, device_type), pass_at, complete_pass},
    [TABLE_GRADIENT] = {"the gradient of op", "gradients", true, sizeof(tfp_gradient),
                        offsetof(tfp_gradient, op), gradient_at, complete_gradient},
    [TABLE_TRANSPORT] = {"transport", "transports", true, sizeof(tfp_transport),
                         offsetof(tfp_transport, name), transport_at, complete_transport},
};

const char *table_key(enum table_kind kind, const void *table) {
  const char *key = NULL;
  memcpy(&key, (const char *)table + table_types[kind].key_offset, sizeof key);
  return key;
}

bool is_plugin_name(const char *name) {
  return ascii_is_word(name, "-_") && !ascii_has_capital(name);
}

void tables_copy_sized(void *copy, size_t size, const void *theirs) {
  uint32_t their_size = 0;
  memcpy(&their_size, theirs, sizeof their_size);
  memset(copy, 0, size);
  memcpy(copy, theirs, their_size < size ? their_size : size);
  uint32_t own_size = (uint32_t)size;
  memcpy(copy, &own_size, sizeof own_size);
}

static const char *check_descriptor(const tfp_plugin *descriptor) {
  REQUIRE(descriptor, name);
  REQUIRE(descriptor, version);
  if (!is_plugin_name(descriptor->name)) {
    return "its `name` is not made of lower-case letters, digits, '-' and '_'";
  }
  if (descriptor->library != NULL && strpbrk(descriptor->library, "\r\n") != NULL) {
    return "its `library` holds a line end";
  }
  return strpbrk(descriptor->version, "\r\n") == NULL ? NULL : "its `version` holds a line end";
}

tfp_code tables_copy_descriptor(const tfp_plugin *theirs, tfp_plugin *copy, tfp_status *status) {
  if (theirs == NULL || !TFP_HAS_FIELD(tfp_plugin, theirs, abi_minor)) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "its descriptor is NULL or has no `struct_size`; ask its author for a fixed build");
  }
  if (theirs->abi_major != TFP_ABI_MAJOR) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "it was built for plugin ABI %u.%u, and this tfplug speaks %d.%d; %s or get a "
                "build of the plugin for ABI %d",
                theirs->abi_major, theirs->abi_minor, TFP_ABI_MAJOR, TFP_ABI_MINOR,
                theirs->abi_major > TFP_ABI_MAJOR ? "upgrade tfplug" : "use an older tfplug",
                TFP_ABI_MAJOR);
  }
  tables_copy_sized(copy, sizeof *copy, theirs);
  const char *problem = check_descriptor(copy);
  if (problem != NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "its descriptor is invalid: %s; ask its author for a fixed build", problem);
  }
  return TFP_OK;
}

tfp_code tables_copy(struct arena *arena, const tfp_plugin *descriptor, enum table_kind kind,
                     uint32_t index, const void **table, tfp_status *status) {
  const struct table_type *type = &table_types[kind];
  const void *theirs = type->at(descriptor, index);
  *table = NULL;
  if (theirs == NULL) {
    return TFP_OK;
  }
  if (index >= MOST_TABLES) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "its list of %s does not end within %d tables; ask its author for a fixed build",
                type->manifest_key, MOST_TABLES);
  }
  void *copy = arena_aligned(arena, type->size, _Alignof(uint64_t));
  if (copy == NULL) {
    return status_no_memory(status);
  }
  tables_copy_sized(copy, type->size, theirs);
  const char *problem = type->complete(copy);
  if (problem != NULL) {
    const char *key = table_key(kind, copy);
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "its table %u, for %s \"%s\", is invalid: %s; ask its author for a fixed build",
                index, type->noun, key == NULL ? "" : key, problem);
  }
  *table = copy;
  return TFP_OK;
}
