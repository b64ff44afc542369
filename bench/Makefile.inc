# `make bench` builds and runs these. Nothing else should run on the machine meanwhile.
EXTRA_PROGRAMS = %D%/parallel %D%/products
CLEANFILES += %D%/parallel$(EXEEXT) %D%/products$(EXEEXT)
EXTRA_DIST += %D%/parallel.conf
%C%_parallel_SOURCES = %D%/parallel.c %D%/peak.c %D%/peak.h
%C%_parallel_LDADD = libtfplug.la
%C%_products_SOURCES = %D%/products.c %D%/peak.c %D%/peak.h
%C%_products_LDADD = libtfplug.la

.PHONY: bench
bench: all
	$(MAKE) $(AM_MAKEFLAGS) %D%/parallel$(EXEEXT) %D%/products$(EXEEXT)
	%D%/products$(EXEEXT)
	TFPLUG_CONFIG=$(srcdir)/%D%/parallel.conf %D%/parallel$(EXEEXT)
