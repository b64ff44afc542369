#include "exec/plan.h"

#include "exec/analysis.h"
#include "exec/constants.h"
#include "exec/enclose.h"
#include "exec/freeze.h"
#include "exec/fusion.h"
#include "exec/inline.h"
#include "exec/locality.h"
#include "exec/lower.h"
#include "exec/placement.h"
#include "exec/rewrite.h"
#include "exec/transfers.h"
#include "tensor/object.h"
#include "tensor/variable.h"

#include <stdlib.h>

static tfp_code describe_args(tfp_graph *graph, const struct fact *args, tfp_status *status) {
  for (int32_t i = 0; i < graph->arg_count; i++) {
    TRY(tensor_describe_like(&graph->args[i]->fact.tensor, &args[i].tensor, status));
    if (args[i].has_value) {
      tfp_value *constant = NULL;
      TRY(constant_create(graph->compilation, &args[i].tensor, &constant, status));
      ir_replace(graph->args[i], constant);
    }
  }
  return TFP_OK;
}

/* Leaves the plan without a program if it turns out to need precedence that was not recorded. */
static tfp_code run_passes(tfp_graph *graph, const struct fact *args, tfp_status *status) {
  struct compilation *compilation = graph->compilation;
  TRY(describe_args(graph, args, status));
  for (size_t i = 0; i < compilation->nodes.count; i++) {
    ir_remove_if_unused(compilation->nodes.items[i]);
  }
  if (compilation->options->optimise) {
    TRY(freeze_variables(compilation, status));
  }
  TRY(enclose_conditional_nodes(compilation, status));
  TRY(place_nodes(compilation, status));
  if (!compilation->records_precedence && ir_any_kernel_waits(compilation)) {
    return TFP_OK;
  }
  TRY(analyse_graph(graph, status));
  TRY(weigh_copies(graph, status));
  TRY(refuse_fallbacks(compilation, status));
  if (compilation->options->optimise && !compilation->without_fusion) {
    TRY(fuse_graph(graph, status));
  }
  TRY(add_transfers(compilation, status));
  return lower_graph(graph, &compilation->plan->program, status);
}

/* From `subgraph` or, if that is NULL, from `body`. */
static tfp_code try_compile(const struct subgraph *subgraph, const struct function_body *body,
                            const struct fact *args, const struct plan_options *options,
                            struct plan **compiled, tfp_status *status) {
  struct plan *plan = calloc(1, sizeof *plan);
  if (plan == NULL) {
    return status_no_memory(status);
  }
  plan->references = 1;
  plan->checked_epoch = variables_epoch();
  struct environment environment = *options->environment;
  environment.library = options->library;
  struct plan_options own_options = *options;
  own_options.environment = &environment;
  struct compilation compilation = {.options = &own_options,
                                    .plan = plan,
                                    .records_precedence =
                                        options->environment->plan_resources != NULL};
  tfp_graph *graph = NULL;
  tfp_code code = subgraph != NULL ? inline_subgraph(&compilation, subgraph, &graph, status)
                                   : inline_function(&compilation, body, &graph, status);
  if (code == TFP_OK && options->optimise) {
    code = rewrite_by_plugins(&graph, &(struct boundary){subgraph, body, args}, status);
  }
  if (code == TFP_OK) {
    code = run_passes(graph, args, status);
  }
  compilation_free(&compilation);
  if (code != TFP_OK) {
    plan_unref(plan);
    return code;
  }
  *compiled = plan;
  return TFP_OK;
}

/* Only placement shows that a kernel waits. Starting over then spares all other plans the cost. */
static tfp_code compile(const struct subgraph *subgraph, const struct function_body *body,
                        const struct fact *args, const struct plan_options *options,
                        struct plan **compiled, tfp_status *status) {
  TRY(try_compile(subgraph, body, args, options, compiled, status));
  if ((*compiled)->program != NULL) {
    return TFP_OK;
  }
  plan_unref(*compiled);
  *compiled = NULL;
  struct resources resources;
  resources_init(&resources);
  struct environment environment = *options->environment;
  environment.plan_resources = &resources;
  struct plan_options waiting = *options;
  waiting.environment = &environment;
  tfp_code code = try_compile(subgraph, body, args, &waiting, compiled, status);
  resources_free(&resources);
  return code;
}

tfp_code plan_subgraph(const struct subgraph *subgraph, const struct fact *args,
                       const struct plan_options *options, struct plan **plan, tfp_status *status) {
  return compile(subgraph, NULL, args, options, plan, status);
}

tfp_code plan_function(const struct function_body *body, const struct fact *args,
                       const struct plan_options *options, struct plan **plan, tfp_status *status) {
  return compile(NULL, body, args, options, plan, status);
}

tfp_code plan_run(const struct plan *plan, const struct environment *environment,
                  struct tensor *const *args, const bool *donated, struct tensor *const *results,
                  tfp_status *status) {
  if (plan->given_strings.count == 0) {
    return program_run(plan->program, environment, args, donated, results, status);
  }
  const struct grant constants = {plan->given_strings.items, (int32_t)plan->given_strings.count,
                                  environment->grants};
  struct environment granted = *environment;
  granted.grants = &constants;
  return program_run(plan->program, &granted, args, donated, results, status);
}

struct plan *plan_ref(struct plan *plan) {
  atomic_fetch_add_explicit(&plan->references, 1, memory_order_relaxed);
  return plan;
}

void plan_unref(struct plan *plan) {
  if (plan == NULL || atomic_fetch_sub_explicit(&plan->references, 1, memory_order_acq_rel) != 1) {
    return;
  }
  program_destroy(plan->program);
  for (size_t i = 0; i < plan->guards.count; i++) {
    object_unref(plan->guards.items[i].object);
  }
  for (size_t i = 0; i < plan->attrs.count; i++) {
    attrs_free(plan->attrs.items[i]);
  }
  graph_unref(plan->rewritten);
  free(plan->guards.items);
  free(plan->attrs.items);
  free(plan->given_strings.items);
  arena_free(&plan->arena);
  free(plan);
}

bool plan_is_stale(struct plan *plan) {
  uint64_t epoch = variables_epoch();
  if (epoch == plan->checked_epoch) {
    return false;
  }
  for (size_t i = 0; i < plan->guards.count; i++) {
    const struct guard *guard = &plan->guards.items[i];
    uint64_t generation = guard->of_shape ? variable_shape_generation(guard->variable)
                                          : variable_generation(guard->variable);
    if (generation != guard->generation) {
      return true;
    }
  }
  plan->checked_epoch = epoch;
  return false;
}

tfp_code plan_new_attrs(struct plan *plan, tfp_attrs **attrs, tfp_status *status) {
  *attrs = arena_zeroed(&plan->arena, 1, sizeof **attrs);
  if (*attrs == NULL || !ARRAY_PUSH(&plan->attrs, *attrs)) {
    return status_no_memory(status);
  }
  (*attrs)->arena = &plan->arena;
  return TFP_OK;
}
