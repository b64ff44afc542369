# The scripts drive the command. Those that need a server are skipped without it.
file_scripts = %D%/test_archives.py %D%/test_command.py %D%/test_http.py %D%/test_s3.py
TESTS += $(file_scripts)
EXTRA_DIST += $(file_scripts) %D%/common.py %D%/proxy.py %D%/servers.py

if HAVE_CMOCKA
check_PROGRAMS += %D%/calls_test
TESTS += %D%/calls_test
%C%_calls_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_calls_test_LDADD = $(SUPPORT_LIBS)
endif
