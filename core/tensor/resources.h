/* The named resources of a session. Safe from any thread. */
#ifndef CORE_TENSOR_RESOURCES_H
#define CORE_TENSOR_RESOURCES_H

#include "base/map.h"
#include "tensor/tensor.h"

#include <pthread.h>
#include <tf_plugin/kernel.h>

struct resources {
  pthread_mutex_t lock;
  struct map by_name;
};

void resources_init(struct resources *resources);
void resources_free(struct resources *resources);

/* Makes `handle` a scalar that refers to the device's variable of that name, which is created at
 * first mention and kept until the resources go. */
tfp_code resources_variable(struct resources *resources, const tfp_device *device,
                            const char *container, const char *name, struct tensor *handle,
                            tfp_status *status);

/* A reference to a plugin's object, as in tfp_call_services.shared_object. */
tfp_code resources_object(struct resources *resources, tfp_bytes name, tfp_object_maker make,
                          void *context, tfp_object **object, tfp_status *status);

/* Makes `handle` a scalar that takes over the reference to `object`. NULL stands for an object
 * that memory ran out for. */
tfp_code resource_handle(struct tensor *handle, tfp_object *object, tfp_status *status);

#endif
