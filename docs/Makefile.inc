# ops.md is generated and committed. `make ops-page` rewrites it, and a test compares the two.
EXTRA_DIST += %D%/ops.md %D%/ops-page-is-current
check_PROGRAMS += %D%/make-ops-page
%C%_make_ops_page_SOURCES = %D%/make_ops_page.c
%C%_make_ops_page_CPPFLAGS = $(CORE_CPPFLAGS)
%C%_make_ops_page_LDADD = libcore.la

check_DATA += %D%/ops.md.new
CLEANFILES += %D%/ops.md.new
TESTS += %D%/ops-page-is-current
%D%/ops.md.new: %D%/make-ops-page$(EXEEXT) $(plugin_LTLIBRARIES)
	$(AM_V_GEN)%D%/make-ops-page$(EXEEXT) $(plugin_LTLIBRARIES:%.la=.libs/%.so) >$@.tmp && \
	  mv $@.tmp $@

.PHONY: ops-page
ops-page: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) %D%/ops.md.new
	cp %D%/ops.md.new $(srcdir)/%D%/ops.md

TESTS += %D%/unsupported-page-is-current
.PHONY: unsupported-page
unsupported-page:
	$(srcdir)/%D%/make-unsupported-page $(srcdir) >$(srcdir)/%D%/unsupported.md
