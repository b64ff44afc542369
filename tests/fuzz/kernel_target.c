/* Every kernel of the plugins that run on the CPU. An input is a GraphDef of an op or a few.
 *
 * The seeds are the recorded cases, those of seeds/kernels.txt, and for every other op a node that
 * is made up from its definition. */
#include "fuzz/kernel_target.h"

#include "base/map.h"
#include "conform/sample.h"
#include "fuzz/lines.h"
#include "fuzz/mutate.h"
#include "fuzz/running.h"
#include "fuzz/sketch.h"
#include "graph/fields.h"
#include "loader/registry.h"

enum { ATTEMPTS = 1000 };

/* With constants, kernels pack them and have memory of their own for each result, so the sanitizer
 * sees more. With feeds they are planned, fused, and work in place. */
static bool run(tfp_bytes input) {
  TF_Graph *graph = import_graph(input);
  if (graph == NULL) {
    return false;
  }
  bool has_run = run_graph(graph, FEED_PLACEHOLDERS, 1);
  has_run &= run_graph(graph, FEED_CONSTANTS_TOO, input.size % 16 == 0 ? 3 : 1);
  /* Also after a failed run: a gradient function sees shapes that no kernel has accepted. */
  if (input.size % 4 == 1 && add_gradients(graph, "Const", input.size % 8 == 1)) {
    run_graph(graph, FEED_PLACEHOLDERS, 1);
  }
  TF_DeleteGraph(graph);
  return has_run;
}

static bool note_if_it_runs(tfp_bytes graph, struct map *covered) {
  if (!fuzz_run(&kernel_target, graph)) {
    return false;
  }
  struct wire wire = wire_open(graph);
  for (tfp_bytes node; wire_next_bytes(&wire, GRAPH_NODE, &node);) {
    tfp_bytes op = field_of(node, NODE_OP);
    EXPECT(map_put(covered, op.data, op.size, covered), "out of memory");
  }
  return true;
}

static void write_sample(const struct sample *sample, struct text *graph) {
  struct sketch sketch = {GRAPH_NODE};
  struct sketch_node *node = sketch_add(&sketch, sample->use.def->name);
  for (int32_t i = 0; i < sample->use.input_count; i++) {
    node_add_input(node, sketch_add_constant(&sketch, &sample->inputs[i]->tensor)->name);
  }
  for (int32_t i = 0; i < sample->attrs.count; i++) {
    MUST(attrs_set(&node->attrs, &sample->attrs.items[i]->view, check_status()), "copying");
  }
  sketch_write(&sketch, graph);
  sketch_free(&sketch);
}

static bool add_sample(struct seeds *seeds, const struct sample_request *request,
                       struct random *random, struct map *covered) {
  struct sample sample;
  tfp_status refusal = {0};
  bool is_drawn = sample_draw(&sample, request, random, &refusal);
  if (is_drawn) {
    struct text graph = {0};
    write_sample(&sample, &graph);
    seeds_take(seeds, &graph);
  }
  sample_free(&sample);
  status_clear(&refusal);
  bool runs = is_drawn && note_if_it_runs(seeds->inputs.items[seeds->inputs.count - 1], covered);
  seeds->inputs.count -= is_drawn && !runs;
  return runs;
}

static bool make_up_node(struct seeds *seeds, const char *op, const tfp_kernel *kernel,
                         struct map *covered) {
  struct sample_request request = {.kernel = kernel, .size = SAMPLE_SMALL, .takes_any_size = true};
  MUST(op_def_find(op, &request.def, check_status()), "finding an op");
  const struct attr_def *typed = sample_type_attr(request.def, kernel);
  struct random random = {sample_seed(op)};
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    bool tries_float = typed != NULL && attr_allows_type(typed, TFP_FLOAT) && attempt % 2 == 0;
    request.type_attr = tries_float ? typed->name : NULL;
    request.dtype = tries_float ? TFP_FLOAT : TFP_NO_TYPE;
    if (add_sample(seeds, &request, &random, covered)) {
      return true;
    }
  }
  return false;
}

/* NULL for an op without one, or that only a fusion pattern may create. */
static const tfp_kernel *kernel_of(const tfp_op *op) {
  const tfp_kernel *const *kernels = NULL;
  size_t count = 0;
  MUST(registry_kernels(op->name, &kernels, &count, check_status()), "listing kernels");
  return count == 0 || (op->name[0] == '_' && (op->flags & TFP_OP_PUBLIC) == 0) ? NULL : kernels[0];
}

size_t add_kernel_seeds(struct seeds *seeds, struct text *missed) {
  seeds_add_recorded(seeds, "*");
  seeds_add_lines(seeds, "tests/fuzz/seeds/kernels.txt");
  struct map covered = {0};
  for (size_t i = 0; i < seeds->inputs.count; i++) {
    note_if_it_runs(seeds->inputs.items[i], &covered);
  }
  const tfp_op *const *ops = NULL;
  size_t count = 0;
  size_t covered_count = 0;
  MUST(registry_ops(&ops, &count, check_status()), "listing the ops");
  for (size_t i = 0; i < count; i++) {
    const char *name = ops[i]->name;
    const tfp_kernel *kernel = kernel_of(ops[i]);
    /* A line cannot give an attribute that is a tensor. */
    if (kernel == NULL || strcmp(name, "HostConst") == 0) {
      continue;
    }
    if (map_find(&covered, name, strlen(name)) || make_up_node(seeds, name, kernel, &covered)) {
      covered_count++;
    } else {
      text_format(missed, " %s", name);
    }
  }
  map_free(&covered);
  return covered_count;
}

static void add_seeds(struct seeds *seeds) {
  struct text missed = {0};
  add_kernel_seeds(seeds, &missed);
  text_free(&missed);
}

const struct fuzz_target kernel_target = {"kernel", NULL, add_seeds, mutate_nodes, run, 6000};
