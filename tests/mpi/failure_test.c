/* failure_test CASE. failures.sh gives each case its job and its config. */
#include "mpi/ranks.h"

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static TF_Status *try_sum(float timeout) {
  return settled(execute(sum_of_ranks(F32(SHAPE(100000), 1), timeout)));
}

static void expect_no_rank(TF_Code code, const char *fragment) {
  for (int attempt = 0; attempt < 2; attempt++) {
    TF_Status *status = test_status();
    assert_int_equal(tfp_rank(status), -1);
    assert_error(status, code, fragment);
  }
  assert_error(FAILURE_OF("CollectiveReduce", IN(F32(SCALAR, 1)), SUM_OF(2)), code, fragment);
}

static void a_rank_exits_early(void **state) {
  (void)state;
  if (rank() == 2) {
    accepted(execute(send_to(0, "last", on_host(F32(SHAPE(100000), 3)))));
    return;
  }
  if (rank() == 0) {
    assert_tensor(resolve(accepted(execute(receive_from(2, "last", TF_FLOAT)))),
                  F32(SHAPE(100000), 3));
    accepted(execute(send_to(1, "go", on_host(F32(SCALAR, 0)))));
  } else {
    accepted(execute(receive_from(0, "go", TF_FLOAT)));
  }
  assert_contains(TF_Message(try_sum(0)), "rank 2 has exited");
}

/* What it sends at last must not pass for the next collective. */
static void a_rank_is_late(void **state) {
  (void)state;
  if (rank() == 2) {
    assert_error(settled(execute(receive_from(0, "never", TF_FLOAT))), TF_ABORTED,
                 "rank 0 gave up");
  } else {
    assert_error(try_sum(rank() == 0 ? 0.5F : 0), rank() == 0 ? TF_DEADLINE_EXCEEDED : TF_ABORTED,
                 "nothing came from rank");
  }
  assert_error(try_sum(0), TF_ABORTED, "within 0.5 s");
}

static void a_local_member_is_missing(void **state) {
  (void)state;
  handle x = everywhere(add_parallel(rank() == 0 ? "CPU:0" : "CPU:0, CPU:1"), F32(SCALAR, 1));
  assert_error(FAILURE_OF("CollectiveReduce", USE(x), SUM_OF((int64_t)2 * rank_count()),
                          ATTR_FLOAT("timeout_seconds", rank() == 0 ? 0.3F : 0)),
               rank() == 0 ? TF_DEADLINE_EXCEEDED : TF_ABORTED, "only 1 of 2 members");
}

static void a_wait_is_cancelled(void **state) {
  (void)state;
  if (rank() == 1) {
    assert_error(settled(execute(receive_from(0, "never", TF_FLOAT))), TF_ABORTED, "cancelled");
    return;
  }
  TFE_Op *op = sum_of_ranks(F32(SCALAR, 1), 0);
  TFE_CancellationManager *manager = make_cancellable(op);
  struct errand *errand = start_op(op);
  sleep(1);
  TFE_CancellationManagerStartCancel(manager);
  assert_error(finish_op(errand)->status, TF_CANCELLED, "ends the job");
}

static void a_session_and_a_context_use_one_key(void **state) {
  (void)state;
  if (rank() == 1) {
    assert_error(settled(execute(receive_from(0, "never", TF_FLOAT))), TF_ABORTED, "in progress");
    return;
  }
  struct errand *errand = start_op(sum_of_ranks(F32(SCALAR, 1), 0));
  assert_contains(TF_Message(TRY_FETCH(sum_across(fed(F32(SCALAR, 1)), 0, 2, 1)).status),
                  "in progress");
  assert_contains(TF_Message(finish_op(errand)->status), "in progress");
}

static void lose_rank_1(bool freezes) {
  assert_ok(try_sum(0));
  if (rank() == 1) {
    accepted(execute(receive_from(0, "done", TF_FLOAT)));
    if (freezes) {
      raise(SIGSTOP);
    }
    _exit(EXIT_FAILURE);
  }
  accepted(execute(send_to(1, "done", on_host(F32(SCALAR, 0)))));
  assert_error(try_sum(0.5F), TF_DEADLINE_EXCEEDED, "nothing came from rank 1 within 0.5 s");
}

static void a_rank_freezes(void **state) {
  (void)state;
  lose_rank_1(true);
}

