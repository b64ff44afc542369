/* tfplug run */
#include "call.h"
#include "display.h"
#include "files.h"
#include "json_tensor.h"
#include "npy.h"
#include "output_file.h"

#include <stdlib.h>
#include <string.h>

static bool check_paths_differ(const struct bindings *outputs, TF_Status *status) {
  char **resolved = calloc(outputs->count, sizeof *resolved);
  if (resolved == NULL) {
    return NO_MEMORY(status);
  }
  bool ok = true;
  for (int i = 0; ok && i < outputs->count; i++) {
    resolved[i] = resolve_path(outputs->paths[i], status);
    ok = resolved[i] != NULL;
    for (int k = 0; ok && k < i; k++) {
      ok = strcmp(resolved[k], resolved[i]) != 0 ||
           FAILURE(status, TF_INVALID_ARGUMENT,
                   "outputs '%s' and '%s' would both go to %s; give each its own file",
                   outputs->names[k], outputs->names[i], outputs->paths[i]);
    }
  }
  for (int i = 0; i < outputs->count; i++) {
    free(resolved[i]);
  }
  free((void *)resolved);
  return ok;
}

/* No file is replaced until all of them are complete. */
static bool write_files(const struct bindings *outputs, struct output_file *files,
                        TF_Status *status) {
  for (int i = 0; i < outputs->count; i++) {
    if (!output_file_begin(&files[i], outputs->paths[i], status) ||
        !(has_ending(outputs->paths[i], ".json") ? json_write_tensor : npy_write)(
            files[i].stream, outputs->tensors[i], status) ||
        !output_file_finish(&files[i], status)) {
      return cannot_write(outputs->paths[i], status);
    }
  }
  for (int i = 0; i < outputs->count; i++) {
    if (!output_file_commit(&files[i], status)) {
      return cannot_write(outputs->paths[i], status);
    }
  }
  return true;
}

static bool save_outputs(const struct bindings *outputs, TF_Status *status) {
  struct output_file *files = calloc(outputs->count, sizeof *files);
  if (files == NULL) {
    return NO_MEMORY(status);
  }
  bool ok = check_paths_differ(outputs, status) && write_files(outputs, files, status);
  for (int i = 0; i < outputs->count; i++) {
    output_file_free(&files[i]);
  }
  free(files);
  return ok;
}

static bool run(const struct arguments *arguments, TF_Status *status) {
  struct call call = {0};
  bool ok = call_open(&call, arguments, status) && call_bind(&call, arguments, status) &&
            call_run(&call, status);
  if (ok && arguments->outputs.count > 0) {
    ok = save_outputs(&call.outputs, status);
  } else if (ok) {
    for (int i = 0; i < call.outputs.count; i++) {
      print_summary(call.outputs.names[i], call.outputs.tensors[i]);
    }
  }
  call_free(&call);
  return ok;
}

const struct command run_command = {
    .name = "run",
    .takes_model = true,
    .options = OPTION_INPUT | OPTION_OUTPUT | OPTION_SIGNATURE | OPTION_TAGS | OPTION_CHECKSUMS |
               OPTION_THREADS | OPTION_DEVICE | OPTION_SPLIT_BATCH,
    .summary = "Run a model on .npy, JSON or text files",
    .run = run,
};
