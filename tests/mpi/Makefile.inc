mpi_tests = %D%/conforms.sh %D%/failures.sh %D%/ranks.sh
EXTRA_DIST += $(mpi_tests) %D%/launch %D%/leaks.supp %D%/ranks.conf %D%/train.sh
AM_TESTS_ENVIRONMENT += export MPIRUN='$(MPIRUN)';

if WITH_MPI
if WITH_GZIP
TESTS += %D%/train.sh
endif
if HAVE_CMOCKA
TESTS += $(mpi_tests)
check_PROGRAMS += %D%/failure_test %D%/ranks_test
%C%_failure_test_SOURCES = %D%/failure_test.c %D%/ranks.c %D%/ranks.h
%C%_failure_test_CPPFLAGS = $(TEST_CPPFLAGS) $(MPI_CFLAGS)
%C%_failure_test_LDADD = $(parallel_test_libs) $(MPI_LIBS)
%C%_ranks_test_SOURCES = %D%/ranks_test.c %D%/ranks.c %D%/ranks.h
%C%_ranks_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_ranks_test_LDADD = $(parallel_test_libs)
endif
endif
