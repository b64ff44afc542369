/* tfp_model_explain: a signature's plan as a flat list. */
#include "api/list.h"
#include "api/model.h"
#include "api/steps.h"
#include "exec/plan.h"

#include <stdlib.h>

struct step_list {
  struct arena arena;
  const struct device_set *devices;
  ARRAY_OF(tfp_step *) steps;
};

/* A program, and where it stands in the list. */
struct scope {
  const struct program *program;
  int32_t parent;
  const char *region;
  int32_t *makers; /* for each slot, the step that fills it */
};

/* `view` is NULL if memory ran out. */
static bool append(struct step_list *listing, const struct scope *scope, tfp_step *view,
                   const struct operand *inputs, int32_t input_count) {
  int32_t *sources = arena_zeroed(&listing->arena, (size_t)input_count, sizeof *sources);
  if (view == NULL || sources == NULL) {
    return false;
  }
  for (int32_t i = 0; i < input_count; i++) {
    if (inputs[i].constant == NULL) {
      sources[view->source_count++] = scope->makers[inputs[i].slot];
    }
  }
  view->sources = sources;
  view->parent = scope->parent;
  view->region = scope->region;
  return ARRAY_PUSH(&listing->steps, view);
}

static bool open_scope(struct step_list *listing, struct scope *scope) {
  const struct program *program = scope->program;
  scope->makers = arena_zeroed(&listing->arena, (size_t)program->slot_count, sizeof(int32_t));
  for (int32_t i = 0; scope->makers != NULL && i < program->arg_count; i++) {
    /* The signature's inputs start the list. */
    scope->makers[i] = scope->parent < 0 ? i : scope->parent;
  }
  return scope->makers != NULL && scope->region != NULL;
}

static const char *region_name(const struct step *step, int32_t region, struct arena *arena) {
  if (step->kind == STEP_WHILE) {
    return region == LOOP_BODY ? "body" : "condition";
  }
  if (step->kind == STEP_IF) {
    return region == 0 ? "then" : "else";
  }
  struct text text = {0};
  text_format(&text, "case %d", region);
  return text_keep(&text, arena);
}

static bool list_steps(struct step_list *listing, const struct scope *scope) {
  const struct program *program = scope->program;
  for (int32_t index = 0; index < program->step_count; index++) {
    const struct step *step = &program->steps[index];
    int32_t place = (int32_t)listing->steps.count;
    struct text outputs = {0};
    for (int32_t i = 0; i < step->use.output_count; i++) {
      scope->makers[step->first_output + i] = place;
      api_step_add_output(&outputs, &program->slots[step->first_output + i].shape.view);
    }
    tfp_step *view = api_step_describe(step, listing->devices, &outputs, &listing->arena);
    if (!append(listing, scope, view, step->inputs, step->use.input_count)) {
      return false;
    }
    for (int32_t r = 0; step->kind != STEP_FAILURE && r < step->region_count; r++) {
      struct scope inner = {step->regions[r], place, region_name(step, r, &listing->arena)};
      if (!open_scope(listing, &inner) || !list_steps(listing, &inner)) {
        return false;
      }
    }
  }
  return true;
}

static bool list_end(struct step_list *listing, const struct scope *scope, tfp_step_kind kind,
                     const tfp_signature_tensor *tensor, const struct operand *value) {
  tfp_step *view = api_step_new(kind, tensor->name, &listing->arena);
  if (!append(listing, scope, view, value, kind == TFP_STEP_OUTPUT)) {
    return false;
  }
  const struct tensor *shape = value->constant != NULL ? &value->constant->tensor
                                                       : &scope->program->slots[value->slot].shape;
  struct text outputs = {0};
  api_step_add_output(&outputs, &shape->view);
  view->outputs = text_keep(&outputs, &listing->arena);
  return view->outputs != NULL;
}

static bool list_plan(struct step_list *listing, const tfp_signature *signature,
                      const struct program *program) {
  struct scope scope = {program, -1, ""};
  bool ok = open_scope(listing, &scope);
  for (int32_t i = 0; ok && i < signature->input_count; i++) {
    ok = list_end(listing, &scope, TFP_STEP_INPUT, signature->inputs[i], &(struct operand){i});
  }
  ok = ok && list_steps(listing, &scope);
  /* There are fewer if a constant one cannot be computed. */
  for (int32_t i = 0; ok && i < program->result_count; i++) {
    ok = list_end(listing, &scope, TFP_STEP_OUTPUT, signature->outputs[i], &program->results[i]);
  }
  return ok;
}

const tfp_step *const *tfp_model_explain(tfp_model *model, const char *signature,
                                         TF_Status *status) {
  const tfp_signature *found = tfp_model_signature(model, signature, status);
  struct plan *plan = NULL;
  if (found == NULL || model_plan(model, found, &plan, api_status(status)) != TFP_OK) {
    return NULL;
  }
  struct step_list listing = {.devices = session_devices(model->session)};
  bool is_whole = list_plan(&listing, found, plan->program);
  plan_unref(plan);
  const void *list = api_list_adopt(is_whole, &listing.arena, listing.steps.items,
                                    listing.steps.count, api_status(status));
  free(listing.steps.items);
  return list;
}
