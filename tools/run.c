/* tfplug run */
#include "call.h"
#include "display.h"
#include "files.h"
#include "json_tensor.h"
#include "npy.h"
#include "output_file.h"

#include <stdlib.h>
#include <string.h>

static bool check_pair_differs(const struct bindings *outputs, int first, int second,
                               TF_Status *status) {
  char *one = resolve_path(outputs->paths[first], status);
  char *other = resolve_path(outputs->paths[second], status);
  bool ok = one != NULL && other != NULL &&
            (strcmp(one, other) != 0 ||
             FAILURE(status, TF_INVALID_ARGUMENT,
                     "outputs '%s' and '%s' would both go to %s; give each its own file",
                     outputs->names[first], outputs->names[second], outputs->paths[second]));
  free(other);
  free(one);
  return ok;
}

static bool check_paths_differ(const struct bindings *outputs, TF_Status *status) {
  bool ok = true;
  for (int i = 0; ok && i < outputs->count; i++) {
    for (int k = 0; ok && k < i; k++) {
      ok = check_pair_differs(outputs, k, i, status);
    }
  }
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
