# `make bench` builds and runs these. Nothing else should run on the machine meanwhile.
EXTRA_PROGRAMS = %D%/products
CLEANFILES += %D%/products$(EXEEXT)
%C%_products_SOURCES = %D%/products.c %D%/peak.c %D%/peak.h
%C%_products_LDADD = libtfplug.la

.PHONY: bench
bench: all
	$(MAKE) $(AM_MAKEFLAGS) %D%/products$(EXEEXT)
	%D%/products$(EXEEXT)
