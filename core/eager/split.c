#include "eager/split.h"

#include "eager/token.h"
#include "eager/wrapper.h"
#include "loader/wrapper_definition.h"

#include <inttypes.h>
#include <stdlib.h>

struct splitter {
  struct spreader spreader;
  struct context *context; /* owns the wrapper */
  tfp_wrapper_device *wrapper;
};

struct batch {
  struct session *session;
  const struct run_request *request;
  int32_t part_count;
  int64_t rows;           /* -1 if the request is passed on whole */
  struct tensor *results; /* `fetch_count` for each part */
};

/* A device's share of a batch. */
struct branch {
  const struct batch *batch;
  struct target target;
  int32_t first_part;
  struct environment environment;
};

static int32_t parts_under(struct target target) {
  int32_t count = target.wrapper == NULL;
  for (int32_t i = 0; target.wrapper != NULL && i < target.wrapper->child_count; i++) {
    count += parts_under(target.wrapper->children[i]->target);
  }
  return count;
}

/* The first parts get the rows that are left over. */
static int64_t first_row(const struct batch *batch, int32_t part) {
  int64_t extra = batch->rows % batch->part_count;
  return batch->rows / batch->part_count * part + (part < extra ? part : extra);
}

static tfp_code take_rows(struct tensor *part, const struct tensor *whole, int64_t first,
                          int64_t rows, tfp_status *status) {
  const tfp_tensor *view = &whole->view;
  if (view->rank == 0) {
    return tensor_keep(part, whole, status);
  }
  int64_t dims[TFP_MAX_RANK];
  memcpy(dims, view->dims, (size_t)view->rank * sizeof *dims);
  dims[0] = rows;
  return tensor_keep_part(part, whole, first * (view->count / view->dims[0]),
                          (tfp_shape){view->rank, dims}, status);
}

/* `headers` has room for the addresses of the feeds and of the results. */
static tfp_code run_rows(const struct branch *leaf, struct tensor *feeds, struct tensor **headers,
                         tfp_status *status) {
  const struct batch *batch = leaf->batch;
  int32_t part = leaf->first_part;
  struct run_request request = *batch->request;
  struct tensor **results = headers + request.feed_count;
  for (int32_t i = 0; i < request.fetch_count; i++) {
    results[i] = &batch->results[(size_t)part * (size_t)request.fetch_count + (size_t)i];
  }
  if (batch->rows < 0) {
    return session_run_part(batch->session, &request, leaf->target.device, &leaf->environment,
                            results, status);
  }
  int64_t first = first_row(batch, part);
  int64_t rows = first_row(batch, part + 1) - first;
  if (rows == 0) {
    return TFP_OK;
  }
  for (int32_t i = 0; i < request.feed_count; i++) {
    headers[i] = &feeds[i];
    TRY(take_rows(&feeds[i], request.feed_values[i], first, rows, status));
  }
  request.feed_values = (const struct tensor *const *)headers;
  tfp_code code = session_run_part(batch->session, &request, leaf->target.device,
                                   &leaf->environment, results, status);
  if (code != TFP_OK) {
    status_add_context(status, "rows %" PRId64 " to %" PRId64 " of the split batch", first,
                       first + rows - 1);
  }
  return code;
}

static tfp_code run_part(const struct branch *leaf, tfp_status *status) {
  const struct batch *batch = leaf->batch;
  size_t feed_count = (size_t)batch->request->feed_count;
  struct tensor *feeds = calloc(feed_count + 1, sizeof *feeds);
  struct tensor **headers =
      calloc(feed_count + (size_t)batch->request->fetch_count + 1, sizeof *headers);
  tfp_code code = feeds == NULL || headers == NULL ? status_no_memory(status)
                                                   : run_rows(leaf, feeds, headers, status);
  for (size_t i = 0; feeds != NULL && i < feed_count; i++) {
    tensor_clear(&feeds[i]);
  }
  free(feeds);
  free(headers);
  return code;
}

