# TFP_IF_FLAGS(FLAGS, IF-ACCEPTED, IF-NOT)
AC_DEFUN([TFP_IF_FLAGS], [
  AC_MSG_CHECKING([whether $CC accepts $1])
  tfp_saved_cflags=$CFLAGS
  CFLAGS="$CFLAGS -Werror $1"
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[extern int tfp_probe;]])],
                    [tfp_accepted=yes], [tfp_accepted=no])
  CFLAGS=$tfp_saved_cflags
  AC_MSG_RESULT([$tfp_accepted])
  AS_IF([test "$tfp_accepted" = yes], [$2], [$3])
])

# TFP_WARNINGS: sets WARNING_CFLAGS, and offers --enable-werror.
AC_DEFUN([TFP_WARNINGS], [
  WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla"
  WARNING_CFLAGS="$WARNING_CFLAGS -Wformat=2 -Wno-missing-field-initializers"
  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
  AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
  AC_SUBST([WARNING_CFLAGS])
])

# TFP_ARITHMETIC: sets ARITHMETIC_CFLAGS. The x87 unit rounds twice and alters NaNs in passing, so it
# cannot give TensorFlow's answers.
AC_DEFUN([TFP_ARITHMETIC], [
  AS_CASE([$host_cpu], [i?86], [ARITHMETIC_CFLAGS='-msse2 -mfpmath=sse'], [ARITHMETIC_CFLAGS=])
  AC_SUBST([ARITHMETIC_CFLAGS])
])

# TFP_COMPACT_CODE: sets COMPACT_CFLAGS, for the core. It does no arithmetic, so GCC's padding and
# inlining gain it nothing, and with hardening and LTO they would take it past 1 MB.
AC_DEFUN([TFP_COMPACT_CODE], [
  COMPACT_CFLAGS='-fno-inline-functions -freorder-blocks-algorithm=simple'
  COMPACT_CFLAGS="$COMPACT_CFLAGS -falign-functions=1 -falign-jumps=1"
  TFP_IF_FLAGS([$COMPACT_CFLAGS], [], [COMPACT_CFLAGS=])
  AC_SUBST([COMPACT_CFLAGS])
])

# TFP_SIMD_LEVELS: decides which instruction sets the cpu plugin is compiled for. It picks among
# them at run time, and nothing else in the build gets these flags.
AC_DEFUN([TFP_SIMD_LEVELS], [
  tfp_simd_levels=portable
  tfp_x86_simd=no
  tfp_x86_bf16=no
  AC_SUBST([AVX2_CFLAGS], ["-mavx2 -mfma"])
  AC_SUBST([AVX512_CFLAGS], ["-mavx2 -mfma -mavx512f -mavx512vl -mavx512bw -mavx512dq"])
  AS_CASE([$host_cpu], [x86_64], [TFP_IF_FLAGS([$AVX512_CFLAGS], [tfp_x86_simd=yes])])
  AS_IF([test "$tfp_x86_simd" = yes], [
    tfp_simd_levels="$tfp_simd_levels avx2 avx512"
    AC_DEFINE([HAVE_X86_SIMD], [1], [The AVX2 and AVX-512 kernels are built.])
    TFP_IF_FLAGS([-mavx512bf16], [
      tfp_x86_bf16=yes
      AC_DEFINE([HAVE_X86_BF16], [1], [The bfloat16 kernels are built.])
    ])
  ])
  AS_IF([test "$host_cpu" = aarch64], [
    tfp_simd_levels="$tfp_simd_levels neon"
    AC_DEFINE([HAVE_NEON], [1], [The NEON kernels are built.])
  ])
  AM_CONDITIONAL([HAVE_NEON], [test "$host_cpu" = aarch64])
  AM_CONDITIONAL([HAVE_X86_BF16], [test "$tfp_x86_bf16" = yes])
  AM_CONDITIONAL([HAVE_X86_SIMD], [test "$tfp_x86_simd" = yes])
])
