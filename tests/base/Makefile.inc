if HAVE_CMOCKA
check_PROGRAMS += %D%/containers_test
TESTS += %D%/containers_test
%C%_containers_test_CPPFLAGS = $(UNIT_CPPFLAGS)
%C%_containers_test_LDADD = $(UNIT_LIBS)

check_PROGRAMS += %D%/pool_test
TESTS += %D%/pool_test
THREAD_TESTS += %D%/pool_test
%C%_pool_test_CPPFLAGS = $(UNIT_CPPFLAGS)
%C%_pool_test_LDADD = $(UNIT_LIBS)
endif
