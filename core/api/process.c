/* Time, threads, libraries, ports and the log. */
#include "api/internal.h"
#include "base/clock.h"
#include "base/listeners.h"
#include "base/log.h"

#include <dlfcn.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tensorflow/c/env.h>
#include <tensorflow/c/logging.h>
#include <unistd.h>

uint64_t TF_NowNanos(void) {
  return (uint64_t)clock_ns(CLOCK_REALTIME);
}

uint64_t TF_NowMicros(void) {
  return TF_NowNanos() / NS_PER_US;
}

uint64_t TF_NowSeconds(void) {
  return TF_NowNanos() / NS_PER_SECOND;
}

struct TF_Thread {
  pthread_t id;
  char name[16]; /* all that the system takes */
  void (*work)(void *);
  void *argument;
};

void TF_DefaultThreadOptions(TF_ThreadOptions *options) {
  *options = (TF_ThreadOptions){.numa_node = -1};
}

static void *run_thread(void *context) {
  const TF_Thread *thread = context;
  pthread_setname_np(pthread_self(), thread->name);
  thread->work(thread->argument);
  return NULL;
}

TF_Thread *TF_StartThread(const TF_ThreadOptions *options, const char *name, void (*work)(void *),
                          void *argument) {
  TF_Thread *thread = malloc(sizeof *thread);
  if (thread == NULL) {
    return NULL;
  }
  *thread = (TF_Thread){.work = work, .argument = argument};
  snprintf(thread->name, sizeof thread->name, "%s", name != NULL ? name : "");
  pthread_attr_t sizes;
  pthread_attr_init(&sizes);
  if (options != NULL && options->stack_size > 0) {
    pthread_attr_setstacksize(&sizes, options->stack_size);
  }
  if (options != NULL && options->guard_size > 0) {
    pthread_attr_setguardsize(&sizes, options->guard_size);
  }
  int error = pthread_create(&thread->id, &sizes, run_thread, thread);
  pthread_attr_destroy(&sizes);
  if (error != 0) {
    free(thread);
    return NULL;
  }
  return thread;
}

void TF_JoinThread(TF_Thread *thread) {
  if (thread != NULL) {
    pthread_join(thread->id, NULL);
    free(thread);
  }
}

static void *found_or_explained(void *found, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (found == NULL) {
    const char *reason = dlerror();
    status_format(own, TFP_NOT_FOUND, "%s", reason != NULL ? reason : "the symbol is NULL");
  }
  return found;
}

void *TF_LoadSharedLibrary(const char *name, TF_Status *status) {
  return found_or_explained(dlopen(name, RTLD_NOW | RTLD_LOCAL), status);
}

void *TF_GetSymbolFromLibrary(void *library, const char *name, TF_Status *status) {
  if (library == NULL) {
    status_format(api_status(status), TFP_NOT_FOUND, "the library is NULL; did loading it fail?");
    return NULL;
  }
  return found_or_explained(dlsym(library, name), status);
}

int TF_PickUnusedPortOrDie(void) {
  struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (probe < 0) {
    return -1;
  }
  bool is_bound = bind(probe, (struct sockaddr *)&address, size) == 0 &&
                  getsockname(probe, (struct sockaddr *)&address, &size) == 0;
  close(probe);
  return is_bound ? ntohs(address.sin_port) : -1;
}

void TF_RegisterLogListener(void (*listener)(const char *)) {
  if (listener != NULL && !listeners_add(listener)) {
    log_message(TFP_LOG_ERROR, "no memory was left for a log listener");
  }
}

TFP_PRINTF(2, 3) void TF_Log(TF_LogLevel level, const char *format, ...) {
  static const tfp_log_level levels[] = {TFP_LOG_INFO, TFP_LOG_WARNING, TFP_LOG_ERROR,
                                         TFP_LOG_ERROR};
  va_list arguments;
  va_start(arguments, format);
  log_vmessage((size_t)level < COUNT_OF(levels) ? levels[level] : 0, format, arguments);
  va_end(arguments);
}

TFP_PRINTF(2, 3) void TF_VLog(int level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  log_vmessage(level > 0 ? TFP_LOG_DEBUG : TFP_LOG_INFO, format, arguments);
  va_end(arguments);
}

void TF_DVLog(int level, const char *format, ...) __attribute__((alias("TF_VLog")));
