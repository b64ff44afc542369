plugin_LTLIBRARIES += posix.la
posix_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
posix_la_LDFLAGS = $(PLUGIN_LDFLAGS)
posix_la_LIBADD = libsdk_files.la
posix_la_SOURCES = \
  %D%/paths.c \
  %D%/plugin.c \
  %D%/posix.h \
  %D%/reader.c \
  %D%/system.c \
  %D%/writer.c
