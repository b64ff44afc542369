cpu_la_SOURCES += \
  %D%/beam.c %D%/beam.h \
  %D%/cells.c \
  %D%/ctc.c \
  %D%/families.c %D%/families.h \
  %D%/projection.c \
  %D%/recurrence.c %D%/recurrence.h \
  %D%/recurrence_cell.c %D%/recurrence_cell.h \
  %D%/recurrence_pattern.c
