if HAVE_CMOCKA
confine_sources = %D%/confine.c %D%/confine.h
check_PROGRAMS += %D%/files_test %D%/graphs_test %D%/growth_test
TESTS += %D%/files_test %D%/graphs_test %D%/growth_test
%C%_files_test_SOURCES = %D%/files_test.c $(confine_sources)
%C%_files_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_files_test_LDADD = $(ARCHIVES_LIBS) $(SUPPORT_LIBS)
%C%_graphs_test_SOURCES = %D%/graphs_test.c $(confine_sources)
%C%_graphs_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_graphs_test_LDADD = tests/api/libprotos.la $(SUPPORT_LIBS)
%C%_growth_test_SOURCES = %D%/growth_test.c $(confine_sources) $(growth_sources)
%C%_growth_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_growth_test_LDADD = $(SUPPORT_LIBS)
endif

# bench/growth uses these too.
growth_sources = %D%/shapes.c %D%/shapes.h %D%/stages.c %D%/stages.h
