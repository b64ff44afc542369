#include "supervisor.h"

#include "base/secrets.h"
#include "base/text.h"
#include "settings.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { NO_MORE = -1, SHOWN_OUTPUT = 4000, PATIENCE_MS = 50 };

struct supervisor {
  struct report *report;
  int first; /* the check that the next worker starts at, or NO_MORE */
  int output;
  char *doing;
  bool out_of_memory;

  /* Of the worker at work. */
  pid_t worker;
  struct record last;
  double last_time;
  bool has_ended;
  bool was_killed;
  int wait_status;
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static _Noreturn void become_worker(const struct supervisor *self, void (*suite)(void), int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  /* Whoever asks for the log wants to see it. */
  bool captures = secure_getenv("TFPLUG_LOG") == NULL && !settings.print_manifest;
  if (captures) {
    dup2(self->output, STDOUT_FILENO);
    dup2(self->output, STDERR_FILENO);
  }
  worker_run(suite, self->first, pipe, captures ? self->output : -1, self->doing);
}

static void add_result(struct supervisor *self, enum record_kind kind, const char *message) {
  struct text text = {0};
  text_format(&text, "%s", message);
  if (kind == RECORD_FAILED && self->doing[0] != '\0') {
    text_format(&text, "\n     in: %.*s", DOING_SIZE - 1, self->doing);
  }
  char said[SHOWN_OUTPUT] = "";
  if (kind == RECORD_FAILED && pread(self->output, said, sizeof said - 1, 0) > 0) {
    text_format(&text, "\n     it printed: %s", said);
  }
  if (text.data != NULL) {
    secrets_hide(text.data);
  }
  self->out_of_memory |=
      !report_add(self->report, kind, self->last.name, text_string(&text), now() - self->last_time);
  self->report->chosen_count += settings_choose(self->last.name);
  for (enum caveat caveat = 0; kind == RECORD_PASSED && caveat < CAVEAT_COUNT; caveat++) {
    self->report->caveat_counts[caveat] += self->last.caveats[caveat];
  }
  text_free(&text);
}

static void take_record(struct supervisor *self, const struct record *record) {
  self->last = *record;
  bool is_repeat = record->index < self->first && record->kind == RECORD_PASSED;
  if (record->kind <= RECORD_SKIPPED && !is_repeat) {
    add_result(self, record->kind, record->message);
  }
  self->last_time = now();
}

/* The end of the pipe does not tell that the worker is gone: a process that the plugin started may
 * hold it open, and a worker may hang after closing it. */
static void watch(struct supervisor *self, int pipe) {
  struct pollfd watched = {.fd = pipe, .events = POLLIN};
  for (;;) {
    int wait_ms = self->has_ended ? 0 : watched.fd < 0 ? 1 : PATIENCE_MS;
    if (poll(&watched, 1, wait_ms) > 0) {
      struct record record;
      if (read(pipe, &record, sizeof record) == sizeof record) {
        take_record(self, &record);
        continue;
      }
      watched.fd = -1;
    }
    if (self->has_ended) {
      return;
    }
    self->has_ended = waitpid(self->worker, &self->wait_status, WNOHANG) != 0;
    if (!self->has_ended && now() - self->last_time > (double)settings.timeout) {
      self->was_killed = kill(self->worker, SIGKILL) == 0;
    }
  }
}

static void report_death(struct supervisor *self) {
  char message[200];
  if (self->was_killed) {
    snprintf(message, sizeof message, "it hung: no end after %d s (--timeout allows more)",
             (int)settings.timeout);
  } else if (WIFSIGNALED(self->wait_status)) {
    snprintf(message, sizeof message, "it crashed: %s", strsignal(WTERMSIG(self->wait_status)));
  } else {
    snprintf(message, sizeof message, "it ended the process, with exit code %d",
             WEXITSTATUS(self->wait_status));
  }
  add_result(self, RECORD_FAILED, message);
}

/* Reports how the worker ended, and returns where the next is to start. */
static int conclude(struct supervisor *self) {
  const struct record *last = &self->last;
  if (last->kind == RECORD_RESTART || last->kind == RECORD_FINISHED) {
    if (self->wait_status != 0) {
      report_death(self);
    } else if (last->kind == RECORD_FINISHED) {
      add_result(self, RECORD_PASSED, "");
    }
    return last->kind == RECORD_RESTART ? last->index : NO_MORE;
  }
  if (last->kind == RECORD_SKIPPED && last->is_required) {
    self->report->cannot_run_here = true;
  } else if (last->kind != RECORD_FAILED) {
    report_death(self);
  }
  /* A worker that dies between two checks would do so again. */
  return last->is_required || last->index < self->first ? NO_MORE : last->index + 1;
}

static bool employ_worker(struct supervisor *self, void (*suite)(void)) {
  int ends[2];
  if (fflush(NULL) != 0 || ftruncate(self->output, 0) != 0 || pipe2(ends, O_CLOEXEC) != 0) {
    return false;
  }
  self->last = (struct record){RECORD_BEGUN, .is_required = true, .name = "plugin/load"};
  self->last_time = now();
  self->has_ended = false;
  self->was_killed = false;
  self->worker = fork();
  if (self->worker == 0) {
    close(ends[0]);
    become_worker(self, suite, ends[1]);
  }
  close(ends[1]);
  if (self->worker > 0) {
    watch(self, ends[0]);
    self->first = conclude(self);
  }
  close(ends[0]);
  return self->worker > 0 && !self->out_of_memory;
}

bool supervise(void (*suite)(void), struct report *report) {
  struct supervisor self = {
      .report = report,
      .output = memfd_create("output", MFD_CLOEXEC),
      .doing = mmap(NULL, DOING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
  };
  /* A parent that ignores it would take the workers' exit codes away. */
  signal(SIGCHLD, SIG_DFL);
  bool is_well = self.doing != MAP_FAILED && fcntl(self.output, F_SETFL, O_APPEND) == 0;
  while (is_well && self.first != NO_MORE) {
    is_well = employ_worker(&self, suite);
  }
  return is_well;
}
