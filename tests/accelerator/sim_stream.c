/* Streams, events and recordings. One lock serves them all. */
#include "accelerator/sim.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct work {
  struct work *next;
  sim_job job;
  max_align_t context[];
};

/* A recorder is a stream that no thread serves, and so is the recording that it becomes. */
struct stream {
  pthread_t thread;
  struct work *first; /* it stays in the queue while it runs */
  struct work **end;
  const char *failure;
  bool closing;
};

struct event {
  int32_t references;
  bool happened;
  const char *failure;
};

/* The context of a job that sets or awaits an event. */
struct signal {
  struct event *event;
  const struct stream *stream;
};

int64_t sim_delay_us;
int64_t sim_longest_recording = 1000;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static tfp_code report(const char *failure, tfp_status *status) {
  return failure == NULL ? TFP_OK : FAIL(status, TFP_INTERNAL, "%s", failure);
}

static tfp_code out_of_memory(tfp_status *status) {
  return FAIL(status, TFP_RESOURCE_EXHAUSTED, "the host is out of memory");
}

static void *serve(void *context) {
  struct stream *stream = context;
  pthread_mutex_lock(&lock);
  while (stream->first != NULL || !stream->closing) {
    struct work *work = stream->first;
    if (work == NULL) {
      pthread_cond_wait(&changed, &lock);
      continue;
    }
    pthread_mutex_unlock(&lock);
    if (sim_delay_us > 0) {
      usleep((useconds_t)sim_delay_us);
    }
    const char *failure = work->job(work->context);
    pthread_mutex_lock(&lock);
    stream->failure = stream->failure == NULL ? failure : stream->failure;
    stream->first = work->next;
    if (stream->first == NULL) {
      stream->end = &stream->first;
      pthread_cond_broadcast(&changed);
    }
    free(work);
  }
  pthread_mutex_unlock(&lock);
  return NULL;
}

tfp_code sim_stream_create(void *device, void **created, tfp_status *status) {
  (void)device;
  struct stream *stream = calloc(1, sizeof *stream);
  if (stream == NULL) {
    return out_of_memory(status);
  }
  stream->end = &stream->first;
  if (pthread_create(&stream->thread, NULL, serve, stream) != 0) {
    free(stream);
    return out_of_memory(status);
  }
  *created = stream;
  return TFP_OK;
}

void sim_stream_destroy(void *device, void *handle) {
  (void)device;
  struct stream *stream = handle;
  pthread_mutex_lock(&lock);
  stream->closing = true;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
  pthread_join(stream->thread, NULL);
  free(stream);
}

tfp_code sim_queue(void *handle, sim_job job, const void *context, size_t size,
                   tfp_status *status) {
  struct stream *stream = handle;
  struct work *work = malloc(sizeof *work + size);
  if (work == NULL) {
    return out_of_memory(status);
  }
  work->next = NULL;
  work->job = job;
  memcpy(work->context, context, size);
  if (stream == NULL) {
    const char *failure = job(work->context);
    free(work);
    return report(failure, status);
  }
  pthread_mutex_lock(&lock);
  *stream->end = work;
  stream->end = &work->next;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
  return TFP_OK;
}

tfp_code sim_stream_synchronize(void *device, void *handle, tfp_status *status) {
  (void)device;
  struct stream *stream = handle;
  if (stream == NULL) {
    return TFP_OK;
  }
  pthread_mutex_lock(&lock);
  while (stream->first != NULL) {
    pthread_cond_wait(&changed, &lock);
  }
  const char *failure = stream->failure;
  stream->failure = NULL;
  pthread_mutex_unlock(&lock);
  return report(failure, status);
}

void sim_event_destroy(void *device, void *handle) {
  (void)device;
  struct event *event = handle;
  pthread_mutex_lock(&lock);
  bool last = --event->references == 0;
  pthread_mutex_unlock(&lock);
  if (last) {
    free(event);
  }
}

