cpu_la_SOURCES += \
  %D%/arguments.c \
  %D%/arguments.h \
  %D%/blocks.c \
  %D%/copy.c \
  %D%/copy.h \
  %D%/families.c \
  %D%/families.h \
  %D%/fill.c \
  %D%/gather.c \
  %D%/indexed.c \
  %D%/indexed.h \
  %D%/join.c \
  %D%/list.c \
  %D%/list.h \
  %D%/list_items.c \
  %D%/list_tensors.c \
  %D%/mask.c \
  %D%/mover.c \
  %D%/mover.h \
  %D%/pad.c \
  %D%/pad.h \
  %D%/permute.c \
  %D%/reshape.c \
  %D%/saver.c \
  %D%/shape.c \
  %D%/slice.c
