libcore_la_SOURCES += \
  %D%/replacement.c %D%/replacement.h \
  %D%/paths.c \
  %D%/reader.c \
  %D%/route.c %D%/route.h \
  %D%/services.c %D%/services.h \
  %D%/transfer.c \
  %D%/vfs.h \
  %D%/writer.c
