/* Which files the ops of a loaded model may use. */
#include "eager/ops.h"
#include "host/loaded.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <tfplug_files.h>
#include <tfplug_tape.h>
#include <unistd.h>

#define READ_KEY "model_read_paths"
#define WRITE_KEY "model_write_paths"

/* The config allows reading its "readable" and writing its "writable". */
static char shared[] = "/tmp/tfplug-paths-XXXXXX";

/* It holds "secret", "model/assets/words" and "model-other/secret". */
static const char *site;

static const char *at(const char *name) {
  return path_in(site, name);
}

static void put(const char *path, const char *contents) {
  write_whole_file(path, contents, strlen(contents));
}

static int make_site(void **state) {
  (void)state;
  site = temp_folder();
  put(at("secret"), "secret");
  put(at("model-other/secret"), "secret");
  put(at("model/assets/words"), "words");
  return 0;
}
#define ON_SITE(function) cmocka_unit_test_setup_teardown(function, make_site, test_teardown)

static void link_to(const char *target, const char *name) {
  assert_int_equal(symlink(target, at(name)), 0);
}

static bool exists(const char *path) {
  return access(path, F_OK) == 0;
}

static TF_Output stated(const char *string) {
  return constant(text(string));
}

static TF_Output input_and(const char *ending) {
  return OP("StringJoin", LIST(IN(model_input()), IN(stated(ending))));
}

static TF_Output reading(TF_Output path) {
  return OP("ReadFile", IN(path));
}

/* A signature needs an output. */
static TF_Output after(TF_Output effect) {
  return OP("Identity", IN(stated("done")), AFTER(effect));
}

static TF_Output writing(TF_Output path) {
  return after(OP("WriteFile", IN(path), IN(stated("new"))));
}

static TF_Output saving(TF_Output prefix) {
  return after(OP("SaveV2", IN(prefix), CONSTANT(STRINGS(SHAPE(1), "v")),
                  CONSTANT(STRINGS(SHAPE(1), "")), LIST(IN(stated("saved")))));
}

static TF_Output restoring(TF_Output prefix) {
  return OP("RestoreV2", IN(prefix), CONSTANT(STRINGS(SHAPE(1), "v")),
            CONSTANT(STRINGS(SHAPE(1), "")), ATTR_TYPES("dtypes", TF_STRING));
}

static TF_Output merging(TF_Output part, TF_Output prefix) {
  return after(OP("MergeV2Checkpoints", IN(OP("Pack", LIST(IN(part)))), IN(prefix)));
}

static TF_Output filling_a_table(TF_Output path) {
  TF_Output table =
      OP("HashTableV2", ATTR_TYPE("key_dtype", TF_STRING), ATTR_TYPE("value_dtype", TF_INT64));
  return after(OP("InitializeTableFromTextFileV2", IN(table), IN(path), ATTR_INT("key_index", -2),
                  ATTR_INT("value_index", -1)));
}

static TF_Output printing(const char *path) {
  return after(OP("PrintV2", IN(stated("new")),
                  ATTR_STRING("output_stream", test_format("file://%s", path))));
}

/* Runs the current graph as the SavedModel "model". */
static TF_Status *outcome_of(TF_Output output, const char *input) {
  TF_Status *status = test_status();
  save_model(at("model"), output, PB_NOTHING);
  run_model(open_model(at("model"), 1), input, status);
  return status;
}
#define assert_allowed(output, input) assert_ok(outcome_of(output, input))
#define assert_denied(output, input, key)                                                          \
  assert_error(outcome_of(output, input), TF_PERMISSION_DENIED, key)

