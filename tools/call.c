#include "call.h"

#include "input_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The inputs or the outputs of a signature. */
struct side {
  const char *option;
  int32_t (*find)(const tfp_signature *signature, const char *name, TF_Status *status);
  const tfp_signature_tensor *const *tensors;
  int count;
};

bool call_open(struct call *call, const struct arguments *arguments, TF_Status *status) {
  const tfp_model_options options = model_options(arguments);
  call->model = tfp_model_open(arguments->model, &options, status);
  if (call->model != NULL) {
    call->signature = tfp_model_signature(call->model, arguments->signature, status);
  }
  return call->signature != NULL;
}

bool is_bound(const struct bindings *bindings, const char *name) {
  for (int i = 0; i < bindings->count; i++) {
    if (strcmp(bindings->names[i], name) == 0) {
      return true;
    }
  }
  return false;
}

void add_binding(struct bindings *bindings, const char *name, const char *path, TF_Tensor *tensor) {
  bindings->names[bindings->count] = name;
  bindings->paths[bindings->count] = path;
  bindings->tensors[bindings->count++] = tensor;
}

static bool looks_like_path(const char *word) {
  const char *scheme_end = strstr(word, "://");
  return word[0] == '/' || word[0] == '.' || access(word, F_OK) == 0 ||
         (scheme_end != NULL && scheme_end < strchr(word, '='));
}

/* NULL, with a status that lists the signature's names, if there is none. */
static const tfp_signature_tensor *find_tensor(const struct call *call, const struct side *side,
                                               const char *name, TF_Status *status) {
  int32_t place = side->find(call->signature, name, status);
  const tfp_signature_tensor *other =
      place >= 0 ? NULL : tfp_model_tensor(call->model, name, status);
  if (place < 0 && other == NULL) {
    side->find(call->signature, name, status);
  }
  return place >= 0 ? side->tensors[place] : other;
}

/* Splits "[NAME=]FILE", in which the file's name may hold a '=' too. */
static const tfp_signature_tensor *split(const struct call *call, const struct side *side,
                                         const char *word, const char **path, TF_Status *status) {
  const char *equals = strchr(word, '=');
  if (equals != NULL) {
    char *name = strndup(word, (size_t)(equals - word));
    if (name == NULL) {
      (void)NO_MEMORY(status);
      return NULL;
    }
    const tfp_signature_tensor *tensor = find_tensor(call, side, name, status);
    free(name);
    if (tensor != NULL || !looks_like_path(word)) {
      *path = equals + 1;
      return tensor;
    }
  }
  *path = word;
  return find_tensor(call, side, NULL, status);
}

static bool bind_side(const struct call *call, const struct side *side, const struct words *words,
                      struct bindings *bindings, TF_Status *status) {
  size_t room = (size_t)side->count + (size_t)words->count + 1;
  bindings->count = 0;
  bindings->names = calloc(room, sizeof *bindings->names);
  bindings->paths = calloc(room, sizeof *bindings->paths);
  bindings->tensors = calloc(room, sizeof *bindings->tensors);
  if (bindings->names == NULL || bindings->paths == NULL || bindings->tensors == NULL) {
    return NO_MEMORY(status);
  }
  for (int i = 0; i < words->count; i++) {
    const char *path = "";
    const tfp_signature_tensor *tensor = split(call, side, words->items[i], &path, status);
    if (tensor == NULL) {
      return FAILURE(status, TF_GetCode(status), "%s %s: %s", side->option, words->items[i],
                     TF_Message(status));
    }
    const char *name = tensor->name;
    if (is_bound(bindings, name) || path[0] == '\0') {
      return FAILURE(status, TF_INVALID_ARGUMENT, "give %s %s=FILE once, with a file", side->option,
                     name);
    }
    add_binding(bindings, name, path, NULL);
  }
  return true;
}

bool call_bind(struct call *call, const struct arguments *arguments, TF_Status *status) {
  const tfp_signature *signature = call->signature;
  const struct side inputs = {"--input", tfp_signature_input, signature->inputs,
                              signature->input_count};
  const struct side outputs = {"--output", tfp_signature_output, signature->outputs,
                               signature->output_count};
  if (!bind_side(call, &inputs, &arguments->inputs, &call->inputs, status) ||
      !bind_side(call, &outputs, &arguments->outputs, &call->outputs, status)) {
    return false;
  }
  for (int i = 0; arguments->outputs.count == 0 && i < signature->output_count; i++) {
    add_binding(&call->outputs, signature->outputs[i]->name, NULL, NULL);
  }
  for (int i = 0; i < call->inputs.count; i++) {
    const tfp_signature_tensor *input = find_tensor(call, &inputs, call->inputs.names[i], status);
    call->inputs.tensors[i] =
        input == NULL ? NULL : input_load(call->inputs.paths[i], input, status);
    if (call->inputs.tensors[i] == NULL) {
      return false;
    }
  }
  return true;
}

static void drop_tensors(struct bindings *bindings) {
  for (int i = 0; i < bindings->count; i++) {
    TF_DeleteTensor(bindings->tensors[i]);
    bindings->tensors[i] = NULL;
  }
}

bool call_run(struct call *call, TF_Status *status) {
  drop_tensors(&call->outputs);
  tfp_model_run(call->model, call->signature->name, call->inputs.names, call->inputs.tensors,
                call->inputs.count, call->outputs.names, call->outputs.tensors, call->outputs.count,
                status);
  return TF_GetCode(status) == TF_OK;
}

const tfp_step_time *const *call_profile(struct call *call, TF_Status *status) {
  drop_tensors(&call->outputs);
  return tfp_model_profile(call->model, call->signature->name, call->inputs.names,
                           call->inputs.tensors, call->inputs.count, call->outputs.names,
                           call->outputs.tensors, call->outputs.count, status);
}

static void free_bindings(struct bindings *bindings) {
  drop_tensors(bindings);
  free(bindings->names);
  free(bindings->paths);
  free(bindings->tensors);
}

void call_free(struct call *call) {
  free_bindings(&call->inputs);
  free_bindings(&call->outputs);
  tfp_model_close(call->model);
}
