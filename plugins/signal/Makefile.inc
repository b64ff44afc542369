if WITH_SIGNAL
plugin_LTLIBRARIES += signal.la
signal_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(SIGNAL_CFLAGS)
signal_la_LDFLAGS = $(PLUGIN_LDFLAGS)
signal_la_LIBADD = libsdk_strings.la $(SIGNAL_LIBS)
signal_la_SOURCES = \
  %D%/features.c \
  %D%/fourier.c \
  %D%/plugin.c \
  %D%/transform.c %D%/transform.h \
  %D%/wav.c
endif
