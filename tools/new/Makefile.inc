tfplug_SOURCES += tools/new.c

# The templates are whole plugins, named "skeleton". They are compiled here too, for the linters.
device_template = \
  %D%/device/driver.c %D%/device/kernels.c %D%/device/plugin.c %D%/device/plugin.h \
  %D%/device/relu.c
project_templates = \
  %D%/Makefile.txt $(device_template) %D%/filesystem/plugin.c %D%/kernel/plugin.c
EXTRA_DIST += %D%/Makefile.txt

check_LTLIBRARIES += %D%/libdevice.la %D%/libfilesystem.la %D%/libkernel.la
%C%_libdevice_la_SOURCES = $(device_template)
%C%_libfilesystem_la_SOURCES = %D%/filesystem/plugin.c
%C%_libkernel_la_SOURCES = %D%/kernel/plugin.c

BUILT_SOURCES += %D%/templates.inc
CLEANFILES += %D%/templates.inc
%D%/templates.inc: $(project_templates)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && for file in $(project_templates:%D%/%=%); do \
	  echo "{\"$$file\", (const char[]){" && \
	  od -An -v -tu1 "$(srcdir)/%D%/$$file" | $(SED) 's/[0-9][0-9]*/&,/g' && echo '0}},' || exit; \
	done >$@.tmp && mv $@.tmp $@
