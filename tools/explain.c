/* tfplug explain */
#include "call.h"
#include "display.h"
#include "drawing.h"

#include <stdio.h>
#include <string.h>

enum { KERNEL_WIDTH = 34, DETAIL_COLUMN = 29 };

static int depth_of(const tfp_step *const *steps, const tfp_step *step) {
  int depth = 0;
  for (; step->parent >= 0; step = steps[step->parent]) {
    depth++;
  }
  return depth;
}

/* A region's steps are together, but for those of the regions inside it. */
static bool starts_region(const tfp_step *const *steps, int32_t index) {
  int32_t parent = steps[index]->parent;
  if (parent < 0) {
    return false;
  }
  int32_t before = index - 1;
  while (before != parent && steps[before]->parent != parent) {
    before = steps[before]->parent;
  }
  return before == parent || strcmp(steps[before]->region, steps[index]->region) != 0;
}

static void print_detail(int indent, const char *label, const char *text) {
  if (text[0] != '\0') {
    print_tamed(stdout, "%*s%s: %s\n", DETAIL_COLUMN + indent, "", label, text);
  }
}

static void print_step(const tfp_step *const *steps, int32_t index) {
  const tfp_step *step = steps[index];
  int indent = 2 * depth_of(steps, step);
  if (starts_region(steps, index)) {
    printf("%*s%s of %d:\n", DETAIL_COLUMN - 4 + indent, "", step->region, step->parent);
  }
  print_tamed(stdout, "%4d  %-8s %-11s %*s%-*s %s", index, step->device, step->plugin, indent, "",
              indent < KERNEL_WIDTH ? KERNEL_WIDTH - indent : 0, step_title(step), step->name);
  for (int32_t i = 0; i < step->source_count; i++) {
    printf("%s%d", i == 0 ? " <- " : ",", step->sources[i]);
  }
  printf("%s%s\n", step->outputs[0] != '\0' ? "  " : "", step->outputs);
  if (step->fused[0] != NULL) {
    print_tamed(stdout, "%*sfused: %s", DETAIL_COLUMN + indent, "", step->fused[0]);
    for (size_t i = 1; step->fused[i] != NULL; i++) {
      print_tamed(stdout, ", %s", step->fused[i]);
    }
    putchar('\n');
  }
  print_detail(indent, "fallback", step->fallback);
  print_detail(indent, "fails", step->failure);
}

static void print_plan(const tfp_step *const *steps) {
  int work = 0;
  int fused_steps = 0;
  int fused_ops = 0;
  int copies = 0;
  int fallbacks = 0;
  printf("%4s  %-8s %-11s %-*s %s\n", "step", "device", "plugin", KERNEL_WIDTH, "kernel",
         "node <- sources  outputs");
  for (int32_t i = 0; steps[i] != NULL; i++) {
    const tfp_step *step = steps[i];
    print_step(steps, i);
    work += step->kind != TFP_STEP_INPUT && step->kind != TFP_STEP_OUTPUT;
    copies += step->kind == TFP_STEP_COPY;
    fallbacks += step->fallback[0] != '\0';
    fused_steps += step->fused[0] != NULL;
    for (size_t k = 0; step->fused[k] != NULL; k++) {
      fused_ops++;
    }
  }
  printf("\nsteps: %d\nfused: %d, from %d ops\ncopies between memories: %d\nfallbacks: %d\n", work,
         fused_steps, fused_ops, copies, fallbacks);
}

static bool explain(const struct arguments *arguments, TF_Status *status) {
  struct call call = {0};
  const tfp_step *const *steps = call_open(&call, arguments, status)
                                     ? tfp_model_explain(call.model, call.signature->name, status)
                                     : NULL;
  bool ok = steps != NULL;
  if (ok) {
    (arguments->dot ? draw_plan : print_plan)(steps);
  }
  tfp_list_free(steps);
  call_free(&call);
  return ok;
}

const struct command explain_command = {
    .name = "explain",
    .takes_model = true,
    .options = OPTION_SIGNATURE | OPTION_TAGS | OPTION_CHECKSUMS | OPTION_DEVICE |
               OPTION_SPLIT_BATCH | OPTION_DOT,
    .summary = "Show the steps that a model is compiled to, and where each runs",
    .run = explain,
};
