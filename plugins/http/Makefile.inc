if WITH_HTTP
plugin_LTLIBRARIES += http.la
http_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(HTTP_CFLAGS)
http_la_LDFLAGS = $(PLUGIN_LDFLAGS)
http_la_LIBADD = libnet.la $(HTTP_LIBS)
http_la_SOURCES = \
  %D%/http.c
endif
