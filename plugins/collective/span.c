/* The ranks begin by greeting each other with what they mean to do, so all come to one verdict on
 * whether they agree. A short tensor travels with the greeting. A long one follows in segments that
 * stay in the cache: to reduce one, each rank merges its own slice and then shares the result.
 *
 * Merging always goes by rank, so every member gets the same bits in every run. */
#include "collective/span.h"

#include "collective/exchange.h"
#include "collective/parcel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In bytes: what a rank may send with all of its greetings, and one rank's part of a segment. */
enum { SHORT_TENSOR = 64 * 1024, SLICE = 256 * 1024 };

/* Then come the output's dimensions, and the rank's part of a short tensor. */
struct greeting {
  tfp_code code;
  int32_t senders;
  struct terms {
    int32_t group_size;
    int32_t kind;
    int32_t merge;
    int32_t divides;
    tfp_dtype dtype;
    int32_t rank;
  } terms;
  struct line line; /* the terms in words, or the failure */
};

struct span {
  const struct member *members;
  const struct member *self;
  const tfp_job *job;
  tfp_status *status;
  char key[32];
  struct span *next; /* of those in progress */

  int64_t count;      /* of one member's input */
  int64_t size;       /* of an element on its way */
  int32_t senders;    /* members here that have an input */
  int32_t root;       /* the rank that broadcasts */
  tfp_tensor **parts; /* the latest message of each rank, and our own */
};

static struct span *in_progress;
static pthread_mutex_t in_progress_lock = PTHREAD_MUTEX_INITIALIZER;

/* False if another run or session is using the key, so that their messages would mix. */
static bool claim_key(struct span *span) {
  pthread_mutex_lock(&in_progress_lock);
  const struct span *other = in_progress;
  while (other != NULL && strcmp(other->key, span->key) != 0) {
    other = other->next;
  }
  if (other == NULL) {
    span->next = in_progress;
    in_progress = span;
  }
  pthread_mutex_unlock(&in_progress_lock);
  return other == NULL;
}

static void free_key(const struct span *span) {
  pthread_mutex_lock(&in_progress_lock);
  struct span **link = &in_progress;
  while (*link != span) {
    link = &(*link)->next;
  }
  *link = span->next;
  pthread_mutex_unlock(&in_progress_lock);
}

/* Messages. */

static tfp_tensor **own_part(const struct span *span) {
  return &span->parts[span->job->rank];
}

static tfp_code renew_part(const struct span *span, int32_t rank, int64_t size) {
  host->tensor->release(span->parts[rank]);
  span->parts[rank] = NULL;
  return host->tensor->create(TFP_UINT8, 1, &size, &span->parts[rank], span->status);
}

/* Each rank starts with the one after it, so that they do not all turn to the same one. */
static int32_t rank_after(const struct span *span, int32_t distance) {
  return (span->job->rank + distance) % span->job->rank_count;
}

static tfp_code send_to(const struct span *span, int32_t rank, const tfp_tensor *message) {
  tfp_bytes key = {span->key, strlen(span->key)};
  return span->job->transport->send(rank, key, message, span->status);
}

static tfp_code receive_parts(const struct span *span) {
  tfp_bytes key = {span->key, strlen(span->key)};
  double timeout = span->self->timeout > 0 ? span->self->timeout : 0;
  for (int32_t distance = span->job->rank_count - 1; distance > 0; distance--) {
    int32_t rank = rank_after(span, distance);
    host->tensor->release(span->parts[rank]);
    span->parts[rank] = NULL;
    TRY(span->job->transport->receive(rank, key, timeout, &span->parts[rank], span->status));
  }
  return TFP_OK;
}

/* Gives the others our part, and gets theirs. */
static tfp_code swap_parts(const struct span *span) {
  for (int32_t distance = 1; distance < span->job->rank_count; distance++) {
    TRY(send_to(span, rank_after(span, distance), *own_part(span)));
  }
  return receive_parts(span);
}

