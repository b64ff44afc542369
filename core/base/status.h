/* The outcome of a call: one of TensorFlow's codes and a message. */
#ifndef CORE_BASE_STATUS_H
#define CORE_BASE_STATUS_H

#include <stdarg.h>
#include <tf_plugin/base.h>

/* Zero is success. One on the stack needs status_clear after a failure. */
struct tfp_status {
  tfp_code code;
  char *message;
  /* The bytes after the message's NUL: a client's keys and values, each ending with a NUL. */
  size_t payload_size;
};

/* Returns early from the calling function unless the expression is TFP_OK. */
#define TRY(expression)                                                                            \
  do {                                                                                             \
    tfp_code try_code = (expression);                                                              \
    if (try_code != TFP_OK) {                                                                      \
      return try_code;                                                                             \
    }                                                                                              \
  } while (0)

/* Sets the status and returns `code`. The old message may be among the arguments. */
tfp_code status_format(tfp_status *status, tfp_code code, const char *format, ...) TFP_PRINTF(3, 4);
tfp_code status_vformat(tfp_status *status, tfp_code code, const char *format, va_list arguments)
    TFP_PRINTF(3, 0);

/* Unlike those two, it leaves a URI's secrets in the message. */
tfp_code status_set(tfp_status *status, tfp_code code, const char *message);

/* status_format for a constant code. As a macro it shows analysers that the result is no success.
 */
#define FAIL(status, code, ...) (status_format((status), (code), __VA_ARGS__), (tfp_code)(code))

/* Puts "CONTEXT: " before the message of a failed status. */
void status_add_context(tfp_status *status, const char *format, ...) TFP_PRINTF(2, 3);

static inline tfp_code status_no_memory(tfp_status *status) {
  return FAIL(status, TFP_RESOURCE_EXHAUSTED, "out of memory");
}

void status_clear(tfp_status *status);
tfp_code status_copy(tfp_status *to, const tfp_status *from);
/* Never NULL. */
const char *status_message(const tfp_status *status);

#endif
