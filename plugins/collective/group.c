#include "collective/group.h"

#include "collective/exchange.h"
#include "collective/span.h"

#include <stdio.h>
#include <string.h>

/* Elements that are worth waking another member for. */
enum { SHARE = 32 * 1024 };

const char *const merge_names[MERGE_COUNT] = {"Add", "Mul", "Min", "Max"};

/* On the stack of the member that came last. */
struct work {
  struct member *members;
  struct member *owner;
  int64_t count;
  int64_t taken;
  int64_t finished;
};

static bool same_group(const struct member *a, const struct member *b) {
  return a->group_key == b->group_key && a->instance_key == b->instance_key;
}

/* By the type of their devices, which is in the name before the last colon, and then by ordinal. */
static bool ranks_before(const struct member *a, const struct member *b) {
  size_t through_type = (size_t)(strrchr(a->device, ':') - a->device) + 1;
  int order = strncmp(a->device, b->device, through_type);
  return order != 0 ? order < 0 : a->ordinal < b->ordinal;
}

/* Takes the members of `self`'s group out of the hub. Their rank follows their devices. */
static struct member *take_group(struct hub *hub, const struct member *self) {
  struct member *group = NULL;
  for (struct member **link = &hub->members; *link != NULL;) {
    struct member *member = *link;
    if (!same_group(member, self)) {
      link = &member->next;
      continue;
    }
    *link = member->next;
    struct member **place = &group;
    while (*place != NULL && ranks_before(*place, member)) {
      place = &(*place)->next;
    }
    member->next = *place;
    *place = member;
  }
  return group;
}

static void dismiss(struct member *group) {
  for (struct member *member = group; member != NULL; member = member->next) {
    member->done = true;
    pthread_cond_signal(&member->waiter.woken);
  }
}

/* Gives the failure of `culprit` to every member that has none of its own. */
static void fail_group(struct member *group, const struct member *culprit) {
  const char *message = host->status_message(culprit->call->status);
  for (struct member *member = group; member != NULL; member = member->next) {
    if (member->code == TFP_OK) {
      member->code = host->fail(member->call->status, culprit->code, "the member on %s failed: %s",
                                culprit->device, message);
    }
  }
  dismiss(group);
}

struct line describe(const struct member *member) {
  static const char *const verbs[] = {"reduces", "gathers", "broadcasts"};
  const tfp_tensor *tensor = member->input != NULL ? member->input : member->output;
  char how[32] = "";
  if (member->job.kind == KIND_REDUCE) {
    snprintf(how, sizeof how, " by %s and %s", merge_names[member->job.merge],
             member->job.divides ? "Div" : "Id");
  }
  struct line line;
  snprintf(line.text, sizeof line.text, "%s %s %s%s",
           member->input == NULL ? "receives" : verbs[member->job.kind],
           host->tensor->dtype_name(tensor->dtype), shape_text(tensor).text, how);
  return line;
}

static bool agree(const struct member *a, const struct member *b) {
  const tfp_tensor *x = a->output;
  const tfp_tensor *y = b->output;
  return a->job.kind == b->job.kind && a->job.merge == b->job.merge &&
         a->job.divides == b->job.divides && x->dtype == y->dtype &&
         same_shape(shape_of(x), shape_of(y));
}

/* For a complete group. A fault that is no one member's goes into the status of `self`. */
static const struct member *find_culprit(const struct member *group, struct member *self) {
  int32_t senders = 0;
  for (const struct member *member = group; member != NULL; member = member->next) {
    if (member->code != TFP_OK) {
      return member;
    }
    senders += member->input != NULL;
  }
  for (const struct member *member = group; member != NULL; member = member->next) {
    if (!agree(member, self)) {
      self->code =
          INVALID(self->call, "%s %s, but %s %s; the members of instance %d of group %d must agree",
                  self->device, describe(self).text, member->device, describe(member).text,
                  self->instance_key, self->group_key);
      return self;
    }
  }
  if (self->job.kind == KIND_BROADCAST && senders != 1 && self->ranks == NULL) {
    self->code =
        INVALID(self->call, "instance %d of group %d has %d senders; a broadcast needs one",
                self->instance_key, self->group_key, senders);
    return self;
  }
  return NULL;
}

/* How many of the group are in the hub, or 0 if it can never be complete. */
static int32_t count_group(const struct hub *hub, struct member *self) {
  int32_t count = 0;
  for (const struct member *other = hub->members; other != NULL; other = other->next) {
    if (!same_group(other, self)) {
      continue;
    }
    if (other->group_size != self->group_size) {
      self->code = INVALID(self->call, "group %d has size %d on %s, but %d on %s", self->group_key,
                           self->group_size, self->device, other->group_size, other->device);
      return 0;
    }
    if (other->ranks != self->ranks) {
      self->code = INVALID(self->call,
                           "only one of %s and %s has the communication_hint 'local' for group %d",
                           self->device, other->device, self->group_key);
      return 0;
    }
    if (other != self && other->incarnation == self->incarnation) {
      self->code = INVALID(self->call,
                           "instance %d of group %d has two members on %s; give each member its "
                           "own device, and collectives that overlap their own instance keys",
                           self->instance_key, self->group_key, self->device);
      return 0;
    }
    count++;
  }
  return self->group_size < 1 ? 0 : count;
}

