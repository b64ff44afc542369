#include "eager/op.h"

#include "eager/spares.h"
#include "eager/thread.h"
#include "eager/token.h"

#include <stdlib.h>

enum { LARGEST_SPARE_RECIPE = 4096, MOST_SPARE_INPUTS = 512 };

void op_free(struct op *op) {
  if (op != NULL) {
    text_free(&op->recipe);
    text_free(&op->device);
    free(op->inputs.items);
    free(op);
  }
}

static void drop_extras(struct op *op) {
  free(op->function_name);
  token_unref(op->cancellation);
  status_clear(&op->failure);
  op->function_name = NULL;
  op->cancellation = NULL;
}

/* Keeps the memory that the next op can use. */
static inline void clear(struct op *op) {
  op_drop_inputs(op);
  op->has_run = op->is_flexible = false;
  op->device.size = 0;
  op->wish = op->last_ran = (struct target){0};
  if (op->function_name != NULL || op->cancellation != NULL || op->failure.code != TFP_OK) {
    drop_extras(op);
  }
}

void op_destroy(struct op *op) {
  if (op == NULL) {
    return;
  }
  clear(op);
  struct spares *spares = spares_to_fill();
  if (spares != NULL && spares->op == NULL && op->recipe.capacity <= LARGEST_SPARE_RECIPE &&
      op->inputs.capacity <= MOST_SPARE_INPUTS) {
    spares->op = op;
  } else {
    op_free(op);
  }
}

/* What a name stands for: an op's definition, or else a function, whose name it copies. */
struct subject {
  const struct op_def *def;
  char *function_name;
};

static inline tfp_code find_subject(struct context *context, const char *name,
                                    struct subject *subject, tfp_status *status) {
  struct eager_thread *thread = thread_of(context);
  if (thread == NULL) {
    return status_no_memory(status);
  }
  TRY(thread_find_op(thread, name, &subject->def, status));
  subject->function_name = subject->def == NULL ? strdup(name) : NULL;
  return subject->def == NULL && subject->function_name == NULL ? status_no_memory(status) : TFP_OK;
}

static inline void start(struct op *op, struct subject subject) {
  op->def = subject.def;
  op->function_name = subject.function_name;
  recipe_start(&op->recipe, subject.def, subject.function_name);
}

tfp_code op_reset(struct op *op, const char *name, tfp_status *status) {
  struct subject subject = {0};
  TRY(find_subject(op->context, name, &subject, status));
  clear(op);
  start(op, subject);
  return TFP_OK;
}

tfp_code op_create(struct context *context, const char *name, struct op **created,
                   tfp_status *status) {
  struct subject subject = {0};
  TRY(find_subject(context, name, &subject, status));
  struct spares *spares = own_spares();
  struct op *op = spares->op;
  spares->op = NULL;
  op = op != NULL ? op : calloc(1, sizeof *op);
  if (op == NULL) {
    free(subject.function_name);
    return status_no_memory(status);
  }
  op->context = context;
  start(op, subject);
  *created = op;
  return TFP_OK;
}

tfp_code op_set_device(struct op *op, const char *name, tfp_status *status) {
  struct target wish = {0};
  TRY(name[0] == '\0' ? TFP_OK : context_find_target(op->context, name, &wish, status));
  op->wish = wish;
  op->last_ran = (struct target){0};
  if (name == op->device.data) {
    /* It came from TFE_OpGetDevice, perhaps before a reset. */
    op->device.size = strlen(name);
  } else {
    op->device.size = 0;
    text_append(&op->device, name, strlen(name));
  }
  if (op->device.failed) {
    text_free(&op->device);
    return status_no_memory(status);
  }
  return TFP_OK;
}

tfp_code op_look_up_wish(struct op *op, bool must_exist, tfp_status *status) {
  if (op->device.size == 0 || op->wish.device != NULL || op->wish.wrapper != NULL) {
    return TFP_OK;
  }
  return must_exist ? context_need_target(op->context, op->device.data, &op->wish, status)
                    : context_find_target(op->context, op->device.data, &op->wish, status);
}

tfp_code op_prefer(struct op *op, struct target target, tfp_status *status) {
  op->is_flexible = true;
  if (target.device == NULL && target.wrapper == NULL) {
    return TFP_OK;
  }
  op->wish = target;
  text_append(&op->device, target_name(target), strlen(target_name(target)));
  if (op->device.failed) {
    text_free(&op->device);
    return status_no_memory(status);
  }
  return TFP_OK;
}

tfp_code op_add_inputs(struct op *op, tfp_handle *const *inputs, int32_t count, bool as_list,
                       tfp_status *status) {
  if (count < 0 || (size_t)count > MAX_NODE_PORTS - op->inputs.count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%s cannot take %d more inputs", op_name(op), count);
  }
  for (int32_t i = 0; i < count; i++) {
    if (inputs[i] == NULL) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "an input of %s is NULL; did making it fail?",
                  op_name(op));
    }
  }
  size_t needed = op->inputs.count + (size_t)count;
  if (needed > op->inputs.capacity &&
      !array_reserve(&op->inputs.items, &op->inputs.capacity, needed, sizeof *op->inputs.items)) {
    return status_no_memory(status);
  }
  struct text *recipe = op_recipe(op);
  if (as_list) {
    recipe_add_list(recipe, count);
  }
  for (int32_t i = 0; i < count; i++) {
    recipe_add_input(recipe, inputs[i]->dtype);
    op->inputs.items[op->inputs.count++] = handle_ref(inputs[i]);
  }
  return TFP_OK;
}

tfp_code op_summarize(const struct op *op, struct op_summary *summary, tfp_status *status) {
  summary->attrs.arena = &summary->arena;
  summary->def = op->def;
  if (op->recipe.failed) {
    return status_no_memory(status);
  }
  if (op->def == NULL) {
    struct function *function = NULL;
    TRY(functions_edition(&op->context->functions, &summary->edition, status));
    TRY(edition_find(summary->edition, bytes_of(op->function_name), &function, status));
    TRY(function_signature(function, &summary->def, status));
  }
  /* A copy, so that the summary can be added to this very op. */
  tfp_bytes recipe = {arena_copy(&summary->arena, op->recipe.data, op->recipe.size),
                      op->recipe.size};
  struct port_types inputs;
  return recipe.data == NULL
             ? status_no_memory(status)
             : recipe_read(recipe, summary->def, false, &summary->attrs, &inputs, status);
}

void op_summary_free(struct op_summary *summary) {
  attrs_free(&summary->attrs);
  arena_free(&summary->arena);
  edition_unref(summary->edition);
}
