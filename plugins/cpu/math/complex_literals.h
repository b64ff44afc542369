/* <complex.h>, with the macros of C11 that glibc withholds from clang. */
#ifndef PLUGINS_CPU_MATH_COMPLEX_LITERALS_H
#define PLUGINS_CPU_MATH_COMPLEX_LITERALS_H

#include <complex.h>

#ifndef CMPLX
#define CMPLX(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))
#define CMPLXF(real, imaginary) __builtin_complex((float)(real), (float)(imaginary))
#endif

#endif
