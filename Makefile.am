ACLOCAL_AMFLAGS = -I m4

# Every file sees config.h first. Only the core and its unit tests get CORE_CPPFLAGS, so a plugin
# cannot include core/ by accident.
AM_CPPFLAGS = -I. -include config.h -I$(srcdir)/include
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(ARITHMETIC_CFLAGS) $(WARNING_CFLAGS)
AM_LDFLAGS = -pthread

# The fragments add to these.
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
noinst_DATA =
check_DATA =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md LICENSE README.md SECURITY.md docs quickstart

include include/Makefile.inc
include core/Makefile.inc
include plugins/Makefile.inc
include packaging/Makefile.inc
include tools/Makefile.inc
include tools/conform/Makefile.inc
include tools/new/Makefile.inc
include examples/Makefile.inc
include tests/Makefile.inc
include docs/Makefile.inc
include man/Makefile.inc
include bench/Makefile.inc

.PHONY: built-sources
built-sources: $(BUILT_SOURCES)
