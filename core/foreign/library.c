#include "foreign/library.h"

#include "base/log.h"
#include "foreign/filesystem.h"
#include "foreign/imports.h"
#include "foreign/optimizer.h"
#include "foreign/platform.h"
#include "foreign/tables.h"
#include "loader/layout.h"
#include "loader/passing.h"

#include <dlfcn.h>
#include <ltdl.h>
#include <stdlib.h>
#include <string.h>

/* Its constructors and entry points run once, so a second attempt to load it needs this record. */
struct library {
  void *handle;
  struct foreign_tables tables;
  struct library *next;
};

/* The loader opens one library at a time. */
static struct library *libraries;
static struct foreign_tables arriving;
static struct imports arriving_imports;

/* With these in the process, the dynamic linker takes them for TensorFlow's own libraries, and a
 * plugin that was linked against neither finds the C API too. */
static tfp_code open_drop_ins(struct arena *arena, tfp_status *status) {
  static const char *const names[] = {"../compat/libtensorflow_framework.so.2",
                                      "../compat/libtensorflow.so.2"};
  struct layout layout;
  TRY(layout_find(arena, &layout, status));
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const char *path = layout_resolve(arena, layout.plugin_dir, names[i]);
    if (path == NULL) {
      return status_no_memory(status);
    }
    if (dlopen(path, RTLD_NOW | RTLD_GLOBAL) == NULL) {
      return FAIL(status, TFP_FAILED_PRECONDITION,
                  "it was written for TensorFlow, and the stand-in for that cannot be loaded: %s; "
                  "reinstall tfplug",
                  dlerror());
    }
  }
  return TFP_OK;
}

static tfp_code begin(int file, const struct library_request *request, tfp_status *status) {
  arriving_imports = imports_of(file);
  if (is_passing(code_of_errno(arriving_imports.error))) {
    return status_format(status, code_of_errno(arriving_imports.error),
                         "its file %s cannot be read: %s", request->path,
                         strerror(arriving_imports.error));
  }
  foreign_collect_into(&arriving);
  struct arena arena = {0};
  tfp_code code = arriving_imports.needs_tensorflow ? open_drop_ins(&arena, status) : TFP_OK;
  arena_free(&arena);
  return code;
}

typedef void (*entry_point)(void);

static tfp_code start_kernels(entry_point entry, const char *name, tfp_status *status) {
  (void)name;
  (void)status;
  entry();
  return TFP_OK;
}

static tfp_code refuse_pjrt_device(entry_point entry, const char *name, tfp_status *status) {
  (void)entry;
  (void)name;
  return FAIL(status, TFP_UNIMPLEMENTED,
              "such a device works through TensorFlow's C++ runtime for XLA; use a build of it "
              "that defines SE_InitPlugin");
}

static tfp_code skip_profiler(entry_point entry, const char *name, tfp_status *status) {
  (void)entry;
  (void)status;
  log_message(TFP_LOG_INFO, "plugin \"%s\" has a profiler for TensorFlow, which is never started",
              name);
  return TFP_OK;
}

/* In the order in which TensorFlow calls them. */
static const struct {
  const char *symbol;
  tfp_code (*start)(entry_point entry, const char *name, tfp_status *status);
} entry_points[] = {
    {"TFNPD_InitPlugin", refuse_pjrt_device},  {"SE_InitPlugin", foreign_start_platform},
    {"TF_InitGraph", foreign_start_optimizer}, {"TF_InitKernel", start_kernels},
    {"TF_InitProfiler", skip_profiler},        {"TF_InitPlugin", foreign_start_filesystems},
};

static void start(struct library *library, const char *name) {
  foreign_collect_into(&library->tables);
  for (size_t i = 0; library->tables.failure.code == TFP_OK && i < COUNT_OF(entry_points); i++) {
    void *symbol = lt_dlsym(library->handle, entry_points[i].symbol);
    entry_point entry = NULL;
    memcpy(&entry, &symbol, sizeof entry);
    tfp_status status = {0};
    if (entry != NULL && entry_points[i].start(entry, name, &status) != TFP_OK) {
      status_add_context(&status, "%s", entry_points[i].symbol);
      foreign_note_failure(&status);
    }
    status_clear(&status);
  }
  foreign_collect_into(NULL);
}

/* Takes what the constructors have registered. NULL if memory ran out. */
static const struct library *find_or_start(void *handle, const char *name) {
  struct library *library = libraries;
  while (library != NULL && library->handle != handle) {
    library = library->next;
  }
  if (library == NULL && (library = malloc(sizeof *library)) != NULL) {
    *library = (struct library){handle, arriving, libraries};
    libraries = library;
    arriving = (struct foreign_tables){0};
    start(library, name);
  }
  return library;
}

static tfp_code adapt(void *handle, const struct library_request *request,
                      const tfp_plugin **descriptor, tfp_status *status) {
  const char *name = request->name != NULL ? request->name : "library";
  const struct library *library = find_or_start(handle, name);
  if (library == NULL) {
    return status_no_memory(status);
  }
  if (library->tables.failure.code != TFP_OK) {
    /* Its entry points cannot run again, so no failure of theirs passes. */
    tfp_code code = library->tables.failure.code;
    return status_set(status, is_passing(code) ? TFP_FAILED_PRECONDITION : code,
                      status_message(&library->tables.failure));
  }
  /* TF_LoadLibrary accepts a library that registers nothing. In a config it is a mistake. */
  if (request->by_call || !foreign_tables_are_empty(&library->tables)) {
    *descriptor = foreign_descriptor(&library->tables, name);
  }
  return TFP_OK;
}

static tfp_code end(tfp_code code, void *handle, const struct library_request *request,
                    const tfp_plugin **descriptor, tfp_status *status) {
  foreign_collect_into(NULL);
  if (handle != NULL) {
    code = adapt(handle, request, descriptor, status);
  } else if (code != TFP_OK && arriving_imports.cxx_symbol[0] != '\0') {
    code = FAIL(status, TFP_FAILED_PRECONDITION,
                "its file %s needs TensorFlow's C++ symbols, such as %s, and tfplug has only the C "
                "interfaces; port it to tensorflow/c/kernels.h and ops.h, or run it on TensorFlow",
                request->path, arriving_imports.cxx_symbol);
  } else if (code == TFP_OK && !foreign_tables_are_empty(&arriving)) {
    code = FAIL(status, TFP_FAILED_PRECONDITION,
                "its file %s has a descriptor and also registers ops or kernels with TensorFlow's "
                "calls; ask its author for a build that does one or the other",
                request->path);
  }
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    free(arriving.of[kind].items);
  }
  status_clear(&arriving.failure);
  arriving = (struct foreign_tables){0};
  arriving_imports = (struct imports){0};
  return code;
}

const struct library_adapter foreign_adapter = {begin, end};
