plugin_LTLIBRARIES += parallel.la
parallel_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
parallel_la_LDFLAGS = $(PLUGIN_LDFLAGS)
parallel_la_LIBADD = libsdk.la
parallel_la_SOURCES = \
  %D%/crew.c %D%/crew.h \
  %D%/device.h \
  %D%/execute.c \
  %D%/packing.c \
  %D%/plugin.c \
  %D%/value.c %D%/value.h
