/* Checks of a device driver, made on its own slots. */
#include "driver_calls.h"
#include "pattern.h"
#include "random.h"
#include "settings.h"
#include "suites.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ALIGNMENT = 64, MARGIN = 64 };

static bool has_host_memory(const struct device *device) {
  return (device->driver->flags & TFP_DEVICE_HOST_MEMORY) != 0;
}

static void *allocate(const struct device *device, void *stream, uint64_t size) {
  void *memory = NULL;
  CALL(device, allocate, stream, size, &memory);
  EXPECT(memory != NULL, "allocate succeeded and gave NULL");
  EXPECT(!has_host_memory(device) || (uintptr_t)memory % ALIGNMENT == 0,
         "allocate gave %p, which is not aligned to %d bytes", memory, ALIGNMENT);
  return memory;
}

/* The host reaches host memory by itself, so these three do too. */
static void upload(const struct device *device, void *stream, void *memory, uint64_t offset,
                   const void *from, uint64_t size) {
  if (has_host_memory(device)) {
    finish(device, stream);
    memcpy((char *)memory + offset, from, size);
  } else {
    CALL(device, copy_to_device, stream, memory, offset, from, size);
  }
}

static void download(const struct device *device, void *stream, void *to, void *memory,
                     uint64_t offset, uint64_t size) {
  if (has_host_memory(device)) {
    finish(device, stream);
    memcpy(to, (char *)memory + offset, size);
  } else {
    CALL(device, copy_to_host, stream, to, memory, offset, size);
  }
}

static void move(const struct device *device, void *stream, void *to, uint64_t to_offset,
                 void *from, uint64_t from_offset, uint64_t size) {
  if (has_host_memory(device)) {
    upload(device, stream, to, to_offset, (char *)from + from_offset, size);
  } else {
    CALL(device, copy_within, stream, to, to_offset, from, from_offset, size);
  }
}

static void counts(const void *driver) {
  int32_t count = count_devices(driver, -1);
  count_devices(driver, 0);
  count_devices(driver, count);
  EXPECT(count_devices(driver, -1) == count, "count gives another answer the second time");
}

static void older_info(const void *driver) {
  open_with(driver, TFP_SIZE_THROUGH(tfp_device_info, description));
}

static void open_devices(const void *driver) {
  first_device(driver);
}

/* Blocks that are alive at once must not share a byte. */
static void allocate_many(const struct device *device, void *stream, uint64_t seed) {
  static const uint64_t sizes[] = {1, 63, 64, 65, 4096, 3, 100003, 256};
  void *blocks[COUNT_OF(sizes)];
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    char *bytes = patterned(seed + i, sizes[i]);
    blocks[i] = allocate(device, stream, sizes[i]);
    upload(device, stream, blocks[i], 0, bytes, sizes[i]);
    finish(device, stream);
    free(bytes);
  }
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    char *bytes = patterned(~seed, sizes[i]);
    download(device, stream, bytes, blocks[i], 0, sizes[i]);
    finish(device, stream);
    EXPECT(holds(bytes, seed + i, sizes[i]),
           "a block of %" PRIu64 " bytes did not keep what was written to it", sizes[i]);
    deallocate(device, stream, blocks[i], sizes[i]);
    free(bytes);
  }
}

static tfp_memory_statistics statistics_of(const struct device *device) {
  tfp_memory_statistics statistics = {TFP_MEMORY_STATISTICS_SIZE};
  LOCKED(device, device->driver->memory_statistics(device->handle, &statistics));
  return statistics;
}

static void count_a_block(const struct device *device) {
  uint64_t before = statistics_of(device).used_bytes;
  void *block = allocate(device, NULL, BIG);
  tfp_memory_statistics during = statistics_of(device);
  deallocate(device, NULL, block, BIG);
  EXPECT(during.used_bytes >= before + BIG && during.peak_bytes >= during.used_bytes &&
             during.reserved_bytes >= during.used_bytes,
         "memory_statistics does not count a block of %d bytes", BIG);
  EXPECT(statistics_of(device).used_bytes == before, "memory_statistics counts a freed block");
}

static void memory(const void *driver) {
  if (first_device(driver) == NULL) {
    return;
  }
  for (int32_t i = 0; i < opened.count; i++) {
    check_doing("device %d, with a NULL stream", i);
    allocate_many(&opened.devices[i], NULL, 1);
    if (opened.devices[i].driver->memory_statistics != NULL) {
      count_a_block(&opened.devices[i]);
    }
  }
}

