# TFP_LIBC: supplies what glibc has and musl lacks.
AC_DEFUN([TFP_LIBC], [
  AC_CHECK_DECLS([TEMP_FAILURE_RETRY], [], [], [[#include <unistd.h>]])
  AH_BOTTOM([#if !HAVE_DECL_TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call) \
  __extension__({ \
    long retried_result; \
    do { \
      retried_result = (call); \
    } while (retried_result == -1 && errno == EINTR); \
    retried_result; \
  })
#endif])
])

# TFP_DEPENDENCIES: finds the libraries of the core, of the command and of the tests.
AC_DEFUN([TFP_DEPENDENCIES], [
  PKG_CHECK_MODULES([CRYPTO], [libcrypto])
  PKG_CHECK_MODULES([PROTOBUF], [libprotobuf-c >= 1.3])
  PKG_CHECK_MODULES([JANSSON], [jansson >= 2.10])

  AC_ARG_VAR([PROTOC_C], [the protobuf-c compiler])
  AC_PATH_PROG([PROTOC_C], [protoc-c])
  AS_IF([test -z "$PROTOC_C"],
        [AC_MSG_ERROR([protoc-c is missing (Debian: protobuf-c-compiler)])])

  AC_CHECK_HEADER([ltdl.h], [], [AC_MSG_ERROR([ltdl.h is missing (Debian: libltdl-dev)])])
  AC_CHECK_LIB([ltdl], [lt_dlopenadvise], [AC_SUBST([LTDL_LIBS], [-lltdl])],
               [AC_MSG_ERROR([libltdl is missing (Debian: libltdl-dev)])])
  AC_SEARCH_LIBS([dladdr], [dl])

  AC_ARG_VAR([LOWDOWN], [the program that makes the man pages])
  AC_PATH_PROG([LOWDOWN], [lowdown])
  AS_IF([test -n "$LOWDOWN" || test -f "$srcdir/man/tfplug.1"],
        [tfp_man_pages=yes], [tfp_man_pages='no (Debian: lowdown)'])
  AM_CONDITIONAL([HAVE_MAN_PAGES], [test "$tfp_man_pages" = yes])

  PKG_CHECK_MODULES([CMOCKA], [cmocka >= 1.1], [tfp_have_cmocka=yes], [tfp_have_cmocka=no])
  AM_CONDITIONAL([HAVE_CMOCKA], [test "$tfp_have_cmocka" = yes])
])
