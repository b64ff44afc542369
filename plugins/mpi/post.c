/* MPI matches by a small number, and we by a key. So each message has an envelope with its key, and
 * a rank takes in every envelope that comes and files it as a letter. A short message is inside its
 * envelope. A long one follows under another tag, and MPI keeps those in the envelopes' order.
 *
 * MPI only ever sees memory that is ours, so a caller can give up while a transfer is stuck. */
#include "mpi/post.h"

#include "mpi/clock.h"

#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tf_plugin/transport.h>

/* That checker knows MPI_Wait, but not MPI_Test. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */

enum { ENVELOPE_TAG, BODY_TAG };
enum { LONGEST_ENCLOSURE = 3 * 1024, LONGEST_REASON = 512 };

/* In seconds: how long a wait polls before it naps, its longest nap, and how long the ranks of a
 * failed job get to report that before one of them makes the launcher end the rest. */
static const double eager_time = 5e-3;
static const double longest_nap = 1e-3;
static const double grace_time = 3;
/* In seconds, well under the shortest timeout. */
static const double pulse_interval = 0.25;

/* A rank's last envelope is its goodbye. That of a failure has the reason for its key. Pulses go to
 * the ranks that wait to exit, so that they can tell one that still works from one that is frozen.
 */
enum purpose { MESSAGE, FAILURE, PULSE, GOODBYE };

struct envelope {
  uint32_t purpose;
  uint32_t key_size;
  int64_t size;
  char text[TFP_MAX_MESSAGE_KEY_SIZE + LONGEST_ENCLOSURE]; /* the key, and any enclosure */
};

/* Coming or going. One that goes has no key. */
struct letter {
  struct letter *next;
  MPI_Request request; /* MPI_REQUEST_NULL once the transfer is complete */
  tfp_tensor *body;
  int rank;
  uint32_t key_size;
  char key[];
};

struct tray {
  struct letter *first;
  struct letter **end;
};

static struct {
  pthread_mutex_t lock;
  bool is_open; /* MPI may be called */
  bool has_left;
  MPI_Comm communicator;
  int rank;
  int rank_count;
  bool *is_gone; /* for each rank */
  int gone_count;
  double last_heard; /* from any rank, since this one has left */
  double last_pulse;
  char failure[LONGEST_REASON]; /* empty while the job is well */
  struct envelope arrival;
  MPI_Request arrival_request;
  struct tray in;
  struct tray out;
} post = {PTHREAD_MUTEX_INITIALIZER, .rank_count = 1, .in.end = &post.in.first,
          .out.end = &post.out.first};

/* All static functions but pause_after need the lock. */

static bool has_failed(void) {
  return post.failure[0] != '\0';
}

/* For a fault after which MPI must not be called again. The others find out by their timeouts. */
static void break_down(const char *reason) {
  post.is_open = false;
  if (!has_failed()) {
    snprintf(post.failure, sizeof post.failure, "rank %d lost its connection: %.400s", post.rank,
             reason);
  }
}

static bool succeeds(int error) {
  if (error != MPI_SUCCESS) {
    char text[MPI_MAX_ERROR_STRING] = "";
    MPI_Error_string(error, text, &(int){0});
    break_down(text);
  }
  return error == MPI_SUCCESS;
}

/* NULL if memory ran out. */
static tfp_tensor *new_bytes(int64_t size) {
  tfp_status *status = host->status_create();
  tfp_tensor *bytes = NULL;
  if (status != NULL) {
    host->tensor->create(TFP_UINT8, 1, &size, &bytes, status);
  }
  host->status_destroy(status);
  return bytes;
}

/* Takes over `body`, which is NULL if memory ran out. A lost letter would put all after it out of
 * step, so NULL means that the post has broken down. */
static struct letter *file_letter(struct tray *tray, int rank, tfp_bytes key, tfp_tensor *body) {
  struct letter *letter = body == NULL ? NULL : malloc(sizeof *letter + key.size);
  if (letter == NULL) {
    host->tensor->release(body);
    break_down("out of memory");
    return NULL;
  }
  *letter = (struct letter){NULL, MPI_REQUEST_NULL, body, rank, (uint32_t)key.size};
  if (key.size > 0) {
    memcpy(letter->key, key.data, key.size);
  }
  *tray->end = letter;
  tray->end = &letter->next;
  return letter;
}

