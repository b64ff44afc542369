if WITH_MPI
plugin_LTLIBRARIES += mpi.la
mpi_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(MPI_CFLAGS)
mpi_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mpi_la_LIBADD = libsdk.la $(MPI_LIBS)
mpi_la_SOURCES = \
  %D%/clock.h \
  %D%/membership.c %D%/membership.h \
  %D%/plugin.c \
  %D%/post.c %D%/post.h
endif