static void exhaustion(const void *driver) {
  static const uint64_t sizes[] = {UINT64_C(1) << 60, INT64_MAX, UINT64_MAX - 7};
  const struct device *device = first_device(driver);
  for (size_t i = 0; device != NULL && i < COUNT_OF(sizes); i++) {
    void *block = NULL;
    /* A sanitizer's allocator warns. */
    check_allow_printing();
    MUST_FAIL(device->driver->allocate(device->handle, NULL, sizes[i], &block, check_status()),
              TFP_RESOURCE_EXHAUSTED, check_format("allocating %" PRIu64 " bytes", sizes[i]));
    deallocate(device, NULL, allocate(device, NULL, 1), 1);
  }
}

/* Random copies between two blocks and the host, mirrored in host memory. With `waits` false they
 * are all queued before any is waited for. */
static void copy_at_random(const struct device *device, void *stream, uint64_t seed, bool waits) {
  enum { SIZE = 20000, COPIES = 30 };
  struct random random = {seed + (uint64_t)settings.seed};
  char *source = patterned(seed, (size_t)2 * SIZE);
  char *mirror = patterned(seed, (size_t)2 * SIZE);
  char *actual = patterned(seed + 1, (size_t)COPIES * SIZE);
  char *wanted = patterned(seed + 1, (size_t)COPIES * SIZE);
  void *blocks[2];
  for (size_t i = 0; i < 2; i++) {
    blocks[i] = allocate(device, stream, SIZE);
    upload(device, stream, blocks[i], 0, source + i * SIZE, SIZE);
  }
  for (size_t i = 0; i < COPIES; i++) {
    uint64_t size = (uint64_t)random_int(&random, 1, i % 2 == 0 ? SIZE / 2 : 9);
    uint64_t to = (uint64_t)random_int(&random, 0, SIZE - (int64_t)size);
    uint64_t from = (uint64_t)random_int(&random, 0, SIZE - (int64_t)size);
    size_t target = i / 2 % 2;
    bool is_upload = random_one_in(&random, 2);
    if (is_upload) {
      upload(device, stream, blocks[target], to, source + from, size);
    } else {
      move(device, stream, blocks[target], to, blocks[1 - target], from, size);
    }
    memcpy(mirror + target * SIZE + to, (is_upload ? source : mirror + (1 - target) * SIZE) + from,
           size);
    /* With some bytes on either side, which must not have changed. */
    uint64_t start = to < MARGIN ? 0 : to - MARGIN;
    uint64_t end = to + size + MARGIN > SIZE ? SIZE : to + size + MARGIN;
    download(device, stream, actual + i * SIZE + 1, blocks[target], start, end - start);
    memcpy(wanted + i * SIZE + 1, mirror + target * SIZE + start, end - start);
    if (waits) {
      finish(device, stream);
      EXPECT(memcmp(actual + i * SIZE, wanted + i * SIZE, SIZE) == 0,
             "after %s of %" PRIu64 " bytes from offset %" PRIu64 " to offset %" PRIu64
             ", copy_to_host from offset %" PRIu64 " gave other bytes",
             is_upload ? "copy_to_device" : "copy_within", size, from, to, start);
    }
  }
  deallocate(device, stream, blocks[0], SIZE);
  deallocate(device, stream, blocks[1], SIZE);
  finish(device, stream);
  EXPECT(memcmp(actual, wanted, (size_t)COPIES * SIZE) == 0,
         "after stream_synchronize, queued copies have not all happened in order");
  free(source);
  free(mirror);
  free(actual);
  free(wanted);
}

static void reuse_sources_at_once(const struct device *device) {
  check_doing("uploads whose source changes at once");
  void *stream = new_stream(device);
  char *bytes = patterned(0, (size_t)ROUNDS * BIG);
  void *block = allocate(device, stream, (uint64_t)ROUNDS * BIG);
  for (uint64_t round = 0; round < ROUNDS; round++) {
    pattern_fill(bytes, round + 1, 0, BIG);
    upload(device, stream, block, round * BIG, bytes, BIG);
  }
  memset(bytes, 0, BIG);
  download(device, stream, bytes, block, 0, (uint64_t)ROUNDS * BIG);
  deallocate(device, stream, block, (uint64_t)ROUNDS * BIG);
  end_stream(device, stream);
  for (uint64_t round = 0; round < ROUNDS; round++) {
    EXPECT(holds(bytes + round * BIG, round + 1, BIG),
           "copy_to_device read its source late, despite TFP_DEVICE_STAGES_UPLOADS");
  }
  free(bytes);
}

