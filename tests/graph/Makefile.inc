if HAVE_CMOCKA
graph_tests = %D%/library_test %D%/mutation_test %D%/spec_test
check_PROGRAMS += $(graph_tests)
TESTS += $(graph_tests)

GRAPH_UNIT_LIBS = tests/api/libprotos.la tests/support/libsupport.la libcore.la $(CMOCKA_LIBS) -lm
%C%_library_test_CPPFLAGS = $(UNIT_CPPFLAGS)
%C%_library_test_LDADD = $(GRAPH_UNIT_LIBS)
%C%_mutation_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_mutation_test_LDADD = $(PROTO_LIBS)
%C%_spec_test_CPPFLAGS = $(UNIT_CPPFLAGS)
%C%_spec_test_LDADD = $(GRAPH_UNIT_LIBS)
endif
