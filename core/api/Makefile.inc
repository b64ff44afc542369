# Clients' arrays of TF_Output and of TF_Tensor pointers are read in place as the core's own types.
libcore_la_CFLAGS = $(AM_CFLAGS) -fno-strict-aliasing

api_generated = %D%/options.pb-c.c %D%/options.pb-c.h
EXTRA_DIST += %D%/options.proto
BUILT_SOURCES += $(api_generated)
CLEANFILES += $(api_generated)
nodist_libcore_la_SOURCES += $(api_generated)

libcore_la_SOURCES += \
  %D%/attributes.c \
  %D%/buffer.c \
  %D%/config.c %D%/list.c %D%/list.h \
  %D%/constant.c \
  %D%/custom_device.c \
  %D%/description.c \
  %D%/devices.c \
  %D%/dlpack.c \
  %D%/eager.h %D%/eager_attributes.c %D%/eager_cancellation.c %D%/eager_cluster.c \
  %D%/eager_context.c %D%/eager_executor.c %D%/eager_handle.c %D%/eager_op.c \
  %D%/eager_wrappers.c \
  %D%/function.c \
  %D%/graph.c \
  %D%/grappler.c \
  %D%/import.c \
  %D%/internal.h \
  %D%/inventory.c \
  %D%/kernel.h %D%/kernel_builder.c %D%/kernel_construction.c %D%/kernel_context.c \
  %D%/kernel_surroundings.c %D%/kernel_variables.c %D%/kernel_variants.c \
  %D%/library.c \
  %D%/model.c %D%/model.h %D%/model_ops.c %D%/model_run.c \
  %D%/model_explain.c %D%/model_profile.c %D%/steps.c %D%/steps.h \
  %D%/op_definition.c \
  %D%/operation.c \
  %D%/options.c \
  %D%/saved_model.c \
  %D%/session.c \
  %D%/shape_inference.c \
  %D%/status.c \
  %D%/tensor.c \
  %D%/tstring.c \
  %D%/version.c
