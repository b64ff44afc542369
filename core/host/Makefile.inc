libcore_la_SOURCES += \
  %D%/host.c %D%/host.h
