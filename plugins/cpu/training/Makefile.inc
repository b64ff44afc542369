cpu_la_SOURCES += \
  %D%/accumulator.h \
  %D%/backward.h \
  %D%/batch_norm_gradient.c \
  %D%/broadcast_pattern.c \
  %D%/depthwise_gradients.c \
  %D%/families.c %D%/families.h \
  %D%/filter_gradient.c \
  %D%/filter_gradient_winograd.c \
  %D%/max_pool_gradient.c \
  %D%/optimisers.c \
  %D%/outer.h \
  %D%/pixel_loops.h \
  %D%/rule_formulas.h \
  %D%/rules.h \
  %D%/rules_double.c \
  %D%/subnormals.h \
  %D%/update.c %D%/update.h \
  %D%/update_pattern.c

CPU_SIMD_FILES += \
  %D%/accumulator.c \
  %D%/outer.c \
  %D%/pixel_loops.c \
  %D%/rules_vector.c
