/* Models from memory, frozen graphs, and results in the caller's buffers. */
#include "api/protos.h"
#include "model/fixtures.h"
#include "support/models.h"

#include <math.h>
#include <tfplug_files.h>

static tfp_memory_file file_of(const char *folder, const char *name) {
  tfp_memory_file file = {name};
  file.data = read_whole_file(path_in(folder, name), &file.size);
  return file;
}

static tfp_model *from_bytes_named(const char *name, struct pb bytes, TF_Status *status) {
  return test_defer(
      close_model,
      tfp_model_open_memory(&(tfp_memory_file){name, bytes.data, bytes.size}, 1, NULL, status));
}

static void a_saved_model_opens_from_memory_and_leaves_nothing_there(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *folder = enlarged_copy("convnet");
  const tfp_memory_file files[] = {file_of(folder, "saved_model.pb"), file_of(folder, INDEX_FILE),
                                   file_of(folder, DATA_FILE)};
  tfp_model *model = tfp_model_open_memory(files, 3, NULL, status);
  assert_ok(status);
  check_case(model, "convnet", 0);
  tfp_model_close(model);
  assert_null(tfp_model_open_memory(files, 2, NULL, status));
  assert_error(status, TF_NOT_FOUND, "variables.data");
  TF_StringStream *left = TF_GetChildren("ram://", status);
  assert_false(TF_StringStreamNext(left, &(const char *){NULL}));
  TF_StringStreamDone(left);
}

static struct pb chain(void) {
  return PB(PRODUCER(100), placeholder_node("x", SHAPE(-1)), unary_node("negated", "Neg", "x"),
            unary_node("y", "Square", "negated"), NODE("init", "NoOp", PB_NOTHING),
            scalar_node("spare", 1));
}

static void a_frozen_graph_has_a_signature_and_any_tensor_can_be_named(void **state) {
  (void)state;
  TF_Status *status = test_status();
  tfp_model *model = from_bytes_named("graph.pb", chain(), status);
  assert_ok(status);
  const tfp_signature *signature = tfp_model_signature(model, NULL, status);
  assert_true(signature->input_count == 1 && signature->output_count == 1);
  assert_string_equal(signature->outputs[0]->graph_name, "y:0");
  assert_true(signature->outputs[0]->dtype == TF_FLOAT && signature->outputs[0]->rank == 1);
  TF_Tensor *input = F32(SHAPE(2), 1, 2);
  TF_Tensor *outputs[2];
  tfp_model_run(model, NULL, NULL, &input, 1, (const char *[]){"y", "negated:0"}, outputs, 2,
                status);
  assert_ok(status);
  assert_tensor(test_own(outputs[0]), F32(SHAPE(2), 1, 4));
  assert_tensor(test_own(outputs[1]), F32(SHAPE(2), -1, -2));
  tfp_model_run(model, NULL, (const char *[]){"negated"}, &input, 1, NULL, outputs, 1, status);
  assert_tensor(test_own(outputs[0]), F32(SHAPE(2), 1, 4));
  tfp_model_run(model, NULL, NULL, &input, 1, (const char *[]){"z"}, outputs, 1, status);
  assert_error(status, TF_INVALID_ARGUMENT, "name one of: y");
  assert_null(from_bytes_named("graph.pb", (struct pb){chain().data, chain().size - 3}, status));
  assert_error(status, TF_NOT_FOUND, "only part of one");
}

static const char graph_text[] =
    "\xEF\xBB\xBF# as a person might save it\r\n"
    "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }\r\n\r\n"
    "node {\r\n name: \"w\" op: \"Const\"\r\n attr { key: 'dtype' value { type: DT_FLOAT } }\r\n"
    " attr { key: 'value' value { tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } }\r\n"
    "   float_val: [1.5f, -inf] } } }\r\n experimental_debug_info { any: 'thing' inner { } "
    "}\r\n}\r\n"
    "node { name: 'y' op: 'Mul' input: ['x', 'w'] attr { key: 'T' value { type: 1 } } }";

static void a_graph_may_be_text(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *text = graph_text;
  tfp_model *model = from_bytes_named("GRAPH.PBTXT", (struct pb){text, strlen(text)}, status);
  TF_Tensor *output = NULL;
  tfp_model_run(model, NULL, NULL, (TF_Tensor *[]){F32(SCALAR, 2)}, 1, NULL, &output, 1, status);
  assert_ok(status);
  assert_tensor(test_own(output), F32(SHAPE(2), 3, -INFINITY));
  assert_null(from_bytes_named("graph.pbtxt", (struct pb){text, strlen(text) - 1}, status));
  assert_error(status, TF_INVALID_ARGUMENT, "line 11");
  for (int round = 0; round < 300; round++) {
    char *damaged = test_format("%s", text);
    mutate(damaged, strlen(text));
    bool opens =
        from_bytes_named("graph.pbtxt", (struct pb){damaged, strlen(text)}, status) != NULL;
    assert_int_equal(opens, TF_GetCode(status) == TF_OK);
  }
}

