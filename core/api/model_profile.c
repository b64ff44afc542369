/* tfp_model_profile: the times of one run's steps. */
#include "api/list.h"
#include "api/model.h"
#include "api/steps.h"
#include "base/forks.h"
#include "base/map.h"
#include "exec/timing.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_TIMES = 1000000 };

struct recorder {
  struct step_timer timer;
  const tfp_model *model;
  pthread_mutex_t lock; /* for the rest */
  struct arena arena;
  struct map views; /* by the address of their step */
  ARRAY_OF(const tfp_step_time *) times;
};

/* NULL if memory ran out. */
static const tfp_step *view_of(struct recorder *recorder, const struct frame_step *ready) {
  tfp_step *view = map_find(&recorder->views, (const char *)&ready->step, sizeof ready->step);
  if (view != NULL) {
    return view;
  }
  struct text outputs = {0};
  for (int32_t i = 0; i < ready->step->use.output_count; i++) {
    api_step_add_output(&outputs, &ready->outputs[i]->view);
  }
  view = api_step_describe(ready->step, session_devices(recorder->model->session), &outputs,
                           &recorder->arena);
  const char *key = arena_copy(&recorder->arena, &ready->step, sizeof ready->step);
  return view != NULL && key != NULL && map_put(&recorder->views, key, sizeof ready->step, view)
             ? view
             : NULL;
}

static tfp_code add_time(struct recorder *recorder, const struct frame_step *ready,
                         const struct step_time *time, tfp_status *status) {
  if (recorder->times.count == MOST_TIMES) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED,
                "the run has more than %d steps; profile it on a shorter input", MOST_TIMES);
  }
  const tfp_step_time entry = {view_of(recorder, ready), time->start_ns, time->duration_ns,
                               time->own_ns, gettid()};
  const tfp_step_time *kept = arena_copy(&recorder->arena, &entry, sizeof entry);
  return entry.step != NULL && kept != NULL && ARRAY_PUSH(&recorder->times, kept)
             ? TFP_OK
             : status_no_memory(status);
}

static tfp_code record(struct step_timer *timer, const struct frame_step *ready,
                       const struct step_time *time, tfp_status *status) {
  struct recorder *recorder = (struct recorder *)timer;
  mutex_lock(&recorder->lock);
  tfp_code code = add_time(recorder, ready, time, status);
  mutex_unlock(&recorder->lock);
  return code;
}

const tfp_step_time *const *tfp_model_profile(tfp_model *model, const char *signature,
                                              const char *const *input_names,
                                              TF_Tensor *const *inputs, int32_t input_count,
                                              const char *const *output_names, TF_Tensor **outputs,
                                              int32_t output_count, TF_Status *status) {
  struct recorder recorder = {{record}, model, PTHREAD_MUTEX_INITIALIZER};
  const struct model_call call = {signature,    input_names, inputs,       input_count,
                                  output_names, outputs,     output_count, &recorder.timer};
  const void *list = NULL;
  if (model_run(model, &call, own_status(status)) == TFP_OK) {
    list = api_list_adopt(true, &recorder.arena, recorder.times.items, recorder.times.count,
                          api_status(status));
  }
  if (list == NULL) {
    api_delete_tensors(outputs, output_count);
  }
  arena_free(&recorder.arena);
  map_free(&recorder.views);
  free(recorder.times.items);
  pthread_mutex_destroy(&recorder.lock);
  return list;
}
