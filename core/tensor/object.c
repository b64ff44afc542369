#include "tensor/object.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct tfp_object {
  atomic_int references;
  const tfp_object_type *type;
  void *payload;
  tfp_object *next_to_destroy;
};

tfp_object *object_create(const tfp_object_type *type, void *payload) {
  tfp_object *object = malloc(sizeof *object);
  if (object == NULL) {
    type->destroy(payload);
    return NULL;
  }
  *object = (tfp_object){.references = 1, .type = type, .payload = payload};
  return object;
}

tfp_object *object_ref(tfp_object *object) {
  if (object != NULL) {
    atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
  }
  return object;
}

/* Objects can hold objects to any depth, so those that die during a destruction wait in a list
 * and not on the stack. */
static void destroy(tfp_object *object) {
  static _Thread_local tfp_object *waiting;
  static _Thread_local bool destroying;
  object->next_to_destroy = waiting;
  waiting = object;
  if (destroying) {
    return;
  }
  destroying = true;
  while (waiting != NULL) {
    tfp_object *doomed = waiting;
    waiting = doomed->next_to_destroy;
    doomed->type->destroy(doomed->payload);
    free(doomed);
  }
  destroying = false;
}

void object_unref(tfp_object *object) {
  if (object != NULL &&
      atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) == 1) {
    destroy(object);
  }
}

void *object_payload(const tfp_object *object, const char *type_name) {
  if (object == NULL) {
    return NULL;
  }
  const char *name = object->type->name;
  return name == type_name || strcmp(name, type_name) == 0 ? object->payload : NULL;
}

int32_t object_is_shared(const tfp_object *object) {
  return atomic_load_explicit(&object->references, memory_order_acquire) > 1;
}
