AC_PREREQ([2.69])
AC_INIT([tfplug], [0.1.0])
dnl Autoconf sweeps up core dumps with `rm -f core`, which fails on our folder of that name.
rm() {
  for tfp_argument; do
    shift
    test "$tfp_argument" = core || set -- "$[@]" "$tfp_argument"
  done
  command rm "$[@]"
}
AC_CONFIG_SRCDIR([include/tf_plugin/plugin.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.16 foreign nostdinc subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_LN_S
AC_PROG_SED
LT_INIT([disable-static dlopen])

AC_C_BIGENDIAN([AC_MSG_ERROR([$host is big-endian, but model files are little-endian and tfplug reads them in place])])

PKG_PROG_PKG_CONFIG

TFP_LIBC
TFP_DEPENDENCIES
TFP_PLUGINS
TFP_WARNINGS
TFP_ARITHMETIC
TFP_COMPACT_CODE
TFP_SIMD_LEVELS

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([

  tfplug $PACKAGE_VERSION
    prefix:            $prefix
    plugins:           $tfp_plugins$tfp_left_out
    instruction sets:  $tfp_simd_levels
    man pages:         $tfp_man_pages
    tests (cmocka):    $tfp_have_cmocka
])
