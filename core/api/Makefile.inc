api_generated = %D%/options.pb-c.c %D%/options.pb-c.h
EXTRA_DIST += %D%/options.proto
BUILT_SOURCES += $(api_generated)
CLEANFILES += $(api_generated)
nodist_libcore_la_SOURCES += $(api_generated)

libcore_la_SOURCES += \
  %D%/abstract.c \
  %D%/all_reduce.c \
  %D%/api_def_map.c \
  %D%/attributes.c \
  %D%/buffer.c \
  %D%/checkpoint_reader.c \
  %D%/config.c \
  %D%/constant.c \
  %D%/custom_device.c \
  %D%/debug_text.c \
  %D%/description.c \
  %D%/devices.c \
  %D%/dlpack.c \
  %D%/eager.h \
  %D%/eager_attributes.c \
  %D%/eager_cancellation.c \
  %D%/eager_context.c \
  %D%/eager_executor.c \
  %D%/eager_handle.c \
  %D%/eager_op.c \
  %D%/eager_shapes.c \
  %D%/eager_wrappers.c \
  %D%/files.c \
  %D%/function.c \
  %D%/gradients.c \
  %D%/graph.c \
  %D%/graph_edit.c \
  %D%/grappler.c \
  %D%/import.c \
  %D%/inert.c \
  %D%/internal.h \
  %D%/inventory.c \
  %D%/kernel.h \
  %D%/kernel_builder.c \
  %D%/kernel_construction.c \
  %D%/kernel_context.c \
  %D%/kernel_list.c \
  %D%/kernel_surroundings.c \
  %D%/kernel_variables.c \
  %D%/kernel_variants.c \
  %D%/library.c \
  %D%/list.c %D%/list.h \
  %D%/metric.c %D%/metric.h \
  %D%/model.c %D%/model.h \
  %D%/model_explain.c \
  %D%/model_ops.c \
  %D%/model_profile.c \
  %D%/model_run.c \
  %D%/model_training.c \
  %D%/monitoring.c \
  %D%/named_session.c \
  %D%/native.c \
  %D%/op_definition.c \
  %D%/operation.c \
  %D%/options.c \
  %D%/process.c \
  %D%/ranks.c \
  %D%/refused.c \
  %D%/run_metadata.c \
  %D%/saved_model.c \
  %D%/session.c \
  %D%/shape_inference.c \
  %D%/status.c \
  %D%/steps.c %D%/steps.h \
  %D%/tape.c \
  %D%/tape_custom.c \
  %D%/tensor.c \
  %D%/tstring.c \
  %D%/version.c \
  %D%/while_loop.c
