/* kernels.h: registering a kernel. */
#include "api/kernel.h"
#include "foreign/tables.h"
#include "graph/attr_proto.h"

#include <stdlib.h>

enum {
  KERNEL_DEF_OP = 1,
  KERNEL_DEF_DEVICE_TYPE = 2,
  KERNEL_DEF_CONSTRAINT = 3,
  KERNEL_DEF_HOST_MEMORY_ARG = 4,
  KERNEL_DEF_LABEL = 5,
  KERNEL_DEF_PRIORITY = 6
};

static const char *keep(TF_KernelBuilder *builder, tfp_bytes text) {
  const char *kept = arena_string(&builder->arena, text.data, text.size);
  builder->ran_out_of_memory |= kept == NULL;
  return kept;
}

TF_KernelBuilder *TF_NewKernelBuilder(const char *op_name, const char *device_type,
                                      void *(*create)(TF_OpKernelConstruction *),
                                      void (*compute)(void *, TF_OpKernelContext *),
                                      void (*destroy)(void *)) {
  TF_KernelBuilder *builder = malloc(sizeof *builder);
  if (builder != NULL) {
    *builder = (TF_KernelBuilder){.create = create, .compute = compute, .destroy = destroy};
    builder->table.op = keep(builder, bytes_of(op_name));
    builder->table.device_type = keep(builder, bytes_of(device_type));
  }
  return builder;
}

TF_KernelBuilder *TF_NewAsyncKernelBuilder(const char *op_name, const char *device_type,
                                           void *(*create)(TF_OpKernelConstruction *),
                                           void (*compute)(void *, TF_OpKernelContext *,
                                                           TF_AsyncOpKernelDoneCallback *done),
                                           void (*destroy)(void *)) {
  TF_KernelBuilder *builder = TF_NewKernelBuilder(op_name, device_type, create, NULL, destroy);
  if (builder != NULL) {
    builder->compute_async = compute;
  }
  return builder;
}

static void constrain(TF_KernelBuilder *builder, tfp_bytes attr, uint64_t types) {
  struct type_constraint constraint = {keep(builder, attr), types};
  builder->ran_out_of_memory |= !ARRAY_PUSH(&builder->constraints, constraint);
}

static uint64_t type_bit(int64_t dtype) {
  return dtype > 0 && dtype < 64 ? TFP_TYPE_BIT(dtype) : 0;
}

void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder *builder, const char *attr_name,
                                     TF_DataType type, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (type_bit(type) == 0) {
    status_format(own, TFP_UNIMPLEMENTED, "%d is no type", type);
  }
  constrain(builder, bytes_of(attr_name), type_bit(type));
}

static void add_host_argument(TF_KernelBuilder *builder, tfp_bytes name) {
  const char *kept = keep(builder, name);
  builder->ran_out_of_memory |= !ARRAY_PUSH(&builder->host_arguments, kept);
}

void TF_KernelBuilder_HostMemory(TF_KernelBuilder *builder, const char *arg_name) {
  add_host_argument(builder, bytes_of(arg_name));
}

void TF_KernelBuilder_Priority(TF_KernelBuilder *builder, int32_t priority) {
  builder->table.priority = priority;
}

void TF_KernelBuilder_Label(TF_KernelBuilder *builder, const char *label) {
  builder->label = keep(builder, bytes_of(label));
}

void TF_RegisterKernelBuilder(const char *kernel_name, TF_KernelBuilder *builder,
                              TF_Status *status) {
  (void)kernel_name;
  foreign_kernel_register(builder, api_status(status));
}

/* An AttrConstraint has the fields of an entry of a map of attributes. */
static tfp_code read_constraint(TF_KernelBuilder *builder, tfp_bytes message, tfp_status *status) {
  tfp_attrs owner = {.arena = &builder->arena};
  struct attr_decoder decoder = {&owner};
  const struct attr *allowed = NULL;
  tfp_code code = attr_decode_entry(&decoder, message, &allowed, status);
  if (code == TFP_OK) {
    uint64_t types = 0;
    for (int32_t i = 0; allowed->view.kind == TFP_ATTR_TYPE && i < allowed->view.count; i++) {
      types |= type_bit(allowed->view.ints[i]);
    }
    constrain(builder, bytes_of(allowed->view.name), types);
  }
  attr_decoder_free(&decoder);
  attrs_free(&owner);
  return code;
}

static tfp_code read_kernel_def(TF_KernelBuilder *builder, tfp_bytes message, tfp_status *status) {
  builder->table = (tfp_kernel){0};
  builder->constraints.count = 0;
  builder->host_arguments.count = 0;
  builder->label = NULL;
  struct wire wire = wire_open(message);
  for (struct wire_field field; wire_next(&wire, &field);) {
    switch (field.number) {
    case KERNEL_DEF_OP:
      builder->table.op = keep(builder, field.bytes);
      break;
    case KERNEL_DEF_DEVICE_TYPE:
      builder->table.device_type = keep(builder, field.bytes);
      break;
    case KERNEL_DEF_CONSTRAINT:
      TRY(read_constraint(builder, field.bytes, status));
      break;
    case KERNEL_DEF_HOST_MEMORY_ARG:
      add_host_argument(builder, field.bytes);
      break;
    case KERNEL_DEF_LABEL:
      builder->label = keep(builder, field.bytes);
      break;
    case KERNEL_DEF_PRIORITY:
      builder->table.priority = (int32_t)field.value;
      break;
    default:
      break;
    }
  }
  return wire_check(&wire, "KernelDef", status);
}

void TF_RegisterKernelBuilderWithKernelDef(const char *kernel_def, const char *kernel_name,
                                           TF_KernelBuilder *builder, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (kernel_def == NULL || read_kernel_def(builder, bytes_of(kernel_def), own) == TFP_OK) {
    TF_RegisterKernelBuilder(kernel_name, builder, status);
  } else {
    foreign_note_failure(own);
    foreign_kernel_destroy(builder);
  }
}

void TF_DeleteKernelBuilder(TF_KernelBuilder *builder) {
  if (builder != NULL) {
    foreign_kernel_destroy(builder);
  }
}
