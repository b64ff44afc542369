plugin_LTLIBRARIES += ram.la
ram_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
ram_la_LDFLAGS = $(PLUGIN_LDFLAGS)
ram_la_LIBADD = libsdk_files.la
ram_la_SOURCES = \
  %D%/contents.c \
  %D%/contents.h \
  %D%/ram.c
