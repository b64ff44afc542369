EXTRA_DIST += %D%/declines.sh %D%/on-a-gpu

if WITH_CUDA
TESTS += %D%/declines.sh

if HAVE_CMOCKA
check_PROGRAMS += %D%/description_test
TESTS += %D%/description_test
%C%_description_test_SOURCES = %D%/description_test.c plugins/cuda/description.c
%C%_description_test_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/plugins $(CUDA_CFLAGS)
%C%_description_test_LDADD = $(FIXTURE_LIBS) $(CUDA_LIBS)

check_PROGRAMS += %D%/gpu_test
TESTS += %D%/gpu_test
%C%_gpu_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_gpu_test_LDADD = $(FIXTURE_LIBS)
endif
endif

# For a machine with a GPU. MODELS names further SavedModels to check and time.
.PHONY: check-cuda
check-cuda: all
	@test -z '$(WITH_CUDA_TRUE)$(HAVE_CMOCKA_TRUE)' || \
	  { echo 'configure has not found both the CUDA toolkit and cmocka.' >&2 && exit 1; }
	$(MAKE) $(AM_MAKEFLAGS) %D%/gpu_test$(EXEEXT) bench/device$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/%D%/on-a-gpu $(MODELS)
