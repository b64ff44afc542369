plugin_LTLIBRARIES += leftovers.la
leftovers_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
# It calls nothing in libc, but distributions expect every shared object to name it.
leftovers_la_LDFLAGS = $(PLUGIN_LDFLAGS) -Wl,--no-as-needed
leftovers_la_LIBADD = libsdk.la
leftovers_la_SOURCES = %D%/plugin.c
