/* Tensors as JSON's nested arrays. */
#ifndef TOOLS_JSON_TENSOR_H
#define TOOLS_JSON_TENSOR_H

#include "failure.h"

#include <jansson.h>
#include <stdio.h>

/* A float may also be one of the strings "NaN", "Infinity" and "-Infinity". */
TF_Tensor *json_to_tensor(const json_t *value, TF_DataType dtype, TF_Status *status);
/* The caller checks the file for errors. */
bool json_write_tensor(FILE *file, const TF_Tensor *tensor, TF_Status *status);

#endif