/* For a group that will not be complete. The other ranks would take this one's next collective for
 * the one that it missed. */
static void disband(struct hub *hub, struct member *self) {
  struct member *group = take_group(hub, self);
  for (const struct member *member = group; member != NULL; member = member->next) {
    if (member->ranks != NULL) {
      member->ranks->transport->abort(host->status_message(self->call->status));
    }
  }
  fail_group(group, self);
}

static void give_up(struct hub *hub, struct member *self, tfp_code code) {
  int32_t arrived = count_group(hub, self);
  if (self->code == TFP_OK && code == TFP_CANCELLED) {
    self->code = FAIL(self->call->status, TFP_CANCELLED, "the collective was cancelled");
  } else if (self->code == TFP_OK) {
    self->code =
        FAIL(self->call->status, TFP_DEADLINE_EXCEEDED,
             "only %d of %d members reached instance %d of group %d within %g s; run them "
             "all at once, each on its own device, or raise timeout_seconds",
             arrived, local_size(self), self->instance_key, self->group_key, self->waiter.timeout);
  }
  disband(hub, self);
}

/* The owner stays until all shares are finished, so `work` outlives them. */
static void take_shares(struct hub *hub, struct work *work) {
  while (work->taken < work->count) {
    int64_t first = work->taken;
    int64_t count = min_i64(SHARE, work->count - first);
    work->taken += count;
    pthread_mutex_unlock(&hub->lock);
    exchange(work->members, first, count);
    pthread_mutex_lock(&hub->lock);
    work->finished += count;
  }
  if (work->finished == work->count) {
    pthread_cond_signal(&work->owner->waiter.woken);
  }
}

/* `self` speaks for this rank, and the other members wait. */
static void lead_across_ranks(struct hub *hub, struct member *group, struct member *self,
                              const struct member *culprit) {
  struct work nothing = {.owner = self};
  for (struct member *member = group; member != NULL; member = member->next) {
    member->work = &nothing;
    waiter_depend_on(&member->waiter, self->ranks->transport);
  }
  pthread_mutex_unlock(&hub->lock);
  tfp_code code = span_ranks(group, self, culprit);
  pthread_mutex_lock(&hub->lock);
  for (struct member *member = group; member != NULL; member = member->next) {
    member->work = NULL;
    waiter_depend_on(&member->waiter, NULL);
    if (code != TFP_OK && member->waiter.cancelled && member->code == TFP_OK) {
      member->code = FAIL(member->call->status, TFP_CANCELLED,
                          "the collective was cancelled, which ends the job");
      culprit = culprit != NULL ? culprit : member;
    }
  }
  if (code == TFP_OK) {
    dismiss(group);
    return;
  }
  if (culprit == NULL) {
    self->code = code;
  }
  fail_group(group, culprit != NULL ? culprit : self);
}

static void lead(struct hub *hub, struct member *self) {
  struct member *group = take_group(hub, self);
  const struct member *culprit = find_culprit(group, self);
  if (self->ranks != NULL) {
    lead_across_ranks(hub, group, self, culprit);
    return;
  }
  if (culprit != NULL) {
    fail_group(group, culprit);
    return;
  }
  const tfp_tensor *part = self->input != NULL ? self->input : self->output;
  struct work work = {.members = group, .owner = self, .count = part->count};
  for (struct member *member = group; member != NULL; member = member->next) {
    member->work = &work;
    if (work.count > SHARE) {
      pthread_cond_signal(&member->waiter.woken);
    }
  }
  take_shares(hub, &work);
  while (work.finished < work.count) {
    pthread_cond_wait(&self->waiter.woken, &hub->lock);
  }
  for (struct member *member = group; member != NULL; member = member->next) {
    member->work = NULL;
  }
  dismiss(group);
}

static void follow(struct hub *hub, struct member *self) {
  while (!self->done && self->work == NULL) {
    tfp_code code = waiter_sleep(&self->waiter);
    if (code != TFP_OK && !self->done && self->work == NULL) {
      give_up(hub, self, code);
    }
  }
  /* Others are using its tensors now, so it cannot leave early. */
  if (!self->done) {
    take_shares(hub, self->work);
  }
  while (!self->done) {
    pthread_cond_wait(&self->waiter.woken, &hub->lock);
  }
}

tfp_code group_join(struct hub *hub, struct member *self) {
  host->call->identify_device(self->call, &self->device, &self->ordinal, &self->incarnation);
  TRY(waiter_enter(&self->waiter, self->call, hub, self->timeout));
  self->next = hub->members;
  hub->members = self;
  int32_t arrived = count_group(hub, self);
  if (arrived == 0) {
    disband(hub, self);
  } else if (arrived == local_size(self)) {
    lead(hub, self);
  } else {
    follow(hub, self);
  }
  waiter_leave(&self->waiter);
  return self->code;
}
