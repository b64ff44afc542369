cpu_la_SOURCES += \
  %D%/activation.h \
  %D%/attention.c %D%/attention.h \
  %D%/attention_axes.c \
  %D%/channels_last.c %D%/channels_last.h \
  %D%/conv.c %D%/conv.h \
  %D%/conv_block.c %D%/conv_block.h \
  %D%/conv_depthwise.c %D%/conv_depthwise.h \
  %D%/conv_direct.c \
  %D%/conv_parts.c %D%/conv_parts.h \
  %D%/conv_pass.c %D%/conv_pass.h \
  %D%/conv_flipped.c %D%/conv_scattered.c %D%/conv_training.h \
  %D%/conv_transposed.c \
  %D%/conv_wide.c \
  %D%/conv_winograd.c \
  %D%/depthwise_lines.h \
  %D%/epilogue.c %D%/epilogue.h \
  %D%/families.c \
  %D%/fuse.c %D%/fuse.h \
  %D%/fuse_attention.c \
  %D%/fuse_block.c \
  %D%/fuse_dilation.c \
  %D%/fuse_head.c \
  %D%/fuse_transposes.c \
  %D%/gemm.c %D%/gemm.h \
  %D%/gemm_pack.c \
  %D%/machine.c %D%/machine.h \
  %D%/multiplier.c %D%/multiplier.h \
  %D%/pairs.h \
  %D%/pool.c %D%/pool.h \
  %D%/pool_lines.h \
  %D%/product.c %D%/product.h \
  %D%/product_gemm.c \
  %D%/product_wide.c \
  %D%/subscripts.c %D%/subscripts.h \
  %D%/tiles.h \
  %D%/wide.c %D%/wide.h \
  %D%/winograd.h \
  %D%/winograd_filter.c %D%/winograd_filter.h

CPU_SIMD_FILES += \
  %D%/activation.c \
  %D%/depthwise_lines.c \
  %D%/dots.c \
  %D%/line_pack.c \
  %D%/pack.c \
  %D%/pool_lines.c \
  %D%/tiles.c \
  %D%/winograd.c
