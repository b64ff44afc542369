/* The fastest that one core can multiply and add in float32. */
#ifndef BENCH_PEAK_H
#define BENCH_PEAK_H

/* Floating-point operations per second, from about a millisecond of nothing but independent fused
 * multiply-adds in the widest vectors that the CPU has. */
double measure_peak(void);

#endif
