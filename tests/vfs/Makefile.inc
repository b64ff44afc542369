if HAVE_CMOCKA
check_PROGRAMS += %D%/vfs_test
TESTS += %D%/vfs_test
%C%_vfs_test_CPPFLAGS = $(UNIT_CPPFLAGS)
%C%_vfs_test_LDADD = tests/loader/libsite.la $(UNIT_LIBS)
endif
