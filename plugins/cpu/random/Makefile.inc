cpu_la_SOURCES += \
  %D%/choices.c \
  %D%/families.c %D%/families.h \
  %D%/fills.c \
  %D%/generators.c \
  %D%/philox.c %D%/philox.h \
  %D%/samplers.c \
  %D%/source.c %D%/source.h \
  %D%/variates.c %D%/variates.h