static tfp_code run_branch(struct branch *branch, tfp_status *status);

static tfp_code run_child(void *context, int32_t index, tfp_cancellation *cancellation,
                          tfp_status *status) {
  struct branch branch = *(const struct branch *)context;
  tfp_child *child = branch.target.wrapper->children[index];
  for (int32_t i = 0; i < index; i++) {
    branch.first_part += parts_under(branch.target.wrapper->children[i]->target);
  }
  branch.environment.cancellation =
      cancellation != NULL ? cancellation : branch.environment.cancellation;
  TRY(child_share(child, &branch.environment.pool, &branch.environment.threads, status));
  branch.target = child->target;
  return branch.target.wrapper != NULL ? run_branch(&branch, status) : run_part(&branch, status);
}

static tfp_code run_branch(struct branch *branch, tfp_status *status) {
  const tfp_wrapper_device *wrapper = branch->target.wrapper;
  return wrapper->table->for_each_child(wrapper->state, run_child, branch,
                                        branch->environment.cancellation, status);
}

/* The leading dimension that the feeds share; -1 if all are scalars. */
static tfp_code count_rows(const struct run_request *request, int64_t *rows, tfp_status *status) {
  *rows = -1;
  for (int32_t i = 0; i < request->feed_count; i++) {
    const tfp_tensor *feed = &request->feed_values[i]->view;
    if (feed->rank > 0 && *rows >= 0 && feed->dims[0] != *rows) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "cannot split the batch: input '%s' has %" PRId64
                  " rows, and an earlier one %" PRId64 "; run it without splitting",
                  request->feeds[i].node->name, feed->dims[0], *rows);
    }
    *rows = feed->rank > 0 ? feed->dims[0] : *rows;
  }
  return TFP_OK;
}

static const struct tensor *result_of(const struct batch *batch, int32_t part, int32_t fetch) {
  return &batch->results[(size_t)part * (size_t)batch->request->fetch_count + (size_t)fetch];
}

static tfp_code check_piece(const struct batch *batch, int32_t part, int32_t fetch,
                            tfp_status *status) {
  const tfp_tensor *model = &result_of(batch, 0, fetch)->view;
  const tfp_tensor *piece = &result_of(batch, part, fetch)->view;
  int64_t rows = first_row(batch, part + 1) - first_row(batch, part);
  if (piece->rank == 0 || piece->dims[0] != rows ||
      !shape_equal((tfp_shape){piece->rank - 1, piece->dims + 1},
                   (tfp_shape){model->rank - 1, model->dims + 1})) {
    return FAIL(
        status, TFP_INVALID_ARGUMENT,
        "cannot join output '%s': for %" PRId64 " rows of the batch it has shape %s, where every "
        "part needs one row of the same shape for each of its own; run it without splitting",
        batch->request->fetches[fetch].node->name, rows, shape_text(shape_of(piece)).text);
  }
  return TFP_OK;
}

static tfp_code join(const struct batch *batch, int32_t fetch, struct tensor *joined,
                     tfp_status *status) {
  int32_t used = batch->rows < batch->part_count ? (int32_t)batch->rows : batch->part_count;
  for (int32_t part = 0; part < used; part++) {
    TRY(check_piece(batch, part, fetch, status));
  }
  const tfp_tensor *model = &result_of(batch, 0, fetch)->view;
  int64_t dims[TFP_MAX_RANK];
  memcpy(dims, model->dims, (size_t)model->rank * sizeof *dims);
  dims[0] = batch->rows;
  TRY(tensor_create(joined, model->dtype, (tfp_shape){model->rank, dims}, status));
  char *next = joined->view.data;
  for (int32_t part = 0; part < used; part++) {
    const struct tensor *piece = result_of(batch, part, fetch);
    TRY(elements_copy(model->dtype, next, piece->view.data, piece->view.count, status));
    next += tensor_bytes(piece);
  }
  return TFP_OK;
}

