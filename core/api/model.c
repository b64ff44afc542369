/* Opening a tfp_model, and finding things in its signatures. */
#include "api/model.h"

#include "base/forks.h"
#include "graph/source.h"
#include "host/host.h"
#include "model/frozen.h"
#include "model/saved_model.h"
#include "vfs/vfs.h"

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
    if (model->session != NULL && port->tensor[0] != '\0') {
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

static tfp_code read_meta_graph(struct meta_graph *meta, const char *uri,
                                const tfp_model_options *options, tfp_status *status) {
  struct model_request request = {uri, options->checksums, .may_be_frozen = true};
  if (options->tags == NULL) {
    return meta_graph_read(meta, &request, status);
  }
  char *rest = arena_string(&meta->arena, options->tags, strlen(options->tags));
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
  request.tags = &wanted;
  return meta_graph_read(meta, &request, status);
}

static tfp_code load_model(tfp_model *model, const tfp_model_options *options, tfp_status *status) {
  struct session_options settings;
  TRY(api_session_options(NULL, &settings, status));
  settings.threads = options->threads > 0 ? options->threads : settings.threads;
  settings.device = options->device;
  settings.split_batch = options->split_batch != 0;
  /* A model that was exported on other devices should still run here. */
  settings.soft_placement = true;
  return saved_model_load(&model->meta, model->graph, &settings, &model->session, status);
}

/* Only an import shows a frozen graph's types. Without its ops they stay unknown. */
static bool try_import(tfp_model *model) {
  tfp_status ignored = {0};
  bool is_imported = saved_model_import(&model->meta, model->graph, &ignored) == TFP_OK;
  status_clear(&ignored);
  return is_imported;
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
  TRY(host_start(status));
  TRY(read_meta_graph(&model->meta, uri, &options, status));
  if (load || model->meta.is_frozen) {
    model->graph = graph_create();
    TRY(model->graph == NULL ? status_no_memory(status) : TFP_OK);
  }
  TRY(load ? load_model(model, &options, status) : TFP_OK);
  if (model->meta.is_frozen && (load || try_import(model))) {
    frozen_describe(&model->meta, model->graph);
  }
  return describe_signatures(model, status);
}

static tfp_code read_from_memory(tfp_model *model, const tfp_memory_file *files, int32_t count,
                                 const tfp_model_options *options, tfp_status *status) {
  TRY(host_start(status));
  if (files == NULL || count <= 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a model needs at least one file");
  }
  for (int32_t i = 0; i < count; i++) {
    if (files[i].name == NULL || (files[i].data == NULL && files[i].size > 0)) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "file %d lacks a name or its bytes", i);
    }
    TRY(memory_folder_add(&model->given_files, files[i].name, files[i].data, files[i].size, NULL,
                          status));
  }
  bool is_whole = count == 1 && strcmp(files[0].name, "saved_model.pb") != 0;
  char *uri = vfs_join(model->given_files.uri, is_whole ? files[0].name : "");
  tfp_code code =
      uri == NULL ? status_no_memory(status) : read_model(model, uri, options, true, status);
  free(uri);
  return code;
}

static tfp_model *new_model(TF_Status *status) {
  tfp_status *own = api_status(status);
  tfp_model *model = calloc(1, sizeof *model);
  if (model == NULL) {
    status_no_memory(own);
    return NULL;
  }
  pthread_mutex_init(&model->lock, NULL);
  return model;
}

static tfp_model *unless_failed(tfp_model *model, tfp_code code) {
  if (code != TFP_OK) {
    tfp_model_close(model);
    return NULL;
  }
  return model;
}

tfp_model *tfp_model_open(const char *uri, const tfp_model_options *options, TF_Status *status) {
  tfp_model *model = new_model(status);
  return model == NULL
             ? NULL
             : unless_failed(model, read_model(model, uri, options, true, own_status(status)));
}

tfp_model *tfp_model_open_memory(const tfp_memory_file *files, int32_t count,
                                 const tfp_model_options *options, TF_Status *status) {
  tfp_model *model = new_model(status);
  return model == NULL ? NULL
                       : unless_failed(model, read_from_memory(model, files, count, options,
                                                               own_status(status)));
}

tfp_model *tfp_model_inspect(const char *uri, const tfp_model_options *options, TF_Status *status) {
  tfp_model *model = new_model(status);
  return model == NULL
             ? NULL
             : unless_failed(model, read_model(model, uri, options, false, own_status(status)));
}

void tfp_model_close(tfp_model *model) {
  if (model == NULL) {
    return;
  }
  model_free_functions(model);
  session_destroy(model->session);
  if (model->graph != NULL) {
    graph_unref(model->graph);
  }
  meta_graph_free(&model->meta);
  memory_folder_remove(&model->given_files);
  map_free(&model->other_tensors);
  arena_free(&model->late_arena);
  pthread_mutex_destroy(&model->lock);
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
  if (api_enter(model, "model", status) != TFP_OK) {
    return NULL;
  }
  tfp_status *own = own_status(status);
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
  return api_enter(signature, "signature", status) == TFP_OK
             ? find_tensor(signature, "input", signature->inputs, name, own_status(status))
             : -1;
}

int32_t tfp_signature_output(const tfp_signature *signature, const char *name, TF_Status *status) {
  return api_enter(signature, "signature", status) == TFP_OK
             ? find_tensor(signature, "output", signature->outputs, name, own_status(status))
             : -1;
}

static tfp_code add_other_tensor(tfp_model *model, const char *name, struct model_tensor **added,
                                 tfp_status *status) {
  struct input_name parts = input_name_parse(bytes_of(name));
  struct port port = {graph_node(model->graph, parts.node.data, parts.node.size),
                      parts.suffix.size > 0 ? parse_port_index(parts.suffix) : 0};
  if (port.node == NULL || port.index < 0 || port.index >= port.node->output_count) {
    return FAIL(status, TFP_NOT_FOUND, "the graph has no tensor '%s'", name);
  }
  const tfp_tensor *known = &port.node->facts[port.index].tensor.view;
  const char *copy = arena_string(&model->late_arena, name, strlen(name));
  const struct model_tensor tensor = {
      {copy, copy, (TF_DataType)known->dtype, known->rank, known->dims}, port};
  struct model_tensor *kept = arena_copy(&model->late_arena, &tensor, sizeof tensor);
  if (copy == NULL || kept == NULL || !map_put(&model->other_tensors, copy, strlen(copy), kept)) {
    return status_no_memory(status);
  }
  *added = kept;
  return TFP_OK;
}

const tfp_signature_tensor *tfp_model_tensor(tfp_model *model, const char *name,
                                             TF_Status *status) {
  if (api_enter(model, "model", status) != TFP_OK) {
    return NULL;
  }
  tfp_status *own = own_status(status);
  if (!model->meta.is_frozen || name == NULL) {
    status_format(own, TFP_NOT_FOUND, "only a frozen graph's tensors go by their own names");
    return NULL;
  }
  mutex_lock(&model->lock);
  struct model_tensor *tensor = map_find(&model->other_tensors, name, strlen(name));
  if (tensor == NULL) {
    add_other_tensor(model, name, &tensor, own);
  }
  mutex_unlock(&model->lock);
  return tensor == NULL ? NULL : &tensor->view;
}
