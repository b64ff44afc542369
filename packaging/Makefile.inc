# The shared library.

lib_LTLIBRARIES += libtfplug.la
libtfplug_la_SOURCES =
libtfplug_la_LIBADD = libcore.la
# Plugins' threads and callbacks outlive a client's dlclose, hence nodelete.
libtfplug_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -Wl,-z,nodelete \
  -Wl,--version-script=$(srcdir)/%D%/libtfplug.map
EXTRA_libtfplug_la_DEPENDENCIES = %D%/libtfplug.map
EXTRA_DIST += %D%/libtfplug.map %D%/stub.map

# The drop-in names. Each .so.2 is an empty library that brings in the core, so a process has one
# copy of all state whichever it opens. An empty library cannot be linked against, so the .so names
# are links to the core. The build tree has a working copy of the directory.

compatdir = $(libdir)/tfplug/compat
compat_stubs = compat/libtensorflow.so.2 compat/libtensorflow_framework.so.2
compat_links = libtfplug.so.0 libtensorflow.so libtensorflow_framework.so
compat_SCRIPTS = $(compat_stubs)
CLEANFILES += $(compat_stubs) $(compat_links:%=compat/%)

$(compat_stubs): %D%/stub.map compat/libtfplug.so.0
	$(AM_V_CCLD)$(CC) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ -x c /dev/null -x none \
	  -Wl,-soname,$(@F) -Wl,--version-script=$(srcdir)/%D%/stub.map \
	  -Wl,--enable-new-dtags -Wl,-rpath,'$$ORIGIN' \
	  -Wl,--push-state,--no-as-needed compat/libtfplug.so.0 -lc -Wl,--pop-state

compat/libtfplug.so.0: libtfplug.la
	$(AM_V_GEN)$(MKDIR_P) compat && for name in $(compat_links); do \
	  $(LN_S) -f ../.libs/libtfplug.so.0 compat/$$name || exit; \
	done && touch $@

# pkg-config.

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = %D%/tfplug.pc %D%/tf_plugin.pc
compatpkgconfigdir = $(compatdir)/pkgconfig
compatpkgconfig_DATA = %D%/tensorflow.pc
EXTRA_DIST += %D%/tfplug.pc.in %D%/tf_plugin.pc.in %D%/tensorflow.pc.in
CLEANFILES += $(pkgconfig_DATA) $(compatpkgconfig_DATA)

%D%/%.pc: %D%/%.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) \
	  -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' \
	  -e 's|@includedir[@]|$(includedir)|' -e 's|@compatdir[@]|$(compatdir)|' \
	  -e 's|@plugindir[@]|$(plugindir)|' -e 's|@manifestdir[@]|$(manifestdir)|' \
	  -e 's|@configdir[@]|$(configdir)|' -e 's|@VERSION[@]|$(VERSION)|' $< >$@.tmp && mv $@.tmp $@

# For distributions. Not the whole of debian/, since a package build leaves its results there.

EXTRA_DIST += %D%/check-sizes %D%/in-root %D%/release %D%/tfplug.spec \
  debian/changelog debian/control debian/copyright debian/rules debian/source \
  debian/libtfplug-dev.install debian/libtfplug0.install debian/libtfplug0.symbols \
  debian/tfplug-compat.install debian/tfplug.docs debian/tfplug.examples debian/tfplug.install

# Installation.

configdir = $(sysconfdir)/tfplug
default_config = $(srcdir)/%D%/tfplug.conf
EXTRA_DIST += %D%/tfplug.conf %D%/install-packages

install-exec-hook:
	rm -f '$(DESTDIR)$(libdir)/libtfplug.la'

install-data-hook:
	cd '$(DESTDIR)$(plugindir)' && rm -f $(plugin_LTLIBRARIES)
	cd '$(DESTDIR)$(compatdir)' && for name in $(compat_links); do \
	  $(LN_S) -f ../../libtfplug.so.0 $$name || exit; \
	done
	$(MKDIR_P) '$(DESTDIR)$(configdir)/conf.d'
	config='$(DESTDIR)$(configdir)/tfplug.conf'; \
	  test -e "$$config" || test -h "$$config" || $(INSTALL_DATA) $(default_config) "$$config"

# Without the .la files, libtool cannot remove the libraries. An edited config stays.
uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)'/libtfplug.so '$(DESTDIR)$(libdir)'/libtfplug.so.0*
	for name in $(plugin_LTLIBRARIES:.la=.so); do rm -f '$(DESTDIR)$(plugindir)'/$$name; done
	for name in $(compat_links); do rm -f '$(DESTDIR)$(compatdir)'/$$name; done
	config='$(DESTDIR)$(configdir)/tfplug.conf'; \
	  if cmp -s $(default_config) "$$config"; then rm -f "$$config"; fi
	for directory in '$(libdir)/tfplug' '$(datadir)/tfplug' '$(includedir)/tfplug' \
	    '$(pluginincludedir)' '$(configdir)'; do \
	  test ! -d '$(DESTDIR)'"$$directory" || \
	    find '$(DESTDIR)'"$$directory" -type d -empty -delete || exit; \
	done
