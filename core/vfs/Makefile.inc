libcore_la_SOURCES += \
  %D%/paths.c \
  %D%/reach.c %D%/reach.h \
  %D%/reader.c \
  %D%/replacement.c %D%/replacement.h \
  %D%/route.c %D%/route.h \
  %D%/services.c %D%/services.h \
  %D%/transfer.c \
  %D%/tree.c %D%/tree.h \
  %D%/vfs.h \
  %D%/writer.c
