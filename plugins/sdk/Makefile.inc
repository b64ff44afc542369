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
  %D%/sdk.c %D%/sdk.h \
  %D%/signals.h \
  %D%/threads.c %D%/threads.h

# What the kernels and patterns of an op share on every device.
noinst_LTLIBRARIES += libsdk_ops.la
libsdk_ops_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libsdk_ops_la_LIBADD = libsdk.la -lm
libsdk_ops_la_SOURCES = \
  %D%/activations.h \
  %D%/axes.c %D%/axes.h \
  %D%/batch_norm.c %D%/batch_norm.h \
  %D%/fused_ops.c %D%/fused_ops.h \
  %D%/lists/list.c %D%/lists/list.h \
  %D%/lists/runs.c %D%/lists/runs.h \
  %D%/movers/fill.c \
  %D%/movers/join.c \
  %D%/movers/mover.c \
  %D%/movers/mover.h \
  %D%/movers/ops.h \
  %D%/movers/pad.c \
  %D%/movers/permute.c \
  %D%/movers/region.c \
  %D%/movers/region.h \
  %D%/movers/reshape.c \
  %D%/movers/slice.c \
  %D%/patterns/activations.c \
  %D%/patterns/batch_norm.c \
  %D%/patterns/functions.h \
  %D%/patterns/fused.c \
  %D%/patterns/fused.h \
  %D%/patterns/layer_norm.c \
  %D%/patterns/pattern.c \
  %D%/patterns/pattern.h \
  %D%/patterns/stages.h \
  %D%/patterns/tail.c \
  %D%/patterns/tail.h

include plugins/sdk/accelerator/Makefile.inc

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
