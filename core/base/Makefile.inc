libcore_la_SOURCES += \
  %D%/arena.c %D%/arena.h \
  %D%/array.c %D%/array.h \
  %D%/log.c %D%/log.h \
  %D%/map.c %D%/map.h \
  %D%/status.c %D%/status.h \
  %D%/text.c %D%/text.h
