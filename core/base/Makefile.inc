libcore_la_SOURCES += \
  %D%/arena.c %D%/arena.h \
  %D%/array.c %D%/array.h \
  %D%/blocks.c %D%/blocks.h \
  %D%/budget.c %D%/budget.h \
  %D%/clock.h \
  %D%/cpus.c %D%/cpus.h \
  %D%/event_count.h \
  %D%/float_mode.h \
  %D%/forks.c %D%/forks.h \
  %D%/listeners.c %D%/listeners.h \
  %D%/log.c %D%/log.h \
  %D%/map.c %D%/map.h \
  %D%/plain.c %D%/plain.h \
  %D%/pool.c %D%/pool.h \
  %D%/secrets.c %D%/secrets.h \
  %D%/status.c %D%/status.h \
  %D%/text.c %D%/text.h \
  %D%/threads.c %D%/threads.h
