cpu_la_SOURCES += \
  %D%/colour.c \
  %D%/conv_gradients.c \
  %D%/crop.c \
  %D%/dilation.c \
  %D%/families.c %D%/families.h \
  %D%/filters.c %D%/filters.h \
  %D%/normalise.c \
  %D%/padded_conv.c \
  %D%/patches.c \
  %D%/pool_gradients.c \
  %D%/resample.c \
  %D%/suppression.c \
  %D%/taps.c %D%/taps.h \
  %D%/views.c %D%/views.h \
  %D%/warp.c
