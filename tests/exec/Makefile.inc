if HAVE_CMOCKA
exec_tests = \
  %D%/control_test \
  %D%/dataflow_test \
  %D%/memory_test \
  %D%/phases_test \
  %D%/recurrence_test \
  %D%/session_test \
  %D%/variables_test
check_PROGRAMS += $(exec_tests)
TESTS += $(exec_tests)
THREAD_TESTS += %D%/phases_test %D%/session_test %D%/variables_test

check_LTLIBRARIES += %D%/probe.la
%C%_probe_la_SOURCES = %D%/probe_plugin.c %D%/probe_counts.h
%C%_probe_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -I$(srcdir)/tests
%C%_probe_la_LDFLAGS = $(PLUGIN_LDFLAGS) -rpath /nowhere
%C%_probe_la_LIBADD = libsdk.la

check_LTLIBRARIES += %D%/cube.la
%C%_cube_la_SOURCES = examples/plugin/cube.c
%C%_cube_la_CPPFLAGS = -I$(srcdir)/include
%C%_cube_la_LDFLAGS = $(PLUGIN_LDFLAGS) -rpath /nowhere

check_LTLIBRARIES += %D%/libbuilders.la
%C%_libbuilders_la_SOURCES = %D%/builders.c %D%/builders.h
%C%_libbuilders_la_CPPFLAGS = $(TEST_CPPFLAGS) -DPLUGIN_FOLDER='"$(abs_builddir)/%D%/.libs"'
exec_test_libs = %D%/libbuilders.la $(SUPPORT_LIBS)

%C%_control_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_control_test_LDADD = $(exec_test_libs)
%C%_dataflow_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_dataflow_test_LDADD = $(exec_test_libs)
%C%_memory_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_memory_test_LDADD = $(exec_test_libs)
%C%_phases_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_phases_test_LDADD = $(exec_test_libs)
%C%_recurrence_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_recurrence_test_LDADD = $(exec_test_libs)
%C%_session_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_session_test_LDADD = $(exec_test_libs)
%C%_variables_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_variables_test_LDADD = $(exec_test_libs)

check_PROGRAMS += %D%/slices_test
TESTS += %D%/slices_test
%C%_slices_test_SOURCES = %D%/slices_test.c
%C%_slices_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_slices_test_LDADD = $(SUPPORT_LIBS)
endif
