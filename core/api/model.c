/* Opening a tfp_model, and finding things in its signatures. */
#include "api/model.h"

#include "model/saved_model.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TAGS = 64 };

static tfp_code describe_tensors(tfp_model *model, const struct signature_ports *ports,
                                 const tfp_signature_tensor *const **result, tfp_status *status) {
  struct arena *arena = &model->meta.arena;
  struct model_tensor *tensors = arena_zeroed(arena, ports->count, sizeof *tensors);
  const tfp_signature_tensor **list = arena_zeroed(arena, ports->count + 1, sizeof *list);
  if (tensors == NULL || list == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < ports->count; i++) {
    const struct signature_port *port = &ports->items[i];
    tensors[i].view = (tfp_signature_tensor){port->name, port->tensor, (TF_DataType)port->dtype,
                                             port->shape.rank, port->shape.dims};
    if (model->graph != NULL && port->tensor[0] != '\0') {
      TRY(saved_model_port(&model->meta, model->graph, port->tensor, &tensors[i].port, status));
    }
    list[i] = &tensors[i].view;
  }
  *result = list;
  return TFP_OK;
}

static tfp_code describe_signatures(tfp_model *model, tfp_status *status) {
  size_t count = model->meta.signatures.count;
  tfp_signature *views = arena_zeroed(&model->meta.arena, count, sizeof *views);
  model->signatures = arena_zeroed(&model->meta.arena, count + 1, sizeof *model->signatures);
  if (views == NULL || model->signatures == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < count; i++) {
    const struct signature *signature = &model->meta.signatures.items[i];
    views[i] = (tfp_signature){signature->name, signature->method, (int32_t)signature->inputs.count,
                               (int32_t)signature->outputs.count};
    TRY(describe_tensors(model, &signature->inputs, &views[i].inputs, status));
    TRY(describe_tensors(model, &signature->outputs, &views[i].outputs, status));
    model->signatures[i] = &views[i];
  }
  return TFP_OK;
}

static tfp_code read_meta_graph(struct meta_graph *meta, const char *uri, const char *joined_tags,
                                tfp_status *status) {
  if (joined_tags == NULL) {
    return meta_graph_read(meta, uri, NULL, status);
  }
  char *rest = arena_string(&meta->arena, joined_tags, strlen(joined_tags));
  if (rest == NULL) {
    return status_no_memory(status);
  }
  const char *tags[MAX_TAGS];
  struct tag_set wanted = {tags, 0};
  for (const char *tag = strsep(&rest, ", "); tag != NULL; tag = strsep(&rest, ", ")) {
    if (wanted.count == MAX_TAGS) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "give at most %d tags", MAX_TAGS);
    }
    tags[wanted.count] = tag;
    wanted.count += tag[0] != '\0';
  }
  return meta_graph_read(meta, uri, &wanted, status);
}

static tfp_code read_model(tfp_model *model, const char *uri, const tfp_model_options *given,
                           bool load, tfp_status *status) {
  tfp_model_options options = {0};
  if (given != NULL) {
    memcpy(&options, given,
           given->struct_size < sizeof options ? given->struct_size : sizeof options);
  }
  if (uri == NULL || options.threads < 0 || (given != NULL && given->struct_size == 0)) {
    return FAIL(
        status, TFP_INVALID_ARGUMENT,
        "a model needs a URI, and its options a struct_size and a thread count of 0 or more");
  }
  struct session_options session_options;
  TRY(api_session_options(NULL, &session_options, status));
  TRY(read_meta_graph(&model->meta, uri, options.tags, status));
  if (load) {
    model->graph = graph_create();
    if (model->graph == NULL) {
      return status_no_memory(status);
    }
    session_options.threads = options.threads;
    session_options.device = options.device;
    session_options.split_batch = options.split_batch != 0;
    /* A model that was exported on other devices should still run here. */
    session_options.soft_placement = true;
    TRY(saved_model_load(&model->meta, model->graph, &session_options, &model->session, status));
  }
  return describe_signatures(model, status);
}

static tfp_model *new_model(const char *uri, const tfp_model_options *options, bool load,
                            tfp_status *status) {
  tfp_model *model = calloc(1, sizeof *model);
  if (model == NULL) {
    status_no_memory(status);
    return NULL;
  }
  pthread_mutex_init(&model->ops_lock, NULL);
  if (read_model(model, uri, options, load, status) != TFP_OK) {
    tfp_model_close(model);
    return NULL;
  }
  return model;
}

tfp_model *tfp_model_open(const char *uri, const tfp_model_options *options, TF_Status *status) {
  return new_model(uri, options, true, api_status(status));
}

tfp_model *tfp_model_inspect(const char *uri, const tfp_model_options *options, TF_Status *status) {
  return new_model(uri, options, false, api_status(status));
}

void tfp_model_close(tfp_model *model) {
  if (model == NULL) {
    return;
  }
  session_destroy(model->session);
  if (model->graph != NULL) {
    graph_unref(model->graph);
  }
  meta_graph_free(&model->meta);
  arena_free(&model->ops_arena);
  pthread_mutex_destroy(&model->ops_lock);
  free(model);
}

const char *tfp_model_tags(const tfp_model *model) {
  return model->meta.tags;
}

const tfp_signature *const *tfp_model_signatures(const tfp_model *model) {
  return model->signatures;
}

const tfp_signature *tfp_model_signature(const tfp_model *model, const char *name,
                                         TF_Status *status) {
  tfp_status *own = api_status(status);
  size_t count = model->meta.signatures.count;
  const char *wanted = name != NULL ? name : "serving_default";
  for (size_t i = 0; i < count; i++) {
    if ((name == NULL && count == 1) || strcmp(model->signatures[i]->name, wanted) == 0) {
      return model->signatures[i];
    }
  }
  struct text names = {0};
  for (size_t i = 0; i < count; i++) {
    text_format(&names, "%s%s", i > 0 ? ", " : "choose one of: ", model->signatures[i]->name);
  }
  status_format(own, TFP_NOT_FOUND, "the model has no signature '%s'; %s", wanted,
                count > 0 ? text_string(&names) : "it has none at all, so export it with one");
  text_free(&names);
  return NULL;
}

static int32_t find_tensor(const tfp_signature *signature, const char *side,
                           const tfp_signature_tensor *const *tensors, const char *name,
                           tfp_status *status) {
  int32_t count = 0;
  for (; tensors[count] != NULL; count++) {
    if (name != NULL && strcmp(tensors[count]->name, name) == 0) {
      return count;
    }
  }
  if (name == NULL && count == 1) {
    return 0;
  }
  struct text names = {0};
  for (int32_t i = 0; i < count; i++) {
    text_format(&names, "%s%s", i > 0 ? ", " : "", tensors[i]->name);
  }
  if (count == 0) {
    status_format(status, TFP_INVALID_ARGUMENT, "signature '%s' has no %ss", signature->name, side);
  } else if (name == NULL) {
    status_format(status, TFP_INVALID_ARGUMENT, "signature '%s' has several %ss; name one of: %s",
                  signature->name, side, text_string(&names));
  } else {
    status_format(status, TFP_INVALID_ARGUMENT, "signature '%s' has no %s '%s'; name one of: %s",
                  signature->name, side, name, text_string(&names));
  }
  text_free(&names);
  return -1;
}

int32_t tfp_signature_input(const tfp_signature *signature, const char *name, TF_Status *status) {
  return find_tensor(signature, "input", signature->inputs, name, api_status(status));
}

int32_t tfp_signature_output(const tfp_signature *signature, const char *name, TF_Status *status) {
  return find_tensor(signature, "output", signature->outputs, name, api_status(status));
}
