/* Formats that an op parses: the input goes to each recorded case of such an op. */
#include "fuzz/mutate.h"
#include "fuzz/running.h"
#include "tensor/string.h"

struct parser {
  TF_Session *session;
  TF_Output input;
  TF_Tensor *batch;
  TF_Output output;
};

struct format {
  const char *family;
  const char *op_ending;
  ARRAY_OF(struct parser) parsers;
  struct seeds seeds;
};

static struct format examples = {"records", "Example"};
static struct format sounds = {"signal", "DecodeWav"};

static void add_parser(struct format *format, TF_Graph *graph, TF_Operation *node) {
  struct parser parser = {open_session(graph, 1, 0), TF_OperationInput((TF_Input){node, 0}),
                          .output = {node, 0}};
  TF_SessionRun(parser.session, NULL, NULL, NULL, 0, &parser.input, &parser.batch, 1, NULL, 0, NULL,
                fuzz_status());
  EXPECT(succeeded() && ARRAY_PUSH(&format->parsers, parser), "a recorded case does not run");
  seeds_add(&format->seeds, string_view(TF_TensorData(parser.batch)));
}

static void prepare(struct format *format) {
  if (format->parsers.count > 0) {
    return;
  }
  struct seeds graphs = {0};
  seeds_add_recorded(&graphs, format->family);
  for (size_t i = 0; i < graphs.inputs.count; i++) {
    TF_Graph *graph = import_graph(graphs.inputs.items[i]);
    size_t place = 0;
    for (TF_Operation *node; graph != NULL && (node = TF_GraphNextOperation(graph, &place));) {
      if (strstr(TF_OperationOpType(node), format->op_ending) != NULL) {
        add_parser(format, graph, node);
      }
    }
    TF_DeleteGraph(graph);
  }
  seeds_free(&graphs);
  EXPECT(format->parsers.count > 0, "no recorded case has %s", format->op_ending);
}

static void add_seeds(struct format *format, struct seeds *seeds) {
  prepare(format);
  for (size_t i = 0; i < format->seeds.inputs.count; i++) {
    seeds_add(seeds, format->seeds.inputs.items[i]);
  }
}

static bool parse(struct format *format, tfp_bytes input) {
  prepare(format);
  bool is_accepted = false;
  for (size_t i = 0; i < format->parsers.count; i++) {
    struct parser *parser = &format->parsers.items[i];
    TF_StringAssignView(TF_TensorData(parser->batch), input.data, input.size);
    TF_Tensor *result = NULL;
    TF_SessionRun(parser->session, NULL, &parser->input, &parser->batch, 1, &parser->output,
                  &result, 1, NULL, 0, NULL, fuzz_status());
    is_accepted = succeeded() || is_accepted;
    TF_DeleteTensor(result);
  }
  return is_accepted;
}

static void add_examples(struct seeds *seeds) {
  add_seeds(&examples, seeds);
}

static bool parse_example(tfp_bytes input) {
  return parse(&examples, input);
}

static void add_sounds(struct seeds *seeds) {
  add_seeds(&sounds, seeds);
}

static bool parse_sound(tfp_bytes input) {
  return parse(&sounds, input);
}

const struct fuzz_target example_target = {"example",      "records",     add_examples,
                                           mutate_message, parse_example, 2000};
const struct fuzz_target wav_target = {"wav",        "signal",    add_sounds,
                                       mutate_bytes, parse_sound, 3000};
