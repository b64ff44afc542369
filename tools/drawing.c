#include "drawing.h"

#include <stdio.h>
#include <string.h>

const char *step_title(const tfp_step *step) {
  if (step->kind == TFP_STEP_INPUT || step->kind == TFP_STEP_OUTPUT) {
    return step->kind == TFP_STEP_INPUT ? "input" : "output";
  }
  return step->kernel[0] != '\0' ? step->kernel : step->op;
}

/* Within a quoted label, where Graphviz acts on backslashes and on HTML's entities. */
static void print_escaped(const char *text) {
  for (; *text != '\0'; text++) {
    if (*text == '"' || *text == '\\') {
      printf("\\%c", *text);
    } else if (*text == '&') {
      printf("&amp;");
    } else {
      putchar((unsigned char)*text < ' ' ? ' ' : *text);
    }
  }
}

static void print_line(const char *prefix, const char *text) {
  if (text[0] != '\0') {
    printf("\\n%s", prefix);
    print_escaped(text);
  }
}

static const char *style_of(const tfp_step *step) {
  static const char *const styles[] = {
      [TFP_STEP_INPUT] = ", shape=ellipse",
      [TFP_STEP_OUTPUT] = ", shape=ellipse",
      [TFP_STEP_KERNEL] = "",
      [TFP_STEP_COPY] = ", style=dashed",
      [TFP_STEP_CONTROL] = ", peripheries=2",
      [TFP_STEP_FAILURE] = ", style=filled, fillcolor=pink",
  };
  if (step->fallback[0] != '\0') {
    return ", style=filled, fillcolor=orange";
  }
  return step->fused[0] != NULL ? ", style=filled, fillcolor=lightblue" : styles[step->kind];
}

static void draw_step(const tfp_step *step, int32_t index) {
  enum { OPS_PER_LINE = 5 };
  printf("  s%d [label=\"%d: ", index, index);
  print_escaped(step_title(step));
  print_line("", step->name);
  print_line("on ", step->device);
  print_line("from ", step->plugin);
  for (size_t i = 0; step->fused[i] != NULL; i++) {
    printf("%s", i == 0 ? "\\nfused: " : i % OPS_PER_LINE == 0 ? ",\\n" : ", ");
    print_escaped(step->fused[i]);
  }
  print_line("fallback: ", step->fallback);
  print_line("fails: ", step->failure);
  print_line("", step->outputs);
  printf("\"%s];\n", style_of(step));
}

static bool is_in(const tfp_step *step, int32_t parent, const char *region) {
  return step != NULL && step->parent == parent && strcmp(step->region, region) == 0;
}

/* Draws the region that starts at `index`, and returns the place after it. */
static int32_t draw_region(const tfp_step *const *steps, int32_t index) {
  const tfp_step *first = steps[index];
  while (is_in(steps[index], first->parent, first->region)) {
    int32_t own = index++;
    draw_step(steps[own], own);
    while (steps[index] != NULL && steps[index]->parent == own) {
      printf("  subgraph cluster_%d {\n  label=\"%s of %d\";\n", index, steps[index]->region, own);
      index = draw_region(steps, index);
      printf("  }\n");
    }
  }
  return index;
}

void draw_plan(const tfp_step *const *steps) {
  printf("digraph plan {\n  node [shape=box, fontname=\"sans-serif\", fontsize=10];\n");
  if (steps[0] != NULL) {
    draw_region(steps, 0);
  }
  for (int32_t i = 0; steps[i] != NULL; i++) {
    for (int32_t k = 0; k < steps[i]->source_count; k++) {
      int32_t source = steps[i]->sources[k];
      printf("  s%d -> s%d%s;\n", source, i, source == steps[i]->parent ? " [style=dotted]" : "");
    }
  }
  printf("}\n");
}
