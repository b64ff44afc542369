if HAVE_CMOCKA
autodiff_tests = \
  %D%/devices_test \
  %D%/flow_test \
  %D%/graph_test \
  %D%/model_test \
  %D%/parallel_test \
  %D%/tape_test
check_PROGRAMS += $(autodiff_tests)
TESTS += $(autodiff_tests)
THREAD_TESTS += %D%/parallel_test %D%/tape_test

check_LTLIBRARIES += %D%/libtapes.la
%C%_libtapes_la_SOURCES = %D%/tapes.c %D%/tapes.h
%C%_libtapes_la_CPPFLAGS = $(TEST_CPPFLAGS)
autodiff_test_libs = %D%/libtapes.la $(parallel_test_libs)

%C%_devices_test_CPPFLAGS = $(TEST_CPPFLAGS) $(SIM_CPPFLAGS)
%C%_devices_test_LDADD = $(autodiff_test_libs)
%C%_flow_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_flow_test_LDADD = $(autodiff_test_libs)
%C%_graph_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_graph_test_LDADD = $(autodiff_test_libs)
%C%_model_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_model_test_LDADD = $(autodiff_test_libs) $(FIXTURE_LIBS)
%C%_parallel_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_parallel_test_LDADD = $(autodiff_test_libs)
%C%_tape_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_tape_test_LDADD = $(autodiff_test_libs)
endif
