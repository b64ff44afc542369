cpu_la_SOURCES += \
  %D%/activation.c \
  %D%/addition.c \
  %D%/along.c \
  %D%/along.h \
  %D%/batch_norm.c \
  %D%/binary.c \
  %D%/bits.c \
  %D%/cast.c \
  %D%/chain.c \
  %D%/check_numerics.c \
  %D%/clip.c \
  %D%/complex_parts.c \
  %D%/convert.c \
  %D%/convert.h \
  %D%/cross.c \
  %D%/cross_entropy.c \
  %D%/elementwise.c \
  %D%/elementwise.h \
  %D%/fake_quant.c \
  %D%/families.c \
  %D%/families.h \
  %D%/function_patterns.c \
  %D%/gradients.c \
  %D%/grid.c \
  %D%/grid.h \
  %D%/layer_norm.c \
  %D%/layout.c \
  %D%/layout.h \
  %D%/linspace.c \
  %D%/logic.c \
  %D%/loop.h \
  %D%/order.c \
  %D%/passes.c \
  %D%/passes.h \
  %D%/program.c \
  %D%/program.h \
  %D%/quantize.c \
  %D%/reduce.c \
  %D%/reduction.c \
  %D%/reduction.h \
  %D%/round_trip.c \
  %D%/rows.h \
  %D%/scan.c \
  %D%/schedule.c \
  %D%/schedule.h \
  %D%/softmax.c \
  %D%/special.c \
  %D%/special_functions.c \
  %D%/special_functions.h \
  %D%/tasks.c \
  %D%/tasks.h \
  %D%/truth.c \
  %D%/unary.c

CPU_SIMD_FILES += \
  %D%/vector_loops.c \
  %D%/vector_rows.c
