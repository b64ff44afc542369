/* Checks of a driver whose memory is typed arrays, made on its own slots. */
#include "driver_calls.h"
#include "pattern.h"
#include "suites.h"
#include "tensor/tensor.h"

#include <string.h>
#include <unistd.h>

enum { PATIENCE_MS = 10000 };

static const int64_t big_dims[] = {BIG / 1024, 256};
static const tfp_shape big = {2, big_dims};

static void make_patterned(struct tensor *tensor, tfp_dtype dtype, tfp_shape shape, uint64_t seed) {
  MUST(tensor_create(tensor, dtype, shape, check_status()), "making a tensor");
  pattern_fill(tensor->view.data, seed, 0, tensor_bytes(tensor));
}

static bool has_pattern(const struct tensor *tensor, uint64_t seed) {
  return holds(tensor->view.data, seed, tensor_bytes(tensor));
}

/* Its source is overwritten at once, unless the driver may keep that. */
static void *new_array(const struct device *device, void *stream, tfp_dtype dtype, tfp_shape shape,
                       uint64_t seed, bool may_keep) {
  struct tensor source = {0};
  void *array = NULL;
  make_patterned(&source, dtype, shape, seed);
  CALL(device, array_create, stream, &source.view, may_keep, &array);
  EXPECT(array != NULL, "array_create succeeded and gave NULL");
  if (!may_keep) {
    EXPECT(tensor_is_exclusive(&source), "array_create kept a tensor without `may_keep`");
    memset(source.view.data, 0, tensor_bytes(&source));
  }
  tensor_clear(&source);
  return array;
}

static void start_read(const struct device *device, void *stream, void *array, tfp_dtype dtype,
                       tfp_shape shape, struct tensor *result) {
  make_patterned(result, dtype, shape, UINT64_MAX);
  CALL(device, array_read, stream, array, &result->view);
}

static void expect_description(const struct device *device, void *array, tfp_dtype dtype,
                               tfp_shape shape) {
  tfp_dtype its_dtype = TFP_NO_TYPE;
  tfp_shape its_shape = {TFP_UNKNOWN_SIZE};
  CALL(device, array_describe, array, &its_dtype, &its_shape);
  EXPECT(its_dtype == dtype && shape_equal(its_shape, shape), "array_describe gave %s %s",
         dtype_name(its_dtype), shape_text(its_shape).text);
}

static void expect_mapping(const struct device *device, void *array, uint64_t seed, size_t size) {
  const char *data = NULL;
  if (device->driver->array_map != NULL && size > 0) {
    LOCKED(device, data = device->driver->array_map(device->handle, array));
  }
  if (data != NULL) {
    EXPECT(holds(data, seed, size), "array_map gave other elements than the array's");
    LOCKED(device, device->driver->array_unmap(device->handle, array));
  }
}

static void round_trip(const struct device *device, void *stream, tfp_dtype dtype, tfp_shape shape,
                       uint64_t seed) {
  struct tensor result = {0};
  void *array = new_array(device, stream, dtype, shape, seed, seed % 2 == 0);
  expect_description(device, array, dtype, shape);
  start_read(device, stream, array, dtype, shape, &result);
  expect_mapping(device, array, seed, tensor_bytes(&result));
  /* The host frees an array while the work that reads it is still queued. */
  deallocate(device, stream, array, tensor_bytes(&result));
  finish(device, stream);
  EXPECT(has_pattern(&result, seed), "array_read gave other elements than array_create got");
  tensor_clear(&result);
}

static bool accepts(const struct device *device, tfp_dtype dtype) {
  struct tensor source = {0};
  void *array = NULL;
  tfp_code code = TFP_OK;
  make_patterned(&source, dtype, (tfp_shape){0}, 0);
  LOCKED(device, code = device->driver->array_create(device->handle, NULL, &source.view, 0, &array,
                                                     check_status()));
  if (code == TFP_UNIMPLEMENTED) {
    status_clear(check_status());
  } else {
    MUST(code, "array_create");
    deallocate(device, NULL, array, tensor_bytes(&source));
  }
  tensor_clear(&source);
  return code == TFP_OK;
}

