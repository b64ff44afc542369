cpu_la_SOURCES += \
  %D%/beam.c %D%/beam.h \
  %D%/cells.c \
  %D%/ctc.c \
  %D%/families.c %D%/families.h \
  %D%/projection.c
