# `make bench` builds and runs these. Nothing else should run on the machine meanwhile.
EXTRA_PROGRAMS = %D%/parallel %D%/products %D%/session %D%/train_step
CLEANFILES += %D%/parallel$(EXEEXT) %D%/products$(EXEEXT) %D%/session$(EXEEXT) %D%/speed.svg \
  %D%/train_step$(EXEEXT)
EXTRA_DIST += %D%/bfloat16.conf %D%/chart.py %D%/compare.py %D%/export.py %D%/parallel.conf \
  %D%/peer.py %D%/training.py %D%/training_models.py
%C%_parallel_SOURCES = %D%/parallel.c %D%/timing.h
%C%_parallel_LDADD = libtfplug.la
%C%_products_SOURCES = %D%/products.c %D%/peak.c %D%/peak.h %D%/timing.h
%C%_products_LDADD = libtfplug.la
%C%_session_SOURCES = %D%/session.c %D%/client.c %D%/client.h %D%/timing.h
%C%_train_step_SOURCES = %D%/train_step.c %D%/client.c %D%/client.h %D%/timing.h

EXTRA_PROGRAMS += %D%/tape
CLEANFILES += %D%/tape$(EXEEXT)
%C%_tape_SOURCES = %D%/tape.c %D%/timing.h
%C%_tape_LDADD = libtfplug.la

EXTRA_PROGRAMS += %D%/device
CLEANFILES += %D%/device$(EXEEXT)
%C%_device_SOURCES = %D%/device.c %D%/timing.h
%C%_device_LDADD = libtfplug.la -lm

EXTRA_PROGRAMS += %D%/pjrt
CLEANFILES += %D%/pjrt$(EXEEXT)
EXTRA_DIST += %D%/jax_models.py
%C%_pjrt_SOURCES = %D%/pjrt.c %D%/timing.h
%C%_pjrt_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/plugins -I$(srcdir)/tools
%C%_pjrt_LDADD = tools/libnpy.la libtfplug.la

EXTRA_PROGRAMS += %D%/growth
CLEANFILES += %D%/growth$(EXEEXT)
%C%_growth_SOURCES = %D%/growth.c $(growth_sources)
%C%_growth_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests
%C%_growth_LDADD = libtfplug.la -lm

PYTHON_COMMAND = python3

.PHONY: bench
bench: all
	$(MAKE) $(AM_MAKEFLAGS) %D%/parallel$(EXEEXT) %D%/products$(EXEEXT) %D%/session$(EXEEXT) \
	  %D%/tape$(EXEEXT)
	%D%/products$(EXEEXT)
	%D%/tape$(EXEEXT)
	TFPLUG_CONFIG=$(srcdir)/%D%/parallel.conf %D%/parallel$(EXEEXT)
	$(MAKE) $(AM_MAKEFLAGS) bench-ranks
	@if test -n '$(TENSORFLOW)'; then \
	  $(PYTHON_COMMAND) -B $(srcdir)/%D%/compare.py '$(TENSORFLOW)' $(MODELS) && \
	  $(MAKE) $(AM_MAKEFLAGS) bench-training; \
	else \
	  echo 'To compare whole models too, give TENSORFLOW=LIBDIR: see docs/performance.md.'; \
	fi

EXTRA_DIST += %D%/ranks.conf %D%/scaling.py
if WITH_MPI
EXTRA_PROGRAMS += %D%/all_reduce
CLEANFILES += %D%/all_reduce$(EXEEXT)
%C%_all_reduce_SOURCES = %D%/all_reduce.c %D%/timing.h
%C%_all_reduce_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
%C%_all_reduce_LDADD = libtfplug.la $(MPI_LIBS)
endif

.PHONY: bench-ranks
bench-ranks: export TFPLUG_CONFIG = $(abs_srcdir)/%D%/ranks.conf
bench-ranks: export MPIRUN := $(MPIRUN)
bench-ranks: all
if WITH_MPI
	$(MAKE) $(AM_MAKEFLAGS) %D%/all_reduce$(EXEEXT)
	%D%/all_reduce$(EXEEXT) components
	$(srcdir)/tests/mpi/launch 2 %D%/all_reduce$(EXEEXT) ranks
	$(PYTHON_COMMAND) -B $(srcdir)/%D%/scaling.py examples/train/train$(EXEEXT) speed
	$(PYTHON_COMMAND) -B $(srcdir)/%D%/scaling.py examples/train/train$(EXEEXT) memory
else
	@echo 'The benchmarks of all-reduce and of scaling need MPI.'
endif

.PHONY: bench-training
bench-training: all
	$(MAKE) $(AM_MAKEFLAGS) %D%/train_step$(EXEEXT)
	$(PYTHON_COMMAND) -B $(srcdir)/%D%/training.py '$(TENSORFLOW)'
