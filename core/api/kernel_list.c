/* Which kernels there are: as a KernelList, and for one op with given types. */
#include "api/internal.h"
#include "exec/builtin.h"
#include "graph/attr_proto.h"
#include "host/host.h"
#include "loader/registry.h"
#include "op/kernel.h"
#include "tensor/device_name.h"

#include <stdlib.h>
#include <tensorflow/c/c_api_experimental.h>

enum { LIST_KERNEL = 1, CONSTRAINT_NAME = 1, CONSTRAINT_ALLOWED = 2 };
enum {
  KERNEL_OP = 1,
  KERNEL_DEVICE_TYPE = 2,
  KERNEL_CONSTRAINT = 3,
  KERNEL_HOST_ARGUMENT = 4,
  KERNEL_PRIORITY = 6
};
enum { MASK_BITS = 64 };

static void put_host_arguments(const tfp_kernel *table, const struct arg_def *args, int32_t count,
                               uint64_t mask, struct text *out) {
  for (int32_t i = 0; i < count; i++) {
    if ((i < MASK_BITS && (mask >> i & 1) != 0) || kernel_names_host_argument(table, &args[i])) {
      wire_put_string(out, KERNEL_HOST_ARGUMENT, args[i].name);
    }
  }
}

static void put_kernel(const struct op_def *def, const tfp_kernel *table, int64_t dtype,
                       struct text *out) {
  size_t kernel = wire_begin(out, LIST_KERNEL);
  wire_put_string(out, KERNEL_OP, def->name);
  wire_put_string(out, KERNEL_DEVICE_TYPE, table->device_type);
  if (dtype != TFP_NO_TYPE) {
    size_t constraint = wire_begin(out, KERNEL_CONSTRAINT);
    wire_put_string(out, CONSTRAINT_NAME, table->type_attr);
    size_t allowed = wire_begin(out, CONSTRAINT_ALLOWED);
    attr_encode(&(struct attr){{TFP_ATTR_SIZE, "", TFP_ATTR_TYPE, 1, 1, .ints = &dtype}}, out);
    wire_end(out, allowed);
    wire_end(out, constraint);
  }
  put_host_arguments(table, def->inputs, def->input_count, table->host_inputs, out);
  put_host_arguments(table, def->outputs, def->output_count, table->host_outputs, out);
  wire_put_unless_zero(out, KERNEL_PRIORITY, table->priority);
  wire_end(out, kernel);
}

/* An op that the compiler runs by itself counts as having a kernel for the CPU. */
static tfp_code kernels_of(const struct op_def *def, const tfp_kernel *const **tables,
                           size_t *count, tfp_status *status) {
  static const tfp_kernel compiled = {.device_type = HOST_DEVICE_TYPE};
  static const tfp_kernel *const only_compiled[] = {&compiled};
  TRY(registry_kernels(def->name, tables, count, status));
  if (*count == 0 && role_of(def) != ROLE_KERNEL) {
    *tables = only_compiled;
    *count = 1;
  }
  return TFP_OK;
}

/* As in TensorFlow, there is one for each type. */
static tfp_code put_kernels(const char *op, struct text *out, tfp_status *status) {
  const struct op_def *def;
  const tfp_kernel *const *tables;
  size_t count;
  TRY(op_def_find(op, &def, status));
  TRY(kernels_of(def, &tables, &count, status));
  for (size_t i = 0; i < count && (op[0] != '_' || (def->flags & TFP_OP_PUBLIC) != 0); i++) {
    if (tables[i]->types == 0) {
      put_kernel(def, tables[i], TFP_NO_TYPE, out);
    }
    for (tfp_dtype dtype = 1; dtype < MASK_BITS; dtype++) {
      if ((tables[i]->types & TFP_TYPE_BIT(dtype)) != 0 && dtype_size(dtype) > 0) {
        put_kernel(def, tables[i], dtype, out);
      }
    }
  }
  return TFP_OK;
}

