if WITH_S3
plugin_LTLIBRARIES += s3.la
s3_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(S3_CFLAGS)
s3_la_LDFLAGS = $(PLUGIN_LDFLAGS)
s3_la_LIBADD = libnet.la $(S3_LIBS)
s3_la_SOURCES = \
  %D%/account.c \
  %D%/account.h \
  %D%/objects.c \
  %D%/plugin.c \
  %D%/profiles.c \
  %D%/profiles.h \
  %D%/s3.h \
  %D%/service.c \
  %D%/upload.c \
  %D%/xml.c \
  %D%/xml.h
endif
