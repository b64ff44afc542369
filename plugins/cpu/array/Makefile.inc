cpu_la_SOURCES += \
  %D%/assert.c \
  %D%/blocks.c \
  %D%/combine.c \
  %D%/combine.h \
  %D%/copy.c \
  %D%/copy.h \
  %D%/diagonal.c \
  %D%/families.c \
  %D%/families.h \
  %D%/fill.c \
  %D%/gather.c \
  %D%/indexed.c \
  %D%/indexed.h \
  %D%/join.c \
  %D%/list.h \
  %D%/list_items.c \
  %D%/list_sum.c \
  %D%/list_tensors.c \
  %D%/mask.c \
  %D%/optional.c \
  %D%/mover.c \
  %D%/mover.h \
  %D%/numbers.h \
  %D%/pad.c \
  %D%/permute.c \
  %D%/range.c \
  %D%/reshape.c \
  %D%/resize.c %D%/resize.h \
  %D%/saver.c \
  %D%/scatter.c \
  %D%/shape.c \
  %D%/slice.c \
  %D%/slice.h \
  %D%/slice_writes.c \
  %D%/stack.c \
  %D%/tuple.c %D%/tuple.h \
  %D%/tensor_array.c \
  %D%/tensor_array.h \
  %D%/tensor_array_ops.c
