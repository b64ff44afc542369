plugin_LTLIBRARIES += collective.la
collective_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
collective_la_CFLAGS = $(AM_CFLAGS) -ftree-vectorize
collective_la_LDFLAGS = $(PLUGIN_LDFLAGS)
collective_la_LIBADD = libsdk.la -lm
collective_la_SOURCES = \
  %D%/collectives.c \
  %D%/exchange.c %D%/exchange.h \
  %D%/group.c %D%/group.h \
  %D%/hub.c %D%/hub.h \
  %D%/ops.h \
  %D%/parcel.c %D%/parcel.h \
  %D%/plugin.c \
  %D%/rendezvous.c \
  %D%/span.c %D%/span.h
