plugin_LTLIBRARIES += gradients.la
gradients_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
gradients_la_LDFLAGS = $(PLUGIN_LDFLAGS)
gradients_la_LIBADD = libsdk.la -lm
gradients_la_SOURCES = \
  %D%/activations.c \
  %D%/all_reduce.c \
  %D%/binary.c \
  %D%/channels.c \
  %D%/conversions.c \
  %D%/fourier.c \
  %D%/gather.c \
  %D%/host_arithmetic.c \
  %D%/images.c \
  %D%/layout.c \
  %D%/lists.c \
  %D%/matrices.c \
  %D%/plugin.c \
  %D%/products.c \
  %D%/quantization.c \
  %D%/reductions.c \
  %D%/rule.c %D%/rule.h \
  %D%/segments.c \
  %D%/shapes.c %D%/shapes.h \
  %D%/slices.c \
  %D%/softmax.c \
  %D%/terms.c %D%/terms.h \
  %D%/tuples.c %D%/tuples.h \
  %D%/unary.c \
  %D%/windows.c
