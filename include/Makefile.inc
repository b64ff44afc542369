pluginincludedir = $(includedir)/tf_plugin
plugininclude_HEADERS = \
  %D%/tf_plugin/attr.h \
  %D%/tf_plugin/base.h \
  %D%/tf_plugin/device.h \
  %D%/tf_plugin/filesystem.h \
  %D%/tf_plugin/fusion.h \
  %D%/tf_plugin/host.h \
  %D%/tf_plugin/kernel.h \
  %D%/tf_plugin/pass.h \
  %D%/tf_plugin/plugin.h \
  %D%/tf_plugin/tensor.h \
  %D%/tf_plugin/variable.h \
  %D%/tf_plugin/wrapper.h

clientincludedir = $(includedir)/tfplug/tensorflow/c
clientinclude_HEADERS = \
  %D%/tensorflow/c/c_api.h \
  %D%/tensorflow/c/c_api_experimental.h \
  %D%/tensorflow/c/c_api_macros.h \
  %D%/tensorflow/c/tf_attrtype.h \
  %D%/tensorflow/c/tf_buffer.h \
  %D%/tensorflow/c/tf_datatype.h \
  %D%/tensorflow/c/tf_status.h \
  %D%/tensorflow/c/tf_tensor.h \
  %D%/tensorflow/c/tf_tstring.h
eagerincludedir = $(clientincludedir)/eager
eagerinclude_HEADERS = \
  %D%/tensorflow/c/eager/c_api.h \
  %D%/tensorflow/c/eager/c_api_experimental.h \
  %D%/tensorflow/c/eager/dlpack.h
platformincludedir = $(includedir)/tfplug/tensorflow/core/platform
platforminclude_HEADERS = %D%/tensorflow/core/platform/ctstring.h

pkginclude_HEADERS = %D%/tfplug.h %D%/tfplug_config.h %D%/tfplug_steps.h
