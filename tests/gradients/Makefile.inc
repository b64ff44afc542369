EXTRA_DIST += %D%/cases

if HAVE_CMOCKA
check_PROGRAMS += %D%/differences_test %D%/graphs_test
TESTS += %D%/differences_test %D%/graphs_test

%C%_differences_test_SOURCES = \
  %D%/case.c %D%/case.h \
  %D%/differences_test.c \
  %D%/evaluate.c %D%/evaluate.h
%C%_differences_test_CPPFLAGS = $(TEST_CPPFLAGS) \
  -DGRADIENTS_PLUGIN='"$(abs_top_builddir)/.libs/gradients.so"'
%C%_differences_test_LDADD = $(eager_test_libs) -ldl
%C%_graphs_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_graphs_test_LDADD = $(SUPPORT_LIBS)
endif
