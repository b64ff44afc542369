cpu_la_SOURCES += \
  %D%/activation.c \
  %D%/activation_patterns.c \
  %D%/addition.c \
  %D%/along.c \
  %D%/along.h \
  %D%/batch_norm.c \
  %D%/binary.c \
  %D%/cast.c \
  %D%/chain.c \
  %D%/clip.c \
  %D%/convert.c \
  %D%/convert.h \
  %D%/elementwise.c \
  %D%/elementwise.h \
  %D%/families.c \
  %D%/families.h \
  %D%/layer_norm.c \
  %D%/layer_norm_pattern.c \
  %D%/layout.c \
  %D%/layout.h \
  %D%/logic.c \
  %D%/loop.h \
  %D%/order.c \
  %D%/passes.c \
  %D%/passes.h \
  %D%/pattern.c \
  %D%/pattern.h \
  %D%/program.c \
  %D%/program.h \
  %D%/reduce.c \
  %D%/reduction.c \
  %D%/reduction.h \
  %D%/rows.h \
  %D%/scan.c \
  %D%/schedule.c \
  %D%/schedule.h \
  %D%/softmax.c \
  %D%/tasks.c \
  %D%/tasks.h \
  %D%/unary.c

CPU_SIMD_FILES += \
  %D%/vector_loops.c \
  %D%/vector_rows.c
