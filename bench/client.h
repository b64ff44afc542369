/* Reaches whichever library with TensorFlow's C API a benchmark is given. A failure ends it. */
#ifndef BENCH_CLIENT_H
#define BENCH_CLIENT_H

#include <tensorflow/c/c_api.h>

_Noreturn void give_up(const char *reason);
void expect_success(const TF_Status *status);

void open_library(const char *path);
void (*function_named(const char *name))(void);
#define API(name) ((__typeof__(name) *)function_named(#name))

TF_Session *load_model(const char *folder, const char *threads, TF_Graph *graph, TF_Status *status);

/* The files hold bare elements. `words` are the type's number and then the dimensions. */
TF_Tensor *read_input(const char *path, char **words, int count);
void write_output(const char *path, const TF_Tensor *output);

double peak_megabytes(void);

#endif
