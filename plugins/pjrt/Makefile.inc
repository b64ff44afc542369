plugin_LTLIBRARIES += pjrt.la
pjrt_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -Iplugins $(CRYPTO_CFLAGS) $(PROTOBUF_CFLAGS)
pjrt_la_LDFLAGS = $(PLUGIN_LDFLAGS)
pjrt_la_LIBADD = libsdk.la $(CRYPTO_LIBS) $(PROTOBUF_LIBS)
pjrt_la_SOURCES = \
  %D%/buffers.c %D%/buffers.h \
  %D%/cache.c %D%/cache.h \
  %D%/call_module.c %D%/call_module.h \
  %D%/create_options.c %D%/create_options.h \
  %D%/driver.c %D%/driver.h \
  %D%/interface.h \
  %D%/library.c %D%/library.h \
  %D%/module.c %D%/module.h \
  %D%/plugin.c \
  %D%/streams.c %D%/streams.h \
  %D%/types.c %D%/types.h

nodist_pjrt_la_SOURCES = %D%/compile_options.pb-c.c %D%/compile_options.pb-c.h
EXTRA_DIST += %D%/compile_options.proto
BUILT_SOURCES += $(nodist_pjrt_la_SOURCES)
CLEANFILES += $(nodist_pjrt_la_SOURCES)
