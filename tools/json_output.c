#include "json_output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *json_text(const char *text) {
  json_t *value = json_string(text);
  char *plain = value == NULL ? strdup(text) : NULL;
  if (plain != NULL) {
    for (char *byte = plain; *byte != '\0'; byte++) {
      *byte = (char)((*byte & 0x80) != 0 ? '?' : *byte);
    }
    value = json_string(plain);
    free(plain);
  }
  return value;
}

json_t *json_texts(const char *const *texts) {
  json_t *array = json_array();
  for (; *texts != NULL; texts++) {
    array = json_add(array, json_text(*texts));
  }
  return array;
}

json_t *json_add(json_t *array, json_t *item) {
  if (json_array_append_new(array, item) != 0) {
    json_decref(array);
    return NULL;
  }
  return array;
}

bool json_print(json_t *value, TF_Status *status) {
  char *text = json_dumps(value, JSON_INDENT(2));
  json_decref(value);
  if (text == NULL) {
    return NO_MEMORY(status);
  }
  puts(text);
  free(text);
  return true;
}
