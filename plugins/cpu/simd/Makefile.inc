cpu_la_SOURCES += \
  %D%/avx2.h \
  %D%/avx512.h \
  %D%/dispatch.h \
  %D%/four_lanes.h \
  %D%/functions.h \
  %D%/neon.h \
  %D%/portable.h \
  %D%/scale.h \
  %D%/simd.h

noinst_LTLIBRARIES += libcpu_portable.la
libcpu_portable_la_SOURCES = $(CPU_SIMD_FILES)
libcpu_portable_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -DSIMD_PORTABLE
cpu_la_LIBADD += libcpu_portable.la

if HAVE_X86_SIMD
noinst_LTLIBRARIES += libcpu_avx2.la libcpu_avx512.la
libcpu_avx2_la_SOURCES = $(CPU_SIMD_FILES)
libcpu_avx2_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -DSIMD_AVX2
libcpu_avx2_la_CFLAGS = $(AM_CFLAGS) $(AVX2_CFLAGS)
libcpu_avx512_la_SOURCES = $(CPU_SIMD_FILES)
libcpu_avx512_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -DSIMD_AVX512
libcpu_avx512_la_CFLAGS = $(AM_CFLAGS) $(AVX512_CFLAGS)
cpu_la_LIBADD += libcpu_avx2.la libcpu_avx512.la
endif

if HAVE_X86_BF16
noinst_LTLIBRARIES += libcpu_avx512_bf16.la
libcpu_avx512_bf16_la_SOURCES = plugins/cpu/dense/pairs.c plugins/cpu/dense/tiles.c
libcpu_avx512_bf16_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -DSIMD_AVX512 -DSIMD_PAIRS
libcpu_avx512_bf16_la_CFLAGS = $(AM_CFLAGS) $(AVX512_CFLAGS) -mavx512bf16
cpu_la_LIBADD += libcpu_avx512_bf16.la
endif

if HAVE_NEON
noinst_LTLIBRARIES += libcpu_neon.la
libcpu_neon_la_SOURCES = $(CPU_SIMD_FILES)
libcpu_neon_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -DSIMD_NEON
cpu_la_LIBADD += libcpu_neon.la
endif