static void it_reads_its_own_folder_and_nothing_beside_it(void **state) {
  (void)state;
  link_to("assets/words", "model/inner");
  link_to("../secret", "model/outer");
  link_to("..", "model/up");
  const char *allowed[] = {at("model/assets/words"), at("model/inner"), at("model/assets/../inner"),
                           test_format("FILE://%s", at("model/inner"))};
  for (size_t i = 0; i < sizeof allowed / sizeof *allowed; i++) {
    test_case("%s", allowed[i]);
    assert_allowed(reading(stated(allowed[i])), "");
  }
  const char *denied[] = {at("secret"),
                          at("absent"),
                          at("model-other/secret"),
                          at("model/../secret"),
                          at("model/absent/../../secret"),
                          at("model/outer"),
                          at("model/up/secret"),
                          test_format("file://localhost%s", at("secret")),
                          test_format("gzip://%s", at("secret")),
                          test_format("archive://%s!/a", at("secret")),
                          "ram://anything",
                          "unknown://anything",
                          "Makefile"};
  for (size_t i = 0; i < sizeof denied / sizeof *denied; i++) {
    test_case("%s", denied[i]);
    assert_denied(reading(stated(denied[i])), "", READ_KEY);
    assert_denied(filling_a_table(stated(denied[i])), "", READ_KEY);
    assert_denied(OP("MatchingFiles", IN(stated(denied[i]))), "", READ_KEY);
  }
  assert_error(outcome_of(reading(stated(at("model/absent"))), ""), TF_NOT_FOUND, "absent");
  assert_allowed(OP("MatchingFiles", IN(stated(at("model/assets/*")))), "");
  assert_denied(OP("MatchingFiles", IN(stated(at("model/u*/s*")))), "", READ_KEY);
  assert_denied(OP("MatchingFiles", IN(stated(at("model*")))), "", READ_KEY);
}

static void it_writes_nowhere_unasked(void **state) {
  (void)state;
  FETCH_ALL(saving(stated(at("model/part"))));
  const char *paths[] = {at("new"), at("model/new")};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
    assert_denied(writing(stated(paths[i])), "", WRITE_KEY);
    assert_denied(saving(stated(paths[i])), "", WRITE_KEY);
    assert_denied(printing(paths[i]), "", WRITE_KEY);
    assert_denied(merging(model_input(), stated(paths[i])), at("model/part"), WRITE_KEY);
    assert_false(exists(paths[i]) || exists(test_format("%s.index", paths[i])));
  }
  assert_denied(merging(stated(at("model/part")), model_input()), at("new"), WRITE_KEY);
  assert_true(exists(at("model/part.index")));
}

static void a_checkpoint_counts_by_its_files(void **state) {
  (void)state;
  FETCH_ALL(saving(stated(at("model/own"))), saving(stated(at("model"))));
  link_to("../model.index", "model/linked.index");
  link_to("own.index", "model/half.index");
  link_to("../model.data-00000-of-00001", "model/half.data-00000-of-00001");
  assert_allowed(restoring(stated(at("model/own"))), "");
  assert_denied(restoring(stated(at("model"))), "", READ_KEY);
  assert_denied(restoring(stated(at("model/linked"))), "", READ_KEY);
  assert_denied(restoring(stated(at("model/half"))), "", READ_KEY);
}

static void a_fed_path_opens_that_path_alone(void **state) {
  (void)state;
  assert_allowed(reading(model_input()), at("secret"));
  assert_allowed(writing(model_input()), at("a/b/new"));
  assert_string_equal(read_whole_file(at("a/b/new"), NULL), "new");
  assert_allowed(reading(input_and("/secret")), at("model-other"));
  assert_allowed(writing(input_and("/c/new")), at("a"));
  assert_denied(reading(input_and("-other/secret")), at("model"), READ_KEY);
  assert_denied(reading(input_and("ret")), at("sec"), READ_KEY);
  assert_denied(reading(input_and("/../secret")), at("a"), READ_KEY);
  assert_denied(writing(input_and("/../made/../a/new")), at("a"), WRITE_KEY);
  assert_false(exists(at("made")));
  link_to("../nothing", "a/dangling");
  assert_denied(printing(at("a/dangling")), at("a"), WRITE_KEY);
  assert_allowed(printing(at("a/log")), at("a"));

  TF_Output matches = OP("MatchingFiles", IN(model_input()));
  assert_allowed(reading(OP("Gather", IN(matches), CONSTANT(I32(SCALAR, 0)))), at("model-*/sec*"));
  assert_denied(writing(stated(at("secret"))), at("sec*"), WRITE_KEY);
}

static void a_word_of_a_text_opens_no_folder(void **state) {
  (void)state;
  assert_denied(reading(input_and(at("secret"))), "", READ_KEY);
  assert_denied(reading(input_and(at("secret"))), "/", READ_KEY);
  assert_denied(reading(input_and(at("secret"))), "file://", READ_KEY);
  assert_denied(reading(input_and(at("secret"))), "gzip://", READ_KEY);
  assert_denied(reading(input_and("/Makefile")), ".", READ_KEY);
  assert_denied(reading(stated("Makefile")), "*", READ_KEY);
}

