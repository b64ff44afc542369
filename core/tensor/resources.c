#include "tensor/resources.h"

#include "base/text.h"
#include "tensor/object.h"
#include "tensor/variable.h"

#include <stdlib.h>
#include <string.h>

void resources_init(struct resources *resources) {
  pthread_mutex_init(&resources->lock, NULL);
  resources->by_name = (struct map){0};
}

void resources_free(struct resources *resources) {
  for (size_t i = 0; i < resources->by_name.capacity; i++) {
    struct map_entry *entry = &resources->by_name.entries[i];
    object_unref(entry->value);
    free((char *)entry->key);
  }
  map_free(&resources->by_name);
  pthread_mutex_destroy(&resources->lock);
}

tfp_code resource_handle(struct tensor *handle, tfp_object *object, tfp_status *status) {
  if (object == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = tensor_create(handle, TFP_RESOURCE, (tfp_shape){0}, status);
  if (code != TFP_OK) {
    object_unref(object);
    return code;
  }
  *(tfp_object **)handle->view.data = object;
  return TFP_OK;
}

/* On success the table has taken the key. */
static tfp_object *add_variable(struct resources *resources, struct text *key, const char *name) {
  tfp_object *object = variable_create(name);
  if (object == NULL || !map_put(&resources->by_name, key->data, key->size, object)) {
    object_unref(object);
    return NULL;
  }
  *key = (struct text){0};
  return object;
}

tfp_code resources_variable(struct resources *resources, const tfp_device *device,
                            const char *container, const char *name, struct tensor *handle,
                            tfp_status *status) {
  struct text key = {0};
  text_append(&key, &device, sizeof device);
  text_append(&key, container, strlen(container) + 1);
  text_append(&key, name, strlen(name));
  tfp_object *object = NULL;
  if (!key.failed) {
    pthread_mutex_lock(&resources->lock);
    object = map_find(&resources->by_name, key.data, key.size);
    object = object_ref(object != NULL ? object : add_variable(resources, &key, name));
    pthread_mutex_unlock(&resources->lock);
  }
  text_free(&key);
  return resource_handle(handle, object, status);
}
