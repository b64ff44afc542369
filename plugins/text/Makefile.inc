if WITH_TEXT
plugin_LTLIBRARIES += text.la
text_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(TEXT_CFLAGS)
text_la_LDFLAGS = $(PLUGIN_LDFLAGS)
text_la_LIBADD = libsdk_strings.la $(TEXT_LIBS)
text_la_SOURCES = \
  %D%/base64.c \
  %D%/conversions.c \
  %D%/joins.c \
  %D%/matcher.c %D%/matcher.h \
  %D%/pieces.c \
  %D%/plugin.c \
  %D%/regex.c \
  %D%/syntax.c %D%/syntax.h
endif
