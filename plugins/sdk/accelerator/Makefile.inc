# The kernels and patterns of a device with memory of its own: see launch.h.
noinst_LTLIBRARIES += libsdk_accelerator.la
libsdk_accelerator_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libsdk_accelerator_la_LIBADD = libsdk_ops.la
libsdk_accelerator_la_SOURCES = \
  %D%/elementwise.c \
  %D%/ending.c \
  %D%/ending.h \
  %D%/filters.c \
  %D%/filters.h \
  %D%/formulas.h \
  %D%/functions.cl \
  %D%/launch.h \
  %D%/lists.c \
  %D%/maps.c \
  %D%/maps.h \
  %D%/memory.h \
  %D%/moving.c \
  %D%/norms.c \
  %D%/parameters.h \
  %D%/pool.c \
  %D%/products.c \
  %D%/recipe.c \
  %D%/recipe.h \
  %D%/reductions.c \
  %D%/staging.c \
  %D%/tables.c \
  %D%/windows.c