static void a_saver_may_derive_names_from_a_fed_prefix(void **state) {
  (void)state;
  const char *endings[] = {"_temp/part-00000-of-00001", "_temp_0a1b/part-00000-of-00001",
                           "_temp\\part-00000-of-00001", ".part-00000-of-00001", "-00000-of-00001"};
  for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
    test_case("%s", endings[i]);
    TF_Output part = input_and(endings[i]);
    assert_allowed(merging(OP("Identity", IN(part), AFTER(saving(part))), model_input()),
                   at("out"));
    assert_allowed(restoring(model_input()), at("out"));
    assert_denied(writing(input_and(endings[i])), at("out"), WRITE_KEY);
  }
  assert_denied(saving(input_and("-other")), at("out"), WRITE_KEY);
  assert_denied(saving(input_and("_temp/../other")), at("out"), WRITE_KEY);
}

static void a_grant_ends_with_its_run(void **state) {
  (void)state;
  TF_Status *status = test_status();
  save_model(at("model"), reading(stated(at("secret"))), PB_NOTHING);
  tfp_model *model = open_model(at("model"), 1);
  assert_tensor(run_model(model, at("secret"), status), text("secret"));
  run_model(model, "", status);
  assert_error(status, TF_PERMISSION_DENIED, READ_KEY);
}

static void the_config_widens_it(void **state) {
  (void)state;
  const char *readable = path_in(shared, "read able/file");
  const char *writable = path_in(shared, "writable/file");
  put(readable, "words");
  assert_allowed(reading(stated(readable)), "");
  assert_denied(writing(stated(readable)), "", WRITE_KEY);
  assert_allowed(writing(stated(writable)), "");
  assert_allowed(reading(stated(writable)), "");
  assert_denied(writing(stated(path_in(shared, "writable-other/file"))), "", WRITE_KEY);
  assert_allowed(writing(stated("RAM://open/file")), "");
  const char *denied[] = {"ram://open/../file", "ram://open/%2E%2e/file", "ram://opener"};
  for (size_t i = 0; i < sizeof denied / sizeof *denied; i++) {
    assert_denied(writing(stated(denied[i])), "", WRITE_KEY);
  }
}

static void a_wrapping_filesystem_passes_no_link(void **state) {
  (void)state;
  skip_without_plugin("gzip");
  const char *folder = test_format("gzip://%s", at("model"));
  FETCH_ALL(writing(stated(path_in(folder, "assets/packed"))),
            writing(stated(test_format("gzip://%s", at("packed")))));
  link_to("../..", "model/assets/up");
  assert_allowed(reading(input_and("/assets/packed")), folder);
  assert_denied(reading(input_and("/assets/up/packed")), folder, READ_KEY);
  assert_denied(reading(input_and("/../packed")), folder, READ_KEY);
}

static TF_Status *loading_with_asset(const char *name) {
  TF_Status *status = test_status();
  TF_Output path = stated("");
  save_model(at("model"), path, PB(asset(path, name), init_op(filling_a_table(path))));
  try_open(at("model"), 1, status);
  return status;
}

static void an_asset_stays_in_the_folder(void **state) {
  (void)state;
  link_to("../../secret", "model/assets/link");
  assert_ok(loading_with_asset("words"));
  assert_error(loading_with_asset("../../secret"), TF_PERMISSION_DENIED, READ_KEY);
  assert_error(loading_with_asset("link"), TF_PERMISSION_DENIED, READ_KEY);

  TF_Status *status = test_status();
  TF_Output path = stated("");
  save_model(at("model"), path, asset(path, "link"));
  tfp_model_save(open_model(at("model"), 1), at("copy"), status);
  assert_error(status, TF_PERMISSION_DENIED, READ_KEY);
}

static void a_folder_of_links_to_a_cache_loads(void **state) {
  (void)state;
  const char *cache = temp_copy(fixture("convnet"));
  assert_int_equal(mkdir(at("model/variables"), S_IRWXU), 0);
  link_to(path_in(cache, "saved_model.pb"), "model/saved_model.pb");
  link_to(path_in(cache, INDEX_FILE), "model/" INDEX_FILE);
  link_to(path_in(cache, DATA_FILE), "model/" DATA_FILE);
  check_case(open_model(at("model"), 1), "convnet", 0);
}

