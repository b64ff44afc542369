plugin_LTLIBRARIES += io.la
io_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
io_la_LDFLAGS = $(PLUGIN_LDFLAGS)
io_la_LIBADD = libsdk_strings.la
io_la_SOURCES = \
  %D%/files.c \
  %D%/plugin.c \
  %D%/print.c \
  %D%/writing.c %D%/writing.h
