/* JSON for other programs to read. A value is NULL if memory ran out, and each of these passes that
 * on, as json_pack does. They take over the values that they are given. */
#ifndef TOOLS_JSON_OUTPUT_H
#define TOOLS_JSON_OUTPUT_H

#include "failure.h"

#include <jansson.h>

/* If the text is not UTF-8, as a file's name need not be, each byte beyond ASCII becomes '?'. */
json_t *json_text(const char *text);
/* An array of those, from a list that ends with NULL. */
json_t *json_texts(const char *const *texts);
/* Appends, and returns the array. */
json_t *json_add(json_t *array, json_t *item);

/* To standard output. */
bool json_print(json_t *value, TF_Status *status);

#endif
