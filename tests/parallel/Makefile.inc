EXTRA_DIST += %D%/cpus.conf %D%/devices.conf %D%/example.sh %D%/trace.conf
TESTS += %D%/example.sh

if HAVE_CMOCKA
parallel_tests = \
  %D%/collective_test \
  %D%/device_test \
  %D%/eager_collective_test \
  %D%/failure_test \
  %D%/rendezvous_test \
  %D%/split_test \
  %D%/stress_test \
  %D%/trace_test
check_PROGRAMS += $(parallel_tests)
TESTS += $(parallel_tests)
THREAD_TESTS += $(parallel_tests)

check_LTLIBRARIES += %D%/libharness.la
%C%_libharness_la_SOURCES = %D%/ops.c %D%/ops.h %D%/runs.c %D%/runs.h
%C%_libharness_la_CPPFLAGS = $(TEST_CPPFLAGS)
parallel_test_libs = %D%/libharness.la $(eager_test_libs)

%C%_collective_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_collective_test_LDADD = $(parallel_test_libs)
%C%_device_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_device_test_LDADD = $(parallel_test_libs)
%C%_eager_collective_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_eager_collective_test_LDADD = $(parallel_test_libs)
%C%_failure_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_failure_test_LDADD = $(parallel_test_libs)
%C%_rendezvous_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_rendezvous_test_LDADD = $(parallel_test_libs)
%C%_split_test_CPPFLAGS = $(FIXTURE_CPPFLAGS) \
  -DPROBE_PLUGIN='"$(abs_builddir)/tests/exec/.libs/probe.so"'
%C%_split_test_LDADD = $(parallel_test_libs) $(FIXTURE_LIBS)
%C%_stress_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_stress_test_LDADD = $(parallel_test_libs)
%C%_trace_test_CPPFLAGS = $(TEST_CPPFLAGS) $(JANSSON_CFLAGS)
%C%_trace_test_LDADD = $(parallel_test_libs) $(JANSSON_LIBS)
endif
