pluginincludedir = $(includedir)/tf_plugin
plugininclude_HEADERS = \
  %D%/tf_plugin/attr.h \
  %D%/tf_plugin/base.h \
  %D%/tf_plugin/device.h \
  %D%/tf_plugin/filesystem.h \
  %D%/tf_plugin/fusion.h \
  %D%/tf_plugin/host.h \
  %D%/tf_plugin/kernel.h \
  %D%/tf_plugin/plugin.h \
  %D%/tf_plugin/tensor.h \
  %D%/tf_plugin/variable.h
