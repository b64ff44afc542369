/* Transports. Each rank sends to the next and receives from the one before, so the same checks
 * serve one process alone and a job in which every rank runs them. */
#include "loader/job.h"
#include "suites.h"
#include "tensor/services.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* In seconds, for a message that is sure to come. */
enum { PATIENCE = 20 };

static const tfp_job *job;
static bool has_failed;

static void join(const void *unused) {
  (void)unused;
  MUST(job_join(&job, check_status()), "open");
  EXPECT(job->transport != NULL, "the host did not choose it");
}

static int32_t next_rank(void) {
  return (job->rank + 1) % job->rank_count;
}

static int32_t previous_rank(void) {
  return (job->rank + job->rank_count - 1) % job->rank_count;
}

static tfp_bytes key_of(const char *text) {
  return (tfp_bytes){text, strlen(text)};
}

static uint8_t byte_at(int32_t rank, int64_t serial, int64_t index) {
  return (uint8_t)((int64_t)rank * 101 + serial * 7 + index + index / 251);
}

static tfp_code try_send(tfp_bytes key, int64_t serial, int64_t size) {
  /* Only the bytes travel, whatever the type. */
  tfp_dtype dtype = size % 4 == 0 ? TFP_INT32 : TFP_UINT8;
  int64_t count = dtype == TFP_INT32 ? size / 4 : size;
  tfp_tensor *message = NULL;
  MUST(tensor_services.create(dtype, 1, &count, &message, check_status()), "making a message");
  for (int64_t i = 0; i < size; i++) {
    ((uint8_t *)message->data)[i] = byte_at(job->rank, serial, i);
  }
  tfp_code code = job->transport->send(next_rank(), key, message, check_status());
  tensor_services.release(message);
  return code;
}

static void put(tfp_bytes key, int64_t serial, int64_t size) {
  MUST(try_send(key, serial, size), "send");
}

static void expect(tfp_bytes key, int64_t serial, int64_t size) {
  tfp_tensor *message = NULL;
  MUST(job->transport->receive(previous_rank(), key, PATIENCE, &message, check_status()),
       "receive");
  EXPECT(message != NULL && message->dtype == TFP_UINT8 && message->rank == 1 &&
             (uintptr_t)message->data % 8 == 0,
         "receive gave no vector of TFP_UINT8 that is aligned to 8 bytes");
  EXPECT(message->count == size, "receive gave %lld bytes instead of %lld",
         (long long)message->count, (long long)size);
  for (int64_t i = 0; i < size; i++) {
    EXPECT(((const uint8_t *)message->data)[i] == byte_at(previous_rank(), serial, i),
           "byte %lld of message %lld is not what was sent", (long long)i, (long long)serial);
  }
  tensor_services.release(message);
}

static void opens(const void *unused) {
  (void)unused;
  EXPECT(registered_table(TABLE_TRANSPORT, 1) == NULL, "a plugin may offer only one transport");
  check_note("as rank %d of %d", job->rank, job->rank_count);
}

/* Every rank sends first, so a send that waits for its receiver hangs. */
static void sizes(const void *unused) {
  (void)unused;
  for (int64_t power = 1; power <= 4 << 20; power *= 2) {
    for (int64_t size = power - 1; size <= power + 1; size++) {
      check_doing("a message of %lld bytes", (long long)size);
      put(key_of("sizes"), size, size);
      expect(key_of("sizes"), size, size);
    }
  }
}

static void order(const void *unused) {
  (void)unused;
  enum { MESSAGES = 201, SHORT = 16, LONG = 100000 };
  for (int64_t i = 0; i < MESSAGES; i++) {
    put(key_of("order"), i, i % 2 == 0 ? SHORT : LONG);
  }
  for (int64_t i = 0; i < MESSAGES; i++) {
    expect(key_of("order"), i, i % 2 == 0 ? SHORT : LONG);
  }
}