static void deep_text_is_refused(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *text = "node { experimental_type {";
  for (int depth = 0; depth < 200; depth++) {
    text = test_format("%s args {", text);
  }
  assert_null(from_bytes_named("graph.pbtxt", (struct pb){text, strlen(text)}, status));
  assert_error(status, TF_INVALID_ARGUMENT, "100 deep");
}

static void outputs_go_into_the_callers_buffers(void **state) {
  (void)state;
  TF_Status *status = test_status();
  tfp_model *model = from_bytes_named("graph.pb", chain(), status);
  TF_Tensor *input = F32(SHAPE(3), 1, 2, 3);
  float results[4] = {7, 7, 7, 7};
  size_t size = 2 * sizeof(float);
  tfp_model_run_into(model, NULL, NULL, &input, 1, NULL, (void *[]){results}, &size, 1, status);
  assert_error(status, TF_OUT_OF_RANGE, "12 bytes");
  assert_true(size == 3 * sizeof(float) && results[0] == 7);
  size = sizeof results;
  tfp_model_run_into(model, NULL, NULL, &input, 1, NULL, (void *[]){results}, &size, 1, status);
  assert_ok(status);
  assert_int_equal(size, 3 * sizeof(float));
  assert_tensor(from_bytes(TF_FLOAT, SHAPE(4), results), F32(SHAPE(4), 1, 4, 9, 7));
  tfp_model_run_into(tfp_model_open("/absent", NULL, status), NULL, NULL, &input, 1, NULL,
                     (void *[]){results}, &size, 1, status);
  assert_error(status, TF_NOT_FOUND, "/absent");
}

static void a_session_checks_a_manifest(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *manifest = path_in(temp_folder(), "sums");
  const char *line = test_format("%064d  saved_model.pb\n", 0);
  write_whole_file(manifest, line, strlen(line));
  TF_SessionOptions *options = test_session_options(1);
  tfp_session_options_set_checksums(options, manifest, status);
  assert_null(TF_LoadSessionFromSavedModel(
      options, NULL, fixture("convnet"), (const char *[]){"serve"}, 1, test_graph(), NULL, status));
  assert_error(status, TF_DATA_LOSS, "SHA-256");
}

/* The same names, with each file compressed. */
static const char *compressed_copy(const char *folder) {
  static const char *const names[] = {"saved_model.pb", INDEX_FILE, DATA_FILE};
  const char *copy = test_format("gzip://%s", temp_copy(folder));
  TF_Status *status = test_status();
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    tfp_file_copy(path_in(folder, names[i]), path_in(copy, names[i]), NULL, NULL, status);
    if (TF_GetCode(status) == TF_UNIMPLEMENTED) {
      skip(); /* the gzip plugin was not built */
    }
    assert_ok(status);
  }
  return copy;
}

/* Keras saves each weight twice, and uses one. */
static void a_costly_source_is_read_in_loading_but_only_where_it_is_used(void **state) {
  (void)state;
  enum { PROBES = 8 };
  size_t size = file_of(fixture("convnet"), DATA_FILE).size;
  int refused = 0;
  for (size_t i = 0; i < PROBES; i++) {
    const char *folder = enlarged_copy("convnet");
    flip_byte(path_in(folder, DATA_FILE), size * i / PROBES);
    TF_Status *status = test_status();
    tfp_model *model = try_open(compressed_copy(folder), 1, status);
    if (model == NULL) {
      assert_error(status, TF_DATA_LOSS, "CRC32C");
      refused++;
    } else {
      check_case(model, "convnet", 0);
    }
  }
  assert_in_range(refused, 1, PROBES - 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_saved_model_opens_from_memory_and_leaves_nothing_there),
      TEST(a_frozen_graph_has_a_signature_and_any_tensor_can_be_named),
      TEST(a_graph_may_be_text),
      TEST(deep_text_is_refused),
      TEST(outputs_go_into_the_callers_buffers),
      TEST(a_session_checks_a_manifest),
      TEST(a_costly_source_is_read_in_loading_but_only_where_it_is_used),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