static void copies(const void *driver) {
  const struct device *device = first_device(driver);
  if (device != NULL && has_host_memory(device)) {
    check_skip("it uses host memory");
  } else if (device != NULL) {
    check_doing("copies with a NULL stream, which are done when the call returns");
    copy_at_random(device, NULL, 1, true);
    if ((device->driver->flags & TFP_DEVICE_STAGES_UPLOADS) != 0) {
      reuse_sources_at_once(device);
    }
  }
}

static void stream_order(const void *driver) {
  const struct device *device = device_with_streams(driver);
  if (device == NULL) {
    return;
  }
  void *stream = new_stream(device);
  copy_at_random(device, stream, 1, false);
  end_stream(device, stream);
}

/* A chain of copies that ends with `result` holding the pattern of `seed`. */
struct relay {
  const struct device *device;
  uint64_t seed;
  char *source;
  char *result;
  void *blocks[2];
};

static struct relay relay_begin(const struct device *device, void *stream, uint64_t seed) {
  struct relay relay = {device, seed, patterned(seed, BIG), patterned(~seed, BIG)};
  for (size_t i = 0; i < 2; i++) {
    relay.blocks[i] = allocate(device, stream, BIG);
    upload(device, stream, relay.blocks[i], 0, relay.result, BIG);
  }
  finish(device, stream);
  upload(device, stream, relay.blocks[0], 0, relay.source, BIG);
  move(device, stream, relay.blocks[1], 0, relay.blocks[0], 0, BIG);
  return relay;
}

static void relay_fetch(const struct relay *relay, void *stream) {
  download(relay->device, stream, relay->result, relay->blocks[1], 0, BIG);
}

static void relay_end(const struct relay *relay, void *stream, const char *failure) {
  EXPECT(holds(relay->result, relay->seed, BIG), "%s", failure);
  deallocate(relay->device, stream, relay->blocks[0], BIG);
  deallocate(relay->device, stream, relay->blocks[1], BIG);
  finish(relay->device, stream);
  free(relay->source);
  free(relay->result);
}

static void events(const void *driver) {
  const struct device *device = device_with_streams(driver);
  if (device == NULL) {
    return;
  }
  void *stream = new_stream(device);
  for (uint64_t round = 0; round < ROUNDS; round++) {
    struct relay relay = relay_begin(device, stream, round);
    /* An event may be destroyed before it happens. */
    end_event(device, record(device, stream));
    relay_fetch(&relay, stream);
    void *event = record(device, stream);
    bool polls = round % 2 == 1;
    check_doing("waiting with %s", polls ? "event_query" : "event_synchronize");
    while (polls && !has_happened(device, event)) {
      usleep(100);
    }
    if (!polls) {
      CALL(device, event_synchronize, event);
      EXPECT(has_happened(device, event), "event_query gives 0 after event_synchronize");
    }
    relay_end(&relay, stream, "an event happened before the work that was queued ahead of it");
    end_event(device, event);
  }
  end_stream(device, stream);
}

static void stream_wait(const void *driver) {
  const struct device *device = device_with_streams(driver);
  if (device == NULL) {
    return;
  }
  void *producer = new_stream(device);
  void *consumer = new_stream(device);
  for (uint64_t round = 0; round < ROUNDS; round++) {
    struct relay relay = relay_begin(device, producer, round);
    void *event = record(device, producer);
    CALL(device, stream_wait, consumer, event);
    end_event(device, event);
    relay_fetch(&relay, consumer);
    finish(device, consumer);
    relay_end(&relay, producer, "work after stream_wait started before the event happened");
  }
  end_stream(device, consumer);
  end_stream(device, producer);
}

/* The host frees memory while the work that reads it is still queued. */
static void ordered_free(const void *driver) {
  const struct device *device = device_with_streams(driver);
  if (device == NULL) {
    return;
  }
  void *stream = new_stream(device);
  char *other = patterned(ROUNDS, BIG);
  for (uint64_t round = 0; round < ROUNDS; round++) {
    struct relay relay = relay_begin(device, stream, round);
    /* Nothing queued may write the block again, which would hide the damage. */
    finish(device, stream);
    upload(device, stream, relay.blocks[0], 0, other, BIG);
    relay_fetch(&relay, stream);
    deallocate(device, stream, relay.blocks[1], BIG);
    relay.blocks[1] = allocate(device, NULL, BIG);
    upload(device, NULL, relay.blocks[1], 0, other, BIG);
    finish(device, stream);
    relay_end(&relay, stream, "deallocate gave memory away while queued work still used it");
  }
  free(other);
  end_stream(device, stream);
}

/* Two dependent copies, from the first block through the second to the third. NULL, with the check
 * skipped, if the driver is set not to record. */