static tfp_tensor *take_letter(struct tray *tray, struct letter **link) {
  struct letter *letter = *link;
  *link = letter->next;
  if (*link == NULL) {
    tray->end = link;
  }
  tfp_tensor *body = letter->body;
  free(letter);
  return body;
}

static bool is_complete(struct letter *letter) {
  int done = letter->request == MPI_REQUEST_NULL;
  if (!done && post.is_open) {
    return succeeds(MPI_Test(&letter->request, &done, MPI_STATUS_IGNORE)) && done;
  }
  return done;
}

static int64_t size_of(const tfp_tensor *tensor) {
  return tensor->count * element_size(tensor);
}

static void dispatch(int rank, int tag, tfp_tensor *body) {
  struct letter *letter = file_letter(&post.out, rank, (tfp_bytes){0}, body);
  if (letter != NULL && post.is_open) {
    succeeds(MPI_Isend(letter->body->data, (int)size_of(letter->body), MPI_BYTE, rank, tag,
                       post.communicator, &letter->request));
  }
}

/* `data` is needed only if it is short enough to enclose. */
static void send_envelope(int rank, enum purpose purpose, tfp_bytes key, const void *data,
                          int64_t size) {
  size_t enclosed = size <= LONGEST_ENCLOSURE ? (size_t)size : 0;
  size_t start = offsetof(struct envelope, text);
  struct envelope envelope;
  envelope.purpose = purpose;
  envelope.key_size = (uint32_t)key.size;
  envelope.size = size;
  if (key.size > 0) {
    memcpy(envelope.text, key.data, key.size);
  }
  if (enclosed > 0) {
    memcpy(envelope.text + key.size, data, enclosed);
  }
  tfp_tensor *bytes = new_bytes((int64_t)(start + key.size + enclosed));
  if (bytes != NULL) {
    memcpy(bytes->data, &envelope, (size_t)bytes->count);
  }
  dispatch(rank, ENVELOPE_TAG, bytes);
}

static void tell_others(enum purpose purpose, const char *text) {
  for (int rank = 0; post.is_open && !post.has_left && rank < post.rank_count; rank++) {
    if (rank != post.rank) {
      send_envelope(rank, purpose, (tfp_bytes){text, strlen(text)}, NULL, 0);
    }
  }
}

static void fail_job(const char *reason) {
  if (!has_failed()) {
    snprintf(post.failure, sizeof post.failure, "rank %d gave up: %s", post.rank, reason);
    tell_others(FAILURE, post.failure);
  }
}

static void file_copy(int rank, tfp_bytes key, const void *data, int64_t size) {
  struct letter *letter = file_letter(&post.in, rank, key, new_bytes(size));
  if (letter != NULL && size > 0) {
    memcpy(letter->body->data, data, (size_t)size);
  }
}

static void fetch_body(int rank, tfp_bytes key, int64_t size) {
  struct letter *letter = file_letter(&post.in, rank, key, new_bytes(size));
  if (letter != NULL) {
    succeeds(MPI_Irecv(letter->body->data, (int)size, MPI_BYTE, rank, BODY_TAG, post.communicator,
                       &letter->request));
  }
}

static void open_envelope(int rank, const struct envelope *envelope) {
  tfp_bytes key = {envelope->text, envelope->key_size};
  if (envelope->purpose > GOODBYE || key.size > TFP_MAX_MESSAGE_KEY_SIZE || envelope->size < 0 ||
      envelope->size > TFP_MAX_MESSAGE_SIZE) {
    break_down("a message makes no sense; run one version of tfplug on all ranks");
  } else if (envelope->purpose == PULSE) {
    post.last_heard = clock_seconds();
  } else if (envelope->purpose == GOODBYE) {
    post.last_heard = clock_seconds();
    post.is_gone[rank] = true;
    post.gone_count++;
  } else if (envelope->purpose == FAILURE) {
    if (!has_failed()) {
      snprintf(post.failure, sizeof post.failure, "%.*s", (int)key.size, key.data);
    }
  } else if (envelope->size <= LONGEST_ENCLOSURE) {
    file_copy(rank, key, envelope->text + key.size, envelope->size);
  } else {
    fetch_body(rank, key, envelope->size);
  }
}