static void a_graph_without_a_folder_has_only_its_feeds(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output read = reading(stated(at("secret")));
  assert_tensor(fetch(read), text("secret"));
  model_input();
  struct pb graph_def = current_graph_def();
  assert_error(TRY_FETCH(reloaded(read)).status, TF_PERMISSION_DENIED, READ_KEY);
  TF_Output path = OP("Const", NAMED("own_path"), ATTR_TYPE("dtype", TF_STRING),
                      ATTR_TENSOR("value", text(at("secret"))));
  assert_tensor(fetch(OP("ReadFile", NAMED("own_read"), IN(path))), text("secret"));

  write_whole_file(at("graph.pb"), graph_def.data, graph_def.size);
  tfp_model *model = open_model(at("graph.pb"), 1);
  run_model(model, "", status);
  assert_error(status, TF_PERMISSION_DENIED, READ_KEY);
  assert_tensor(run_model(model, at("secret"), status), text("secret"));
}

static void a_constant_of_the_program_counts_as_fed(void **state) {
  (void)state;
  const char *read = TF_OperationName(reading(input_and("/secret")).oper);
  struct pb graph_def = current_graph_def();
  new_graph();
  TF_ImportGraphDefOptions *options = test_import_options();
  TF_ImportGraphDefOptionsSetPrefix(options, "loaded");
  TF_ImportGraphDefOptionsAddInputMapping(options, "in", 0, stated(site));
  assert_ok(import_with(graph_def, options));
  assert_tensor(fetch(output_named(test_format("loaded/%s", read))), text("secret"));
}

static void an_earlier_step_of_a_partial_run_feeds_nothing(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output joined = input_and("ret");
  TF_Output steps[] = {joined, reloaded(reading(joined))};
  steps[0] = output_named(TF_OperationName(joined.oper));
  TF_Output input = model_input();
  const char *run = NULL;
  TF_SessionPRunSetup(test_session(), &input, 1, steps, 2, NULL, 0, &run, status);
  TF_Tensor *result = NULL;
  TF_SessionPRun(test_session(), run, &input, (TF_Tensor *[]){text(at("sec"))}, 1, steps, &result,
                 1, NULL, 0, status);
  assert_tensor(test_own(result), text(at("secret")));
  TF_SessionPRun(test_session(), run, NULL, NULL, 0, steps + 1, &result, 1, NULL, 0, status);
  TF_DeletePRunHandle(run);
  assert_error(status, TF_PERMISSION_DENIED, READ_KEY);
}

static void delete_function(void *function) {
  TF_DeleteFunction(function);
}

static TF_Function *function_of(const char *name, TF_Output result) {
  TF_Status *status = test_status();
  TF_Output input = model_input();
  TF_Function *function = TF_GraphToFunction(test_graph(), name, 0, -1, NULL, 1, &input, 1, &result,
                                             NULL, NULL, NULL, status);
  assert_ok(status);
  new_graph();
  return test_defer(delete_function, function);
}

static TF_Function *imported(TF_Function *function) {
  TF_Buffer *bytes = test_buffer();
  TF_FunctionToFunctionDef(function, bytes, test_status());
  return test_defer(delete_function,
                    TF_FunctionImportFunctionDef(bytes->data, bytes->length, test_status()));
}

static void check_calls(TF_Function *function, const char *input, TF_Code code) {
  const char *name = TF_FunctionName(function);
  TF_Status *status = test_status();
  new_graph();
  TF_GraphCopyFunction(test_graph(), function, NULL, status);
  assert_error(TRY_FETCH(OP(name, IN(text(input)))).status, code, "");
  TFE_ContextAddFunction(test_context(), function, status);
  assert_error(FAILURE_OF(name, IN(text(input))), code, "");
  new_graph();
}

static void a_function_is_trusted_if_the_program_built_it(void **state) {
  (void)state;
  assert_tensor(resolve(EAGER("ReadFile", IN(text(at("secret"))))), text("secret"));
  check_calls(function_of("built", reading(stated(at("secret")))), "", TF_OK);
  TF_Function *function = imported(function_of("imported", reading(stated(at("secret")))));
  check_calls(function, "", TF_PERMISSION_DENIED);
  check_calls(function, at("secret"), TF_OK);
  check_calls(function_of("captured", reloaded(reading(input_and(at("secret"))))), "",
              TF_PERMISSION_DENIED);

  TF_GraphCopyFunction(test_graph(), function, NULL, test_status());
  assert_int_equal(TF_GraphGetFunctions(test_graph(), &function, 1, test_status()), 1);
  check_calls(test_defer(delete_function, function), "", TF_PERMISSION_DENIED);
}

