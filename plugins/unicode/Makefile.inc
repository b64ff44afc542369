if WITH_UNICODE
plugin_LTLIBRARIES += unicode.la
unicode_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(UNICODE_CFLAGS)
unicode_la_LDFLAGS = $(PLUGIN_LDFLAGS)
unicode_la_LIBADD = libsdk_strings.la $(UNICODE_LIBS)
unicode_la_SOURCES = \
  %D%/codings.c \
  %D%/letters.c \
  %D%/plugin.c
endif
