/* The idle frames of a program, and the memory that they run in. Safe from any thread. */
#ifndef CORE_EXEC_FRAME_CACHE_H
#define CORE_EXEC_FRAME_CACHE_H

#include "op/invocation.h"

struct frame;
struct program;

/* What one run works in. Frames for different shapes take turns in it, so a program holds one for
 * each concurrent run and not one for each shape. */
struct workspace {
  struct workspace *next;
  /* One for each of the program's places. */
  struct workplace {
    struct scratch arena;
    /* For the kernels that are not planned, and for all on a device, whose memory has no addresses
     * that could point into the arena. */
    struct scratch scratch;
    uint64_t mark; /* from device_mark, when the run began */
  } places[];
};

struct frame_cache {
  pthread_mutex_t lock;
  struct frame *idle; /* the latest first */
  size_t idle_count;
  struct workspace *workspaces;
  size_t workspace_count; /* those in use too */
};

void frame_cache_init(struct frame_cache *cache);
void frame_cache_free(struct program *program);

/* A frame for the shapes of `args`, with a workspace, for the caller alone until frame_release. */
tfp_code frame_acquire(struct program *program, const struct environment *environment,
                       struct tensor *const *args, struct frame **acquired, tfp_status *status);
/* Accepts NULL. */
void frame_release(struct frame *frame);

#endif
