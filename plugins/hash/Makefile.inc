if WITH_HASH
plugin_LTLIBRARIES += hash.la
hash_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(HASH_CFLAGS)
hash_la_LDFLAGS = $(PLUGIN_LDFLAGS)
hash_la_LIBADD = libsdk_strings.la $(HASH_LIBS)
hash_la_SOURCES = \
  %D%/buckets.c \
  %D%/cross.c \
  %D%/hashes.c %D%/hashes.h \
  %D%/plugin.c
endif
