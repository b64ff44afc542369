/* Messages for a user who asked for them, with TFPLUG_LOG=error|warning|info|debug or a hook. */
#ifndef CORE_BASE_LOG_H
#define CORE_BASE_LOG_H

#include <stdarg.h>
#include <stdbool.h>
#include <tf_plugin/host.h>

bool log_enabled(tfp_log_level level);
void log_message(tfp_log_level level, const char *format, ...) TFP_PRINTF(2, 3);
void log_vmessage(tfp_log_level level, const char *format, va_list arguments) TFP_PRINTF(2, 0);

/* As tfp_set_log_hook. */
typedef void (*log_hook)(void *context, tfp_log_level level, const char *message);
void log_set_hook(log_hook hook, void *context, tfp_log_level level);

#endif
