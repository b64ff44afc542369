# TFP_PLUGIN(NAME, PKG-CONFIG MODULES, DEBIAN PACKAGES, [MORE CHECKS]): a plugin that is built if its
# libraries are found. Sets NAME_CFLAGS, NAME_LIBS and the conditional WITH_NAME, in capitals. The
# further checks may set tfp_found=no.
AC_DEFUN([TFP_PLUGIN], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out the $1 plugin; --with-$1 requires it])])
  tfp_found=no
  AS_IF([test "$with_$1" != no], [
    PKG_CHECK_MODULES(m4_toupper([$1]), [$2], [tfp_found=yes], [tfp_found=no])
    $4
  ])
  AS_IF([test "$tfp_found" = yes], [tfp_plugins="$tfp_plugins $1"],
        [test "$with_$1" = yes], [AC_MSG_ERROR([the $1 plugin lacks a library (Debian: $3)])],
        [tfp_left_out="$tfp_left_out
    left out:          $1 (Debian: $3)"])
  AM_CONDITIONAL(m4_toupper([WITH_$1]), [test "$tfp_found" = yes])
])

# TFP_FARMHASH: its header is for C++ alone, so look for the mangled name of the one function used.
AC_DEFUN([TFP_FARMHASH], [
  tfp_symbol=
  AC_CHECK_LIB([farmhash], [_ZN4util13Fingerprint64EPKcm], [tfp_symbol=_ZN4util13Fingerprint64EPKcm],
    [AC_CHECK_LIB([farmhash], [_ZN4util13Fingerprint64EPKcj],
                  [tfp_symbol=_ZN4util13Fingerprint64EPKcj], [tfp_found=no])])
  AC_DEFINE_UNQUOTED([FARMHASH_FINGERPRINT64], ["$tfp_symbol"], [The symbol of util::Fingerprint64.])
  HASH_LIBS="$HASH_LIBS -lfarmhash"
])

# TFP_MPI_MODULE: sets MPI_MODULE. Debian's mpi-c is the MPI that its mpirun belongs to.
AC_DEFUN([TFP_MPI_MODULE], [
  AC_ARG_VAR([MPI_MODULE], [pkg-config's name for the MPI to use, such as ompi-c or mpich])
  AC_ARG_VAR([MPIRUN], [that MPI's launcher, for tests and benchmarks])
  for tfp_module in mpi-c ompi-c mpich; do
    AS_IF([test -z "$MPI_MODULE"], [PKG_CHECK_EXISTS([$tfp_module], [MPI_MODULE=$tfp_module])])
  done
  : "${MPI_MODULE:=mpi-c}"
])

# TFP_PLUGINS: sets tfp_plugins and tfp_left_out, for the summary.
AC_DEFUN([TFP_PLUGINS], [
  tfp_plugins='collective cpu gradients io leftovers lookup parallel pjrt posix ram trace'
  tfp_left_out=
  TFP_PLUGIN([archive], [libarchive >= 3.4], [libarchive-dev])
  TFP_CUDA
  TFP_PLUGIN([gzip], [zlib], [zlib1g-dev])
  TFP_PLUGIN([hash], [libcrypto >= 3], [libssl-dev libfarmhash-dev], [TFP_FARMHASH])
  TFP_PLUGIN([http], [libcurl >= 7.85], [libcurl4-openssl-dev])
  tfp_has_http=$tfp_found
  TFP_PLUGIN([image], [libjpeg libpng], [libjpeg-dev libpng-dev libgif-dev],
    [AC_CHECK_LIB([gif], [DGifSavedExtensionToGCB], [IMAGE_LIBS="$IMAGE_LIBS -lgif"], [tfp_found=no])])
  TFP_PLUGIN([linalg], [lapacke], [liblapacke-dev])
  TFP_MPI_MODULE
  TFP_PLUGIN([mpi], [$MPI_MODULE], [libopenmpi-dev or libmpich-dev])
  AC_PATH_PROGS([MPIRUN], [mpirun mpiexec])
  TFP_PLUGIN([opencl], [OpenCL clblast >= 1.5.3 libcrypto], [ocl-icd-opencl-dev libclblast-dev])
  TFP_PLUGIN([records], [zlib], [zlib1g-dev])
  dnl Earlier versions of libcurl sign S3's headers wrongly.
  TFP_PLUGIN([s3], [libcurl >= 7.87 expat libcrypto], [libcurl4-openssl-dev libexpat1-dev])
  AM_CONDITIONAL([WITH_NET], [test "$tfp_found" = yes || test "$tfp_has_http" = yes])
  TFP_PLUGIN([signal], [fftw3 >= 3.3.6], [libfftw3-dev],
    [AC_CHECK_LIB([fftw3_threads], [fftw_make_planner_thread_safe],
                  [SIGNAL_LIBS="-lfftw3_threads $SIGNAL_LIBS"], [tfp_found=no], [$SIGNAL_LIBS])])
  TFP_PLUGIN([text], [libpcre2-8 >= 10.34 libcrypto], [libpcre2-dev])
  TFP_PLUGIN([unicode], [icu-uc], [libicu-dev])
])
