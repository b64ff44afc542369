#include "foreign/platform.h"

#include "foreign/client.h"
#include "foreign/device.h"
#include "foreign/tables.h"

#include <string.h>

enum { MOST_PLATFORMS = 8 };

/* The loader opens one library at a time. */
static struct platform platforms[MOST_PLATFORMS];
static size_t platform_count;

static tfp_code count_devices(const struct platform *platform, int32_t requested, int32_t *count,
                              tfp_status *status) {
  int present = 0;
  TRY(CLIENT_CALL(status, platform->functions.get_device_count, &platform->description, &present));
  *count = requested >= 0 && requested < present ? requested : present;
  return TFP_OK;
}

/* These two slots of a driver take no argument that could tell whose they are. */
#define SLOTS_FOR(index)                                                                           \
  static tfp_code count_##index(int32_t requested, int32_t *count, tfp_status *status) {           \
    return count_devices(&platforms[index], requested, count, status);                             \
  }                                                                                                \
  static tfp_code open_##index(int32_t ordinal, void **device, tfp_device_info *info,              \
                               tfp_status *status) {                                               \
    return foreign_device_open(&platforms[index], ordinal, device, info, status);                  \
  }

SLOTS_FOR(0)
SLOTS_FOR(1)
SLOTS_FOR(2)
SLOTS_FOR(3)
SLOTS_FOR(4)
SLOTS_FOR(5)
SLOTS_FOR(6)
SLOTS_FOR(7)

static const tfp_device_driver own_slots[MOST_PLATFORMS] = {
    {.count = count_0, .open = open_0}, {.count = count_1, .open = open_1},
    {.count = count_2, .open = open_2}, {.count = count_3, .open = open_3},
    {.count = count_4, .open = open_4}, {.count = count_5, .open = open_5},
    {.count = count_6, .open = open_6}, {.count = count_7, .open = open_7},
};

struct slot {
  const char *name;
  size_t offset;
};

#define SLOT(type, name)                                                                           \
  { #type "." #name, offsetof(type, name) }

static const struct slot description_slots[] = {SLOT(SP_Platform, name), SLOT(SP_Platform, type)};

static const struct slot function_slots[] = {
    SLOT(SP_PlatformFns, get_device_count),
    SLOT(SP_PlatformFns, create_device),
    SLOT(SP_PlatformFns, destroy_device),
    SLOT(SP_PlatformFns, create_stream_executor),
};

static const struct slot executor_slots[] = {
    SLOT(SP_StreamExecutor, allocate),         SLOT(SP_StreamExecutor, deallocate),
    SLOT(SP_StreamExecutor, create_stream),    SLOT(SP_StreamExecutor, destroy_stream),
    SLOT(SP_StreamExecutor, create_event),     SLOT(SP_StreamExecutor, destroy_event),
    SLOT(SP_StreamExecutor, get_event_status), SLOT(SP_StreamExecutor, record_event),
    SLOT(SP_StreamExecutor, wait_for_event),   SLOT(SP_StreamExecutor, memcpy_dtoh),
    SLOT(SP_StreamExecutor, memcpy_htod),      SLOT(SP_StreamExecutor, block_host_for_event),
};

static tfp_code require(const void *table, const struct slot *slots, size_t count,
                        tfp_status *status) {
  for (size_t i = 0; i < count; i++) {
    void *value = NULL;
    memcpy(&value, (const char *)table + slots[i].offset, sizeof value);
    if (value == NULL) {
      return FAIL(status, TFP_FAILED_PRECONDITION,
                  "it left %s unset; ask its author for a fixed build", slots[i].name);
    }
  }
  return TFP_OK;
}

static tfp_code describe(struct platform *platform, void (*entry)(void), tfp_status *status) {
  *platform = (struct platform){.description.struct_size = SP_PLATFORM_STRUCT_SIZE,
                                .functions.struct_size = SP_PLATFORM_FNS_STRUCT_SIZE,
                                .executor.struct_size = SP_STREAMEXECUTOR_STRUCT_SIZE};
  SE_PlatformRegistrationParams registration = {SE_PLATFORM_REGISTRATION_PARAMS_STRUCT_SIZE,
                                                NULL,
                                                SE_MAJOR,
                                                SE_MINOR,
                                                SE_PATCH,
                                                &platform->description,
                                                &platform->functions};
  TRY(CLIENT_CALL(status, (void (*)(SE_PlatformRegistrationParams *, TF_Status *))entry,
                  &registration));
  TRY(require(&platform->description, description_slots, COUNT_OF(description_slots), status));
  TRY(require(&platform->functions, function_slots, COUNT_OF(function_slots), status));
  SE_CreateStreamExecutorParams creation = {SE_CREATE_STREAM_EXECUTOR_PARAMS_STRUCT_SIZE, NULL,
                                            &platform->executor};
  TRY(CLIENT_CALL(status, platform->functions.create_stream_executor, &platform->description,
                  &creation));
  return require(&platform->executor, executor_slots, COUNT_OF(executor_slots), status);
}

tfp_code foreign_start_platform(void (*entry)(void), const char *name, tfp_status *status) {
  (void)name;
  if (platform_count == MOST_PLATFORMS) {
    return FAIL(
        status, TFP_RESOURCE_EXHAUSTED,
        "a process can have only %d device plugins that were written for TensorFlow; disable one",
        MOST_PLATFORMS);
  }
  struct platform *platform = &platforms[platform_count];
  TRY(describe(platform, entry, status));
  platform->driver = foreign_driver;
  platform->driver.type = platform->description.type;
  platform->driver.count = own_slots[platform_count].count;
  platform->driver.open = own_slots[platform_count].open;
  platform_count++;
  return foreign_register(TABLE_DRIVER, &platform->driver, status);
}
