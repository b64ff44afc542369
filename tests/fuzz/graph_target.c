/* A GraphDef, binary or, if it starts with a comment, text: import, export, compile and run. */
#include "fuzz/lines.h"
#include "fuzz/mutate.h"
#include "fuzz/running.h"
#include "graph/text_format.h"

#include <stdlib.h>
#include <tensorflow/c/c_api_experimental.h>

static bool is_text(tfp_bytes input) {
  return input.size > 0 && input.data[0] == '#';
}

static void add_seeds(struct seeds *seeds) {
  seeds_add_files(seeds, "tests/fuzz/seeds/graph_*.pbtxt");
  for (size_t i = 0, count = seeds->inputs.count; i < count; i++) {
    struct text binary = {0};
    MUST(text_format_parse(&named__graph_def__descriptor, seeds->inputs.items[i], &binary,
                           check_status()),
         "reading a seed");
    seeds_take(seeds, &binary);
  }
  seeds_add_lines(seeds, "tests/fuzz/seeds/graphs.txt");
}

/* Whatever was accepted can be written, and is accepted again. */
static void write_back(TF_Graph *graph) {
  TF_Buffer *exported = TF_NewBuffer();
  TF_GraphToGraphDef(graph, exported, fuzz_status());
  if (succeeded()) {
    TF_DeleteGraph(import_graph((tfp_bytes){exported->data, exported->length}));
  }
  EXPECT(succeeded() || TF_GetCode(fuzz_status()) == TF_RESOURCE_EXHAUSTED,
         "a graph does not survive being written: %s", TF_Message(fuzz_status()));
  TF_DeleteBuffer(exported);
  free((void *)TF_GraphDebugString(graph, &(size_t){0}));
}

static void open_as_model(tfp_bytes input) {
  const char *uri = is_text(input) ? "ram://graph.pbtxt" : "ram://graph.pb";
  put_ram_file(uri, input);
  const tfp_model_options options = {sizeof options, 1};
  tfp_model *model = tfp_model_open(uri, &options, fuzz_status());
  if (succeeded()) {
    tfp_model_ops(model, fuzz_status());
    succeeded();
  }
  tfp_model_close(model);
}

/* The size chooses among the further steps, since all of them together would be slow. */
static bool run(tfp_bytes input) {
  if (is_text(input) || input.size % 8 == 0) {
    open_as_model(input);
  }
  TF_Graph *graph = is_text(input) ? NULL : import_graph(input);
  if (graph == NULL) {
    return false;
  }
  if (input.size % 8 == 1) {
    write_back(graph);
  }
  bool has_run = run_graph(graph, FEED_PLACEHOLDERS, input.size % 8 == 2 ? 3 : 1);
  if (input.size % 8 >= 6 && add_gradients(graph, "Placeholder", true)) {
    run_graph(graph, FEED_PLACEHOLDERS, 1);
  }
  TF_DeleteGraph(graph);
  return has_run;
}

static void mutate(tfp_bytes input, struct random *random, struct text *out) {
  (is_text(input) ? mutate_bytes : mutate_graph)(input, random, out);
}

const struct fuzz_target graph_target = {"graph", NULL, add_seeds, mutate, run, 1500};
