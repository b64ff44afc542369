#include "base/log.h"

#include "base/plain.h"
#include "base/secrets.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const level_names[] = {
    [TFP_LOG_ERROR] = "error",
    [TFP_LOG_WARNING] = "warning",
    [TFP_LOG_INFO] = "info",
    [TFP_LOG_DEBUG] = "debug",
};

static pthread_once_t threshold_once = PTHREAD_ONCE_INIT;
static tfp_log_level threshold;

static void read_threshold(void) {
  const char *wanted = secure_getenv("TFPLUG_LOG");
  for (tfp_log_level level = TFP_LOG_ERROR; wanted != NULL && level <= TFP_LOG_DEBUG; level++) {
    if (plain_alike(wanted, level_names[level], SIZE_MAX)) {
      threshold = level;
    }
  }
}

static pthread_mutex_t hook_lock = PTHREAD_MUTEX_INITIALIZER;
static log_hook the_hook;
static void *hook_context;
static _Atomic tfp_log_level hook_threshold;
static _Thread_local bool is_in_hook;

/* A child must not inherit the lock from a thread that it does not have. */
static void reset_lock(void) {
  pthread_mutex_init(&hook_lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, reset_lock);
}

void log_set_hook(log_hook hook, void *context, tfp_log_level level) {
  pthread_mutex_lock(&hook_lock);
  the_hook = hook;
  hook_context = context;
  hook_threshold = hook != NULL ? level : 0;
  pthread_mutex_unlock(&hook_lock);
}

bool log_enabled(tfp_log_level level) {
  pthread_once(&threshold_once, read_threshold);
  return level >= TFP_LOG_ERROR && level <= TFP_LOG_DEBUG &&
         (level <= threshold || level <= hook_threshold);
}

static void call_hook(tfp_log_level level, const char *message) {
  pthread_mutex_lock(&hook_lock);
  is_in_hook = true;
  if (level <= hook_threshold) {
    the_hook(hook_context, level, message);
  }
  is_in_hook = false;
  pthread_mutex_unlock(&hook_lock);
}

void log_vmessage(tfp_log_level level, const char *format, va_list arguments) {
  if (!log_enabled(level)) {
    return;
  }
  char *message = NULL;
  if (plain_vasprintf(&message, format, arguments) < 0) {
    return;
  }
  secrets_hide(message);
  if (level <= threshold) {
    fprintf(stderr, "tfplug %s: %s\n", level_names[level], message);
  }
  if (level <= hook_threshold && !is_in_hook) {
    call_hook(level, message);
  }
  free(message);
}

void log_message(tfp_log_level level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  log_vmessage(level, format, arguments);
  va_end(arguments);
}
