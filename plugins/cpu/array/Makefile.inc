cpu_la_SOURCES += \
  %D%/families.c
