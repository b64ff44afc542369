# `make bench` builds and runs these. Nothing else should run on the machine meanwhile.
EXTRA_PROGRAMS = %D%/parallel %D%/products %D%/session
CLEANFILES += %D%/parallel$(EXEEXT) %D%/products$(EXEEXT) %D%/session$(EXEEXT) %D%/speed.svg
EXTRA_DIST += %D%/bfloat16.conf %D%/chart.py %D%/compare.py %D%/export.py %D%/parallel.conf \
  %D%/peer.py
%C%_parallel_SOURCES = %D%/parallel.c %D%/timing.h
%C%_parallel_LDADD = libtfplug.la
%C%_products_SOURCES = %D%/products.c %D%/peak.c %D%/peak.h %D%/timing.h
%C%_products_LDADD = libtfplug.la
%C%_session_SOURCES = %D%/session.c %D%/timing.h

PYTHON_COMMAND = python3

.PHONY: bench
bench: all
	$(MAKE) $(AM_MAKEFLAGS) %D%/parallel$(EXEEXT) %D%/products$(EXEEXT) %D%/session$(EXEEXT)
	%D%/products$(EXEEXT)
	TFPLUG_CONFIG=$(srcdir)/%D%/parallel.conf %D%/parallel$(EXEEXT)
	@if test -n '$(TENSORFLOW)'; then \
	  $(PYTHON_COMMAND) -B $(srcdir)/%D%/compare.py '$(TENSORFLOW)' $(MODELS); \
	else \
	  echo 'To compare whole models too, give TENSORFLOW=LIBDIR: see docs/performance.md.'; \
	fi
