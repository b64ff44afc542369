#include "foreign/kernel.h"

#include "base/text.h"
#include "foreign/tables.h"
#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

static bool meets(const tfp_attrs *attrs, const struct type_constraint *constraint) {
  const tfp_attr *attr = attrs_find(attrs, constraint->attr);
  bool met = attr != NULL && attr->kind == TFP_ATTR_TYPE;
  for (int32_t i = 0; met && i < attr->count; i++) {
    met = (uint64_t)attr->ints[i] < 64 && (constraint->types & TFP_TYPE_BIT(attr->ints[i])) != 0;
  }
  return met;
}

static int32_t fits(const tfp_attrs *attrs, const void *data) {
  const TF_KernelBuilder *kernel = data;
  for (size_t i = 0; i < kernel->constraints.count; i++) {
    if (!meets(attrs, &kernel->constraints.items[i])) {
      return false;
    }
  }
  const tfp_attr *label = attrs_find(attrs, "_kernel");
  bool has_label = label != NULL && label->kind == TFP_ATTR_STRING && label->count == 1;
  return strcmp(has_label ? label->strings[0].data : "",
                kernel->label != NULL ? kernel->label : "") == 0;
}

/* NULL if memory ran out. */
static const char *spell_port(struct port port, struct arena *arena) {
  struct text text = {0};
  text_format(&text, "%s", port.node->name);
  if (port.index != 0) {
    text_format(&text, ":%d", port.index);
  }
  const char *spelled = text.failed ? NULL : arena_string(arena, text.data, text.size);
  text_free(&text);
  return spelled;
}

static tfp_code name_inputs(struct call *call, const char **names) {
  const struct op_use *use = call->use;
  int32_t input = 0;
  for (const struct arg_def *arg = use->def->inputs; input < use->input_count; arg++) {
    for (int32_t end = input + arg_length(arg, use->attrs); input < end; input++) {
      names[input] =
          use->source == NULL ? arg->name : spell_port(use->source->inputs[input], call->memory);
      if (names[input] == NULL) {
        return status_no_memory(call->view.status);
      }
    }
  }
  return TFP_OK;
}

static tfp_code hand_over(tfp_status *failure, tfp_call *call) {
  tfp_code code = failure->code == TFP_OK ? TFP_OK : status_copy(call->status, failure);
  status_clear(failure);
  return code;
}

static tfp_code create(tfp_call *view) {
  struct call *call = call_of(view);
  const TF_KernelBuilder *kernel = view->data;
  struct foreign_node *node = arena_zeroed(call->memory, 1, sizeof *node);
  const char **inputs = arena_zeroed(call->memory, (size_t)view->input_count, sizeof *inputs);
  if (node == NULL || inputs == NULL) {
    return status_no_memory(view->status);
  }
  TRY(name_inputs(call, inputs));
  *node = (struct foreign_node){kernel, NULL, call->use->name != NULL ? call->use->name : view->op,
                                inputs, call->environment->library};
  view->state = node;
  TF_OpKernelConstruction construction = {view, node};
  node->state = kernel->create == NULL ? NULL : kernel->create(&construction);
  return hand_over(&construction.failure, view);
}

static void destroy(void *state) {
  const struct foreign_node *node = state;
  if (node->kernel->destroy != NULL) {
    node->kernel->destroy(node->state);
  }
}

void foreign_context_add_pending(TF_OpKernelContext *context, int change) {
  pthread_mutex_lock(&context->lock);
  context->pending += change;
  pthread_cond_signal(&context->settled);
  pthread_mutex_unlock(&context->lock);
}

void foreign_context_fail(TF_OpKernelContext *context, const tfp_status *status) {
  pthread_mutex_lock(&context->lock);
  if (status->code != TFP_OK && context->failure.code == TFP_OK) {
    status_copy(&context->failure, status);
  }
  pthread_mutex_unlock(&context->lock);
}

/* The kernel's own threads may need the device meanwhile. */
static void wait_until_settled(TF_OpKernelContext *context) {
  tfp_device *device = call_of(context->call)->device;
  device_leave(device);
  pthread_mutex_lock(&context->lock);
  while (context->pending > 0) {
    pthread_cond_wait(&context->settled, &context->lock);
  }
  pthread_mutex_unlock(&context->lock);
  device_enter(device);
}

static tfp_code run(tfp_call *call) {
  const struct foreign_node *node = call->state;
  const TF_KernelBuilder *kernel = node->kernel;
  TF_OpKernelContext context = {call, node, .lock = PTHREAD_MUTEX_INITIALIZER,
                                .settled = PTHREAD_COND_INITIALIZER,
                                .pending = kernel->compute == NULL};
  if (kernel->compute != NULL) {
    kernel->compute(node->state, &context);
  } else {
    kernel->compute_async(node->state, &context, (TF_AsyncOpKernelDoneCallback *)&context);
  }
  wait_until_settled(&context);
  claims_end(&context.claims, call->status);
  foreign_context_fail(&context, call->status);
  pthread_cond_destroy(&context.settled);
  pthread_mutex_destroy(&context.lock);
  TRY(hand_over(&context.failure, call));
  if (kernel->compute == NULL) {
    call_complete(call, TFP_OK);
  }
  return TFP_OK;
}

bool is_foreign_kernel(const tfp_kernel *table) {
  return table->run == run;
}

static tfp_code complete_table(TF_KernelBuilder *kernel, tfp_status *status) {
  if (kernel->ran_out_of_memory || !ARRAY_PUSH(&kernel->host_arguments, NULL)) {
    return status_no_memory(status);
  }
  tfp_kernel *table = &kernel->table;
  table->struct_size = TFP_KERNEL_SIZE;
  table->fits = fits;
  table->flags = TFP_KERNEL_SETS_OUTPUTS | TFP_KERNEL_UNFUSED |
                 (kernel->compute == NULL ? TFP_KERNEL_WAITS : 0);
  table->data = kernel;
  table->create = create;
  table->run = run;
  table->destroy = destroy;
  table->host_arguments = kernel->host_arguments.items;
  /* Other kernels know no labels, and would take the nodes that ask for this one. */
  enum { LABEL_PRIORITY = 1 << 30 };
  if (kernel->label != NULL && kernel->label[0] != '\0' && table->priority < LABEL_PRIORITY) {
    table->priority += LABEL_PRIORITY;
  }
  const char *problem = kernel->compute == NULL && kernel->compute_async == NULL
                            ? "it has no function to compute with"
                            : table_types[TABLE_KERNEL].complete(table);
  return problem == NULL ? TFP_OK : FAIL(status, TFP_INVALID_ARGUMENT, "%s", problem);
}

tfp_code foreign_kernel_register(TF_KernelBuilder *kernel, tfp_status *status) {
  if (complete_table(kernel, status) == TFP_OK &&
      foreign_register(TABLE_KERNEL, &kernel->table, status) == TFP_OK) {
    return TFP_OK;
  }
  status_add_context(status, "a kernel for op %s",
                     kernel->table.op != NULL ? kernel->table.op : "?");
  foreign_note_failure(status);
  foreign_kernel_destroy(kernel);
  return status->code;
}

void foreign_kernel_destroy(TF_KernelBuilder *kernel) {
  free(kernel->constraints.items);
  free(kernel->host_arguments.items);
  arena_free(&kernel->arena);
  free(kernel);
}
