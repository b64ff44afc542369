#include "exec/frame_cache.h"

#include "base/forks.h"
#include "exec/frame.h"
#include "exec/slices.h"

#include <stdlib.h>

/* Idle frames that a program keeps, beyond one for each run that it has had at once. */
enum { SPARE_FRAMES = 16 };

void frame_cache_init(struct frame_cache *cache) {
  *cache = (struct frame_cache){0};
  pthread_mutex_init(&cache->lock, NULL);
}

static tfp_code reserve_arenas(struct workspace *workspace, const struct frame *frame,
                               tfp_status *status) {
  const struct program *program = frame->program;
  for (size_t i = 0; i < program->places.count; i++) {
    TRY(scratch_reserve(&workspace->places[i].arena, program->places.items[i],
                        frame->arena_sizes[i], status));
  }
  return TFP_OK;
}

void frame_cache_free(struct program *program) {
  struct frame_cache *cache = &program->frames;
  while (cache->idle != NULL) {
    struct frame *frame = cache->idle;
    cache->idle = frame->next;
    frame_destroy(frame);
  }
  while (cache->workspaces != NULL) {
    struct workspace *workspace = cache->workspaces;
    cache->workspaces = workspace->next;
    for (size_t i = 0; i < program->places.count; i++) {
      scratch_free(&workspace->places[i].arena);
      scratch_free(&workspace->places[i].scratch);
    }
    free(workspace);
  }
  pthread_mutex_destroy(&cache->lock);
}

/* These four need the lock. */

static struct frame *take_frame(struct frame_cache *cache, const struct environment *environment,
                                struct tensor *const *args) {
  for (struct frame **link = &cache->idle; *link != NULL; link = &(*link)->next) {
    struct frame *frame = *link;
    if (frame_fits(frame, environment, args)) {
      *link = frame->next;
      cache->idle_count--;
      return frame;
    }
  }
  return NULL;
}

static struct workspace *take_workspace(struct frame_cache *cache, size_t place_count) {
  struct workspace *workspace = cache->workspaces;
  if (workspace != NULL) {
    cache->workspaces = workspace->next;
    return workspace;
  }
  workspace = calloc(1, sizeof *workspace + place_count * sizeof *workspace->places);
  cache->workspace_count += workspace != NULL;
  return workspace;
}

static void put_workspace(struct frame_cache *cache, struct workspace *workspace) {
  if (workspace != NULL) {
    workspace->next = cache->workspaces;
    cache->workspaces = workspace;
  }
}

/* Returns the frame that has to go to make room, or NULL. */
static struct frame *put_frame(struct frame_cache *cache, struct frame *frame) {
  frame->next = cache->idle;
  cache->idle = frame;
  if (cache->idle_count < cache->workspace_count + SPARE_FRAMES) {
    cache->idle_count++;
    return NULL;
  }
  struct frame **link = &cache->idle;
  while ((*link)->next != NULL) {
    link = &(*link)->next;
  }
  struct frame *oldest = *link;
  *link = NULL;
  return oldest;
}

static void give_back(struct frame_cache *cache, struct frame *frame, struct workspace *workspace) {
  mutex_lock(&cache->lock);
  put_workspace(cache, workspace);
  struct frame *evicted = frame == NULL ? NULL : put_frame(cache, frame);
  mutex_unlock(&cache->lock);
  frame_destroy(evicted);
}

static tfp_code new_frame(struct program *program, const struct environment *environment,
                          struct tensor *const *args, struct frame **frame, tfp_status *status) {
  TRY(frame_create(program, environment, args, frame, status));
  tfp_code code = plan_slices(*frame, environment, status);
  if (code != TFP_OK) {
    frame_destroy(*frame);
    *frame = NULL;
  }
  return code;
}

tfp_code frame_acquire(struct program *program, const struct environment *environment,
                       struct tensor *const *args, struct frame **acquired, tfp_status *status) {
  struct frame_cache *cache = &program->frames;
  mutex_lock(&cache->lock);
  struct frame *frame = take_frame(cache, environment, args);
  struct workspace *workspace = take_workspace(cache, program->places.count);
  mutex_unlock(&cache->lock);
  tfp_code code = workspace == NULL ? status_no_memory(status) : TFP_OK;
  if (code == TFP_OK && frame == NULL) {
    code = new_frame(program, environment, args, &frame, status);
  }
  if (code == TFP_OK) {
    code = reserve_arenas(workspace, frame, status);
  }
  if (code != TFP_OK) {
    give_back(cache, frame, workspace);
    return code;
  }
  frame->workspace = workspace;
  *acquired = frame;
  return TFP_OK;
}

void frame_release(struct frame *frame) {
  if (frame != NULL) {
    frame_drop_invariants(frame);
    give_back(&frame->program->frames, frame, frame->workspace);
  }
}
