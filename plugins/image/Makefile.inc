if WITH_IMAGE
plugin_LTLIBRARIES += image.la
image_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(IMAGE_CFLAGS)
image_la_LDFLAGS = $(PLUGIN_LDFLAGS)
image_la_LIBADD = libsdk_strings.la $(IMAGE_LIBS)
image_la_SOURCES = \
  %D%/bmp.c \
  %D%/decode.c \
  %D%/encode.c \
  %D%/gif.c \
  %D%/jpeg.c \
  %D%/picture.h \
  %D%/plugin.c \
  %D%/png.c
endif
