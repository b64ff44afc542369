PLUGIN_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/plugins
# libltdl binds lazily, so a missing symbol has to show at link or load time instead.
PLUGIN_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -shared -Wl,-z,now -Wl,-z,defs

plugindir = $(libdir)/tfplug/plugins
plugin_LTLIBRARIES =

include plugins/sdk/Makefile.inc
include plugins/net/Makefile.inc
include plugins/archive/Makefile.inc
include plugins/collective/Makefile.inc
include plugins/cpu/Makefile.inc
include plugins/cuda/Makefile.inc
include plugins/gradients/Makefile.inc
include plugins/gzip/Makefile.inc
include plugins/hash/Makefile.inc
include plugins/http/Makefile.inc
include plugins/image/Makefile.inc
include plugins/io/Makefile.inc
include plugins/leftovers/Makefile.inc
include plugins/linalg/Makefile.inc
include plugins/lookup/Makefile.inc
include plugins/mpi/Makefile.inc
include plugins/opencl/Makefile.inc
include plugins/parallel/Makefile.inc
include plugins/pjrt/Makefile.inc
include plugins/posix/Makefile.inc
include plugins/ram/Makefile.inc
include plugins/records/Makefile.inc
include plugins/s3/Makefile.inc
include plugins/signal/Makefile.inc
include plugins/text/Makefile.inc
include plugins/trace/Makefile.inc
include plugins/unicode/Makefile.inc

# Each plugin's manifest is generated from its descriptor.
manifestdir = $(datadir)/tfplug/plugins.d
manifest_DATA = $(plugin_manifests)
plugin_manifests = $(plugin_LTLIBRARIES:%.la=plugins.d/%.conf)
CLEANFILES += $(plugin_manifests)

# A cross build sets this to run the generator under an emulator.
MAKE_MANIFEST = core/loader/make-manifest$(EXEEXT)
write_manifest = \
  $(AM_V_GEN)$(MKDIR_P) $(@D) && $(MAKE_MANIFEST) $(<D)/.libs/$*.so >$@.tmp && mv $@.tmp $@
plugins.d/%.conf: %.la core/loader/make-manifest$(EXEEXT)
	$(write_manifest)
