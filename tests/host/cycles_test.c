/* Memory, descriptors and threads stay flat however often models come and go. */
#include "eager/ops.h"
#include "host/loaded.h"
#include "host/runner.h"
#include "support/folders.h"
#include "support/heap.h"

#include <stdio.h>
#include <stdlib.h>

enum { WARM_UP = 50, CYCLES = 1000 };

static size_t heap_in_use(void) {
  /* What a thread's cache holds counts as in use, so it is filled to the brim each time. */
  enum { CACHED_OF_A_SIZE = 8, LARGEST_CACHED = 1040 };
  for (size_t size = 8; size <= LARGEST_CACHED; size += 8) {
    void *volatile pieces[CACHED_OF_A_SIZE];
    for (int i = 0; i < CACHED_OF_A_SIZE; i++) {
      pieces[i] = malloc(size);
    }
    for (int i = 0; i < CACHED_OF_A_SIZE; i++) {
      free(pieces[i]);
    }
  }
  return heap_bytes();
}

static void check_flat(void (*cycle)(const struct job *job, int round), const struct job *job) {
  for (int round = 0; round < WARM_UP; round++) {
    cycle(job, round);
  }
  size_t heap = heap_in_use();
  int descriptors = count_entries("/proc/self/fd", "");
  int threads = count_entries("/proc/self/task", "");
  assert_true(descriptors > 0 && threads > 0);
  for (int round = 0; round < CYCLES; round++) {
    cycle(job, round);
  }
  printf("the heap went from %zu to %zu bytes\n", heap, heap_in_use());
  /* The smallest leak that malloc can have is twice as much. */
  assert_true(heap_in_use() <= heap + 2 * sizeof(size_t) * CYCLES);
  assert_int_equal(count_entries("/proc/self/fd", ""), descriptors);
  /* One that has been joined may be listed a moment longer. */
  assert_true(count_entries("/proc/self/task", "") <= threads + 2);
}

static void through_a_model(const struct job *job, int round) {
  assert_true(job_cycle(job, 1 + round % 3));
}

static void models_leave_nothing(void **state) {
  (void)state;
  /* Its weights are read on demand, from a file that stays open. */
  const struct job job = job_for("convnet", enlarged_copy("convnet"), 0);
  check_flat(through_a_model, &job);
}

/* With a timeout, which starts a thread, and with a run that fails. */
static void through_a_session(const struct job *job, int round) {
  static const char timeout[] = "\x58\xff\xff\x7f";
  TF_Status *status = TF_NewStatus();
  TF_Graph *graph = TF_NewGraph();
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_SetConfig(options, timeout, strlen(timeout), status);
  TF_Session *session = TF_LoadSessionFromSavedModel(
      options, NULL, job->folder, (const char *[]){"serve"}, 1, graph, NULL, status);
  assert_ok(status);
  TF_Output input = {TF_GraphOperationByName(graph, "serving_default_ids"), 0};
  TF_Output output = {TF_GraphOperationByName(graph, "StatefulPartitionedCall"), 0};
  TF_Tensor *result = NULL;
  TF_SessionRun(session, NULL, &input, &job->recorded.inputs[round % 2], 1, &output, &result, 1,
                NULL, 0, NULL, status);
  assert_int_equal(TF_GetCode(status), round % 2 == 0 ? TF_OK : TF_INVALID_ARGUMENT);
  TF_DeleteTensor(result);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
}

static void sessions_leave_nothing(void **state) {
  (void)state;
  const struct job job = {fixture("tunable"), {.inputs = {VECTOR(1), VECTOR(7)}}};
  check_flat(through_a_session, &job);
}

static void through_a_context(const struct job *job, int round) {
  (void)job;
  assert_tensor(resolve(EAGER("Neg", IN(F32(SCALAR, round)))), F32(SCALAR, -round));
  test_release();
}

static void eager_contexts_leave_nothing(void **state) {
  (void)state;
  check_flat(through_a_context, NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(models_leave_nothing),
      TEST(sessions_leave_nothing),
      TEST(eager_contexts_leave_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