static void *record_copies(const struct device *device, void *const *blocks) {
  void *recorder = NULL;
  void *capture = NULL;
  tfp_code code = device->driver->capture_begin(device->handle, &recorder, check_status());
  if (code == TFP_UNIMPLEMENTED) {
    check_skip("it is set not to record");
    return NULL;
  }
  MUST(code, "capture_begin");
  EXPECT(recorder != NULL, "capture_begin gave NULL, which means no stream");
  move(device, recorder, blocks[1], 0, blocks[0], 0, BIG);
  move(device, recorder, blocks[2], 0, blocks[1], 0, BIG);
  CALL(device, capture_end, recorder, &capture);
  EXPECT(capture != NULL, "capture_end succeeded and gave NULL");
  return capture;
}

static void captures(const void *data) {
  const tfp_device_driver *driver = data;
  if (driver->capture_begin == NULL) {
    check_skip("it does not record");
    return;
  }
  const struct device *device = first_device(driver);
  if (device == NULL) {
    return;
  }
  void *stream = new_stream(device);
  void *blocks[3];
  char *bytes = patterned(0, BIG);
  for (size_t i = 0; i < COUNT_OF(blocks); i++) {
    pattern_fill(bytes, i, 0, BIG);
    blocks[i] = allocate(device, stream, BIG);
    upload(device, stream, blocks[i], 0, bytes, BIG);
    finish(device, stream);
  }
  void *capture = record_copies(device, blocks);
  download(device, stream, bytes, blocks[2], 0, BIG);
  finish(device, stream);
  EXPECT(holds(bytes, 2, BIG), "work was done while it was recorded");
  for (uint64_t round = 1; capture != NULL && round <= ROUNDS; round++) {
    char *source = patterned(round * 100, BIG);
    upload(device, stream, blocks[0], 0, source, BIG);
    CALL(device, capture_launch, stream, capture);
    download(device, stream, bytes, blocks[2], 0, BIG);
    finish(device, stream);
    EXPECT(holds(bytes, round * 100, BIG),
           "launch %" PRIu64 " did not do the recorded work in its turn on the stream", round);
    free(source);
  }
  for (size_t i = 0; i < COUNT_OF(blocks); i++) {
    deallocate(device, stream, blocks[i], BIG);
  }
  end_stream(device, stream);
  if (capture != NULL) {
    LOCKED(device, driver->capture_destroy(device->handle, capture));
  }
  free(bytes);
}

static void work_on_thread(void *unused, int thread) {
  (void)unused;
  const struct device *device = &opened.devices[thread % opened.count];
  void *stream = new_stream(device);
  for (uint64_t round = 0; round < ROUNDS; round++) {
    uint64_t seed = 100 * ((uint64_t)thread * ROUNDS + round);
    allocate_many(device, stream, seed);
    copy_at_random(device, stream, seed, false);
  }
  end_stream(device, stream);
}

static void threading(const void *data) {
  static const char *const models[] = {"SERIAL", "PER_DEVICE", "CONCURRENT"};
  const tfp_device_driver *driver = data;
  if (first_device(driver) != NULL) {
    check_doing("calls from %d other threads, as TFP_THREADING_%s allows", CHECK_THREADS,
                models[driver->threading]);
    check_threads(work_on_thread, NULL);
  }
}

static void close_devices(const void *data) {
  const tfp_device_driver *driver = data;
  if (first_device(driver) == NULL) {
    return;
  }
  for (int32_t i = 0; i < opened.count; i++) {
    driver->close(opened.devices[i].handle);
  }
}

void check_devices(void) {
  static const struct named_check byte_checks[] = {
      {"memory", memory},
      {"exhaustion", exhaustion},
      {"copies", copies},
      {"stream-order", stream_order},
      {"events", events},
      {"stream-wait", stream_wait},
      {"ordered-free", ordered_free},
      {"capture", captures},
      {"threading", threading},
  };
  const tfp_device_driver *driver = NULL;
  for (uint32_t i = 0; (driver = registered_table(TABLE_DRIVER, i)) != NULL; i++) {
    char group[100];
    snprintf(group, sizeof group, "device/%s", driver->type);
    /* A device is opened only once in a process. */
    check_fresh_process();
    check_run(group, "older-info", older_info, driver);
    check_fresh_process();
    check_run(group, "count", counts, driver);
    check_run(group, "open", open_devices, driver);
    if ((driver->flags & TFP_DEVICE_ARRAYS) != 0) {
      check_arrays(group, driver);
    } else {
      check_run_all(group, byte_checks, COUNT_OF(byte_checks), driver);
    }
    check_run(group, "close", close_devices, driver);
    check_fresh_process();
  }
}
