# Conveniences over include/tf_plugin/, linked into each bundled plugin that wants them.
noinst_LTLIBRARIES += libsdk.la
libsdk_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libsdk_la_SOURCES = \
  %D%/contraction.c %D%/contraction.h \
  %D%/convolution.c %D%/convolution.h \
  %D%/pooling.c %D%/pooling.h \
  %D%/window.c %D%/window.h \
  %D%/half.h \
  %D%/sdk.c %D%/sdk.h