/* What follows `offset` in a rank's part, which must be `count` elements. */
static tfp_code elements_of(const struct span *span, int32_t rank, int64_t offset, int64_t count,
                            const char **elements) {
  *elements = (const char *)span->parts[rank]->data + offset;
  return span->parts[rank]->count == offset + count * span->size ? TFP_OK
                                                                 : garbled_message(span->status);
}

/* Elements. */

static bool reduces(const struct span *span) {
  return span->self->job.kind == KIND_REDUCE;
}

/* For `count` elements of each input. */
static int64_t contribution_size(const struct span *span, int64_t count) {
  return count * span->size * (reduces(span) ? 1 : span->senders);
}

static void contribute(const struct span *span, int64_t first, int64_t count, char *place) {
  if (reduces(span)) {
    reduce_to_partial(span->members, first, count, place);
    return;
  }
  for (const struct member *member = span->members; member != NULL; member = member->next) {
    if (member->input != NULL) {
      place = mempcpy(place, (const char *)member->input->data + first * span->size,
                      (size_t)(count * span->size));
    }
  }
}

/* Merges the other ranks' parts into `total`, which starts as that of rank 0. */
static tfp_code merge_parts(const struct span *span, int64_t offset, int64_t count, void *total) {
  for (int32_t rank = 1; rank < span->job->rank_count; rank++) {
    const char *elements = NULL;
    TRY(elements_of(span, rank, offset, count, &elements));
    merge_partials(span->members, total, elements, count);
  }
  return TFP_OK;
}

/* Our own part may still be on its way, so the merge needs another place. */
static tfp_code reduce_whole(const struct span *span, int64_t offset, int64_t count) {
  const char *first = NULL;
  TRY(elements_of(span, 0, offset, count, &first));
  void *total = host->call->allocate(span->self->call, (uint64_t)(count * span->size));
  if (total == NULL) {
    return no_memory(span->status);
  }
  TRY(merge_parts(span, offset, count, memcpy(total, first, (size_t)(count * span->size))));
  finish_reduction(span->members, 0, count, total);
  return TFP_OK;
}

/* Replaces our part by the merge of all. None of them is on its way. */
static tfp_code reduce_slice(const struct span *span, int64_t count) {
  tfp_tensor *total = span->parts[0];
  const char *first = NULL;
  if (count > 0) {
    TRY(elements_of(span, 0, 0, count, &first));
    TRY(merge_parts(span, 0, count, total->data));
  }
  span->parts[0] = *own_part(span);
  *own_part(span) = total;
  return TFP_OK;
}

/* Copies into the outputs what all ranks have contributed for the same elements. */
static tfp_code absorb(const struct span *span, int64_t offset, int64_t first, int64_t count) {
  const char *elements = NULL;
  if (span->self->job.kind == KIND_BROADCAST) {
    TRY(elements_of(span, span->root, offset, count, &elements));
    hand_out(span->members, first, count, elements);
    return TFP_OK;
  }
  for (int32_t rank = 0; rank < span->job->rank_count; rank++) {
    TRY(elements_of(span, rank, offset, count * span->senders, &elements));
    for (int64_t i = 0; i < span->senders; i++) {
      hand_out(span->members, ((int64_t)rank * span->senders + i) * span->count + first, count,
               elements + i * count * span->size);
    }
  }
  return TFP_OK;
}

static tfp_code copy_segment(const struct span *span, int64_t first, int64_t count) {
  TRY(renew_part(span, span->job->rank, contribution_size(span, count)));
  contribute(span, first, count, (*own_part(span))->data);
  TRY(swap_parts(span));
  return absorb(span, 0, first, count);
}

struct slice {
  int64_t first;
  int64_t count;
};

static struct slice slice_of(const struct span *span, int64_t first, int64_t count, int32_t rank) {
  int64_t start = count * rank / span->job->rank_count;
  return (struct slice){first + start, count * (rank + 1) / span->job->rank_count - start};
}

