plugin_LTLIBRARIES += trace.la
trace_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
trace_la_LDFLAGS = $(PLUGIN_LDFLAGS)
trace_la_LIBADD = libsdk.la
trace_la_SOURCES = \
  %D%/timeline.c %D%/timeline.h \
  %D%/trace.c
