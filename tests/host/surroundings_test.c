/* The program's locale, signal handlers and floating-point modes change no result, and stay. */
#include "eager/ops.h"
#include "host/loaded.h"
#include "host/runner.h"

#include <ctype.h>
#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY = 1 << 18, MOST_RESULTS = 12 };

struct samples {
  TF_Tensor *numbers;
  TF_Tensor *subnormals;
  TF_Tensor *specials;
  struct job job;
};

struct results {
  TF_Tensor *items[MOST_RESULTS];
  int count;
};

static void keep(struct results *results, TF_Tensor *tensor) {
  results->items[results->count++] = tensor;
}

/* The test's own code must not compute here: that would be in the odd mode. */
static struct results compute(const struct samples *samples) {
  struct results results = {0};
  use_threads(3);
  keep(&results, RUN_OP("Div", IN(samples->numbers), CONSTANT(samples->numbers)));
  keep(&results, RUN_OP("Exp", IN(samples->numbers)));
  keep(&results, RUN_OP("Mul", IN(samples->subnormals), IN(samples->numbers)));
  keep(&results, RUN_OP("Log", IN(samples->specials)));
  keep(&results, RUN_OP("Round", IN(samples->numbers)));
  keep(&results, RUN_OP("LeakyRelu", IN(samples->numbers)));
  if (plugin_is_built("text")) {
    keep(&results, RUN_OP("StringToNumber", IN(text("0.1"))));
  }
  keep(&results, TRY_OP_AS(INPUTS_CONSTANT, "Log", IN(samples->specials)).out[0]);
  keep(&results, resolve(EAGER("Sqrt", IN(samples->numbers))));
  keep(&results, resolve(EAGER("Reciprocal", IN(samples->specials))));
  const struct recorded_case *recorded = &samples->job.recorded;
  TF_Tensor *outputs[MAX_PORTS];
  tfp_model_run(open_model(samples->job.folder, 3), NULL, NULL, recorded->inputs,
                recorded->input_count, NULL, outputs, recorded->output_count, test_status());
  for (int i = 0; i < recorded->output_count; i++) {
    keep(&results, test_own(outputs[i]));
  }
  return results;
}

static void round_upward(void) {
  fesetround(FE_UPWARD);
}

static void flush_subnormals(void) {
#if defined(__SSE2__)
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#elif defined(__aarch64__)
  __asm__ volatile("msr fpcr, %0" : : "r"(UINT64_C(1) << 24));
#endif
}

static void unmask_traps(void) {
#if defined(__GLIBC__)
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
#endif
}

static uint64_t present_mode(void) {
  uint64_t control = 0;
#if defined(__SSE2__)
  control = __builtin_ia32_stmxcsr() & ~0x3fU;
#elif defined(__aarch64__)
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
#endif
  return control << 32 | (uint32_t)fegetround();
}

static int restore_mode(void **state) {
  fesetenv(FE_DFL_ENV);
  return test_teardown(state);
}

static void floating_point_modes_change_nothing(void **state) {
  (void)state;
  void (*const modes[])(void) = {round_upward, flush_subnormals, unmask_traps};
  const struct samples samples = {
      random_tensor(TF_FLOAT, SHAPE(MANY), -3, 3), F32(SHAPE(MANY), FLT_MIN / 8),
      F32(SHAPE(4), 0, -1, NAN, FLT_MIN / 64), job_for("convnet", fixture("convnet"), 1)};
  /* The odd modes come first, so that plugins load and threads start in one. */
  struct results odd[3];
  for (int i = 0; i < 3; i++) {
    modes[i]();
    uint64_t mode = present_mode();
    odd[i] = compute(&samples);
    assert_int_equal(present_mode(), mode);
    fesetenv(FE_DFL_ENV);
  }
  struct results usual = compute(&samples);
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < usual.count; j++) {
      test_case("mode %d, result %d", i, j);
      assert_tensor(odd[i].items[j], usual.items[j]);
    }
  }
  assert_true(value_at(usual.items[2], 0) != 0);
  assert_tensor(RUN_OP("LeakyRelu", IN(F32(SCALAR, -1))), F32(SCALAR, -0.2));
}

static void ignore_signal(int number) {
  (void)number;
}

static void describe_signals(struct sigaction actions[NSIG], sigset_t *mask) {
  for (int number = 1; number < NSIG; number++) {
    sigaction(number, NULL, &actions[number]);
  }
  sigprocmask(SIG_SETMASK, NULL, mask);
}

static void signal_handlers_stay_and_interrupt_nothing(void **state) {
  (void)state;
  const struct job job = job_for("convnet", enlarged_copy("convnet"), 1);
  struct sigaction before[NSIG] = {0};
  struct sigaction after[NSIG] = {0};
  sigset_t masks[2];
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
  describe_signals(before, &masks[0]);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  int failures = 0;
  for (int round = 0; round < 20; round++) {
    failures += !job_cycle(&job, 3);
  }
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  assert_int_equal(failures, 0);
  describe_signals(after, &masks[1]);
  for (int number = 1; number < NSIG; number++) {
    test_case("signal %d", number);
    assert_true(before[number].sa_handler == after[number].sa_handler);
    assert_int_equal(sigismember(&masks[0], number), sigismember(&masks[1], number));
  }
}

