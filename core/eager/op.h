/* An op that a client is putting together. One thread at a time. */
#ifndef CORE_EAGER_OP_H
#define CORE_EAGER_OP_H

#include "eager/context.h"
#include "eager/recipe.h"

struct op {
  struct context *context;
  const struct op_def *def; /* NULL for a function */
  char *function_name;
  struct text recipe;
  /* It has run, and the recipe still lists the inputs that it used up. */
  bool has_run;
  ARRAY_OF(tfp_handle *) inputs;

  struct text device;     /* as the client wrote it; empty for no wish */
  struct target wish;     /* what that matched, if anything */
  struct target last_ran; /* since the device was last set */
  /* The core made it, so it may run elsewhere and copy its inputs, like a function's node. */
  bool is_flexible;
  tfp_cancellation *cancellation;
  /* From a setter that has no status to report it in. */
  tfp_status failure;
};

/* For an op or a function of the context. NOT_FOUND. */
tfp_code op_create(struct context *context, const char *name, struct op **created,
                   tfp_status *status);
/* Makes it a new op of the same context. After a failure it is as it was. */
tfp_code op_reset(struct op *op, const char *name, tfp_status *status);
/* It may outlive its context for this. Accepts NULL. */
void op_destroy(struct op *op);
/* For one that op_destroy kept as a spare. Accepts NULL. */
void op_free(struct op *op);

static inline const char *op_name(const struct op *op) {
  return op->def != NULL ? op->def->name : op->function_name;
}

/* The recipe, to read or to add to. */
static inline struct text *op_recipe(struct op *op) {
  if (op->has_run) {
    recipe_drop_inputs(&op->recipe);
    op->has_run = false;
  }
  return &op->recipe;
}

/* INVALID_ARGUMENT if it is no device name. A device that does not exist fails only the run. */
tfp_code op_set_device(struct op *op, const char *name, tfp_status *status);
/* Looks again for a device that was not there when it was named. With `must_exist`,
 * INVALID_ARGUMENT if it still is not. */
tfp_code op_look_up_wish(struct op *op, bool must_exist, tfp_status *status);
/* For an op of the core's own: makes it flexible, and wish for the target if there is one. */
tfp_code op_prefer(struct op *op, struct target target, tfp_status *status);
tfp_code op_add_inputs(struct op *op, tfp_handle *const *inputs, int32_t count, bool as_list,
                       tfp_status *status);

static inline tfp_code op_add_input(struct op *op, tfp_handle *input, tfp_status *status) {
  size_t count = op->inputs.count;
  if (input == NULL || op->has_run || count >= op->inputs.capacity || count >= MAX_NODE_PORTS ||
      !recipe_try_add_input(&op->recipe, input->dtype)) {
    return op_add_inputs(op, (tfp_handle *[]){input}, 1, false, status);
  }
  op->inputs.items[count] = handle_ref(input);
  op->inputs.count = count + 1;
  return TFP_OK;
}

static inline void op_drop_inputs(struct op *op) {
  size_t count = op->inputs.count;
  op->inputs.count = 0;
  op->has_run = true;
  for (size_t i = 0; i < count; i++) {
    handle_unref(op->inputs.items[i]);
  }
}

/* What an op's recipe says so far. Zero, then op_summary_free whatever the outcome. */
struct op_summary {
  const struct op_def *def; /* a function's signature too */
  tfp_attrs attrs;
  struct arena arena;
  struct edition *edition;
};
tfp_code op_summarize(const struct op *op, struct op_summary *summary, tfp_status *status);
void op_summary_free(struct op_summary *summary);

#endif
