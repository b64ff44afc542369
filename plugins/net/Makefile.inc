# What the http and s3 plugins share. Each links its own copy, and so has its own settings.
if WITH_NET
noinst_LTLIBRARIES += libnet.la
libnet_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(HTTP_CFLAGS) $(S3_CFLAGS)
libnet_la_LIBADD = libsdk_files.la
libnet_la_SOURCES = \
  %D%/download.c %D%/download.h \
  %D%/handles.c %D%/handles.h \
  %D%/request.c %D%/request.h
endif
