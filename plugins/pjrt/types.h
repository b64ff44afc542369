/* The numbers that PJRT and XLA give to element types. */
#ifndef PLUGINS_PJRT_TYPES_H
#define PLUGINS_PJRT_TYPES_H

#include "sdk/sdk.h"

struct element_type {
  tfp_dtype dtype;
  int in_buffers; /* PJRT_Buffer_Type */
  int in_shapes;  /* XLA's PrimitiveType */
};

/* UNIMPLEMENTED if the other side has no such type. */
tfp_code type_from_dtype(tfp_dtype dtype, const struct element_type **type, tfp_status *status);
tfp_code type_from_buffer(int in_buffers, const struct element_type **type, tfp_status *status);

#endif
