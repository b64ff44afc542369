plugin_LTLIBRARIES += leftovers.la
leftovers_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
leftovers_la_LDFLAGS = $(PLUGIN_LDFLAGS)
leftovers_la_LIBADD = libsdk.la
leftovers_la_SOURCES = %D%/plugin.c
