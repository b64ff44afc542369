PLUGIN_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/plugins
# libltdl binds lazily, so a missing symbol has to show at link or load time instead.
PLUGIN_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -shared -Wl,-z,now -Wl,-z,defs

plugindir = $(libdir)/tfplug/plugins
plugin_LTLIBRARIES =

include plugins/sdk/Makefile.inc
include plugins/cpu/Makefile.inc
include plugins/posix/Makefile.inc
