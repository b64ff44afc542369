# What the plugins that work on strings share.
noinst_LTLIBRARIES += libsdk_strings.la
libsdk_strings_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
libsdk_strings_la_LIBADD = libsdk_rows.la
libsdk_strings_la_SOURCES = \
  %D%/files.c %D%/files.h \
  %D%/murmur.h \
  %D%/numerals.c %D%/numerals.h \
  %D%/strings.c %D%/strings.h \
  %D%/summary.c %D%/summary.h
