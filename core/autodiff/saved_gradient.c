#include "autodiff/saved_gradient.h"

#include "autodiff/algebra.h"
#include "autodiff/eager_builder.h"
#include "autodiff/graph_builder.h"
#include "autodiff/recording.h"
#include "autodiff/services.h"
#include "autodiff/tape.h"

#include <stdlib.h>

static const struct saved_gradient *gradient_named(struct library *library, const char *op,
                                                   const tfp_attrs *attrs) {
  const tfp_attr *key =
      strcmp(op, "IdentityN") == 0 ? attrs_find(attrs, CUSTOM_GRADIENT_ATTR) : NULL;
  return key == NULL || key->kind != TFP_ATTR_STRING || key->count != 1
             ? NULL
             : library_saved_gradient(library, key->strings[0]);
}

/* It looks from the user backwards, since what a gradient captures is mostly near. */
static struct port find_capture(const struct fragment *fragment, const struct node *user,
                                const struct saved_capture *capture) {
  bool is_here = fragment->function != NULL && strcmp(fragment->function, capture->function) == 0;
  for (int32_t id = is_here ? user->id : 0; id-- > 0;) {
    struct node *node = fragment->nodes[id];
    if (strcmp(node->name, capture->node) == 0 && capture->index >= 0 &&
        capture->index < node->output_count) {
      return (struct port){node, capture->index};
    }
  }
  return (struct port){0};
}

const struct saved_gradient *saved_gradient_find(struct replay replay,
                                                 const struct fragment *fragment,
                                                 const struct node *node, struct port **captures) {
  const struct saved_gradient *gradient = gradient_named(replay.library, node->op, &node->attrs);
  if (gradient == NULL || gradient->input_count != node->input_count) {
    return NULL;
  }
  *captures = builder_allocate(replay.builder, (size_t)gradient->capture_count, sizeof **captures);
  for (int32_t i = 0; *captures != NULL && i < gradient->capture_count; i++) {
    (*captures)[i] = find_capture(fragment, node, &gradient->captures[i]);
    if ((*captures)[i].node == NULL) {
      return NULL;
    }
  }
  return *captures == NULL ? NULL : gradient;
}

static bool uses_arg(const struct function_body *body, int32_t arg) {
  for (int32_t i = body->arg_count; i < body->node_count; i++) {
    for (int32_t j = 0; j < body->nodes[i]->input_count; j++) {
      if (body->nodes[i]->inputs[j].node->id == arg) {
        return true;
      }
    }
  }
  for (int32_t i = 0; i < body->result_count; i++) {
    if (body->results[i].node->id == arg) {
      return true;
    }
  }
  return false;
}

/* The gradients of the node's own outputs, then the captured values. */
static tfp_term **arguments_of(tfp_backward *call, const struct saved_gradient *gradient,
                               const struct function_body *body) {
  struct builder *builder = gradient_call_of(call)->builder;
  tfp_term **args = builder_allocate(builder, (size_t)call->input_count, sizeof *args);
  for (int32_t i = 0; args != NULL && i < call->input_count; i++) {
    args[i] = i < gradient->input_count ? call->gradients[i] : call->inputs[i];
    if (args[i] == NULL) {
      args[i] = uses_arg(body, i) ? algebra_zeros(builder, call->outputs[i], TFP_NO_TYPE)
                                  : call->outputs[i];
    }
  }
  return builder_failed(builder) ? NULL : args;
}

/* Leaves the body only the results that are wanted. */
static bool choose_results(tfp_backward *call, const struct saved_gradient *gradient,
                           struct function_body *body) {
  struct builder *builder = gradient_call_of(call)->builder;
  struct port *chosen = builder_allocate(builder, (size_t)body->result_count, sizeof *chosen);
  int32_t seen = 0;
  int32_t count = 0;
  for (int32_t i = 0; chosen != NULL && i < gradient->input_count; i++) {
    if (gradient->has_result[i] && call->wanted[i] != 0 && seen < body->result_count) {
      chosen[count++] = body->results[seen];
    }
    seen += gradient->has_result[i];
  }
  if (seen != body->result_count) {
    builder_fail(builder, TFP_INVALID_ARGUMENT,
                 "its saved gradient '%s' has other results than the model says", body->name);
  }
  body->results = chosen;
  body->result_count = count;
  return !builder_failed(builder);
}

