#include "exec/freeze.h"

#include "base/map.h"
#include "exec/constants.h"
#include "tensor/object.h"
#include "tensor/variable.h"

struct variable_use {
  struct variable *variable; /* its address is the key */
  tfp_object *object;
  bool settled; /* written, or already offered for freezing */
  bool may_be_reshaped;
  tfp_value *constant; /* or NULL */
};

struct freezer {
  struct compilation *compilation;
  struct map uses;
  /* Something writes through a handle that is only known at run time. */
  bool any_may_be_written;
};

/* `*use` is NULL unless the value is the constant handle of a variable. */
static tfp_code find_use(struct freezer *freezer, const tfp_value *handle,
                         struct variable_use **use, tfp_status *status) {
  const tfp_tensor *tensor = &handle->fact.tensor.view;
  struct variable *variable = handle->fact.has_value ? variable_in(tensor) : NULL;
  *use =
      variable == NULL ? NULL : map_find(&freezer->uses, (const char *)&variable, sizeof variable);
  if (variable == NULL || *use != NULL) {
    return TFP_OK;
  }
  *use = ir_allocate(freezer->compilation, 1, sizeof **use);
  if (*use == NULL) {
    return status_no_memory(status);
  }
  **use = (struct variable_use){variable, *(tfp_object *const *)tensor->data};
  if (!map_put(&freezer->uses, (const char *)&(*use)->variable, sizeof variable, *use)) {
    return status_no_memory(status);
  }
  return TFP_OK;
}

/* Assigning another shape, or taking the value away. */
static bool may_reshape(const tfp_node *writer) {
  return writer->role == ROLE_RESOURCE ||
         (writer->role == ROLE_ASSIGN &&
          attrs_find(writer->use.attrs, "validate_shape")->ints[0] == 0);
}

static tfp_code note_writes(struct freezer *freezer, const tfp_node *node, tfp_status *status) {
  uint32_t flags = node->use.def->flags;
  if (node->region_count > 0 || (flags & TFP_OP_STATEFUL) == 0 ||
      (flags & TFP_OP_READS_ONLY) != 0) {
    return TFP_OK;
  }
  for (int32_t i = 0; i < node->use.input_count; i++) {
    const tfp_value *input = node->inputs[i]->value;
    if (value_dtype(input) != TFP_RESOURCE) {
      continue;
    }
    struct variable_use *use = NULL;
    TRY(find_use(freezer, input, &use, status));
    if (use != NULL) {
      use->settled = true;
      use->may_be_reshaped |= may_reshape(node);
    } else if (!input->fact.has_value) {
      freezer->any_may_be_written = true;
    }
  }
  return TFP_OK;
}

static tfp_code freeze(struct freezer *freezer, struct variable_use *use, tfp_status *status) {
  struct plan *plan = freezer->compilation->plan;
  struct guard guard = {use->object, use->variable};
  struct tensor value = {0};
  use->settled = true;
  tfp_code code = variable_freeze(use->variable, &value, &guard.generation, status);
  if (code == TFP_OK && value.view.dtype != TFP_NO_TYPE) {
    if (ARRAY_PUSH(&plan->guards, guard)) {
      object_ref(guard.object);
      code = constant_create(freezer->compilation, &value, &use->constant, status);
    } else {
      code = status_no_memory(status);
    }
  }
  tensor_clear(&value);
  return code;
}

static tfp_code replace_read(struct freezer *freezer, tfp_node *node, tfp_status *status) {
  if (node->role != ROLE_READ || freezer->any_may_be_written) {
    return TFP_OK;
  }
  struct variable_use *use = NULL;
  TRY(find_use(freezer, node->inputs[0]->value, &use, status));
  if (use != NULL && !use->settled) {
    TRY(freeze(freezer, use, status));
  }
  if (use != NULL && use->constant != NULL &&
      value_dtype(use->constant) == value_dtype(node->outputs[0])) {
    ir_replace(node->outputs[0], use->constant);
  }
  return TFP_OK;
}

/* A variable that is read at run time still lets later steps be planned, for as long as it has the
 * shape that it was declared with. */
static tfp_code rely_on_shape(struct freezer *freezer, tfp_value *handle, tfp_status *status) {
  if (handle->source == NULL || handle->use_count == 0 || value_dtype(handle) != TFP_RESOURCE) {
    return TFP_OK;
  }
  const tfp_attr *shape = attrs_find(&handle->source->attrs, "shape");
  struct variable_use *use = NULL;
  TRY(find_use(freezer, handle, &use, status));
  if (use == NULL || use->may_be_reshaped || shape == NULL) {
    return TFP_OK;
  }
  tfp_dtype dtype = (tfp_dtype)attrs_find(&handle->source->attrs, "dtype")->ints[0];
  struct guard guard = {use->object, use->variable, .of_shape = true};
  if (!variable_rely_on_shape(use->variable, dtype, shape->shapes[0], &guard.generation)) {
    return TFP_OK;
  }
  if (!ARRAY_PUSH(&freezer->compilation->plan->guards, guard)) {
    return status_no_memory(status);
  }
  object_ref(guard.object);
  return fact_set_content(&handle->fact, dtype, shape->shapes[0], status);
}

tfp_code freeze_variables(struct compilation *compilation, tfp_status *status) {
  /* A branch or loop comes before the nodes inside it, so one pass carries handles all the way in.
   */
  for (size_t i = 0; i < compilation->nodes.count; i++) {
    ir_pass_constants_in(compilation->nodes.items[i]);
  }
  struct freezer freezer = {compilation};
  tfp_code code = TFP_OK;
  for (size_t i = 0; code == TFP_OK && i < compilation->nodes.count; i++) {
    const tfp_node *node = compilation->nodes.items[i];
    code = node->removed ? TFP_OK : note_writes(&freezer, node, status);
  }
  for (size_t i = 0; code == TFP_OK && i < compilation->nodes.count; i++) {
    tfp_node *node = compilation->nodes.items[i];
    code = node->removed ? TFP_OK : replace_read(&freezer, node, status);
  }
  for (size_t i = 0; code == TFP_OK && i < compilation->values.count; i++) {
    code = freezer.any_may_be_written
               ? TFP_OK
               : rely_on_shape(&freezer, compilation->values.items[i], status);
  }
  map_free(&freezer.uses);
  return code;
}
