if HAVE_CMOCKA
check_LTLIBRARIES += %D%/libsite.la
%C%_libsite_la_SOURCES = %D%/site.c %D%/site.h
%C%_libsite_la_CPPFLAGS = $(UNIT_CPPFLAGS) -DBUILD_ROOT='"$(abs_top_builddir)"'

check_PROGRAMS += %D%/config_test
TESTS += %D%/config_test
%C%_config_test_CPPFLAGS = $(UNIT_CPPFLAGS)
%C%_config_test_LDADD = %D%/libsite.la $(UNIT_LIBS)

check_PROGRAMS += %D%/loading_test
TESTS += %D%/loading_test
%C%_loading_test_CPPFLAGS = $(UNIT_CPPFLAGS)
%C%_loading_test_LDADD = %D%/libsite.la $(UNIT_LIBS)

check_PROGRAMS += %D%/registry_test
TESTS += %D%/registry_test
THREAD_TESTS += %D%/registry_test
%C%_registry_test_CPPFLAGS = $(UNIT_CPPFLAGS)
%C%_registry_test_LDADD = %D%/libsite.la $(UNIT_LIBS)

include tests/loader/plugins/Makefile.inc
endif
