#include "base/status.h"

#include "base/plain.h"
#include "base/secrets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *format_message(const char *format, va_list arguments) TFP_PRINTF(1, 0);
static char *format_message(const char *format, va_list arguments) {
  char *message = NULL;
  return plain_vasprintf(&message, format, arguments) < 0 ? NULL : message;
}

static tfp_code take(tfp_status *status, tfp_code code, char *message) {
  free(status->message);
  *status = (tfp_status){code, message};
  return code;
}

tfp_code status_vformat(tfp_status *status, tfp_code code, const char *format, va_list arguments) {
  char *message = code == TFP_OK ? NULL : format_message(format, arguments);
  if (message != NULL) {
    secrets_hide(message);
  }
  return take(status, code, message);
}

tfp_code status_set(tfp_status *status, tfp_code code, const char *message) {
  return take(status, code, code == TFP_OK ? NULL : strdup(message));
}

tfp_code status_format(tfp_status *status, tfp_code code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  status_vformat(status, code, format, arguments);
  va_end(arguments);
  return code;
}

void status_add_context(tfp_status *status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *context = format_message(format, arguments);
  va_end(arguments);
  if (context != NULL) {
    status_format(status, status->code, "%s: %s", context, status_message(status));
    free(context);
  }
}

void status_clear(tfp_status *status) {
  if (status->message != NULL) {
    free(status->message);
    status->message = NULL;
    status->payload_size = 0;
  }
  status->code = TFP_OK;
}

tfp_code status_copy(tfp_status *to, const tfp_status *from) {
  return status_set(to, from->code, status_message(from));
}

const char *status_message(const tfp_status *status) {
  if (status->message != NULL) {
    return status->message;
  }
  return status->code == TFP_OK ? "" : "no memory was left for the message";
}
