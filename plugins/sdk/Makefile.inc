# Conveniences over include/tf_plugin/, linked into each bundled plugin that wants them.
noinst_LTLIBRARIES += libsdk.la
libsdk_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libsdk_la_SOURCES = \
  %D%/arguments.c %D%/arguments.h \
  %D%/batches.c %D%/batches.h \
  %D%/contraction.c %D%/contraction.h \
  %D%/convolution.c %D%/convolution.h \
  %D%/pooling.c %D%/pooling.h \
  %D%/window.c %D%/window.h \
  %D%/half.h \
  %D%/numbers.c %D%/numbers.h \
  %D%/sdk.c %D%/sdk.h

# For a plugin that is nothing but rows of ops.
noinst_LTLIBRARIES += libsdk_rows.la
libsdk_rows_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libsdk_rows_la_LIBADD = libsdk.la -lm
libsdk_rows_la_SOURCES = %D%/rows.c %D%/rows.h

include plugins/sdk/strings/Makefile.inc

# For filesystems.
noinst_LTLIBRARIES += libsdk_files.la
libsdk_files_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libsdk_files_la_LIBADD = libsdk.la
libsdk_files_la_SOURCES = %D%/files.c %D%/files.h %D%/tree.c %D%/tree.h
