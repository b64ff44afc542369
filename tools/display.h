/* Names, shapes and tensors, for people to read. */
#ifndef TOOLS_DISPLAY_H
#define TOOLS_DISPLAY_H

#include <stdbool.h>
#include <stdio.h>
#include <tensorflow/c/c_api.h>

bool is_control(unsigned char byte);
/* As fprintf, for text with a model's names in it: '?' stands for each control character but tabs
 * and line ends, so that the model cannot steer the terminal. */
__attribute__((format(printf, 2, 3))) int print_tamed(FILE *stream, const char *format, ...);

/* "float32 [?,28,28]". A negative rank or size is unknown. */
void print_type_and_shape(TF_DataType dtype, int rank, const int64_t *dims);
void print_tensor_type(const TF_Tensor *tensor);
/* Its type and shape, its first values, and, if there are more, their range. */
void print_summary(const char *name, const TF_Tensor *tensor);

#endif
