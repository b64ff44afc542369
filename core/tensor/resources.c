#include "tensor/resources.h"

#include "base/forks.h"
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

/* Needs the lock. On success the table has taken the key. */
static tfp_code add_object(struct resources *resources, struct text *key, tfp_object_maker make,
                           void *context, tfp_object **object, tfp_status *status) {
  if (!map_reserve(&resources->by_name, 1)) {
    return status_no_memory(status);
  }
  TRY(make(context, object, status));
  map_put(&resources->by_name, key->data, key->size, *object);
  *key = (struct text){0};
  return TFP_OK;
}

/* Frees the key. */
static tfp_code find_or_make(struct resources *resources, struct text *key, tfp_object_maker make,
                             void *context, tfp_object **object, tfp_status *status) {
  if (key->failed) {
    text_free(key);
    return status_no_memory(status);
  }
  mutex_lock(&resources->lock);
  tfp_object *found = map_find(&resources->by_name, key->data, key->size);
  tfp_code code =
      found != NULL ? TFP_OK : add_object(resources, key, make, context, &found, status);
  *object = code == TFP_OK ? object_ref(found) : NULL;
  mutex_unlock(&resources->lock);
  text_free(key);
  return code;
}

tfp_code resources_object(struct resources *resources, tfp_bytes name, tfp_object_maker make,
                          void *context, tfp_object **object, tfp_status *status) {
  /* A variable's key starts with its device. */
  const tfp_device *no_device = NULL;
  struct text key = {0};
  text_append(&key, &no_device, sizeof no_device);
  text_append(&key, name.data, name.size);
  return find_or_make(resources, &key, make, context, object, status);
}

static tfp_code make_variable(void *name, tfp_object **object, tfp_status *status) {
  *object = variable_create(name);
  return *object == NULL ? status_no_memory(status) : TFP_OK;
}

tfp_code resources_variable(struct resources *resources, const tfp_device *device,
                            const char *container, const char *name, struct tensor *handle,
                            tfp_status *status) {
  struct text key = {0};
  text_append(&key, &device, sizeof device);
  text_append(&key, container, strlen(container) + 1);
  text_append(&key, name, strlen(name));
  tfp_object *object = NULL;
  TRY(find_or_make(resources, &key, make_variable, (void *)name, &object, status));
  return resource_handle(handle, object, status);
}