static bool expects_envelopes(void) {
  return post.is_open && post.gone_count < post.rank_count - 1;
}

static void expect_envelope(void) {
  if (expects_envelopes()) {
    succeeds(MPI_Irecv(&post.arrival, sizeof post.arrival, MPI_BYTE, MPI_ANY_SOURCE, ENVELOPE_TAG,
                       post.communicator, &post.arrival_request));
  }
}

static void make_progress(void) {
  int has_arrived = 0;
  MPI_Status arrival;
  while (expects_envelopes() && succeeds(MPI_Test(&post.arrival_request, &has_arrived, &arrival)) &&
         has_arrived) {
    open_envelope(arrival.MPI_SOURCE, &post.arrival);
    expect_envelope();
  }
  while (post.out.first != NULL && is_complete(post.out.first)) {
    host->tensor->release(take_letter(&post.out, &post.out.first));
  }
}

static bool has_traffic(void) {
  for (struct letter *letter = post.in.first; letter != NULL; letter = letter->next) {
    if (!is_complete(letter)) {
      return true;
    }
  }
  return post.out.first != NULL;
}

static tfp_code report_failure(tfp_status *status) {
  return FAIL(status, TFP_ABORTED, "the job has failed and must be started again, because %s",
              post.failure);
}

void post_open(void) {
  /* A communicator of our own keeps our messages apart from the program's. */
  MPI_Comm communicator = MPI_COMM_NULL;
  int error = MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
  pthread_mutex_lock(&post.lock);
  post.communicator = communicator;
  post.is_open = succeeds(error) &&
                 succeeds(MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN)) &&
                 succeeds(MPI_Comm_rank(communicator, &post.rank)) &&
                 succeeds(MPI_Comm_size(communicator, &post.rank_count));
  post.is_gone = calloc((size_t)post.rank_count, sizeof *post.is_gone);
  if (post.is_gone == NULL) {
    break_down("out of memory");
  }
  expect_envelope();
  /* It gave up on a rank that has now come after all. */
  if (has_failed()) {
    tell_others(FAILURE, post.failure);
  }
  pthread_mutex_unlock(&post.lock);
}

tfp_code post_check_open(tfp_status *status) {
  pthread_mutex_lock(&post.lock);
  tfp_code code = post.is_open ? TFP_OK : report_failure(status);
  pthread_mutex_unlock(&post.lock);
  return code;
}

void post_identify(int32_t *rank, int32_t *rank_count) {
  pthread_mutex_lock(&post.lock);
  *rank = post.rank;
  *rank_count = post.rank_count;
  pthread_mutex_unlock(&post.lock);
}

static tfp_code send_locked(int rank, tfp_bytes key, const tfp_tensor *message,
                            tfp_status *status) {
  make_progress();
  if (has_failed()) {
    return report_failure(status);
  }
  if (post.has_left) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "this rank has left the job, by exiting or through MPI_Finalize");
  }
  int64_t size = size_of(message);
  if (rank == post.rank) {
    file_copy(rank, key, message->data, size);
  } else if (size <= LONGEST_ENCLOSURE) {
    send_envelope(rank, MESSAGE, key, message->data, size);
  } else {
    tfp_tensor *body = NULL;
    TRY(host->tensor->keep(message, &body, status));
    send_envelope(rank, MESSAGE, key, NULL, size);
    dispatch(rank, BODY_TAG, body);
  }
  return has_failed() ? report_failure(status) : TFP_OK;
}

tfp_code post_send(int32_t rank, tfp_bytes key, const tfp_tensor *message, tfp_status *status) {
  pthread_mutex_lock(&post.lock);
  tfp_code code = send_locked(rank, key, message, status);
  pthread_mutex_unlock(&post.lock);
  return code;
}

/* What it points to is NULL if there is no such letter. */
static struct letter **find_letter(int rank, tfp_bytes key) {
  struct letter **link = &post.in.first;
  while (*link != NULL && ((*link)->rank != rank || (*link)->key_size != key.size ||
                           (key.size > 0 && memcmp((*link)->key, key.data, key.size) != 0))) {
    link = &(*link)->next;
  }
  return link;
}

