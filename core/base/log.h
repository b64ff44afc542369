/* Messages for a user who asked for them with TFPLUG_LOG=error|warning|info|debug. */
#ifndef CORE_BASE_LOG_H
#define CORE_BASE_LOG_H

#include <stdbool.h>
#include <tf_plugin/host.h>

bool log_enabled(tfp_log_level level);
void log_message(tfp_log_level level, const char *format, ...) TFP_PRINTF(2, 3);

#endif
