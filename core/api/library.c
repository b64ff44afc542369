/* Loading plugins by call, and the lists of ops. */
#include "api/internal.h"
#include "base/log.h"
#include "foreign/op.h"
#include "graph/fields.h"
#include "graph/wire.h"
#include "host/host.h"
#include "loader/by_call.h"
#include "loader/layout.h"
#include "loader/registry.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <tensorflow/c/c_api_experimental.h>
#include <unistd.h>

struct TF_Library {
  struct text op_list;
};

/* Adds the directories where the dynamic linker would look for the program, each with a colon. */
static void list_library_path(struct arena *arena, struct text *list) {
#ifdef __GLIBC__
  void *program = dlopen(NULL, RTLD_LAZY);
  Dl_serinfo sizes = {0};
  dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes);
  Dl_serinfo *folders = arena_zeroed(arena, 1, sizes.dls_size + sizeof sizes);
  if (folders == NULL) {
    list->failed = true;
    return;
  }
  *folders = sizes;
  dlinfo(program, RTLD_DI_SERINFO, folders);
  const Dl_serpath *entries = folders->dls_serpath;
  for (unsigned i = 0; i < folders->dls_cnt; i++) {
    text_format(list, "%s:", entries[i].dls_name);
  }
#else
  /* musl does not tell. These are its defaults. */
  (void)arena;
  const char *given = secure_getenv("LD_LIBRARY_PATH");
  text_format(list, "%s:/lib:/usr/local/lib:/usr/lib:", given == NULL ? "" : given);
#endif
}

/* In the library path, but in no directory that depends on the working directory. */
static tfp_code search(const char *name, struct arena *arena, const char **path,
                       tfp_status *status) {
  struct text list = {0};
  list_library_path(arena, &list);
  bool lacks_memory = list.failed;
  bool is_found = false;
  for (char *rest = list.data; rest != NULL && !lacks_memory && !is_found;) {
    const char *folder = strsep(&rest, ":");
    *path = layout_resolve(arena, folder, name);
    lacks_memory = *path == NULL;
    is_found = !lacks_memory && folder[0] == '/' && access(*path, F_OK) == 0;
  }
  text_free(&list);
  if (lacks_memory) {
    return status_no_memory(status);
  }
  if (is_found) {
    return TFP_OK;
  }
  return FAIL(status, TFP_NOT_FOUND,
              "there is no library \"%s\" in the library path; give its path, such as ./%s", name,
              name);
}

static tfp_code locate(const char *name, struct arena *arena, const char **path,
                       tfp_status *status) {
  if (name == NULL || name[0] == '\0') {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the library's name is empty");
  }
  if (strchr(name, '/') == NULL) {
    return search(name, arena, path, status);
  }
  char directory[PATH_MAX] = "";
  if ((name[0] != '/' && getcwd(directory, sizeof directory) == NULL) || access(name, F_OK) != 0) {
    return FAIL(status, TFP_NOT_FOUND, "cannot load %s: %s", name, strerror(errno));
  }
  *path = layout_resolve(arena, directory, name);
  return *path == NULL ? status_no_memory(status) : TFP_OK;
}

static tfp_code load(const char *name, struct called_plugin *plugin, tfp_status *status) {
  TRY(host_start(status));
  struct arena arena = {0};
  const char *path = NULL;
  tfp_code code = locate(name, &arena, &path, status);
  if (code == TFP_OK) {
    code = loader_open_file(path, plugin, status);
  }
  arena_free(&arena);
  return code;
}

/* Adds to an OpList, unless only fusion patterns may use the op. */
static tfp_code list_op(const char *name, struct text *list, tfp_status *status) {
  const struct op_def *def = NULL;
  TRY(op_def_find(name, &def, status));
  if (name[0] != '_' || (def->flags & TFP_OP_PUBLIC) != 0) {
    size_t mark = wire_begin(list, OP_LIST_OP);
    foreign_op_encode(def, list);
    wire_end(list, mark);
  }
  return list->failed ? status_no_memory(status) : TFP_OK;
}

