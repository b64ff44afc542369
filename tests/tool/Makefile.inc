TESTS += %D%/completion.sh
EXTRA_DIST += %D%/completion.sh

if HAVE_CMOCKA
check_PROGRAMS += %D%/command_test %D%/npy_test
TESTS += %D%/command_test %D%/npy_test

TOOL_TEST_CPPFLAGS = $(FIXTURE_CPPFLAGS) $(JANSSON_CFLAGS) -DBUILD_DIR='"$(abs_top_builddir)"'
TOOL_TEST_LIBS = %D%/libinvoke.la $(FIXTURE_LIBS) $(JANSSON_LIBS)
check_LTLIBRARIES += %D%/libinvoke.la
%C%_libinvoke_la_SOURCES = %D%/invoke.c %D%/invoke.h
%C%_libinvoke_la_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)

check_PROGRAMS += %D%/config_test %D%/steps_test
TESTS += %D%/config_test %D%/steps_test
%C%_config_test_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
%C%_config_test_LDADD = $(TOOL_TEST_LIBS)
%C%_steps_test_CPPFLAGS = $(TOOL_TEST_CPPFLAGS) $(SIM_CPPFLAGS)
%C%_steps_test_LDADD = $(TOOL_TEST_LIBS)
%C%_command_test_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
%C%_command_test_LDADD = $(TOOL_TEST_LIBS)
%C%_npy_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_npy_test_LDADD = $(FIXTURE_LIBS)
endif
