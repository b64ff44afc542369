#include "signal/transform.h"

#include <fftw3.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { KEPT_PLANS = 32, POINTS_PER_TASK = 1 << 14 };

struct transform {
  struct transform *next; /* the one used before it */
  struct transform_shape shape;
  fftw_plan plan;
  int64_t users;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct transform *latest;

static bool same_transform(const struct transform_shape *a, const struct transform_shape *b) {
  return a->is_inverse == b->is_inverse && a->is_real == b->is_real &&
         same_shape((tfp_shape){a->rank, a->lengths}, (tfp_shape){b->rank, b->lengths});
}

static fftw_plan make_plan(const struct transform_shape *shape, double *in, double *out) {
  const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
  int lengths[TRANSFORM_MOST_AXES];
  for (int32_t i = 0; i < shape->rank; i++) {
    lengths[i] = (int)shape->lengths[i];
  }
  /* The program may use FFTW too, whose planner is one for the whole process. */
  fftw_make_planner_thread_safe();
  if (!shape->is_real) {
    return fftw_plan_dft(shape->rank, lengths, (fftw_complex *)in, (fftw_complex *)out,
                         shape->is_inverse ? FFTW_BACKWARD : FFTW_FORWARD, flags);
  }
  return shape->is_inverse
             ? fftw_plan_dft_c2r(shape->rank, lengths, (fftw_complex *)in, out, flags)
             : fftw_plan_dft_r2c(shape->rank, lengths, in, (fftw_complex *)out, flags);
}

/* Takes the plan out of the list, or makes it. NULL if that fails. */
static struct transform *take(const struct transform_shape *shape, double *in, double *out) {
  for (struct transform **link = &latest; *link != NULL; link = &(*link)->next) {
    struct transform *found = *link;
    if (same_transform(&found->shape, shape)) {
      *link = found->next;
      return found;
    }
  }
  struct transform *made = calloc(1, sizeof *made);
  if (made == NULL || (made->plan = make_plan(shape, in, out)) == NULL) {
    free(made);
    return NULL;
  }
  made->shape = *shape;
  return made;
}

static struct transform *acquire(const struct transform_shape *shape, double *in, double *out) {
  mutex_lock(&lock);
  struct transform *transform = take(shape, in, out);
  if (transform != NULL) {
    transform->users++;
    transform->next = latest;
    latest = transform;
  }
  mutex_unlock(&lock);
  return transform;
}

static void release(struct transform *transform) {
  mutex_lock(&lock);
  transform->users--;
  int64_t seen = 0;
  for (struct transform **link = &latest; *link != NULL;) {
    struct transform *old = *link;
    if (++seen <= KEPT_PLANS || old->users > 0) {
      link = &old->next;
      continue;
    }
    *link = old->next;
    fftw_destroy_plan(old->plan);
    free(old);
  }
  mutex_unlock(&lock);
}

void transform_run(const struct transform_lane *lane) {
  const struct transform *transform = lane->transform;
  if (!transform->shape.is_real) {
    fftw_execute_dft(transform->plan, (fftw_complex *)lane->in, (fftw_complex *)lane->out);
  } else if (transform->shape.is_inverse) {
    fftw_execute_dft_c2r(transform->plan, (fftw_complex *)lane->in, lane->out);
  } else {
    fftw_execute_dft_r2c(transform->plan, lane->in, (fftw_complex *)lane->out);
  }
}

struct job {
  const struct transform *transform;
  double *buffers;
  int64_t buffer_size;
  int64_t count;
  int64_t items_per_task;
  transform_visitor visit;
  const void *context;
};

static void visit_items(void *context, int64_t task, int32_t worker) {
  const struct job *job = context;
  double *in = job->buffers + 2 * job->buffer_size * worker;
  struct transform_lane lane = {in, in + job->buffer_size, job->transform};
  int64_t end = min_i64(job->count, (task + 1) * job->items_per_task);
  for (int64_t item = task * job->items_per_task; item < end; item++) {
    job->visit(job->context, &lane, item);
  }
}

tfp_code transform_each(tfp_call *call, const struct transform_shape *shape, int64_t count,
                        transform_visitor visit, const void *context) {
  int64_t points = dims_product(shape->lengths, 0, shape->rank);
  if (points > TRANSFORM_MOST_POINTS) {
    return FAIL(call->status, TFP_RESOURCE_EXHAUSTED,
                "a transform of lengths %s is above the limit of %d points",
                dims_text(shape->rank, shape->lengths).text, TRANSFORM_MOST_POINTS);
  }
  /* Every buffer is aligned like the one that the plan was made for. */
  struct job job = {
      NULL,  NULL,   round_up(2 * points, 8), count, divide_up(POINTS_PER_TASK, points),
      visit, context};
  int64_t tasks = divide_up(count, job.items_per_task);
  job.buffers =
      call_table(call, tasks > 1 ? call->threads : 1, 2 * job.buffer_size, sizeof(double));
  if (job.buffers == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  struct transform *transform = acquire(shape, job.buffers, job.buffers + job.buffer_size);
  if (transform == NULL) {
    return no_memory(call->status);
  }
  job.transform = transform;
  host->call->parallel_for(tasks > 1 ? call->pool : NULL, tasks, visit_items, &job);
  release(transform);
  return TFP_OK;
}
