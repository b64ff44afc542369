EXTRA_DIST += %D%/command.sh %D%/leaks.supp
# For tests/vendor/bundled.sh too, in which the plugin must conform.
AM_TESTS_ENVIRONMENT += export XDG_CACHE_HOME='$(abs_builddir)/%D%/cache' \
  LSAN_OPTIONS='print_suppressions=0:suppressions=$(abs_top_srcdir)/%D%/leaks.supp';

if WITH_OPENCL
if HAVE_CMOCKA
opencl_tests = %D%/cache_test %D%/eager_test %D%/graphs_test %D%/models_test
check_PROGRAMS += $(opencl_tests)
TESTS += $(opencl_tests) %D%/command.sh

%C%_cache_test_SOURCES = %D%/cache_test.c plugins/opencl/cache.c
%C%_cache_test_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/plugins $(OPENCL_CFLAGS)
%C%_cache_test_LDADD = $(SUPPORT_LIBS) $(CRYPTO_LIBS)

%C%_eager_test_SOURCES = %D%/eager_test.c %D%/pocl.c %D%/pocl.h
%C%_eager_test_CPPFLAGS = $(FIXTURE_CPPFLAGS) $(OPENCL_CFLAGS) -DCL_TARGET_OPENCL_VERSION=120
%C%_eager_test_LDADD = $(parallel_test_libs) $(OPENCL_LIBS)

%C%_graphs_test_SOURCES = %D%/graphs_test.c %D%/pocl.c
%C%_graphs_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_graphs_test_LDADD = $(FIXTURE_LIBS)

%C%_models_test_SOURCES = %D%/models_test.c %D%/pocl.c
%C%_models_test_CPPFLAGS = $(FIXTURE_CPPFLAGS)
%C%_models_test_LDADD = $(FIXTURE_LIBS)
endif
endif

# What the driver and the plugin compiled for the tests.
.PHONY: clean-opencl-cache
mostlyclean-local: clean-opencl-cache
clean-opencl-cache:
	rm -rf %D%/cache