static tfp_code put_all_kernels(struct text *out, tfp_status *status) {
  const tfp_op *const *ops;
  size_t count;
  TRY(registry_ops(&ops, &count, status));
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || strcmp(ops[i]->name, ops[i - 1]->name) != 0) {
      TRY(put_kernels(ops[i]->name, out, status));
    }
  }
  return TFP_OK;
}

static TF_Buffer *list_unless_failed(struct text *list, tfp_status *status) {
  TF_Buffer *buffer = status->code == TFP_OK ? api_new_buffer(list, status) : NULL;
  text_free(list);
  return buffer;
}

TF_Buffer *TF_GetAllRegisteredKernels(TF_Status *status) {
  tfp_status *own = api_status(status);
  struct text list = {0};
  if (host_start(own) == TFP_OK) {
    put_all_kernels(&list, own);
  }
  return list_unless_failed(&list, own);
}

TF_Buffer *TF_GetRegisteredKernelsForOp(const char *op, TF_Status *status) {
  tfp_status *own = api_status(status);
  struct text list = {0};
  if (host_start(own) == TFP_OK && put_kernels(op, &list, own) == TFP_NOT_FOUND) {
    status_clear(own);
  }
  return list_unless_failed(&list, own);
}

struct TF_AttrBuilder {
  struct arena arena;
  const char *op;
  tfp_attrs attrs;
  tfp_status failure;
};

TF_AttrBuilder *TF_NewAttrBuilder(const char *op) {
  TF_AttrBuilder *builder = calloc(1, sizeof *builder);
  if (builder == NULL) {
    return NULL;
  }
  builder->attrs.arena = &builder->arena;
  builder->op = arena_string(&builder->arena, op, strlen(op));
  if (builder->op == NULL) {
    status_no_memory(&builder->failure);
  }
  return builder;
}

void TF_DeleteAttrBuilder(TF_AttrBuilder *builder) {
  if (builder != NULL) {
    status_clear(&builder->failure);
    arena_free(&builder->arena);
    free(builder);
  }
}

void TF_AttrBuilderSetType(TF_AttrBuilder *builder, const char *name, TF_DataType value) {
  attrs_set_int(&builder->attrs, name, TFP_ATTR_TYPE, value, &builder->failure);
}

void TF_AttrBuilderSetTypeList(TF_AttrBuilder *builder, const char *name, const TF_DataType *values,
                               int num_values) {
  int64_t *wide = arena_zeroed(&builder->arena, num_values < 0 ? 0 : num_values, sizeof *wide);
  if (wide == NULL) {
    status_no_memory(&builder->failure);
    return;
  }
  for (int i = 0; i < num_values; i++) {
    wide[i] = values[i];
  }
  const tfp_attr list = {TFP_ATTR_SIZE, name, TFP_ATTR_TYPE, 1, num_values, .ints = wide};
  attrs_set(&builder->attrs, &list, &builder->failure);
}

static tfp_code check_can_run(TF_AttrBuilder *builder, const char *device_type,
                              tfp_status *status) {
  const struct op_def *def;
  const tfp_kernel *const *tables;
  size_t count;
  TRY(builder->failure.code == TFP_OK ? host_start(status)
                                      : status_copy(status, &builder->failure));
  TRY(op_def_find(builder->op, &def, status));
  TRY(kernels_of(def, &tables, &count, status));
  /* Only types can be set, so a kernel's further test applies only if the rest have defaults. */
  bool is_settled = attrs_settle(&builder->attrs, def, status) == TFP_OK;
  status_clear(status);
  for (size_t i = 0; i < count; i++) {
    tfp_kernel table = *tables[i];
    table.fits = is_settled ? table.fits : NULL;
    if (kernel_fits(&table, &builder->attrs, device_type)) {
      return TFP_OK;
    }
  }
  return kernel_explain_absence(&(struct op_use){def, &builder->attrs}, device_type, status);
}

void TF_AttrBuilderCheckCanRunOnDevice(TF_AttrBuilder *builder, const char *device_type,
                                       TF_Status *status) {
  check_can_run(builder, device_type, api_status(status));
}