static tfp_code fill_library(TF_Library *library, const char *name, tfp_status *status) {
  struct called_plugin plugin;
  TRY(load(name, &plugin, status));
  for (size_t i = 0; i < plugin.ops.count; i++) {
    TRY(list_op(plugin.ops.names[i], &library->op_list, status));
  }
  return TFP_OK;
}

TF_Library *TF_LoadLibrary(const char *name, TF_Status *status) {
  tfp_status *own = api_status(status);
  TF_Library *library = calloc(1, sizeof *library);
  if ((library == NULL ? status_no_memory(own) : fill_library(library, name, own)) != TFP_OK) {
    TF_DeleteLibraryHandle(library);
    return NULL;
  }
  return library;
}

TF_Buffer TF_GetOpList(TF_Library *library) {
  return (TF_Buffer){library->op_list.data, library->op_list.size};
}

void TF_DeleteLibraryHandle(TF_Library *library) {
  if (library != NULL) {
    text_free(&library->op_list);
    free(library);
  }
}

TF_Library *TF_LoadPluggableDeviceLibrary(const char *name, TF_Status *status) {
  return TF_LoadLibrary(name, status);
}

void TF_DeletePluggableDeviceLibraryHandle(TF_Library *library) {
  TF_DeleteLibraryHandle(library);
}

void TF_RegisterFilesystemPlugin(const char *name, TF_Status *status) {
  tfp_status *own = api_status(status);
  struct called_plugin plugin;
  if (load(name, &plugin, own) == TFP_OK && plugin.schemes.count == 0) {
    status_format(own, TFP_NOT_FOUND,
                  "%s provides no filesystem: it lacks TF_InitPlugin, or that names no scheme",
                  name);
  }
}

static tfp_code list_all_ops(struct text *list, tfp_status *status) {
  const tfp_op *const *ops = NULL;
  size_t count = 0;
  TRY(host_start(status));
  TRY(registry_ops(&ops, &count, status));
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || strcmp(ops[i]->name, ops[i - 1]->name) != 0) {
      TRY(list_op(ops[i]->name, list, status));
    }
  }
  return TFP_OK;
}

TF_Buffer *TF_GetAllOpList(void) {
  struct text list = {0};
  tfp_status status = {0};
  /* Callers do not expect NULL, and the next call with a status says what is wrong. */
  if (list_all_ops(&list, &status) != TFP_OK) {
    log_message(TFP_LOG_ERROR, "cannot list all ops: %s", status_message(&status));
  }
  TF_Buffer *buffer = api_new_buffer(&list, &status);
  status_clear(&status);
  return buffer;
}

static const struct op_def *definition_of(const char *op, TF_Status *status) {
  const struct op_def *def = NULL;
  if (host_start(api_status(status)) == TFP_OK) {
    op_def_find(op, &def, own_status(status));
  }
  return def;
}

int TF_OpIsStateful(const char *op, TF_Status *status) {
  const struct op_def *def = definition_of(op, status);
  return def != NULL &&
         (def->flags & (TFP_OP_STATEFUL | TFP_OP_TAKES_VARIABLES)) == TFP_OP_STATEFUL;
}

const char *TF_GetNumberAttrForOpListInput(const char *op, int index, TF_Status *status) {
  const struct op_def *def = definition_of(op, status);
  if (def == NULL) {
    return NULL;
  }
  if (index < 0 || index >= def->input_count) {
    status_format(own_status(status), TFP_INVALID_ARGUMENT, "%s has no argument %d", op, index);
    return NULL;
  }
  if (def->inputs[index].number_attr == NULL) {
    status_format(own_status(status), TFP_NOT_FOUND,
                  "no attribute gives the length of argument %d of %s", index, op);
  }
  return def->inputs[index].number_attr;
}
