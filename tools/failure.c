#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void set_failure(TF_Status *status, TF_Code code, const char *format, ...) {
  char *message;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&message, format, arguments);
  va_end(arguments);
  if (length < 0) {
    TF_SetStatus(status, code, "out of memory");
    return;
  }
  TF_SetStatus(status, code, message);
  free(message);
}
