# TFP_CUDA_PLACES: sets CUDA_CFLAGS and CUDA_LIBS, unless they are given, for the toolkit that NVCC
# belongs to. NVIDIA's packages and conda's keep it under targets/, and Debian's where the compiler
# looks anyway.
AC_DEFUN([TFP_CUDA_PLACES], [
  tfp_root=$(dirname "$(dirname "$(command -v "$NVCC")")")
  tfp_includes=
  tfp_directories=
  for tfp_place in "$tfp_root" "$tfp_root"/targets/*; do
    test "$tfp_place" = /usr && continue
    test -d "$tfp_place/include" && tfp_includes="$tfp_includes -isystem $tfp_place/include"
    for tfp_directory in "$tfp_place/lib64" "$tfp_place/lib"; do
      AS_IF([test -f "$tfp_directory/libcudart.so" || test -f "$tfp_directory/libcudnn.so"], [
        tfp_directories="$tfp_directories -L$tfp_directory -Wl,-rpath,$tfp_directory"
        break
      ])
    done
  done
  : "${CUDA_CFLAGS=$tfp_includes}"
  : "${CUDA_LIBS=$tfp_directories -lcudnn -lcublas -lcudart}"
])

# TFP_CUDA_CHECK: sets tfp_found.
AC_DEFUN([TFP_CUDA_CHECK], [
  AC_MSG_CHECKING([for CUDA 12.8 with cuBLAS, and cuDNN 9])
  tfp_saved_cppflags=$CPPFLAGS
  tfp_saved_libs=$LIBS
  CPPFLAGS="$CPPFLAGS $CUDA_CFLAGS"
  LIBS="$CUDA_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#if CUDART_VERSION < 12080 || CUDNN_MAJOR < 9
#error too old
#endif
  ]], [[return cudaLibraryUnload(0) + cublasDestroy(0) + cudnnDestroy(0);]])], [tfp_found=yes])
  CPPFLAGS=$tfp_saved_cppflags
  LIBS=$tfp_saved_libs
  AC_MSG_RESULT([$tfp_found])
  AS_IF([test "$tfp_found" = yes], [
    AC_MSG_CHECKING([whether $NVCC compiles])
    echo '__global__ void nothing() {}' >conftest.cu
    $NVCC $NVCCFLAGS -fatbin -o conftest.fatbin conftest.cu >&AS_MESSAGE_LOG_FD 2>&1 || tfp_found=no
    AC_MSG_RESULT([$tfp_found])
  ])
])

# TFP_CUDA: like TFP_PLUGIN, for a toolkit that has no pkg-config modules of fixed names.
AC_DEFUN([TFP_CUDA], [
  AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--without-cuda], [leave out the cuda plugin; --with-cuda requires it])])
  AC_ARG_VAR([NVCC], [the CUDA compiler, whose toolkit the cuda plugin is built with])
  AC_ARG_VAR([NVCCFLAGS], [its flags, which name the GPUs to compile for])
  AC_ARG_VAR([CUDA_CFLAGS], [C compiler flags for the CUDA runtime, cuBLAS and cuDNN])
  AC_ARG_VAR([CUDA_LIBS], [linker flags for them])
  : "${NVCCFLAGS=-gencode arch=compute_75,code=compute_75 -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90}"
  tfp_found=no
  AS_IF([test "$with_cuda" != no], [
    AC_PATH_PROG([NVCC], [nvcc], [], [$PATH$PATH_SEPARATOR${CUDA_HOME:-/usr/local/cuda}/bin])
    AS_IF([test -n "$NVCC"], [
      TFP_CUDA_PLACES
      TFP_CUDA_CHECK
    ])
  ])
  AS_IF([test "$tfp_found" = yes], [tfp_plugins="$tfp_plugins cuda"],
        [test "$with_cuda" = yes],
        [AC_MSG_ERROR([the cuda plugin needs nvcc, cuBLAS and cuDNN; see docs/plugins/cuda.md])],
        [tfp_left_out="$tfp_left_out
    left out:          cuda (NVIDIA's toolkit from 12.8 on, and cuDNN 9)"])
  AM_CONDITIONAL([WITH_CUDA], [test "$tfp_found" = yes])
])
