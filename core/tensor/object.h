/* Counted objects: the elements of resource and variant tensors. See tfp_tensor_services. */
#ifndef CORE_TENSOR_OBJECT_H
#define CORE_TENSOR_OBJECT_H

#include <tf_plugin/tensor.h>

tfp_object *object_create(const tfp_object_type *type, void *payload);
tfp_object *object_ref(tfp_object *object);
void object_unref(tfp_object *object);
void *object_payload(const tfp_object *object, const char *type_name);
int32_t object_is_shared(const tfp_object *object);

#endif
