if HAVE_CMOCKA
PROTO_LIBS = %D%/libprotos.la $(SUPPORT_LIBS)
check_LTLIBRARIES += %D%/libprotos.la
%C%_libprotos_la_SOURCES = %D%/protos.c %D%/protos.h
%C%_libprotos_la_CPPFLAGS = $(TEST_CPPFLAGS)

api_tests = %D%/building_test %D%/function_test %D%/import_test %D%/session_test %D%/values_test
check_PROGRAMS += $(api_tests)
TESTS += $(api_tests)

%C%_building_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_building_test_LDADD = $(PROTO_LIBS)
%C%_function_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_function_test_LDADD = $(PROTO_LIBS)
%C%_import_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_import_test_LDADD = $(PROTO_LIBS)
%C%_session_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_session_test_LDADD = $(PROTO_LIBS)
%C%_values_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_values_test_LDADD = $(PROTO_LIBS)
endif
