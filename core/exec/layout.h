/* Works out when each of a frame's values dies, and packs the planned ones into one arena. */
#ifndef CORE_EXEC_LAYOUT_H
#define CORE_EXEC_LAYOUT_H

#include "exec/frame.h"

tfp_code lay_out_frame(struct frame *frame, tfp_status *status);

#endif
