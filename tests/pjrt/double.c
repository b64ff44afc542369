/* A PJRT library that only fails. DOUBLE_FLAW in the environment says how. Without that, it passes
 * calls on to PJRT_LIBRARY, and fails as double.h describes. */
#include "double.h"

#include "pjrt/interface.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tf_plugin/base.h>

TFP_EXPORT struct double_controls double_controls;
TFP_EXPORT const struct pjrt_api *GetPjrtApi(void);

static struct pjrt_api api;
static const struct pjrt_api *real;
/* The double's only error is this text's address. */
static char failure[1000] = INJECTED;

static pjrt_error *own_error(void) {
  return (pjrt_error *)failure;
}

static pjrt_error *succeed(void *arguments) {
  (void)arguments;
  return NULL;
}

static void pass_on_without_result(enum pjrt_function function, void *arguments) {
  void (*procedure)(void *) = NULL;
  memcpy(&procedure, &real->functions[function], sizeof procedure);
  procedure(arguments);
}

static void destroy_error(struct pjrt_action *action) {
  if (action->subject != failure) {
    pass_on_without_result(PJRT_ERROR_DESTROY, action);
  }
}

static void get_message(struct pjrt_list_query *query) {
  if (query->subject != failure) {
    pass_on_without_result(PJRT_ERROR_MESSAGE, query);
  } else {
    query->items = failure;
    query->count = strlen(failure);
  }
}

static pjrt_error *get_code(void *arguments) {
  struct pjrt_int_query *query = arguments;
  query->result = TFP_UNAVAILABLE;
  return query->subject == failure ? NULL : real->functions[PJRT_ERROR_GET_CODE](arguments);
}

static void show_value(FILE *text, const struct pjrt_named_value *value) {
  fprintf(text, "<%.*s ", (int)value->name_size, value->name);
  switch (value->kind) {
  case PJRT_STRING:
    fprintf(text, "string %.*s>", (int)value->count, value->string);
    break;
  case PJRT_INT:
    fprintf(text, "int %" PRId64 ">", value->integer);
    break;
  case PJRT_FLOAT:
    fprintf(text, "float %g>", (double)value->real);
    break;
  case PJRT_BOOL:
    fprintf(text, "bool %d>", value->truth);
    break;
  case PJRT_INT_LIST:
    fprintf(text, "list");
    for (size_t i = 0; i < value->count; i++) {
      fprintf(text, " %" PRId64, value->integers[i]);
    }
    fprintf(text, ">");
  }
}

static pjrt_error *repeat_options(void *arguments) {
  const struct pjrt_client_create *create = arguments;
  FILE *text = fmemopen(failure, sizeof failure - 1, "w");
  for (size_t i = 0; text != NULL && i < create->option_count; i++) {
    show_value(text, &create->options[i]);
  }
  if (text != NULL) {
    fclose(text);
  }
  return own_error();
}

static const struct pjrt_api *flawed(const char *flaw) {
  api.head.struct_size = sizeof api;
  api.version = (struct pjrt_version){{sizeof api.version}, PJRT_MAJOR, PJRT_OLDEST_MINOR};
  for (size_t i = 0; i < PJRT_FUNCTION_COUNT; i++) {
    api.functions[i] = succeed;
  }
  api.functions[PJRT_CLIENT_CREATE] = repeat_options;
  api.version.major += strcmp(flaw, "major") == 0;
  api.version.minor -= strcmp(flaw, "minor") == 0;
  api.head.struct_size -= strcmp(flaw, "short") == 0 ? sizeof(void *) : 0;
  api.version.head.struct_size -= strcmp(flaw, "versionless") == 0 ? sizeof(int) : 0;
  api.functions[PJRT_LOADED_EXECUTE] = strcmp(flaw, "hole") == 0 ? NULL : succeed;
  return strcmp(flaw, "null") == 0 ? NULL : &api;
}

/* `made` is how many objects a success hands over. */
static pjrt_error *risk(enum pjrt_function function, void *arguments, int made) {
  if (atomic_fetch_sub(&double_controls.countdown, 1) == 1) {
    return own_error();
  }
  pjrt_error *error = real->functions[function](arguments);
  double_controls.living += error == NULL ? made : 0;
  return error;
}

#define RISKED(name, function, made)                                                               \
  static pjrt_error *name(void *arguments) {                                                       \
    return risk(function, arguments, made);                                                        \
  }
