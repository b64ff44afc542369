# Conveniences over include/tf_plugin/, linked into each bundled plugin that wants them.
noinst_LTLIBRARIES += libsdk.la
libsdk_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libsdk_la_SOURCES = \
  %D%/sdk.c %D%/sdk.h
