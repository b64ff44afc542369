if HAVE_CMOCKA
host_tests = \
  %D%/caps_test \
  %D%/cycles_test \
  %D%/fork_test \
  %D%/paths_test \
  %D%/surroundings_test \
  %D%/threads_test \
  %D%/unload_test
check_PROGRAMS += $(host_tests)
TESTS += $(host_tests)
THREAD_TESTS += %D%/caps_test %D%/threads_test

check_LTLIBRARIES += %D%/libloaded.la
%C%_libloaded_la_SOURCES = %D%/loaded.c %D%/loaded.h %D%/runner.c %D%/runner.h
%C%_libloaded_la_CPPFLAGS = $(FIXTURE_CPPFLAGS)
host_test_libs = %D%/libloaded.la tests/eager/libops.la tests/exec/libbuilders.la \
  tests/api/libprotos.la $(FIXTURE_LIBS)

%C%_caps_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_caps_test_LDADD = $(host_test_libs)
%C%_cycles_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_cycles_test_LDADD = $(host_test_libs)
%C%_fork_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_fork_test_LDADD = $(host_test_libs)
%C%_paths_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_paths_test_LDADD = $(host_test_libs)
%C%_surroundings_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_surroundings_test_LDADD = $(host_test_libs)
%C%_threads_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_threads_test_LDADD = $(host_test_libs)

# It is not linked to the library, so that dlclose drops the last reference.
%C%_unload_test_CPPFLAGS = $(TEST_CPPFLAGS) -DLIBRARY='"$(abs_builddir)/compat/libtensorflow.so.2"' \
  -DMODEL='"$(abs_top_srcdir)/tests/model/data/convnet"'
%C%_unload_test_LDADD = $(CMOCKA_LIBS) -ldl
endif
