if HAVE_CMOCKA
check_PROGRAMS += %D%/command_test %D%/npy_test
TESTS += %D%/command_test %D%/npy_test

%C%_command_test_CPPFLAGS = $(FIXTURE_CPPFLAGS) -DTOOL_PATH='"$(abs_top_builddir)/tfplug"'
%C%_command_test_LDADD = $(FIXTURE_LIBS)
%C%_npy_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_npy_test_LDADD = $(FIXTURE_LIBS)
endif
