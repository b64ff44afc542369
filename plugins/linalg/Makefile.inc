if WITH_LINALG
plugin_LTLIBRARIES += linalg.la
linalg_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(LINALG_CFLAGS)
linalg_la_LDFLAGS = $(PLUGIN_LDFLAGS)
linalg_la_LIBADD = libsdk_rows.la $(LINALG_LIBS)
linalg_la_SOURCES = \
  %D%/factors.c \
  %D%/lapack.c %D%/lapack.h \
  %D%/matrices.c %D%/matrices.h \
  %D%/plugin.c \
  %D%/solves.c \
  %D%/spectra.c
endif
