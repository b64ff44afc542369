if HAVE_CMOCKA
eager_tests = \
  %D%/context_test \
  %D%/custom_device_test \
  %D%/dlpack_test \
  %D%/executor_test \
  %D%/function_test \
  %D%/handle_test \
  %D%/op_test
check_PROGRAMS += $(eager_tests)
TESTS += $(eager_tests)
THREAD_TESTS += %D%/context_test %D%/custom_device_test %D%/executor_test %D%/function_test

check_LTLIBRARIES += %D%/libops.la
%C%_libops_la_SOURCES = %D%/ops.c %D%/ops.h
%C%_libops_la_CPPFLAGS = $(TEST_CPPFLAGS)
eager_test_libs = %D%/libops.la $(exec_test_libs)

%C%_context_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_context_test_LDADD = $(eager_test_libs)
%C%_custom_device_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_custom_device_test_LDADD = $(parallel_test_libs)
%C%_dlpack_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_dlpack_test_LDADD = $(eager_test_libs)
%C%_executor_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_executor_test_LDADD = $(eager_test_libs)
%C%_function_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_function_test_LDADD = $(eager_test_libs)
%C%_handle_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_handle_test_LDADD = $(eager_test_libs)
%C%_op_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_op_test_LDADD = $(eager_test_libs)
endif
