/* What must happen before what, in a plan whose kernels wait. Any other plan runs its steps in one
 * fixed order, and records none of this. */
#ifndef CORE_EXEC_PRECEDENCE_H
#define CORE_EXEC_PRECEDENCE_H

#include "base/array.h"
#include "base/status.h"

#include <tf_plugin/fusion.h>

struct program;

/* An event is the start or the end of a node as the client wrote it. Unlike nodes, events survive
 * inlining and fusion, and so does a control input that passes through a NoOp or a call. They are
 * numbered from 1, so that 0 is none. */
struct precedence {
  int32_t event_count;
  ARRAY_OF(struct precedence_link {
    int32_t earlier;
    int32_t later;
  })
  links;
};

/* Does nothing if `earlier` is none. */
tfp_code precedence_add(struct precedence *precedence, int32_t earlier, int32_t later,
                        tfp_status *status);
/* A new event that follows `first` and all those made since. */
tfp_code precedence_join(struct precedence *precedence, int32_t first, int32_t *event,
                         tfp_status *status);

/* The same for a program, with its data flow added. The first tasks are its steps, and the rest
 * are events, which take no work. */
struct dependencies {
  int32_t task_count;
  int32_t *prerequisite_counts;
  /* Task i's followers are those from `first_follower[i]` up to `first_follower[i + 1]`. */
  int32_t *first_follower;
  int32_t *followers;
  /* By slot: how many inputs and results it is. */
  int32_t *use_counts;
};

/* Sets `program->dependencies` if any of its steps waits. */
tfp_code find_dependencies(struct program *program, const struct precedence *precedence,
                           tfp_status *status);

#endif
