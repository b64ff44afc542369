/* A SavedModel: an input has a field for each of its files. */
#include "fuzz/mutate.h"
#include "fuzz/running.h"

#include <stdio.h>
#include <tfplug_tape.h>

enum { SAVED_MODEL = 1, CHECKSUMS = 5, META_GRAPH = 2, GRAPH_DEF = 2 };
enum { MOST_PORTS = 16, TIMEOUT_MS = 200 };

static const char *const names[] = {[SAVED_MODEL] = "saved_model.pb",
                                    "variables/variables.index",
                                    "variables/variables.data-00000-of-00001",
                                    "assets/words.txt",
                                    [CHECKSUMS] = "sums"};

static void add_seed(struct seeds *seeds, const char *model, const char *checksums) {
  struct text seed = {0};
  for (uint32_t number = SAVED_MODEL; number < CHECKSUMS; number++) {
    char path[128];
    snprintf(path, sizeof path, "tests/model/data/%s/%s", model, names[number]);
    wire_put_bytes(&seed, number, read_source(path, &seeds->arena));
  }
  wire_put_unless_empty(&seed, CHECKSUMS, checksums);
  seeds_take(seeds, &seed);
}

static void add_seeds(struct seeds *seeds) {
  static const char *const models[] = {"echo",   "legacy",  "tunable",   "updating", "branches",
                                       "frames", "convnet", "attention", "bilstm"};
  for (size_t i = 0; i < COUNT_OF(models); i++) {
    add_seed(seeds, models[i], NULL);
  }
  add_seed(seeds, "echo",
           "# A comment\r\n"
           "\\0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef  a\\nb\n"
           "0123456789ABCDEF0123456789abcdef0123456789abcdef0123456789abcdef *./saved_model.pb\n");
}

static bool find_ports(TF_Graph *graph, const tfp_signature_tensor *const *tensors, int32_t count,
                       TF_Output *ports) {
  for (int32_t i = 0; i < count && count <= MOST_PORTS; i++) {
    char name[128];
    snprintf(name, sizeof name, "%s", tensors[i]->graph_name);
    char *index = strchrnul(name, ':');
    ports[i].index = index[0] == ':' ? index[1] - '0' : 0;
    *index = '\0';
    ports[i].oper = TF_GraphOperationByName(graph, name);
  }
  return count <= MOST_PORTS;
}

static bool run_signature(TF_Session *session, TF_Graph *graph, const tfp_signature *signature) {
  TF_Output inputs[MOST_PORTS];
  TF_Output outputs[MOST_PORTS];
  if (!find_ports(graph, signature->inputs, signature->input_count, inputs) ||
      !find_ports(graph, signature->outputs, signature->output_count, outputs)) {
    return false;
  }
  TF_Tensor *values[MOST_PORTS] = {0};
  TF_Tensor *results[MOST_PORTS] = {0};
  for (int32_t i = 0; i < signature->input_count; i++) {
    const tfp_signature_tensor *input = signature->inputs[i];
    values[i] = made_up_tensor(input->dtype, input->rank, input->dims, 2);
  }
  TF_SessionRun(session, NULL, inputs, values, signature->input_count, outputs, results,
                signature->output_count, NULL, 0, NULL, fuzz_status());
  for (int i = 0; i < MOST_PORTS; i++) {
    TF_DeleteTensor(values[i]);
    TF_DeleteTensor(results[i]);
  }
  return succeeded();
}

/* Through TensorFlow's API, which takes a timeout. */
static bool load_and_run(const tfp_model *description) {
  TF_Graph *graph = TF_NewGraph();
  TF_SessionOptions *options = session_options(1, TIMEOUT_MS);
  const char *tags = tfp_model_tags(description);
  TF_Session *session =
      TF_LoadSessionFromSavedModel(options, NULL, "ram://m", &tags, 1, graph, NULL, fuzz_status());
  bool is_loaded = succeeded();
  bool has_run = false;
  for (const tfp_signature *const *signature = tfp_model_signatures(description);
       is_loaded && *signature != NULL; signature++) {
    has_run = run_signature(session, graph, *signature) || has_run;
  }
  TF_DeleteSession(session, fuzz_status());
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  return has_run;
}

static void look_inside(const char *checksums) {
  const tfp_model_options options = {sizeof options, 1, .checksums = checksums};
  tfp_model *model = tfp_model_open("ram://m", &options, fuzz_status());
  const tfp_signature *first = succeeded() ? tfp_model_signatures(model)[0] : NULL;
  if (first != NULL) {
    tfp_model_variables(model, first->name, fuzz_status());
    succeeded();
    tfp_model_save(model, "ram://saved", fuzz_status());
    succeeded();
  }
  tfp_model_close(model);
}

static bool run(tfp_bytes input) {
  for (uint32_t number = SAVED_MODEL; number <= CHECKSUMS; number++) {
    char uri[128];
    snprintf(uri, sizeof uri, "ram://m/%s", names[number]);
    if (field_of(input, number).size > 0) {
      put_ram_file(uri, field_of(input, number));
    }
  }
  if (field_of(input, CHECKSUMS).size > 0) {
    look_inside("ram://m/sums");
    return false;
  }
  tfp_model *model = tfp_model_inspect("ram://m", NULL, fuzz_status());
  bool has_run = succeeded() && load_and_run(model);
  if (model != NULL && input.size % 4 == 0) {
    tfp_model_ops(model, fuzz_status());
    succeeded();
  } else if (has_run && input.size % 4 == 1) {
    look_inside(NULL);
  }
  tfp_model_close(model);
  return has_run;
}

static void mutate_meta_graph(tfp_bytes input, struct random *random, struct text *out) {
  if (!mutate_field(input, GRAPH_DEF, mutate_graph, random, out)) {
    mutate_message(input, random, out);
  }
}

static void mutate_saved_model(tfp_bytes input, struct random *random, struct text *out) {
  if (!mutate_field(input, META_GRAPH, mutate_meta_graph, random, out)) {
    mutate_message(input, random, out);
  }
}

static void mutate(tfp_bytes input, struct random *random, struct text *out) {
  if (!mutate_field(input, CHECKSUMS, mutate_bytes, random, out) &&
      (random_one_in(random, 2) ||
       !mutate_field(input, SAVED_MODEL, mutate_saved_model, random, out))) {
    mutate_message(input, random, out);
  }
}

const struct fuzz_target model_target = {"model", NULL, add_seeds, mutate, run, 150};
