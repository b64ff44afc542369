/* A bar on standard error, if that is a terminal. */
#ifndef TOOLS_PROGRESS_H
#define TOOLS_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Zero has not been drawn. */
struct progress_bar {
  double drawn_ms;
  bool is_drawn;
};

/* A tfp_progress. */
void progress_show(void *bar, uint64_t done, uint64_t total);
void progress_clear(struct progress_bar *bar);

#endif
