if WITH_GZIP
plugin_LTLIBRARIES += gzip.la
gzip_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(GZIP_CFLAGS)
gzip_la_LDFLAGS = $(PLUGIN_LDFLAGS)
gzip_la_LIBADD = libsdk_files.la $(GZIP_LIBS)
gzip_la_SOURCES = \
  %D%/gzip.h \
  %D%/plugin.c \
  %D%/reader.c \
  %D%/writer.c
endif
