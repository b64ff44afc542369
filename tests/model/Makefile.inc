EXTRA_DIST += %D%/data %D%/make_fixtures.py %D%/make_trainers.py %D%/trainers

if HAVE_CMOCKA
FIXTURE_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/tools
FIXTURE_LIBS = %D%/libfixtures.la tools/libnpy.la $(SUPPORT_LIBS)
check_LTLIBRARIES += %D%/libfixtures.la
%C%_libfixtures_la_SOURCES = %D%/fixtures.c %D%/fixtures.h
%C%_libfixtures_la_CPPFLAGS = $(FIXTURE_CPPFLAGS)

check_PROGRAMS += %D%/answers_test %D%/checkpoint_test %D%/loading_test %D%/signatures_test
ISA_TESTS += %D%/answers_test
THREAD_TESTS += %D%/answers_test.portable
TESTS += %D%/checkpoint_test %D%/loading_test %D%/signatures_test

check_PROGRAMS += %D%/sources_test
TESTS += %D%/sources_test
%C%_sources_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_sources_test_LDADD = tests/api/libprotos.la $(FIXTURE_LIBS)

check_PROGRAMS += %D%/training_test
TESTS += %D%/training_test
%C%_training_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_training_test_LDADD = $(FIXTURE_LIBS)

%C%_answers_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_answers_test_LDADD = $(FIXTURE_LIBS)
%C%_loading_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_loading_test_LDADD = $(FIXTURE_LIBS)
%C%_signatures_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_signatures_test_LDADD = $(FIXTURE_LIBS)
%C%_checkpoint_test_CPPFLAGS = $(UNIT_CPPFLAGS)
%C%_checkpoint_test_LDADD = %D%/libfixtures.la tools/libnpy.la $(UNIT_LIBS)
endif
