libcore_la_SOURCES += \
  %D%/advice.c %D%/advice.h \
  %D%/ascii.h \
  %D%/audit.c %D%/audit.h \
  %D%/bridge.c %D%/bridge.h \
  %D%/by_call.c %D%/by_call.h \
  %D%/catalog.c %D%/catalog.h \
  %D%/declaration.c %D%/declaration.h \
  %D%/edit.c %D%/edit.h \
  %D%/findings.c %D%/findings.h \
  %D%/ini.c %D%/ini.h \
  %D%/ini_edit.c %D%/ini_edit.h \
  %D%/inventory.c %D%/inventory.h \
  %D%/job.c %D%/job.h \
  %D%/layout.c %D%/layout.h \
  %D%/library.c %D%/library.h \
  %D%/limits.h \
  %D%/loader.c %D%/loader.h \
  %D%/locked_file.c %D%/locked_file.h \
  %D%/manifest.c %D%/manifest.h \
  %D%/options.c %D%/options.h \
  %D%/passing.h \
  %D%/pin.c %D%/pin.h \
  %D%/registry.c %D%/registry.h \
  %D%/review.c %D%/review.h \
  %D%/settings.c %D%/settings.h \
  %D%/spelling.c %D%/spelling.h \
  %D%/ties.c %D%/ties.h \
  %D%/wrapper_definition.c %D%/wrapper_definition.h \
  %D%/tables.c %D%/tables.h

noinst_PROGRAMS += %D%/make-manifest
%C%_make_manifest_SOURCES = %D%/manifest_main.c
%C%_make_manifest_CPPFLAGS = $(CORE_CPPFLAGS)
%C%_make_manifest_LDADD = libcore.la

# The compiled-in directories, without doubled or trailing slashes.
BUILT_SOURCES += %D%/directories.h
CLEANFILES += %D%/directories.h
%D%/directories.h: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	  printf '#define %s "%s"\n' \
	    TFP_LIBDIR '$(libdir)' TFP_PLUGIN_DIR '$(plugindir)' \
	    TFP_MANIFEST_DIR '$(manifestdir)' TFP_CONFIG_DIR '$(configdir)' | \
	  $(SED) -e 's|//*|/|g' -e 's|/"$$|"|' >$@.tmp && mv $@.tmp $@
