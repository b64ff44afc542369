#include "collective/hub.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NANOSECONDS = 1000 * 1000 * 1000 };

static int64_t default_timeout = 600;

static void destroy_hub(void *payload) {
  struct hub *hub = payload;
  channels_free(hub->channels);
  pthread_mutex_destroy(&hub->lock);
  free(hub);
}

/* What the nodes of one graph say about a topic. */
struct census {
  int64_t present;
  /* Parties that disagree on their number must still meet, to find that out. */
  int64_t fewest_expected;
};

static const tfp_object_type hub_type = {TFP_OBJECT_TYPE_SIZE, "collective.hub", destroy_hub};
static const tfp_object_type census_type = {TFP_OBJECT_TYPE_SIZE, "collective.census", free};

static tfp_code wrap(const tfp_object_type *type, void *payload, tfp_object **object,
                     tfp_status *status) {
  *object = payload == NULL ? NULL : host->tensor->object_create(type, payload);
  return *object == NULL ? no_memory(status) : TFP_OK;
}

static tfp_code make_hub(void *context, tfp_object **object, tfp_status *status) {
  (void)context;
  struct hub *hub = calloc(1, sizeof *hub);
  if (hub != NULL) {
    pthread_mutex_init(&hub->lock, NULL);
  }
  return wrap(&hub_type, hub, object, status);
}

static tfp_code find_hub(tfp_call *call, tfp_scope scope, tfp_object **object) {
  tfp_bytes name = {hub_type.name, strlen(hub_type.name)};
  return host->call->shared_object(call, scope, name, make_hub, NULL, object);
}

static struct census *census_of(const tfp_object *object) {
  return host->tensor->object_payload(object, census_type.name);
}

static tfp_code make_census(void *context, tfp_object **object, tfp_status *status) {
  (void)context;
  struct census *census = malloc(sizeof *census);
  if (census != NULL) {
    *census = (struct census){0, INT64_MAX};
  }
  return wrap(&census_type, census, object, status);
}

/* The host calls it for the first node of each party. */
static tfp_code count_party(void *census, tfp_object **object, tfp_status *status) {
  (void)status;
  census_of(census)->present++;
  *object = host->tensor->object_ref(census);
  return TFP_OK;
}

static tfp_code find_in_graph(tfp_call *call, const char *topic, const char *party,
                              tfp_object_maker make, void *context, tfp_object **object) {
  char *name = NULL;
  if (asprintf(&name, "%s;%s;%s", census_type.name, party, topic) < 0) {
    return no_memory(call->status);
  }
  tfp_code code = host->call->shared_object(call, TFP_SCOPE_GRAPH, (tfp_bytes){name, strlen(name)},
                                            make, context, object);
  free(name);
  return code;
}

tfp_code venue_open(tfp_call *call, struct venue *venue, const char *topic, const char *party,
                    int64_t parties) {
  TRY(find_hub(call, TFP_SCOPE_SESSION, &venue->session_hub));
  if (topic == NULL) {
    return TFP_OK;
  }
  TRY(find_in_graph(call, topic, "", make_census, NULL, &venue->census));
  if (parties > 0) {
    struct census *census = census_of(venue->census);
    census->fewest_expected = min_i64(census->fewest_expected, parties);
  }
  tfp_object *counted = NULL;
  TRY(find_in_graph(call, topic, party, count_party, venue->census, &counted));
  host->tensor->object_unref(counted);
  return TFP_OK;
}

void venue_close(void *state) {
  struct venue *venue = state;
  host->tensor->object_unref(venue->session_hub);
  host->tensor->object_unref(venue->census);
}

tfp_code venue_hub(tfp_call *call, const struct venue *venue, int64_t parties, struct hub **hub) {
  const struct census *census = venue->census == NULL ? NULL : census_of(venue->census);
  if (census == NULL || census->present == 1 ||
      census->present < min_i64(parties, census->fewest_expected)) {
    *hub = host->tensor->object_payload(venue->session_hub, hub_type.name);
    return TFP_OK;
  }
  tfp_object *object = NULL;
  TRY(find_hub(call, TFP_SCOPE_RUN, &object));
  *hub = host->tensor->object_payload(object, hub_type.name);
  /* The run keeps it, unless every node that would wait has been dropped from the graph. */
  if (!host->tensor->object_is_shared(object)) {
    *hub = host->tensor->object_payload(venue->session_hub, hub_type.name);
  }
  host->tensor->object_unref(object);
  return TFP_OK;
}

tfp_code waiter_configure(const tfp_options *options, tfp_status *status) {
  return host->option_int(options, "timeout", 0, LONGEST_TIMEOUT, &default_timeout, status);
}

void waiter_depend_on(struct waiter *waiter, const tfp_transport *transport) {
  waiter->transport = transport;
  if (transport != NULL && waiter->cancelled) {
    transport->abort("an op that waited for another rank was cancelled");
  }
}

static void cancel_waiter(void *context) {
  struct waiter *waiter = context;
  pthread_mutex_lock(&waiter->hub->lock);
  waiter->cancelled = true;
  waiter_depend_on(waiter, waiter->transport);
  pthread_cond_signal(&waiter->woken);
  pthread_mutex_unlock(&waiter->hub->lock);
}

static struct timespec time_after(double seconds) {
  struct timespec time = {0};
  clock_gettime(CLOCK_MONOTONIC, &time);
  int64_t nanoseconds = time.tv_nsec + (int64_t)(fmin(seconds, LONGEST_TIMEOUT) * NANOSECONDS);
  time.tv_sec += (time_t)(nanoseconds / NANOSECONDS);
  time.tv_nsec = (long)(nanoseconds % NANOSECONDS);
  return time;
}

tfp_code waiter_enter(struct waiter *waiter, tfp_call *call, struct hub *hub, double timeout) {
  *waiter = (struct waiter){.hub = hub, .token = call->cancellation};
  waiter->timeout = timeout > 0 ? timeout : (double)default_timeout;
  waiter->deadline = time_after(waiter->timeout);
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&waiter->woken, &attributes);
  pthread_condattr_destroy(&attributes);
  tfp_code code = host->call->subscribe(waiter->token, cancel_waiter, waiter, call->status);
  if (code == TFP_CANCELLED) {
    /* It still enters, so that those who wait for it hear of this. */
    waiter->cancelled = true;
  } else if (code != TFP_OK) {
    pthread_cond_destroy(&waiter->woken);
    return code;
  }
  pthread_mutex_lock(&hub->lock);
  return TFP_OK;
}

tfp_code waiter_sleep(struct waiter *waiter) {
  if (waiter->cancelled) {
    return TFP_CANCELLED;
  }
  pthread_mutex_t *lock = &waiter->hub->lock;
  int error = waiter->timeout > 0 ? pthread_cond_timedwait(&waiter->woken, lock, &waiter->deadline)
                                  : pthread_cond_wait(&waiter->woken, lock);
  return error == ETIMEDOUT ? TFP_DEADLINE_EXCEEDED : TFP_OK;
}

void waiter_leave(struct waiter *waiter) {
  pthread_mutex_unlock(&waiter->hub->lock);
  host->call->unsubscribe(waiter->token, waiter);
  pthread_cond_destroy(&waiter->woken);
}
