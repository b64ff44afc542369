#include "cpu/sequence/beam.h"

#include <string.h>

static const struct chances impossible = {-INFINITY, -INFINITY, -INFINITY};

static double log_sum(double a, double b) {
  if (a == -INFINITY || b == -INFINITY) {
    return fmax(a, b);
  }
  return fmax(a, b) + log1p(exp(-fabs(a - b)));
}

static bool is_member(const struct prefix *prefix) {
  return prefix != NULL && prefix->now.total != -INFINITY;
}

/* Sinks `prefix` from the top of a heap of `count`. */
static void sink(struct prefix **heap, int64_t count, struct prefix *prefix) {
  int64_t at = 0;
  for (int64_t child = 1; child < count; child = 2 * at + 1) {
    child += child + 1 < count && heap[child + 1]->now.total < heap[child]->now.total;
    if (!(heap[child]->now.total < prefix->now.total)) {
      break;
    }
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = prefix;
}

/* In a full beam it takes the place of the least likely. */
static void admit(struct beam *beam, struct prefix *prefix) {
  struct prefix **heap = beam->members;
  if (beam->count == beam->width) {
    heap[0]->now = impossible;
    sink(heap, beam->count, prefix);
    return;
  }
  int64_t at = beam->count++;
  for (; at > 0 && prefix->now.total < heap[(at - 1) / 2]->now.total; at = (at - 1) / 2) {
    heap[at] = heap[(at - 1) / 2];
  }
  heap[at] = prefix;
}

static bool would_admit(const struct beam *beam, double total) {
  return total > -INFINITY && (beam->count < beam->width || total > beam->members[0]->now.total);
}

void beam_sort(struct beam *beam) {
  for (int64_t end = beam->count - 1; end > 0; end--) {
    struct prefix *least = beam->members[0];
    sink(beam->members, end, beam->members[end]);
    beam->members[end] = least;
  }
}

/* Reuses those that earlier sequences left. NULL means RESOURCE_EXHAUSTED. */
static struct prefix *new_prefix(struct beam *beam, struct prefix *parent, int64_t label) {
  if (*beam->next_free == NULL) {
    *beam->next_free = call_zeroed(beam->call, sizeof **beam->next_free);
  }
  struct prefix *prefix = *beam->next_free;
  if (prefix == NULL) {
    return NULL;
  }
  *prefix = (struct prefix){parent, NULL, NULL, prefix->made_next, label, impossible, impossible};
  beam->next_free = &prefix->made_next;
  if (parent != NULL) {
    prefix->sibling = parent->first_child;
    parent->first_child = prefix;
  }
  return prefix;
}

tfp_code beam_open(tfp_call *call, int64_t classes, int64_t width, struct beam *beam) {
  *beam = (struct beam){call, classes, width};
  beam->members = zeroed_array(call, width, sizeof *beam->members);
  beam->previous = zeroed_array(call, width, sizeof *beam->previous);
  beam->children = zeroed_array(call, classes, sizeof *beam->children);
  beam->scores = zeroed_array(call, classes, sizeof *beam->scores);
  bool is_complete = beam->members != NULL && beam->previous != NULL && beam->children != NULL &&
                     beam->scores != NULL;
  return is_complete ? TFP_OK : TFP_RESOURCE_EXHAUSTED;
}

tfp_code beam_restart(struct beam *beam) {
  beam->next_free = &beam->first_made;
  beam->count = 0;
  struct prefix *empty = new_prefix(beam, NULL, -1);
  if (empty == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  empty->now = (struct chances){0, 0, -INFINITY};
  admit(beam, empty);
  return TFP_OK;
}

static void take_scores(struct beam *beam, const tfp_tensor *logits, int64_t first) {
  double highest = -INFINITY;
  double sum = 0;
  for (int64_t i = 0; i < beam->classes; i++) {
    beam->scores[i] = real_at(logits, first + i);
    highest = fmax(highest, beam->scores[i]);
  }
  for (int64_t i = 0; i < beam->classes; i++) {
    sum += exp(beam->scores[i] - highest);
  }
  double normaliser = highest + log(sum);
  for (int64_t i = 0; i < beam->classes; i++) {
    beam->scores[i] -= normaliser;
  }
}

/* A label can follow itself only after a blank. */
static double chance_before(const struct prefix *parent, int64_t label) {
  return label == parent->label ? parent->before.blank : parent->before.total;
}

static void carry_on(const struct beam *beam, struct prefix *prefix) {
  struct chances *now = &prefix->now;
  if (prefix->parent != NULL) {
    if (is_member(prefix->parent)) {
      now->label = log_sum(now->label, chance_before(prefix->parent, prefix->label));
    }
    now->label += beam->scores[prefix->label];
  }
  now->blank = prefix->before.total + beam->scores[beam->classes - 1];
  now->total = log_sum(now->blank, now->label);
}

static tfp_code branch_out(struct beam *beam, struct prefix *parent) {
  memset(beam->children, 0, (size_t)beam->classes * sizeof *beam->children);
  for (struct prefix *child = parent->first_child; child != NULL; child = child->sibling) {
    beam->children[child->label] = child;
  }
  for (int64_t label = 0; label < beam->classes - 1; label++) {
    struct prefix *child = beam->children[label];
    double total = beam->scores[label] + chance_before(parent, label);
    if (is_member(child)) {
      continue;
    }
    if (would_admit(beam, total)) {
      child = child != NULL ? child : new_prefix(beam, parent, label);
      if (child == NULL) {
        return TFP_RESOURCE_EXHAUSTED;
      }
      child->now = (struct chances){total, -INFINITY, total};
      admit(beam, child);
    } else if (child != NULL) {
      /* One that has just lost its place does not branch out either. */
      child->before = impossible;
    }
  }
  return TFP_OK;
}

tfp_code beam_step(struct beam *beam, const tfp_tensor *logits, int64_t first) {
  take_scores(beam, logits, first);
  beam_sort(beam);
  int64_t count = beam->count;
  for (int64_t i = 0; i < count; i++) {
    beam->previous[i] = beam->members[i];
    beam->previous[i]->before = beam->previous[i]->now;
  }
  beam->count = 0;
  for (int64_t i = 0; i < count; i++) {
    carry_on(beam, beam->previous[i]);
    admit(beam, beam->previous[i]);
  }
  for (int64_t i = 0; i < count; i++) {
    TRY(would_admit(beam, beam->previous[i]->before.total) ? branch_out(beam, beam->previous[i])
                                                           : TFP_OK);
  }
  return TFP_OK;
}
