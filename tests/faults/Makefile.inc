if HAVE_CMOCKA
# Not a library: the replacements must be part of each program, whether or not it calls them.
sweep_sources = %D%/inject.c %D%/inject.h %D%/sweep.c %D%/sweep.h
check_PROGRAMS += %D%/calls_test %D%/kernels_test %D%/models_test
TESTS += %D%/calls_test %D%/kernels_test %D%/models_test
%C%_calls_test_SOURCES = %D%/calls_test.c $(sweep_sources)
%C%_calls_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_calls_test_LDFLAGS = $(AM_LDFLAGS) -export-dynamic
%C%_calls_test_LDADD = $(SUPPORT_LIBS)
%C%_kernels_test_SOURCES = %D%/kernels_test.c $(sweep_sources)
%C%_kernels_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_kernels_test_LDFLAGS = $(AM_LDFLAGS) -export-dynamic
%C%_kernels_test_LDADD = $(SUPPORT_LIBS)
%C%_models_test_SOURCES = %D%/models_test.c $(sweep_sources)
%C%_models_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_models_test_LDFLAGS = $(AM_LDFLAGS) -export-dynamic
%C%_models_test_LDADD = tests/api/libprotos.la $(ARCHIVES_LIBS) $(FIXTURE_LIBS)
endif
