plugin_LTLIBRARIES += lookup.la
lookup_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
lookup_la_LDFLAGS = $(PLUGIN_LDFLAGS)
lookup_la_LIBADD = libsdk_strings.la
lookup_la_SOURCES = \
  %D%/access.c \
  %D%/dense.c \
  %D%/handles.c \
  %D%/plugin.c \
  %D%/store.c %D%/store.h \
  %D%/table.h \
  %D%/vocabulary.c
