/* Writing to the library's log, which TFPLUG_LOG or tfp_set_log_hook turns on. Safe from any
 * thread.
 */
#ifndef TENSORFLOW_C_LOGGING_H_
#define TENSORFLOW_C_LOGGING_H_

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

/* TF_FATAL is logged as an error, and does not end the process. */
typedef enum TF_LogLevel { TF_INFO = 0, TF_WARNING = 1, TF_ERROR = 2, TF_FATAL = 3 } TF_LogLevel;

TF_CAPI_EXPORT void TF_Log(TF_LogLevel level, const char *format, ...);
/* Level 0 is information, and all others are for debugging. */
TF_CAPI_EXPORT void TF_VLog(int level, const char *format, ...);
TF_CAPI_EXPORT void TF_DVLog(int level, const char *format, ...);

#ifdef __cplusplus
}
#endif

#endif
