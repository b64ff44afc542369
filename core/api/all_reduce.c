/* tfp_all_reduce. */
#include "api/eager.h"
#include "autodiff/algebra.h"
#include "autodiff/eager_builder.h"
#include "eager/wrapper.h"
#include "loader/job.h"
#include "loader/tables.h"

#include <tfplug_tape.h>

enum { USUAL_BUCKET_BYTES = 4 << 20 };

struct reduction {
  struct builder *builder;
  tfp_all_reduce_options options;
  int32_t count;
  tfp_term **terms;
  tfp_term **sums;
  /* The bucket that is being filled: its terms, and where each is among all. */
  tfp_term **bucket;
  int32_t *places;
};

/* How many devices an op on the target runs on. */
static int64_t member_count(struct target target) {
  const tfp_wrapper_device *wrapper = target.wrapper;
  int32_t components = target_component_count(target);
  if (components <= 0 || wrapper->child_count == 0) {
    return components > 0 ? components : 1;
  }
  int64_t count = 0;
  for (int32_t i = 0; i < wrapper->child_count; i++) {
    count += member_count(wrapper->children[i]->target);
  }
  return count;
}

static tfp_code check_tensor(const tfp_term *term, int32_t index, struct target first,
                             tfp_status *status) {
  struct target target = term->handle->target;
  TRY(handle_wait(term->handle, status));
  if (target.wrapper != first.wrapper || target.device != first.device) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "tensor %d is on %s, but an earlier one on %s; reduce them in separate calls",
                index, target_name(target), target_name(first));
  }
  if (!dtype_is_plain(term_dtype(term)) || term->known.view.count < 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "tensor %d is %s %s, but must be numbers of one shape on all components", index,
                dtype_name(term_dtype(term)), shape_text(term_shape(term)).text);
  }
  return TFP_OK;
}

/* Leaves the group's size 0 if there is no tensor. */
static tfp_code find_group(struct reduction *work, tfp_status *status) {
  const tfp_term *first = NULL;
  for (int32_t i = 0; i < work->count; i++) {
    first = first != NULL ? first : work->terms[i];
    TRY(work->terms[i] == NULL ? TFP_OK
                               : check_tensor(work->terms[i], i, first->handle->target, status));
  }
  if (first == NULL) {
    work->options.group_size = 0;
    return TFP_OK;
  }
  work->builder->target = first->handle->target;
  if (work->options.group_size == 0) {
    const tfp_job *job = NULL;
    TRY(job_join(&job, status));
    work->options.group_size = (int32_t)(member_count(work->builder->target) * job->rank_count);
  }
  return TFP_OK;
}

/* Takes the tensors from `first` on that have its type, until one would overflow the bucket. */
static int32_t fill_bucket(struct reduction *work, int32_t first) {
  int32_t count = 0;
  uint64_t bytes = 0;
  for (int32_t i = first; i < work->count; i++) {
    tfp_term *term = work->terms[i];
    if (term == NULL || term_dtype(term) != term_dtype(work->terms[first])) {
      continue;
    }
    bytes += tensor_bytes(&term->known);
    if (count > 0 && bytes > (uint64_t)work->options.bucket_bytes) {
      break;
    }
    work->bucket[count] = term;
    work->places[count++] = i;
  }
  return count;
}

static void reduce_buckets(struct reduction *work, const tfp_attrs *attrs) {
  struct builder *builder = work->builder;
  for (int32_t first = 0; first < work->count && !builder_failed(builder); first++) {
    if (work->terms[first] == NULL || work->sums[first] != NULL) {
      continue;
    }
    size_t mark = builder_mark(builder);
    int32_t count = fill_bucket(work, first);
    tfp_term **sums = algebra_results(builder, TFP_GRADIENT_ALL_REDUCE, attrs, work->bucket, count);
    for (int32_t i = 0; sums != NULL && i < count; i++) {
      work->sums[work->places[i]] = term_ref(sums[i]);
    }
    builder_release(builder, mark);
    for (int32_t i = 0; i < count; i++) {
      builder_adopt(builder, work->sums[work->places[i]]);
    }
  }
}

static void reduce(struct reduction *work, tfp_handle **tensors) {
  struct builder *builder = work->builder;
  size_t count = (size_t)work->count;
  work->terms = eager_terms(builder, tensors, work->count);
  work->sums = builder_allocate(builder, count, sizeof *work->sums);
  work->bucket = builder_allocate(builder, count, sizeof *work->bucket);
  work->places = builder_allocate(builder, count, sizeof *work->places);
  tfp_handle **results = builder_allocate(builder, count, sizeof *results);
  if (results == NULL || find_group(work, builder->status) != TFP_OK ||
      work->options.group_size <= 1) {
    return;
  }
  struct arena arena = {0};
  tfp_attrs attrs = {.arena = &arena};
  const tfp_all_reduce_options *options = &work->options;
  const struct reduce_group group = {options->group_size, options->group_key, options->instance_key,
                                     options->mean != 0, options->timeout_seconds};
  algebra_describe_group(&attrs, &group, builder->status);
  reduce_buckets(work, &attrs);
  arena_free(&arena);
  if (eager_handles(builder, work->sums, work->count, results) == TFP_OK) {
    handles_unref(tensors, work->count);
    memcpy(tensors, results, count * sizeof *results);
  }
}

void tfp_all_reduce(TFE_Context *context, TFE_TensorHandle **tensors, int32_t count,
                    const tfp_all_reduce_options *options, TF_Status *status) {
  if (api_enter(context, "context", status) != TFP_OK) {
    return;
  }
  struct eager_builder eager = eager_builder_make(api_context(context), own_status(status));
  struct reduction work = {&eager.base, .count = count};
  if (options != NULL) {
    tables_copy_sized(&work.options, sizeof work.options, options);
  }
  if (count < 0 || (count > 0 && tensors == NULL) ||
      (options != NULL && options->struct_size == 0) || work.options.group_size < 0 ||
      work.options.bucket_bytes < 0) {
    status_format(own_status(status), TFP_INVALID_ARGUMENT,
                  "an all-reduce needs an array of tensors, and its options a struct_size and no "
                  "negative size");
    return;
  }
  if (work.options.bucket_bytes == 0) {
    work.options.bucket_bytes = USUAL_BUCKET_BYTES;
  }
  reduce(&work, (tfp_handle **)tensors);
  builder_free(&eager.base);
}
