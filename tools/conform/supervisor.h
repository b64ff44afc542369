/* Runs the suite in worker processes, and turns a crash or a hang into the failure of a check. This
 * process never loads the plugin. */
#ifndef TOOLS_CONFORM_SUPERVISOR_H
#define TOOLS_CONFORM_SUPERVISOR_H

#include "report.h"

/* False, with errno set, if the system would not let it. */
bool supervise(void (*suite)(void), struct report *report);

#endif