static void types_and_shapes(const void *driver) {
  const tfp_shape shapes[] = {
      {0}, {1, (int64_t[]){5}}, {2, (int64_t[]){3, 0}}, {3, (int64_t[]){2, 7, 33}}};
  for (int32_t i = 0; first_device(driver) != NULL && i < opened.count; i++) {
    int accepted = 0;
    /* A pattern is no valid bool. */
    for (tfp_dtype dtype = TFP_FLOAT; dtype <= TFP_UINT64; dtype++) {
      if (!dtype_is_plain(dtype) || dtype == TFP_BOOL || !accepts(&opened.devices[i], dtype)) {
        continue;
      }
      accepted++;
      for (size_t j = 0; j < 2 * COUNT_OF(shapes); j++) {
        check_doing("device %d, %s %s", i, dtype_name(dtype), shape_text(shapes[j / 2]).text);
        round_trip(&opened.devices[i], NULL, dtype, shapes[j / 2], j);
      }
    }
    EXPECT(accepted > 0, "array_create accepts no type on device %d", i);
  }
}

static void lets_go(const void *driver) {
  const struct device *device = first_device(driver);
  if (device == NULL) {
    return;
  }
  struct tensor source = {0};
  void *array = NULL;
  make_patterned(&source, TFP_FLOAT, big, 1);
  CALL(device, array_create, NULL, &source.view, 1, &array);
  deallocate(device, NULL, array, BIG);
  for (int waited = 0; !tensor_is_exclusive(&source) && waited < PATIENCE_MS; waited++) {
    usleep(1000);
  }
  EXPECT(tensor_is_exclusive(&source), "the source of an array is still kept after `deallocate`");
  EXPECT(has_pattern(&source, 1), "the source of an array was changed");
  tensor_clear(&source);
}

static void await(const struct device *device, void *event, uint64_t round) {
  if (round % 3 == 0) {
    check_doing("waiting with event_synchronize");
    CALL(device, event_synchronize, event);
    EXPECT(has_happened(device, event), "event_query gives 0 after event_synchronize");
  } else if (round % 3 == 1) {
    check_doing("waiting with event_query");
    while (!has_happened(device, event)) {
      usleep(100);
    }
  } else {
    check_doing("waiting for another stream, after stream_wait");
    void *other = new_stream(device);
    CALL(device, stream_wait, other, event);
    end_stream(device, other);
  }
}

static void events(const void *driver) {
  const struct device *device = device_with_streams(driver);
  if (device == NULL) {
    return;
  }
  void *stream = new_stream(device);
  for (uint64_t round = 0; round < 3 * (uint64_t)ROUNDS; round++) {
    struct tensor result = {0};
    void *array = new_array(device, stream, TFP_FLOAT, big, round, round % 2 == 0);
    /* An event may be destroyed before it happens. */
    end_event(device, record(device, stream));
    start_read(device, stream, array, TFP_FLOAT, big, &result);
    void *event = record(device, stream);
    await(device, event, round);
    EXPECT(has_pattern(&result, round),
           "an event happened before the work that was queued ahead of it");
    end_event(device, event);
    deallocate(device, stream, array, BIG);
    tensor_clear(&result);
  }
  end_stream(device, stream);
}

static void work_on_thread(void *unused, int thread) {
  (void)unused;
  const struct device *device = &opened.devices[thread % opened.count];
  void *stream = new_stream(device);
  for (uint64_t round = 0; round < ROUNDS; round++) {
    round_trip(device, stream, TFP_FLOAT, big, (uint64_t)thread * ROUNDS + round);
  }
  end_stream(device, stream);
}

static void threading(const void *driver) {
  if (first_device(driver) != NULL) {
    check_doing("calls from %d other threads, as its `threading` allows", CHECK_THREADS);
    check_threads(work_on_thread, NULL);
  }
}

void check_arrays(const char *group, const tfp_device_driver *driver) {
  static const struct named_check checks[] = {
      {"arrays", types_and_shapes},
      {"release", lets_go},
      {"events", events},
      {"threading", threading},
  };
  check_run_all(group, checks, COUNT_OF(checks), driver);
}
