/* Tensors and variables as plugins see them. */
#ifndef CORE_TENSOR_SERVICES_H
#define CORE_TENSOR_SERVICES_H

#include <tf_plugin/variable.h>

extern const tfp_tensor_services tensor_services;
extern const tfp_variable_services variable_services;

#endif
