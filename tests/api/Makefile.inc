if HAVE_CMOCKA
PROTO_LIBS = %D%/libprotos.la $(SUPPORT_LIBS)
check_LTLIBRARIES += %D%/libprotos.la
%C%_libprotos_la_SOURCES = %D%/protos.c %D%/protos.h
%C%_libprotos_la_CPPFLAGS = $(TEST_CPPFLAGS)

api_tests = \
  %D%/abstract_test \
  %D%/building_test \
  %D%/catalog_test \
  %D%/editing_test \
  %D%/env_test \
  %D%/function_test \
  %D%/import_test \
  %D%/partial_test \
  %D%/process_test \
  %D%/session_test \
  %D%/values_test
check_PROGRAMS += $(api_tests)
TESTS += $(api_tests)
THREAD_TESTS += %D%/process_test %D%/session_test

%C%_abstract_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_abstract_test_LDADD = $(PROTO_LIBS)
%C%_building_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_building_test_LDADD = $(PROTO_LIBS)
%C%_catalog_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_catalog_test_LDADD = $(PROTO_LIBS)
%C%_editing_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_editing_test_LDADD = $(PROTO_LIBS)
%C%_env_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_env_test_LDADD = $(PROTO_LIBS)
%C%_function_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_function_test_LDADD = $(PROTO_LIBS)
%C%_import_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_import_test_LDADD = $(PROTO_LIBS)
%C%_partial_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_partial_test_LDADD = $(PROTO_LIBS)
%C%_process_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_process_test_LDADD = $(PROTO_LIBS)
%C%_session_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_session_test_LDADD = $(PROTO_LIBS)
%C%_values_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_values_test_LDADD = $(PROTO_LIBS)

# The same tests on TensorFlow's library, which is in the folder TENSORFLOW.
check-api:
	CC='$(CC)' $(srcdir)/%D%/on-tensorflow '$(TENSORFLOW)' $(abs_builddir)/%D%/for-tensorflow
endif
EXTRA_DIST += %D%/on-tensorflow
.PHONY: check-api