struct wait {
  int rank;
  tfp_bytes key;
  double timeout;
  double waited;
  bool is_arriving;
};

/* Leaves `message` NULL if it is worth asking again. */
static tfp_code try_receive(struct wait *wait, tfp_tensor **message, tfp_status *status) {
  make_progress();
  struct letter **link = find_letter(wait->rank, wait->key);
  wait->is_arriving = *link != NULL;
  if (wait->is_arriving && is_complete(*link)) {
    *message = take_letter(&post.in, link);
    return TFP_OK;
  }
  if (has_failed()) {
    return report_failure(status);
  }
  if (!wait->is_arriving && post.is_gone != NULL && post.is_gone[wait->rank]) {
    return FAIL(status, TFP_UNAVAILABLE,
                "rank %d has exited, and rank %d still waits for it; its own output may say why",
                wait->rank, post.rank);
  }
  if (wait->timeout > 0 && wait->waited > wait->timeout) {
    return FAIL(status, TFP_DEADLINE_EXCEEDED,
                "nothing came from rank %d within %g s; see whether it died or is stuck, or raise "
                "timeout under [plugin.mpi]",
                wait->rank, wait->timeout);
  }
  return TFP_OK;
}

/* Yielding lets ranks share a core. A nap adds at most a sixteenth to the wait, and stays short
 * during a transfer, which advances only while we poll. */
static void pause_after(double waited, bool is_arriving) {
  if (waited < eager_time) {
    sched_yield();
  } else if (is_arriving) {
    nap(longest_nap / 32);
  } else {
    nap(waited / 16 < longest_nap ? waited / 16 : longest_nap);
  }
}

tfp_code post_receive(int32_t rank, tfp_bytes key, double timeout, tfp_tensor **message,
                      tfp_status *status) {
  struct wait wait = {rank, key, timeout};
  *message = NULL;
  for (double start = clock_seconds();; wait.waited = clock_seconds() - start) {
    pthread_mutex_lock(&post.lock);
    tfp_code code = try_receive(&wait, message, status);
    if (code != TFP_OK) {
      fail_job(host->status_message(status));
    }
    pthread_mutex_unlock(&post.lock);
    if (code != TFP_OK || *message != NULL) {
      return code;
    }
    pause_after(wait.waited, wait.is_arriving);
  }
}

void post_abort(const char *reason) {
  pthread_mutex_lock(&post.lock);
  fail_job(reason);
  pthread_mutex_unlock(&post.lock);
}

static void send_pulses(void) {
  if (post.gone_count == 0 || post.has_left || clock_seconds() - post.last_pulse < pulse_interval) {
    return;
  }
  post.last_pulse = clock_seconds();
  for (int rank = 0; post.is_open && rank < post.rank_count; rank++) {
    if (post.is_gone[rank]) {
      send_envelope(rank, PULSE, (tfp_bytes){0}, NULL, 0);
    }
  }
}

bool post_tend(void) {
  pthread_mutex_lock(&post.lock);
  send_pulses();
  make_progress();
  bool is_busy = post.is_open && has_traffic();
  pthread_mutex_unlock(&post.lock);
  return is_busy;
}

bool post_close(double timeout) {
  pthread_mutex_lock(&post.lock);
  tell_others(GOODBYE, "");
  post.has_left = true;
  post.last_heard = clock_seconds();
  double last_well = post.last_heard;
  bool is_settled = false;
  while (post.is_open && !is_settled && clock_seconds() - last_well < grace_time) {
    pthread_mutex_unlock(&post.lock);
    nap(longest_nap);
    pthread_mutex_lock(&post.lock);
    make_progress();
    is_settled = !has_traffic() && post.gone_count == post.rank_count - 1;
    if (!is_settled && timeout > 0 && clock_seconds() - post.last_heard > timeout) {
      fail_job("no other rank showed a sign of life while it waited to exit");
    }
    last_well = has_failed() ? last_well : clock_seconds();
  }
  is_settled = is_settled && post.is_open && succeeds(MPI_Comm_free(&post.communicator));
  post.is_open = false;
  pthread_mutex_unlock(&post.lock);
  return is_settled;
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