static void a_rank_dies(void **state) {
  (void)state;
  /* With this, MPICH's launcher tells the survivors. */
  signal(SIGUSR1, SIG_IGN);
  lose_rank_1(false);
}

/* The timeout is short, so MPI is started where that does not count. It is never finalized, so the
 * launcher ends the job as soon as one rank has exited. */
static int join_at_leisure(void) {
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
  assert_ok(try_sum(60));
  return rank();
}

static void an_exit_gives_up_on_a_frozen_rank(void **state) {
  (void)state;
  if (join_at_leisure() == 0) {
    accepted(execute(send_to(1, "done", on_host(F32(SCALAR, 0)))));
    return;
  }
  accepted(execute(receive_from(0, "done", TF_FLOAT)));
  raise(SIGSTOP);
  _exit(EXIT_FAILURE);
}

/* For longer than the timeout and the grace of a failed job together. */
static void an_exit_waits_for_a_rank_that_still_runs(void **state) {
  (void)state;
  if (join_at_leisure() == 1) {
    sleep(9);
  }
}

static void a_rank_never_arrives(void **state) {
  (void)state;
  const char *own = getenv("PMIX_RANK") != NULL ? getenv("PMIX_RANK") : getenv("PMI_RANK");
  if (own != NULL && strcmp(own, "1") == 0) {
    pause();
  }
  expect_no_rank(TF_DEADLINE_EXCEEDED, "not all ranks arrived within 1 s");
}

static void the_program_owns_mpi(void **state) {
  (void)state;
  int number = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &number);
  assert_ok(try_sum(0));
  MPI_Allreduce(&(int){rank() + 1}, &number, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  assert_int_equal(number, 3);
  assert_ok(try_sum(0));
  MPI_Finalize();
  assert_error(try_sum(0), TF_FAILED_PRECONDITION, "left the job");
}

static void the_programs_mpi_lacks_threads(void **state) {
  (void)state;
  MPI_Init(NULL, NULL);
  expect_no_rank(TF_FAILED_PRECONDITION, "MPI_THREAD_MULTIPLE");
  MPI_Finalize();
}

static void a_child_of_fork_exits_without_leaving(void **state) {
  (void)state;
  assert_ok(try_sum(0));
  fflush(NULL);
  pid_t child = fork();
  if (child == 0) {
    exit(0);
  }
  assert_int_equal(waitpid(child, NULL, 0), child);
  assert_ok(try_sum(0));
}

static void it_is_alone(void **state) {
  (void)state;
  assert_int_equal(rank(), 0);
  assert_int_equal(rank_count(), 1);
  handle x = PACK(add_parallel("CPU:0, CPU:1"), I32(SCALAR, 1), I32(SCALAR, 2));
  assert_components(EAGER("CollectiveReduce", USE(x), SUM_OF(2)), I32(SCALAR, 3), I32(SCALAR, 3));
}

static void a_broken_transport_is_an_error(void **state) {
  (void)state;
  expect_no_rank(TF_FAILED_PRECONDITION, "absent.so");
}

static void two_transports_tie(void **state) {
  (void)state;
  expect_no_rank(TF_FAILED_PRECONDITION, "both provide a transport");
}

int main(int count, char **words) {
  const struct CMUnitTest cases[] = {
      TEST(a_rank_exits_early),
      TEST(a_rank_is_late),
      TEST(a_local_member_is_missing),
      TEST(a_wait_is_cancelled),
      TEST(a_session_and_a_context_use_one_key),
      TEST(a_rank_freezes),
      TEST(a_rank_dies),
      TEST(an_exit_gives_up_on_a_frozen_rank),
      TEST(an_exit_waits_for_a_rank_that_still_runs),
      TEST(a_rank_never_arrives),
      TEST(the_program_owns_mpi),
      TEST(the_programs_mpi_lacks_threads),
      TEST(a_child_of_fork_exits_without_leaving),
      TEST(it_is_alone),
      TEST(a_broken_transport_is_an_error),
      TEST(two_transports_tie),
  };
  for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++) {
    const struct CMUnitTest tests[] = {cases[i]};
    if (strcmp(words[1], cases[i].name) == 0 && cmocka_run_group_tests(tests, NULL, NULL) == 0) {
      /* The launcher's exit code cannot tell which ranks did. */
      puts("this rank passed");
      return fflush(stdout);
    }
  }
  return EXIT_FAILURE;
}
