TEST_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests $(CMOCKA_CFLAGS)
UNIT_CPPFLAGS = $(CORE_CPPFLAGS) -I$(srcdir)/tests $(CMOCKA_CFLAGS)
UNIT_LIBS = tests/support/libsupport.la libcore.la $(CMOCKA_LIBS) -lm

# Those among the tests that use several threads. CI runs them under ThreadSanitizer.
THREAD_TESTS =

.PHONY: check-programs check-threads
check-programs: all-am $(check_PROGRAMS) $(check_LTLIBRARIES) $(EXTRA_PROGRAMS)
check-threads:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(THREAD_TESTS)' \
	  check_PROGRAMS='$(filter $(check_PROGRAMS),$(basename $(THREAD_TESTS)))'

# The library in the build tree finds the plugins there by itself. A unit test, which has the core
# linked in, needs this config.
AM_TESTS_ENVIRONMENT = \
  export TFPLUG_CONFIG='$(abs_builddir)/%D%/tfplug.conf' \
    SOURCE_ROOT='$(abs_top_srcdir)' BUILD_ROOT='$(abs_top_builddir)' \
    CC='$(CC)' CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)' MAKE='$(MAKE)' PYTHONDONTWRITEBYTECODE=1;
noinst_DATA += %D%/tfplug.conf $(isa_configs)
CLEANFILES += %D%/tfplug.conf $(isa_configs)

%D%/tfplug.conf: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	  printf '[core]\nplugin_dir = ../.libs\nmanifest_dir = ../plugins.d\n' >$@

TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(srcdir)/%D%/with-python
EXTRA_DIST += %D%/with-python

# A program in ISA_TESTS, rather than in TESTS, runs once at each instruction-set level of the cpu
# plugin: as PROGRAM.portable, PROGRAM.avx2 and PROGRAM.avx512, which also run by hand.
ISA_TESTS =
isa_runs = $(ISA_TESTS:=.portable)
isa_configs = %D%/isa-portable.conf
if HAVE_X86_SIMD
isa_runs += $(ISA_TESTS:=.avx2) $(ISA_TESTS:=.avx512)
isa_configs += %D%/isa-avx2.conf %D%/isa-avx512.conf
endif
if HAVE_NEON
isa_runs += $(ISA_TESTS:=.neon)
isa_configs += %D%/isa-neon.conf
endif
TESTS += $(isa_runs)
check_SCRIPTS = $(isa_runs)
CLEANFILES += $(isa_runs)
EXTRA_DIST += %D%/at-level %D%/without-avx

%D%/isa-%.conf: %D%/tfplug.conf
	$(AM_V_GEN){ cat $< && printf '[plugin.cpu]\nisa = $*\n'; } >$@

make_isa_run = $(AM_V_at)printf '\#!/bin/sh\nexec "%s" "%s" "%s" "$$@"\n' \
  '$(abs_top_srcdir)/%D%/at-level' '$(abs_builddir)/%D%/isa-$(subst .,,$(suffix $@)).conf' \
  '$(abs_builddir)/$<' >$@ && chmod +x $@
%.portable: %
	$(make_isa_run)
%.neon: %
	$(make_isa_run)
%.avx2: %
	$(make_isa_run)
%.avx512: %
	$(make_isa_run)

include tests/support/Makefile.inc
include tests/api/Makefile.inc
include tests/graph/Makefile.inc
include tests/cpu/dense.inc
include tests/model/Makefile.inc
include tests/tool/Makefile.inc
include tests/cpu/math.inc
include tests/base/Makefile.inc
include tests/loader/Makefile.inc
include tests/vfs/Makefile.inc
include tests/files/Makefile.inc
include tests/faults/Makefile.inc
include tests/limits/Makefile.inc
include tests/vendor/Makefile.inc
include tests/project/Makefile.inc
include tests/exec/Makefile.inc
include tests/eager/Makefile.inc
include tests/gradients/Makefile.inc
include tests/parallel/Makefile.inc
include tests/autodiff/Makefile.inc
include tests/mpi/Makefile.inc
include tests/accelerator/Makefile.inc
include tests/opencl/Makefile.inc
include tests/cuda/Makefile.inc
include tests/pjrt/Makefile.inc
include tests/foreign/Makefile.inc
include tests/cpu/array.inc
include tests/cpu/training.inc
include tests/ops/Makefile.inc
include tests/host/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/abi/Makefile.inc
