if WITH_OPENCL
plugin_LTLIBRARIES += opencl.la
opencl_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -I$(builddir) $(OPENCL_CFLAGS) -DCL_TARGET_OPENCL_VERSION=120
opencl_la_LDFLAGS = $(PLUGIN_LDFLAGS)
opencl_la_LIBADD = libsdk_accelerator.la $(OPENCL_LIBS)
opencl_la_SOURCES = \
  %D%/cache.c %D%/cache.h \
  %D%/discovery.c \
  %D%/driver.c \
  %D%/errors.c \
  %D%/launch.c \
  %D%/opencl.h \
  %D%/plugin.c \
  %D%/programs.c

# The device code, as the bytes of an array.
BUILT_SOURCES += %D%/functions.inc
CLEANFILES += %D%/functions.inc
%D%/functions.inc: $(addprefix plugins/sdk/accelerator/,formulas.h parameters.h functions.cl)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $^ | $(SED) 's/[0-9][0-9]*/&,/g' >$@.tmp && mv $@.tmp $@
endif