static const char *wait_for(struct event *event) {
  pthread_mutex_lock(&lock);
  while (!event->happened) {
    pthread_cond_wait(&changed, &lock);
  }
  pthread_mutex_unlock(&lock);
  return event->failure;
}

static const char *set_event(void *context) {
  const struct signal *signal = context;
  pthread_mutex_lock(&lock);
  signal->event->happened = true;
  signal->event->failure = signal->stream == NULL ? NULL : signal->stream->failure;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
  sim_event_destroy(NULL, signal->event);
  return NULL;
}

static const char *await_event(void *context) {
  const struct signal *signal = context;
  wait_for(signal->event);
  sim_event_destroy(NULL, signal->event);
  return NULL;
}

/* The job holds a reference to the event until it has run. */
static tfp_code queue_signal(void *stream, sim_job job, struct event *event, tfp_status *status) {
  pthread_mutex_lock(&lock);
  event->references++;
  pthread_mutex_unlock(&lock);
  struct signal signal = {event, stream};
  tfp_code code = sim_queue(stream, job, &signal, sizeof signal, status);
  if (code != TFP_OK) {
    pthread_mutex_lock(&lock);
    event->references--;
    pthread_mutex_unlock(&lock);
  }
  return code;
}

tfp_code sim_event_record(void *device, void *stream, void **recorded, tfp_status *status) {
  (void)device;
  struct event *event = calloc(1, sizeof *event);
  if (event == NULL) {
    return out_of_memory(status);
  }
  event->references = 1;
  tfp_code code = queue_signal(stream, set_event, event, status);
  if (code != TFP_OK) {
    free(event);
    return code;
  }
  *recorded = event;
  return TFP_OK;
}

tfp_code sim_stream_wait(void *device, void *stream, void *event, tfp_status *status) {
  (void)device;
  return queue_signal(stream, await_event, event, status);
}

tfp_code sim_event_query(void *device, void *event, int32_t *happened, tfp_status *status) {
  (void)device;
  (void)status;
  pthread_mutex_lock(&lock);
  *happened = ((const struct event *)event)->happened;
  pthread_mutex_unlock(&lock);
  return TFP_OK;
}

tfp_code sim_event_synchronize(void *device, void *event, tfp_status *status) {
  (void)device;
  return report(wait_for(event), status);
}

tfp_code sim_capture_begin(void *device, void **recorder, tfp_status *status) {
  (void)device;
  struct stream *stream = calloc(1, sizeof *stream);
  if (stream == NULL) {
    return out_of_memory(status);
  }
  stream->end = &stream->first;
  sim_counts[SIM_RECORDINGS]++;
  *recorder = stream;
  return TFP_OK;
}

void sim_capture_destroy(void *device, void *capture) {
  (void)device;
  struct stream *recording = capture;
  while (recording->first != NULL) {
    struct work *work = recording->first;
    recording->first = work->next;
    free(work);
  }
  free(recording);
  sim_counts[SIM_RECORDINGS]--;
}

tfp_code sim_capture_end(void *device, void *recorder, void **capture, tfp_status *status) {
  int64_t length = 0;
  for (struct work *work = ((struct stream *)recorder)->first; work != NULL; work = work->next) {
    length++;
  }
  if (length > sim_longest_recording) {
    sim_capture_destroy(device, recorder);
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "the recording is too long");
  }
  *capture = recorder;
  return TFP_OK;
}

static const char *replay(void *context) {
  const struct stream *recording = *(void **)context;
  const char *first_failure = NULL;
  for (struct work *work = recording->first; work != NULL; work = work->next) {
    const char *failure = work->job(work->context);
    first_failure = first_failure == NULL ? failure : first_failure;
  }
  return first_failure;
}

tfp_code sim_capture_launch(void *device, void *stream, void *capture, tfp_status *status) {
  (void)device;
  sim_counts[SIM_REPLAYS]++;
  return sim_queue(stream, replay, &capture, sizeof capture, status);
}
