plugin_LTLIBRARIES += cpu.la
cpu_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
cpu_la_LDFLAGS = $(PLUGIN_LDFLAGS)
cpu_la_LIBADD = libsdk_ops.la -lm
cpu_la_SOURCES = \
  %D%/cpu.h \
  %D%/device.c \
  %D%/level.c \
  %D%/plugin.c

# Sources that are compiled once for each instruction set.
CPU_SIMD_FILES =

include plugins/cpu/array/Makefile.inc
include plugins/cpu/dense/Makefile.inc
include plugins/cpu/index/Makefile.inc
include plugins/cpu/math/Makefile.inc
include plugins/cpu/random/Makefile.inc
include plugins/cpu/sequence/Makefile.inc
include plugins/cpu/simd/Makefile.inc
include plugins/cpu/training/Makefile.inc
include plugins/cpu/vision/Makefile.inc
