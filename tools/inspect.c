/* tfplug inspect */
#include "command.h"
#include "display.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LINE_WIDTH = 80 };

static void print_tensors(const char *side, const tfp_signature_tensor *const *tensors) {
  for (; *tensors != NULL; tensors++) {
    const tfp_signature_tensor *tensor = *tensors;
    print_tamed(stdout, "  %-6s  %s: ", side, tensor->name);
    print_type_and_shape(tensor->dtype, tensor->rank, tensor->dims);
    print_tamed(stdout, "  (%s)\n",
                tensor->graph_name[0] != '\0' ? tensor->graph_name : "sparse or composite");
  }
}

static void print_signatures(const tfp_signature *const *signatures) {
  if (*signatures == NULL) {
    printf("\nno signatures\n");
  }
  for (; *signatures != NULL; signatures++) {
    print_tamed(stdout, "\nsignature %s\n", (*signatures)->name);
    print_tensors("input", (*signatures)->inputs);
    print_tensors("output", (*signatures)->outputs);
  }
}

enum purpose { FOR_RUNNING, FOR_LOADING, FOR_NEITHER };

static enum purpose purpose_of(const tfp_model_op *op) {
  if ((op->needed & TFP_NEEDED_TO_RUN) != 0) {
    return FOR_RUNNING;
  }
  return (op->needed & TFP_NEEDED_TO_LOAD) != 0 ? FOR_LOADING : FOR_NEITHER;
}

static void print_ops(const tfp_model_op *const *ops, enum purpose purpose, const char *heading) {
  int column = 0;
  for (; *ops != NULL; ops++) {
    const tfp_model_op *op = *ops;
    if (purpose_of(op) != purpose) {
      continue;
    }
    char notes[48];
    int width = (int)strlen(op->name) + snprintf(notes, sizeof notes, " (%" PRId64 "%s)", op->count,
                                                 op->missing[0] != '\0' ? ", missing" : "");
    if (column == 0) {
      printf("\n%s\n", heading);
      column = printf("  ");
    } else if (column + width + 2 >= LINE_WIDTH) {
      puts(",");
      column = printf("  ");
    } else {
      column += printf(", ");
    }
    column += print_tamed(stdout, "%s%s", op->name, notes);
  }
  fputs(column > 0 ? "\n" : "", stdout);
}

static void print_verdict(const tfp_model_op *const *ops) {
  int missing = 0;
  for (; *ops != NULL; ops++) {
    if ((*ops)->needed != 0 && (*ops)->missing[0] != '\0') {
      fputs(missing++ == 0 ? "\nmissing ops that the model needs\n" : "", stdout);
      print_tamed(stdout, "  %s: %s\n", (*ops)->name, (*ops)->missing);
    }
  }
  if (missing == 0) {
    printf("\nAll the ops that the model needs are available.\n");
  }
}

static bool inspect(const struct arguments *arguments, TF_Status *status) {
  const tfp_model_options options = model_options(arguments);
  tfp_model *model = tfp_model_inspect(arguments->model, &options, status);
  const tfp_model_op *const *ops = model != NULL ? tfp_model_ops(model, status) : NULL;
  if (ops != NULL) {
    const char *tags = tfp_model_tags(model);
    print_tamed(stdout, "%s%s\n", tags[0] != '\0' ? "tags " : "no tags", tags);
    print_signatures(tfp_model_signatures(model));
    print_ops(ops, FOR_RUNNING, "ops that the signatures use");
    print_ops(ops, FOR_LOADING, "further ops that loading uses");
    print_ops(ops, FOR_NEITHER, "ops that are not needed: for saving or training, or never called");
    print_verdict(ops);
  }
  tfp_model_close(model);
  return ops != NULL;
}

const struct command inspect_command = {
    .name = "inspect",
    .takes_model = true,
    .options = OPTION_TAGS | OPTION_CHECKSUMS,
    .summary = "List a model's signatures and ops, and say which ops are missing",
    .run = inspect,
};
