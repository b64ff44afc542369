if WITH_ARCHIVE
plugin_LTLIBRARIES += archive.la
archive_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(ARCHIVE_CFLAGS)
archive_la_LDFLAGS = $(PLUGIN_LDFLAGS)
archive_la_LIBADD = libsdk_files.la $(ARCHIVE_LIBS)
archive_la_SOURCES = \
  %D%/cache.c \
  %D%/cache.h \
  %D%/index.c \
  %D%/index.h \
  %D%/plugin.c \
  %D%/source.c \
  %D%/source.h
endif