static void keys(const void *unused) {
  (void)unused;
  char *longest = memset(check_memory(TFP_MAX_MESSAGE_KEY_SIZE, 1), 'k', TFP_MAX_MESSAGE_KEY_SIZE);
  const tfp_bytes all[] = {{"", 0},
                           {"k\0a", 3},
                           {"k\0b", 3},
                           {longest, 1},
                           {longest, TFP_MAX_MESSAGE_KEY_SIZE - 1},
                           {longest, TFP_MAX_MESSAGE_KEY_SIZE}};
  for (size_t i = 0; i < COUNT_OF(all); i++) {
    put(all[i], (int64_t)i, 3000);
  }
  for (size_t i = COUNT_OF(all); i > 0; i--) {
    check_doing("a key of %d bytes", (int)all[i - 1].size);
    expect(all[i - 1], (int64_t)i - 1, 3000);
  }
}

/* The threads of a rank form a ring too, so each waits while another has to send. */
static void relay(void *unused, int thread) {
  (void)unused;
  char own = (char)thread;
  char next = (char)((thread + 1) % CHECK_THREADS);
  for (int64_t round = 0; round < 20; round++) {
    put((tfp_bytes){&next, 1}, round + next, round * 1000);
    expect((tfp_bytes){&own, 1}, round + own, round * 1000);
  }
}

static void threads(const void *unused) {
  (void)unused;
  check_threads(relay, NULL);
}

static tfp_code wait_in_vain(double seconds) {
  tfp_tensor *message = NULL;
  return job->transport->receive(previous_rank(), key_of("never"), seconds, &message,
                                 check_status());
}

struct ending {
  void (*cause)(void); /* on one thread of rank 0 */
  const char *reason;
};

static void meet_end(void *context, int thread) {
  const struct ending *ending = context;
  if (job->rank == 0 && thread == 0) {
    ending->cause();
    return;
  }
  tfp_code code = wait_in_vain(PATIENCE / 4.0);
  EXPECT(code != TFP_ABORTED || strstr(status_message(check_status()), ending->reason) != NULL,
         "a receive that was aborted does not give the reason: %s", status_message(check_status()));
  MUST_FAIL(code, TFP_ABORTED, "a receive that was waiting when the job failed");
}

static void end_job(struct ending ending) {
  if (has_failed) {
    check_skip("a job fails only once; run this check by itself, with --only");
    return;
  }
  has_failed = true;
  /* Once this has gone round, every rank is done with the other checks. */
  for (int32_t lap = 0; lap < job->rank_count; lap++) {
    put(key_of("ready"), lap, 1);
    expect(key_of("ready"), lap, 1);
  }
  check_threads(meet_end, &ending);
  MUST_FAIL(try_send(key_of("late"), 0, 1), TFP_ABORTED, "a later send");
  MUST_FAIL(wait_in_vain(PATIENCE), TFP_ABORTED, "a later receive");
}

static void time_out(void) {
  MUST_FAIL(wait_in_vain(0.3), TFP_DEADLINE_EXCEEDED, "a receive of what nobody sends");
}

static void timeout(const void *unused) {
  (void)unused;
  end_job((struct ending){time_out, ""});
}

static void give_up(void) {
  usleep(300 * 1000);
  job->transport->abort("the first reason");
  job->transport->abort("another");
}

static void aborts(const void *unused) {
  (void)unused;
  end_job((struct ending){give_up, "the first reason"});
}

void check_transports(void) {
  static const struct named_check checks[] = {{"open", opens},      {"sizes", sizes},
                                              {"order", order},     {"keys", keys},
                                              {"threads", threads}, {"timeout", timeout}};
  const tfp_transport *transport = registered_table(TABLE_TRANSPORT, 0);
  if (transport == NULL) {
    return;
  }
  char group[100];
  snprintf(group, sizeof group, "transport/%s", transport->name);
  check_prepare_with(join, NULL);
  check_run_all(group, checks, COUNT_OF(checks), NULL);
  /* A launcher would not let a second process join in this one's place. */
  if (has_failed && job->rank_count == 1) {
    check_fresh_process();
  }
  check_run(group, "abort", aborts, NULL);
  check_prepare_with(NULL, NULL);
}
