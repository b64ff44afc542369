libcore_la_SOURCES += \
  %D%/client.h \
  %D%/device.c %D%/device.h \
  %D%/files.c %D%/files.h \
  %D%/filesystem.c %D%/filesystem.h \
  %D%/imports.c %D%/imports.h \
  %D%/kernel.c %D%/kernel.h \
  %D%/library.c %D%/library.h \
  %D%/op.c %D%/op.h \
  %D%/optimizer.c %D%/optimizer.h \
  %D%/platform.c %D%/platform.h \
  %D%/tables.c %D%/tables.h \
  %D%/variables.c %D%/variables.h
