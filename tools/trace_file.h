/* The times of a run in the Trace Event format, which Perfetto and Chrome show. */
#ifndef TOOLS_TRACE_FILE_H
#define TOOLS_TRACE_FILE_H

#include "failure.h"

#include <tfplug_steps.h>

/* Replaces the file only when the new one is complete. */
bool trace_file_save(const char *path, const tfp_step_time *const *times, TF_Status *status);

#endif
