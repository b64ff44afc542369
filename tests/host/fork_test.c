/* A forked child runs models, whatever its parent was doing. */
#include "eager/ops.h"
#include "host/loaded.h"
#include "host/runner.h"
#include "support/forking.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_SECONDS = 120, BUSY_THREADS = 4, FORKS = 40, EXIT_SKIPPED = 77 };

/* In the child, a failed assertion aborts. */
static void in_a_child(void (*check)(void *context), void *context) {
  pid_t child = fork();
  if (child == 0) {
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    alarm(HANG_SECONDS);
    check(context);
    _exit(0);
  }
  int outcome = -1;
  assert_int_equal(waitpid(child, &outcome, 0), child);
  assert_int_equal(outcome, 0);
}

struct scene {
  struct job job;
  struct job other_shape;
  tfp_model *model;
  atomic_bool is_over;
  atomic_int thread_count;
  atomic_int failures;
};

static struct scene *scene_of(const char *name) {
  struct scene *scene = test_memory(1, sizeof *scene);
  scene->job = job_for(name, enlarged_copy(name), 0);
  scene->other_shape = job_for(name, scene->job.folder, 1);
  scene->model = job_open(&scene->job, 3);
  return scene;
}

static void use_old_and_new(void *context) {
  struct scene *scene = context;
  assert_true(job_run(&scene->job, scene->model));
  assert_true(job_run(&scene->other_shape, scene->model));
  tfp_model_close(scene->model);
  assert_true(job_cycle(&scene->job, 3));
}

static void sessions_from_before_and_after_work(void **state) {
  (void)state;
  struct scene *scene = scene_of("convnet");
  in_a_child(use_old_and_new, scene);
  assert_true(job_run(&scene->job, scene->model));
  in_a_child(use_old_and_new, scene);
  use_old_and_new(scene);
}

static void *keep_busy(void *context) {
  struct scene *scene = context;
  bool loads = scene->thread_count++ % 2 == 0;
  while (!scene->is_over) {
    scene->failures += !(loads ? job_cycle(&scene->job, 2) : job_run(&scene->job, scene->model));
  }
  return NULL;
}

static void other_threads_may_be_at_work(void **state) {
  (void)state;
#if defined(__SANITIZE_ADDRESS__)
  /* Its allocator keeps its own locks across a fork. */
  skip();
#endif
  struct scene *scene = scene_of("frames");
  pthread_t threads[BUSY_THREADS];
  for (int i = 0; i < BUSY_THREADS; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, keep_busy, scene), 0);
  }
  for (int i = 0; i < FORKS; i++) {
    in_a_child(use_old_and_new, scene);
  }
  scene->is_over = true;
  for (int i = 0; i < BUSY_THREADS; i++) {
    pthread_join(threads[i], NULL);
  }
  assert_int_equal(scene->failures, 0);
  tfp_model_close(scene->model);
}

static void time_out(void *context) {
  struct pb options = pb_int(2, 10);
  TF_Status *status = test_status();
  TF_SessionRun(test_session(), &(TF_Buffer){options.data, options.size, NULL}, NULL, NULL, 0,
                context, &(TF_Tensor *){NULL}, 1, NULL, 0, NULL, status);
  assert_error(status, TF_DEADLINE_EXCEEDED, "10 ms");
}

static void a_timeout_holds_in_the_child(void **state) {
  (void)state;
  TF_Output carried = placeholder(TF_BOOL, SCALAR);
  finish_function("same", PORTS(carried), PORTS(OP("LogicalOr", IN(carried), IN(carried))));
  TF_Output loop = OP("While", LIST(CONSTANT(BOOLS(SCALAR, true))), ATTR_FUNCTION("cond", "same"),
                      ATTR_FUNCTION("body", "same"));
  time_out(&loop);
  in_a_child(time_out, &loop);
}

static void go_on_eagerly(void *square) {
  assert_tensor(resolve(EAGER("Neg", USE(square))), F32(SHAPE(200, 200), -200));
  assert_ok(wait_for_context());
  test_release();
}

static void an_eager_context_works_in_the_child(void **state) {
  (void)state;
  handle ones = on_host(F32(SHAPE(200, 200), 1));
  in_a_child(go_on_eagerly, EAGER("MatMul", USE(ones), USE(ones)));
}

static void a_parallel_device_works_in_the_child(void **state) {
  (void)state;
  struct scene scene = {job_for("convnet", fixture("convnet"), 1),
                        job_for("convnet", fixture("convnet"), 2)};
  const tfp_model_options options = {sizeof options, .device = "PARALLEL:0", .split_batch = 1};
  scene.model = tfp_model_open(scene.job.folder, &options, test_status());
  assert_true(job_run(&scene.job, scene.model) && job_run(&scene.other_shape, scene.model));
  in_a_child(use_old_and_new, &scene);
  tfp_model_close(scene.model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(sessions_from_before_and_after_work),
      TEST(other_threads_may_be_at_work),
      TEST(a_timeout_holds_in_the_child),
      SYNC_AND_ASYNC(an_eager_context_works_in_the_child),
      TEST(a_parallel_device_works_in_the_child),
  };
  if (!children_start_threads()) {
    return EXIT_SKIPPED;
  }
  use_config(TWO_COMPONENTS);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
