EXTRA_DIST += %D%/command.sh %D%/make_fixtures.py
TESTS += %D%/command.sh

check_LTLIBRARIES += %D%/double.la
%C%_double_la_SOURCES = %D%/double.c %D%/double.h
%C%_double_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
%C%_double_la_LDFLAGS = $(PLUGIN_LDFLAGS) -rpath /nowhere

if HAVE_CMOCKA
pjrt_tests = %D%/eager_test %D%/faults_test %D%/modules_test
check_PROGRAMS += $(pjrt_tests)
TESTS += $(pjrt_tests)

check_LTLIBRARIES += %D%/libxla.la
%C%_libxla_la_SOURCES = %D%/xla.c %D%/xla.h
%C%_libxla_la_CPPFLAGS = $(TEST_CPPFLAGS)
pjrt_test_libs = %D%/libxla.la tests/model/libfixtures.la tools/libnpy.la $(parallel_test_libs)
pjrt_test_flags = $(FIXTURE_CPPFLAGS) -I$(srcdir)/plugins

%C%_eager_test_CPPFLAGS = $(pjrt_test_flags)
%C%_eager_test_LDADD = $(pjrt_test_libs)
%C%_faults_test_CPPFLAGS = $(pjrt_test_flags)
%C%_faults_test_LDADD = $(pjrt_test_libs)
%C%_modules_test_CPPFLAGS = $(pjrt_test_flags)
%C%_modules_test_LDADD = $(pjrt_test_libs)
endif