static tfp_code run_batch(struct branch *root, struct tensor *const *results, tfp_status *status) {
  const struct batch *batch = root->batch;
  TRY(run_branch(root, status));
  for (int32_t i = 0; i < batch->request->fetch_count; i++) {
    if (batch->rows < 0) {
      tensor_move(results[i], &batch->results[i]);
    } else {
      TRY(join(batch, i, results[i], status));
    }
  }
  return TFP_OK;
}

static tfp_code run(struct spreader *spreader, struct session *session,
                    const struct run_request *request, const struct environment *environment,
                    struct tensor *const *results, tfp_status *status) {
  const struct splitter *splitter = (struct splitter *)spreader;
  struct batch batch = {session, request, splitter->spreader.part_count, -1};
  if (batch.part_count > 1) {
    TRY(count_rows(request, &batch.rows, status));
    if (batch.rows <= 1) {
      /* There is nothing to divide, so all of the threads work on it. */
      return session_run_part(session, request, NULL, environment, results, status);
    }
  }
  size_t count = (size_t)batch.part_count * (size_t)request->fetch_count;
  batch.results = calloc(count + 1, sizeof *batch.results);
  tfp_cancellation *token = token_follow(environment->cancellation);
  struct branch root = {&batch, {.wrapper = splitter->wrapper}, 0, *environment};
  root.environment.cancellation = token;
  tfp_code code = batch.results == NULL || token == NULL ? status_no_memory(status)
                                                         : run_batch(&root, results, status);
  token_unref(token);
  for (size_t i = 0; batch.results != NULL && i < count; i++) {
    tensor_clear(&batch.results[i]);
  }
  free(batch.results);
  return code;
}

static void destroy(struct spreader *spreader) {
  context_destroy(((struct splitter *)spreader)->context);
  free(spreader);
}

/* Counts the plain devices under the target. */
static tfp_code survey(struct splitter *splitter, struct target target, tfp_status *status) {
  const tfp_wrapper_device *wrapper = target.wrapper;
  if (wrapper != NULL && wrapper->table->for_each_child == NULL) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "%s cannot take part in a session's runs; use it in eager mode",
                target_name(target));
  }
  if (wrapper == NULL && ++splitter->spreader.part_count > MOST_WRAPPER_CHILDREN) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a batch cannot be split over more than %d devices",
                MOST_WRAPPER_CHILDREN);
  }
  for (int32_t i = 0; wrapper != NULL && i < wrapper->child_count; i++) {
    TRY(survey(splitter, wrapper->children[i]->target, status));
  }
  return TFP_OK;
}

static tfp_code prepare(struct splitter *splitter, const struct session_options *options,
                        tfp_status *status) {
  /* The session brings the threads. */
  struct context_options own = {.session = *options};
  own.session.threads = 1;
  TRY(context_create(&own, &splitter->context, status));
  struct target target;
  TRY(context_need_target(splitter->context, options->device, &target, status));
  splitter->wrapper = target.wrapper;
  TRY(survey(splitter, target, status));
  if (splitter->spreader.part_count > 1 && !options->split_batch) {
    return FAIL(
        status, TFP_INVALID_ARGUMENT,
        "%s has %d components, so a session can use it only by splitting each batch; if the "
        "rows are independent, ask for that (--split-batch, or split_batch in the options)",
        target_name(target), splitter->spreader.part_count);
  }
  return TFP_OK;
}

tfp_code split_open(const struct session_options *options, struct spreader **spreader,
                    tfp_status *status) {
  struct splitter *splitter = calloc(1, sizeof *splitter);
  if (splitter == NULL) {
    return status_no_memory(status);
  }
  splitter->spreader = (struct spreader){run, destroy};
  tfp_code code = prepare(splitter, options, status);
  if (code != TFP_OK) {
    destroy(&splitter->spreader);
    return code;
  }
  *spreader = &splitter->spreader;
  return TFP_OK;
}