static tfp_code reduce_segment(const struct span *span, int64_t first, int64_t count) {
  int32_t rank_count = span->job->rank_count;
  /* Our own slice comes last, while the others are on their way. */
  for (int32_t distance = 1; distance <= rank_count; distance++) {
    int32_t rank = rank_after(span, distance);
    struct slice slice = slice_of(span, first, count, rank);
    TRY(renew_part(span, rank, slice.count * span->size));
    contribute(span, slice.first, slice.count, span->parts[rank]->data);
    TRY(distance < rank_count ? send_to(span, rank, span->parts[rank]) : TFP_OK);
  }
  TRY(receive_parts(span));
  TRY(reduce_slice(span, slice_of(span, first, count, span->job->rank).count));
  TRY(swap_parts(span));
  for (int32_t rank = 0; rank < rank_count; rank++) {
    struct slice slice = slice_of(span, first, count, rank);
    const char *total = NULL;
    if (slice.count > 0) {
      TRY(elements_of(span, rank, 0, slice.count, &total));
      finish_reduction(span->members, slice.first, slice.count, total);
    }
  }
  return TFP_OK;
}

/* Greetings. */

static bool is_short(const struct span *span) {
  return span->count <= SHORT_TENSOR / span->size / max_i64(span->job->rank_count - 1, 1);
}

static int64_t greeting_size(int32_t rank) {
  return (int64_t)(sizeof(struct greeting) + (size_t)rank * sizeof(int64_t));
}

static const struct greeting *greeting_of(const struct span *span, int32_t rank) {
  return span->parts[rank]->data;
}

static tfp_code write_failure(const struct span *span, const struct member *culprit) {
  struct greeting greeting = {.code = culprit->code};
  snprintf(greeting.line.text, sizeof greeting.line.text, "%s",
           host->status_message(culprit->call->status));
  TRY(renew_part(span, span->job->rank, sizeof greeting));
  memcpy((*own_part(span))->data, &greeting, sizeof greeting);
  return TFP_OK;
}

static tfp_code write_greeting(struct span *span) {
  const struct member *self = span->self;
  const tfp_tensor *output = self->output;
  span->count = self->input != NULL ? self->input->count : output->count;
  span->size = reduces(span) ? partial_size(self) : element_size(output);
  for (const struct member *member = span->members; member != NULL; member = member->next) {
    span->senders += member->input != NULL;
  }
  struct greeting greeting = {.senders = span->senders,
                              .terms = {self->group_size, self->job.kind, self->job.merge,
                                        self->job.divides, output->dtype, output->rank}};
  snprintf(greeting.line.text, sizeof greeting.line.text, "%s", describe(self).text);
  int64_t offset = greeting_size(output->rank);
  int64_t enclosed = is_short(span) ? span->count : 0;
  TRY(renew_part(span, span->job->rank, offset + contribution_size(span, enclosed)));
  char *start = (*own_part(span))->data;
  memcpy(start, &greeting, sizeof greeting);
  if (output->rank > 0) {
    memcpy(start + sizeof greeting, output->dims, (size_t)output->rank * sizeof *output->dims);
  }
  if (enclosed > 0) {
    contribute(span, 0, enclosed, start + offset);
  }
  return TFP_OK;
}

static tfp_code swap_greetings(const struct span *span) {
  TRY(swap_parts(span));
  for (int32_t rank = 0; rank < span->job->rank_count; rank++) {
    const struct greeting *greeting = greeting_of(span, rank);
    int64_t size = span->parts[rank]->count;
    if (size < greeting_size(0) || greeting->terms.rank < 0 ||
        size < greeting_size(greeting->terms.rank) ||
        memchr(greeting->line.text, '\0', sizeof greeting->line.text) == NULL) {
      return garbled_message(span->status);
    }
  }
  return TFP_OK;
}