static void a_closed_pipe_ends_no_program(void **state) {
  (void)state;
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  TF_Output print = OP("PrintV2", IN(text("words")), ATTR_STRING("output_stream", "stderr"));
  int kept = dup(STDERR_FILENO);
  dup2(ends[1], STDERR_FILENO);
  close(ends[0]);
  TF_Status *status = try_run(NULL, 0, &print, 1).status;
  dup2(kept, STDERR_FILENO);
  close(kept);
  close(ends[1]);
  assert_ok(status);
}

static void a_file_beyond_the_size_limit_ends_no_program(void **state) {
  (void)state;
  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  TF_Output write = OP("WriteFile", IN(text(path_in(temp_folder(), "file"))), IN(text("words")));
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, limit.rlim_max});
  TF_Status *status = try_run(NULL, 0, &write, 1).status;
  setrlimit(RLIMIT_FSIZE, &limit);
  assert_error(status, TF_RESOURCE_EXHAUSTED, "file");
}

/* It has a decimal comma, and its capital of 'i' is not 'I'. */
static bool use_turkish(void) {
  const char *folder = temp_folder();
  pid_t child = fork();
  if (child == 0) {
    execlp("localedef", "localedef", "-i", "tr_TR", "-f", "ISO-8859-9", path_in(folder, "tr_TR"),
           (char *)NULL);
    _exit(1);
  }
  waitpid(child, NULL, 0);
  setenv("LOCPATH", folder, 1);
  return setlocale(LC_ALL, "tr_TR") != NULL && tolower('I') != 'i';
}

static void the_locale_changes_nothing(void **state) {
  (void)state;
  skip_without_plugin("text");
  if (!use_turkish()) {
    puts("there is no Turkish locale; install locales");
    skip();
  }
  assert_tensor(RUN_OP("AsString", IN(F32(SCALAR, 1.5))), text("1.500000"));
  assert_tensor(RUN_OP("StringToNumber", IN(STRINGS(SHAPE(2), "1.5", "INF"))),
                F32(SHAPE(2), 1.5, INFINITY));
  assert_tensor(RUN_OP("StringFormat", LIST(IN(F32(SCALAR, 1.5)))), text("1.5"));
  assert_tensor(RUN_OP("StringLower", IN(text("TITLE"))), text("title"));
  assert_tensor(RUN_OP("StringUpper", IN(text("title"))), text("TITLE"));
  assert_tensor(RUN_OP("StaticRegexFullMatch", IN(text("I")), ATTR_STRING("pattern", "(?i)i")),
                BOOLS(SCALAR, true));
  assert_tensor(RUN_OP_ALL("DenseToDenseSetOperation", IN(I32(SHAPE(1, 1), 7)),
                           IN(I32(SHAPE(1, 1), 7)), ATTR_STRING("set_operation", "UNION"))[1],
                I32(SHAPE(1), 7));
  /* The default of its attribute, 0.0001, is parsed now. */
  TF_Output norm = OP("Placeholder", ATTR_TYPE("dtype", TF_FLOAT));
  norm = OP("FusedBatchNormV2", IN(norm), IN(norm), IN(norm), IN(norm), IN(norm));
  float epsilon = 0;
  TF_OperationGetAttrFloat(norm.oper, "epsilon", &epsilon, test_status());
  assert_true(epsilon == 0.0001F);
  assert_error(TRY_OP("Range", IN(F32(SCALAR, 1.5)), IN(F32(SCALAR, 0)), IN(F32(SCALAR, 1))).status,
               TF_INVALID_ARGUMENT, "1.5");
  TF_Output check = OP("Assert", IN(BOOLS(SCALAR, false)), LIST(IN(F32(SCALAR, 1.5))));
  assert_error(try_run(NULL, 0, &check, 1).status, TF_INVALID_ARGUMENT, "1.5");
  assert_true(job_cycle((struct job[]){job_for("bilstm", fixture("bilstm"), 0)}, 2));
  assert_string_equal(test_format("%.1f", 1.5), "1,5");
  assert_ptr_equal(uselocale((locale_t)0), LC_GLOBAL_LOCALE);
  setlocale(LC_ALL, "C");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(floating_point_modes_change_nothing, restore_mode),
      TEST(signal_handlers_stay_and_interrupt_nothing),
      TEST(a_closed_pipe_ends_no_program),
      TEST(a_file_beyond_the_size_limit_ends_no_program),
      TEST(the_locale_changes_nothing),
  };
  struct sigaction first_actions[NSIG] = {0};
  struct sigaction last_actions[NSIG] = {0};
  sigset_t mask;
  describe_signals(first_actions, &mask);
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  describe_signals(last_actions, &mask);
  for (int number = 1; number < NSIG; number++) {
    failures +=
        number != SIGALRM && first_actions[number].sa_handler != last_actions[number].sa_handler;
  }
  return failures;
}
