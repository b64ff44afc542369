if WITH_RECORDS
plugin_LTLIBRARIES += records.la
records_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(RECORDS_CFLAGS)
records_la_LDFLAGS = $(PLUGIN_LDFLAGS)
records_la_LIBADD = libsdk_strings.la $(RECORDS_LIBS)
records_la_SOURCES = \
  %D%/csv.c \
  %D%/example.c \
  %D%/feature.c %D%/feature.h \
  %D%/plugin.c \
  %D%/raw.c \
  %D%/wire.c %D%/wire.h
endif