static bool same_terms(const struct greeting *a, const struct greeting *b) {
  return memcmp(&a->terms, &b->terms, sizeof a->terms) == 0 &&
         memcmp(a + 1, b + 1, (size_t)a->terms.rank * sizeof(int64_t)) == 0;
}

static tfp_code judge_greetings(struct span *span) {
  const struct member *self = span->self;
  const struct greeting *own = greeting_of(span, span->job->rank);
  for (int32_t rank = 0; rank < span->job->rank_count; rank++) {
    const struct greeting *theirs = greeting_of(span, rank);
    if (theirs->code != TFP_OK) {
      return host->fail(span->status, theirs->code, "a member on rank %d failed: %s", rank,
                        theirs->line.text);
    }
  }
  int32_t senders = 0;
  for (int32_t rank = 0; rank < span->job->rank_count; rank++) {
    const struct greeting *theirs = greeting_of(span, rank);
    if (!same_terms(own, theirs)) {
      return INVALID(self->call,
                     "rank %d %s among %d, but rank %d %s among %d; the members of instance %d of "
                     "group %d must agree",
                     span->job->rank, own->line.text, self->group_size, rank, theirs->line.text,
                     theirs->terms.group_size, self->instance_key, self->group_key);
    }
    senders += theirs->senders;
    span->root = theirs->senders > 0 ? rank : span->root;
  }
  if (self->job.kind == KIND_BROADCAST && senders != 1) {
    return INVALID(self->call, "instance %d of group %d has %d senders; a broadcast needs one",
                   self->instance_key, self->group_key, senders);
  }
  return TFP_OK;
}

/* The whole. */

static tfp_code move_elements(const struct span *span) {
  if (span->count > 0 && is_short(span)) {
    int64_t offset = greeting_size(span->self->output->rank);
    return reduces(span) ? reduce_whole(span, offset, span->count)
                         : absorb(span, offset, 0, span->count);
  }
  int64_t segment = SLICE / span->size * (reduces(span) ? span->job->rank_count : 1);
  for (int64_t first = 0; first < span->count; first += segment) {
    int64_t count = min_i64(segment, span->count - first);
    TRY(reduces(span) ? reduce_segment(span, first, count) : copy_segment(span, first, count));
  }
  return TFP_OK;
}

/* A failure leaves the ranks out of step. `verdict` is one that does not. */
static tfp_code take_part(struct span *span, const struct member *culprit, tfp_code *verdict) {
  TRY(culprit != NULL ? write_failure(span, culprit) : write_greeting(span));
  TRY(swap_greetings(span));
  *verdict = culprit != NULL ? culprit->code : judge_greetings(span);
  return *verdict == TFP_OK ? move_elements(span) : TFP_OK;
}

tfp_code span_ranks(const struct member *members, const struct member *self,
                    const struct member *culprit) {
  const tfp_job *job = self->ranks;
  struct span span = {members, self, job, self->call->status};
  /* The key of a Send has semicolons. */
  snprintf(span.key, sizeof span.key, "%d,%d", self->group_key, self->instance_key);
  span.parts = calloc((size_t)job->rank_count, sizeof *span.parts);
  tfp_code verdict = TFP_OK;
  tfp_code code = TFP_OK;
  if (span.parts == NULL) {
    code = no_memory(span.status);
  } else if (claim_key(&span)) {
    code = take_part(&span, culprit, &verdict);
    free_key(&span);
  } else {
    code = INVALID(self->call,
                   "instance %d of group %d is in progress on this rank already; give collectives "
                   "that overlap their own instance keys",
                   self->instance_key, self->group_key);
  }
  for (int32_t rank = 0; span.parts != NULL && rank < job->rank_count; rank++) {
    host->tensor->release(span.parts[rank]);
  }
  free(span.parts);
  if (code != TFP_OK) {
    job->transport->abort(host->status_message(span.status));
  }
  return code != TFP_OK ? code : verdict;
}
