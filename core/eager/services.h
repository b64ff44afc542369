/* Handles and operations as wrapper plugins see them. */
#ifndef CORE_EAGER_SERVICES_H
#define CORE_EAGER_SERVICES_H

#include <tf_plugin/wrapper.h>

extern const tfp_handle_services handle_services;

#endif
