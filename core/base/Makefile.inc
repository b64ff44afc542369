libcore_la_SOURCES += \
  %D%/arena.c %D%/arena.h \
  %D%/blocks.c %D%/blocks.h \
  %D%/array.c %D%/array.h \
  %D%/cpus.c %D%/cpus.h \
  %D%/event_count.h \
  %D%/log.c %D%/log.h \
  %D%/map.c %D%/map.h \
  %D%/pool.c %D%/pool.h \
  %D%/status.c %D%/status.h \
  %D%/text.c %D%/text.h