RISKED(compile, PJRT_CLIENT_COMPILE, 1)
RISKED(get_executable, PJRT_LOADED_GET_EXECUTABLE, 1)
RISKED(count_outputs, PJRT_EXECUTABLE_NUM_OUTPUTS, 0)
RISKED(from_host, PJRT_CLIENT_BUFFER_FROM_HOST, 2)
RISKED(to_host, PJRT_BUFFER_TO_HOST, 1)
RISKED(ready_event, PJRT_BUFFER_READY_EVENT, 1)
RISKED(on_ready, PJRT_EVENT_ON_READY, 0)
RISKED(element_type, PJRT_BUFFER_ELEMENT_TYPE, 0)
RISKED(dimensions, PJRT_BUFFER_DIMENSIONS, 0)
/* The tests' modules have one output. */
RISKED(execute, PJRT_LOADED_EXECUTE, 2)

/* The work fails only once it has ended. */
static pjrt_error *await(void *arguments) {
  pjrt_error *error = real->functions[PJRT_EVENT_AWAIT](arguments);
  return error != NULL ? error : risk(PJRT_EVENT_AWAIT, arguments, 0);
}

#define COUNTED_END(name, function)                                                                \
  static pjrt_error *name(void *arguments) {                                                       \
    double_controls.living--;                                                                      \
    return real->functions[function](arguments);                                                   \
  }
COUNTED_END(destroy_buffer, PJRT_BUFFER_DESTROY)
COUNTED_END(destroy_event, PJRT_EVENT_DESTROY)
COUNTED_END(destroy_executable, PJRT_EXECUTABLE_DESTROY)
COUNTED_END(destroy_loaded, PJRT_LOADED_DESTROY)

static pjrt_error *is_on_cpu(void *arguments) {
  ((struct pjrt_bool_query *)arguments)->result = !double_controls.is_remote;
  return NULL;
}

static const struct pjrt_api *in_front_of(const char *path) {
  static pjrt_error *(*const replacements[PJRT_FUNCTION_COUNT])(void *) = {
      [PJRT_CLIENT_COMPILE] = compile,
      [PJRT_LOADED_GET_EXECUTABLE] = get_executable,
      [PJRT_EXECUTABLE_NUM_OUTPUTS] = count_outputs,
      [PJRT_CLIENT_BUFFER_FROM_HOST] = from_host,
      [PJRT_BUFFER_TO_HOST] = to_host,
      [PJRT_BUFFER_READY_EVENT] = ready_event,
      [PJRT_EVENT_ON_READY] = on_ready,
      [PJRT_BUFFER_ELEMENT_TYPE] = element_type,
      [PJRT_BUFFER_DIMENSIONS] = dimensions,
      [PJRT_LOADED_EXECUTE] = execute,
      [PJRT_EVENT_AWAIT] = await,
      [PJRT_BUFFER_DESTROY] = destroy_buffer,
      [PJRT_EVENT_DESTROY] = destroy_event,
      [PJRT_EXECUTABLE_DESTROY] = destroy_executable,
      [PJRT_LOADED_DESTROY] = destroy_loaded,
      [PJRT_BUFFER_IS_ON_CPU] = is_on_cpu,
  };
  void *library = path == NULL ? NULL : dlopen(path, RTLD_NOW);
  void *symbol = library == NULL ? NULL : dlsym(library, PJRT_ENTRY);
  if (symbol == NULL) {
    return NULL;
  }
  const struct pjrt_api *(*entry)(void) = NULL;
  memcpy(&entry, &symbol, sizeof entry);
  real = entry();
  api = *real;
  api.head.struct_size = sizeof api;
  for (size_t i = 0; i < PJRT_FUNCTION_COUNT; i++) {
    api.functions[i] = replacements[i] != NULL ? replacements[i] : api.functions[i];
  }
  return &api;
}

const struct pjrt_api *GetPjrtApi(void) {
  const char *flaw = getenv("DOUBLE_FLAW");
  const struct pjrt_api *result = flaw != NULL ? flawed(flaw) : in_front_of(getenv("PJRT_LIBRARY"));
  memcpy(&api.functions[PJRT_ERROR_DESTROY], &(void (*)(struct pjrt_action *)){destroy_error},
         sizeof(void *));
  memcpy(&api.functions[PJRT_ERROR_MESSAGE], &(void (*)(struct pjrt_list_query *)){get_message},
         sizeof(void *));
  api.functions[PJRT_ERROR_GET_CODE] = get_code;
  return result;
}