static void differentiate(tfp_backward *call, struct replay replay,
                          const struct saved_gradient *gradient) {
  const struct function_body *whole = replay_instantiate(replay, gradient->function, NULL);
  if (whole == NULL) {
    return;
  }
  struct function_body body = *whole;
  tfp_term **args =
      choose_results(call, gradient, &body) ? arguments_of(call, gradient, &body) : NULL;
  tfp_term **results = args == NULL ? NULL : replay_sparing(replay, &body, args, call->input_count);
  for (int32_t i = 0; results != NULL && i < gradient->input_count; i++) {
    if (gradient->has_result[i] && call->wanted[i] != 0) {
      call->results[i] = *results++;
    }
  }
}

static tfp_code differentiate_node(tfp_backward *call) {
  struct replay replay = replay_into(graph_builder_of(gradient_call_of(call)->builder));
  differentiate(call, replay, gradient_named(replay.library, call->op, call->attrs));
  return TFP_OK;
}

const tfp_gradient *saved_gradient_table(struct library *library, const struct node *node) {
  static const tfp_gradient table = {.differentiate = differentiate_node};
  const struct saved_gradient *gradient = gradient_named(library, node->op, &node->attrs);
  return gradient != NULL && node->input_count == gradient->input_count + gradient->capture_count
             ? &table
             : NULL;
}

/* A step on tapes, which keeps the model's graph alive. */
struct taped {
  atomic_int references;
  tfp_gradient table;
  struct graph *owner;
  const struct saved_gradient *gradient;
};

static void retain(void *taped) {
  atomic_fetch_add(&((struct taped *)taped)->references, 1);
}

static void release(void *object) {
  struct taped *taped = object;
  if (atomic_fetch_sub(&taped->references, 1) == 1) {
    graph_unref(taped->owner);
    free(taped);
  }
}

static tfp_code differentiate_step(tfp_backward *call) {
  const struct taped *taped = call->data;
  struct replay replay = {gradient_call_of(call)->builder, taped->owner->library,
                          .owner = taped->owner};
  differentiate(call, replay, taped->gradient);
  return TFP_OK;
}

static void record(struct replay replay, const struct saved_gradient *gradient,
                   tfp_handle *const *inputs, tfp_handle **outputs) {
  struct taped *taped = malloc(sizeof *taped);
  if (taped == NULL) {
    status_no_memory(replay.builder->status);
    return;
  }
  *taped = (struct taped){1, .owner = graph_ref(replay.owner), .gradient = gradient};
  taped->table = (tfp_gradient){
      .kept_inputs = UINT64_MAX << (gradient->input_count < 63 ? gradient->input_count : 63),
      .data = taped,
      .differentiate = differentiate_step};
  struct tape_step step = {.op = "a tf.custom_gradient function",
                           .gradient = &taped->table,
                           .owner = {taped, retain, release},
                           .inputs = inputs,
                           .input_count = gradient->input_count + gradient->capture_count,
                           .output_count = gradient->input_count};
  recording_add(&step, outputs);
  release(taped);
}

static tfp_term **run_and_record(struct replay replay, const struct saved_gradient *gradient,
                                 tfp_term *const *inputs) {
  struct builder *builder = replay.builder;
  int32_t count = gradient->input_count + gradient->capture_count;
  tfp_handle **handles = builder_allocate(builder, 2 * (size_t)count, sizeof *handles);
  if (handles == NULL || eager_handles(builder, inputs, count, handles) != TFP_OK) {
    return NULL;
  }
  tfp_handle **outputs = handles + count;
  for (int32_t i = 0; i < gradient->input_count; i++) {
    outputs[i] = handle_ref(handles[i]);
  }
  if (recording_wants(handles, count)) {
    record(replay, gradient, handles, outputs);
  }
  tfp_term **terms = eager_terms(builder, outputs, gradient->input_count);
  handles_unref(handles, 2 * count);
  return terms;
}

tfp_term **saved_gradient_replay(struct replay replay, const struct saved_gradient *gradient,
                                 const struct node *node, tfp_term *const *inputs) {
  if (replay_runs_at_once(replay)) {
    return run_and_record(replay, gradient, inputs);
  }
  const tfp_attr *key = attrs_find(&node->attrs, CUSTOM_GRADIENT_ATTR);
  const tfp_term_request request = {.op = node->op,
                                    .inputs = inputs,
                                    .input_count = gradient->input_count + gradient->capture_count,
                                    .attrs = &key,
                                    .attr_count = 1};
  return builder_add(replay.builder, &request, NULL);
}
