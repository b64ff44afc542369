pluginincludedir = $(includedir)/tf_plugin
plugininclude_HEADERS = \
  %D%/tf_plugin/attr.h \
  %D%/tf_plugin/base.h \
  %D%/tf_plugin/device.h \
  %D%/tf_plugin/filesystem.h \
  %D%/tf_plugin/fusion.h \
  %D%/tf_plugin/gradient.h \
  %D%/tf_plugin/host.h \
  %D%/tf_plugin/kernel.h \
  %D%/tf_plugin/pass.h \
  %D%/tf_plugin/plugin.h \
  %D%/tf_plugin/tensor.h \
  %D%/tf_plugin/transport.h \
  %D%/tf_plugin/variable.h \
  %D%/tf_plugin/wrapper.h

clientincludedir = $(includedir)/tfplug/tensorflow/c
clientinclude_HEADERS = \
  %D%/tensorflow/c/c_api.h \
  %D%/tensorflow/c/c_api_experimental.h \
  %D%/tensorflow/c/c_api_macros.h \
  %D%/tensorflow/c/env.h \
  %D%/tensorflow/c/kernels.h \
  %D%/tensorflow/c/kernels_experimental.h \
  %D%/tensorflow/c/logging.h \
  %D%/tensorflow/c/ops.h \
  %D%/tensorflow/c/tf_attrtype.h \
  %D%/tensorflow/c/tf_buffer.h \
  %D%/tensorflow/c/tf_datatype.h \
  %D%/tensorflow/c/tf_file_statistics.h \
  %D%/tensorflow/c/tf_status.h \
  %D%/tensorflow/c/tf_tensor.h \
  %D%/tensorflow/c/tf_tstring.h
eagerincludedir = $(clientincludedir)/eager
eagerinclude_HEADERS = \
  %D%/tensorflow/c/eager/c_api.h \
  %D%/tensorflow/c/eager/c_api_experimental.h \
  %D%/tensorflow/c/eager/c_api_unified_experimental.h \
  %D%/tensorflow/c/eager/dlpack.h
filesystemincludedir = $(clientincludedir)/experimental/filesystem
filesysteminclude_HEADERS = %D%/tensorflow/c/experimental/filesystem/filesystem_interface.h
grapplerincludedir = $(clientincludedir)/experimental/grappler
grapplerinclude_HEADERS = %D%/tensorflow/c/experimental/grappler/grappler.h
streamincludedir = $(clientincludedir)/experimental/stream_executor
streaminclude_HEADERS = %D%/tensorflow/c/experimental/stream_executor/stream_executor.h
rendezvous_folder = tensorflow/core/common_runtime/next_pluggable_device/c
rendezvousincludedir = $(includedir)/tfplug/$(rendezvous_folder)
rendezvousinclude_HEADERS = %D%/$(rendezvous_folder)/tf_rendezvous_c_api.h
platformincludedir = $(includedir)/tfplug/tensorflow/core/platform
platforminclude_HEADERS = %D%/tensorflow/core/platform/ctstring.h

pkginclude_HEADERS = %D%/tfplug.h %D%/tfplug_config.h %D%/tfplug_files.h %D%/tfplug_steps.h \
  %D%/tfplug_tape.h