static void a_model_gains_nothing_by_calling_the_programs_function(void **state) {
  (void)state;
  TF_Function *function = function_of("read", reading(model_input()));
  TF_GraphCopyFunction(test_graph(), function, NULL, test_status());
  assert_ok(IMPORT(const_node("path", TF_STRING, SCALAR, pb_string(8, at("secret"))),
                   NODE("call", "read", INPUT("path"))));
  assert_error(TRY_FETCH(output_named("call")).status, TF_PERMISSION_DENIED, READ_KEY);
}

static TF_Status *calling(tfp_model *model, const char *input) {
  TF_Status *status = test_status();
  handle output = NULL;
  tfp_model_call(model, test_context(), NULL, (handle[]){on_host(text(input))}, 1, &output, 1,
                 status);
  TFE_DeleteTensorHandle(output);
  return status;
}

static void a_model_that_runs_op_by_op_is_confined_too(void **state) {
  (void)state;
  TF_Output own = reading(stated(at("model/assets/words")));
  TF_Output other =
      OP("ReadFile", IN(stated(at("secret"))), AFTER(own), ATTR_STRINGS("_confined_to", "/", "/"));
  save_model(at("model"), other, PB_NOTHING);
  tfp_model *model = open_model(at("model"), 1);
  assert_error(calling(model, ""), TF_PERMISSION_DENIED, "secret");
  assert_ok(calling(model, at("secret")));
  TF_Status *status = test_status();
  run_model(model, "", status);
  assert_error(status, TF_PERMISSION_DENIED, "secret");
}

static void a_wrapper_device_changes_nothing(void **state) {
  (void)state;
  TF_Status *status = test_status();
  save_model(at("model"), reading(stated(at("secret"))), PB_NOTHING);
  const tfp_model_options options = {sizeof options, .device = "PARALLEL:0", .split_batch = 1};
  tfp_model *model = tfp_model_open(at("model"), &options, status);
  assert_tensor(run_model(model, at("secret"), status), text("secret"));
  run_model(model, "", status);
  assert_error(status, TF_PERMISSION_DENIED, READ_KEY);

  handle output = NULL;
  handle input = EAGER("_EagerConst", IN(text("")), ON_DEVICE("PARALLEL:0"));
  tfp_model_call(model, test_context(), NULL, &input, 1, &output, 1, status);
  assert_error(status, TF_PERMISSION_DENIED, READ_KEY);
  tfp_model_close(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_SITE(it_reads_its_own_folder_and_nothing_beside_it),
      ON_SITE(it_writes_nowhere_unasked),
      ON_SITE(a_checkpoint_counts_by_its_files),
      ON_SITE(a_fed_path_opens_that_path_alone),
      ON_SITE(a_word_of_a_text_opens_no_folder),
      ON_SITE(a_saver_may_derive_names_from_a_fed_prefix),
      ON_SITE(a_grant_ends_with_its_run),
      ON_SITE(the_config_widens_it),
      ON_SITE(a_wrapping_filesystem_passes_no_link),
      ON_SITE(an_asset_stays_in_the_folder),
      ON_SITE(a_folder_of_links_to_a_cache_loads),
      ON_SITE(a_graph_without_a_folder_has_only_its_feeds),
      ON_SITE(a_constant_of_the_program_counts_as_fed),
      ON_SITE(an_earlier_step_of_a_partial_run_feeds_nothing),
      ON_SITE(a_function_is_trusted_if_the_program_built_it),
      ON_SITE(a_model_gains_nothing_by_calling_the_programs_function),
      ON_SITE(a_model_that_runs_op_by_op_is_confined_too),
      ON_SITE(a_wrapper_device_changes_nothing),
  };
  assert_non_null(mkdtemp(shared));
  use_config(test_format("[core]\n" READ_KEY " = /absent , %s/read able/\n" WRITE_KEY
                         " = %s/writable,ram://open\n" TWO_COMPONENTS,
                         shared, shared));
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  TF_DeleteRecursively(shared, &(int64_t){0}, &(int64_t){0}, test_status());
  test_release();
  return failures;
}
