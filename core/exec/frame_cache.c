#include "exec/frame_cache.h"

#include "exec/frame.h"

#include <stdlib.h>

/* Idle frames that a program keeps, beyond one for each run that it has had at once. */
enum { SPARE_FRAMES = 16 };

void frame_cache_init(struct frame_cache *cache) {
  *cache = (struct frame_cache){0};
  pthread_mutex_init(&cache->lock, NULL);
}

static void free_arena(struct workspace *workspace, tfp_device *device) {
  if (workspace->arena != NULL) {
    device_enter(device);
    device->driver->deallocate(device->handle, NULL, workspace->arena, workspace->arena_size);
    device_leave(device);
  }
  workspace->arena = NULL;
  workspace->arena_size = 0;
}

static tfp_code reserve_arena(struct workspace *workspace, tfp_device *device, uint64_t size,
                              tfp_status *status) {
  if (size <= workspace->arena_size) {
    return TFP_OK;
  }
  free_arena(workspace, device);
  void *memory = NULL;
  device_enter(device);
  tfp_code code = device->driver->allocate(device->handle, NULL, size, &memory, status);
  device_leave(device);
  if (code == TFP_OK) {
    workspace->arena = memory;
    workspace->arena_size = size;
  }
  return code;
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
    free_arena(workspace, program->device);
    scratch_free(&workspace->scratch);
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

static struct workspace *take_workspace(struct frame_cache *cache) {
  struct workspace *workspace = cache->workspaces;
  if (workspace != NULL) {
    cache->workspaces = workspace->next;
    return workspace;
  }
  workspace = calloc(1, sizeof *workspace);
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
  pthread_mutex_lock(&cache->lock);
  put_workspace(cache, workspace);
  struct frame *evicted = frame == NULL ? NULL : put_frame(cache, frame);
  pthread_mutex_unlock(&cache->lock);
  frame_destroy(evicted);
}

tfp_code frame_acquire(struct program *program, const struct environment *environment,
                       struct tensor *const *args, struct frame **acquired, tfp_status *status) {
  struct frame_cache *cache = &program->frames;
  pthread_mutex_lock(&cache->lock);
  struct frame *frame = take_frame(cache, environment, args);
  struct workspace *workspace = take_workspace(cache);
  pthread_mutex_unlock(&cache->lock);
  tfp_code code = workspace == NULL ? status_no_memory(status) : TFP_OK;
  if (code == TFP_OK && frame == NULL) {
    code = frame_create(program, environment, args, &frame, status);
  }
  if (code == TFP_OK) {
    code = reserve_arena(workspace, program->device, frame->arena_size, status);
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
    give_back(&frame->program->frames, frame, frame->workspace);
  }
}
