/* Events in Chrome's trace format. They collect in memory, and each save replaces the whole file,
 * so it is valid JSON at any moment. Safe from any thread. */
#ifndef PLUGINS_TRACE_TIMELINE_H
#define PLUGINS_TRACE_TIMELINE_H

#include "sdk/sdk.h"

/* All devices that name one file share its timeline, which lasts as long as the process and is
 * saved as that exits. */
struct timeline;

/* Something that ends now, on this thread. */
struct span {
  const char *name;
  const char *device;
  const char *child;
  int64_t start;
  const char *error; /* NULL for success */
};

/* In nanoseconds. */
int64_t timeline_now(void);

/* Saves at once, so that a bad path shows before any work is done. */
tfp_code timeline_open(const char *uri, struct timeline **timeline, tfp_status *status);
/* Past the size limit, spans are only counted. */
void timeline_add(struct timeline *timeline, const struct span *span);
/* A large file is left alone until it would grow by a tenth. */
tfp_code timeline_save(struct timeline *timeline, tfp_status *status);
/* Saves all. A failure goes to the log. */
void timeline_close(struct timeline *timeline);

#endif
