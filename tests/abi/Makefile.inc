# What holds later releases to the promises of docs/compatibility.md.
frozen = $(srcdir)/%D%/0.1
TESTS += %D%/config.sh %D%/exports.sh
EXTRA_DIST += %D%/0.1 %D%/baseline.py %D%/baseline.xml.xz %D%/config.sh %D%/exports.sh

if HAVE_CMOCKA
check_LTLIBRARIES += %D%/veteran.la
%C%_veteran_la_SOURCES = \
  %D%/veteran/device.c %D%/veteran/filesystem.c %D%/veteran/graphs.c %D%/veteran/kernels.c \
  %D%/veteran/plugin.c %D%/veteran/transport.c %D%/veteran/veteran.h %D%/veteran/wrapper.c
%C%_veteran_la_CPPFLAGS = -I$(frozen)/include
%C%_veteran_la_LDFLAGS = $(test_plugin_ldflags)

check_PROGRAMS += %D%/checkpoint_test %D%/plugin_test
TESTS += %D%/checkpoint_test %D%/plugin_test
%C%_checkpoint_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_checkpoint_test_LDADD = $(SUPPORT_LIBS)
%C%_plugin_test_CPPFLAGS = -I$(frozen)/include $(TEST_CPPFLAGS) -DBUILD_ROOT='"$(abs_top_builddir)"'
%C%_plugin_test_LDADD = $(autodiff_test_libs)
endif

# These need Python, abigail-tools and an LP64 machine, so `make check` leaves them to CI.
abi_baseline = CC='$(CC)' python3 -B $(srcdir)/%D%/baseline.py
.PHONY: check-abi abi-baseline freeze-0.1
check-abi: libtfplug.la
	$(abi_baseline) check .libs/libtfplug.so.0
	$(abi_baseline) try-breaks .libs/libtfplug.so.0
abi-baseline: libtfplug.la
	$(abi_baseline) renew .libs/libtfplug.so.0

# It refuses once the version has moved on.
freeze-0.1:
	test '$(VERSION)' = 0.1.0
	rm -rf $(frozen)/include $(frozen)/checkpoint.*
	$(MKDIR_P) $(frozen)/include
	cp -R $(srcdir)/include/tf_plugin $(srcdir)/include/tfplug*.h $(frozen)/include
	$(MAKE) $(AM_MAKEFLAGS) all
	$(MAKE) $(AM_MAKEFLAGS) %D%/veteran.la %D%/checkpoint_test$(EXEEXT)
	$(MAKE_MANIFEST) %D%/.libs/veteran.so >$(frozen)/veteran.conf
	%D%/checkpoint_test$(EXEEXT) $(frozen)/checkpoint
	$(abi_baseline) renew .libs/libtfplug.so.0
