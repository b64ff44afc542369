#include "host/loaded.h"

#include <stdlib.h>

void use_config(const char *config) {
  const char *path = path_in(temp_folder(), "tfplug.conf");
  write_whole_file(path, config, strlen(config));
  setenv("TFPLUG_CONFIG", path, 1);
  FETCH_ALL(constant(F32(SCALAR, 0)));
  test_release();
}

TF_Tensor *text(const char *string) {
  return STRINGS(SCALAR, string);
}

struct pb current_graph_def(void) {
  TF_Buffer *buffer = test_buffer();
  TF_GraphToGraphDef(test_graph(), buffer, test_status());
  return pb_of(buffer);
}

static const char *name_of(TF_Output output) {
  return test_format("%s:%d", TF_OperationName(output.oper), output.index);
}

TF_Output reloaded(TF_Output output) {
  struct pb graph_def = current_graph_def();
  new_graph();
  assert_ok(IMPORT(graph_def));
  return (TF_Output){TF_GraphOperationByName(test_graph(), TF_OperationName(output.oper)),
                     output.index};
}

TF_Output model_input(void) {
  TF_Operation *made = TF_GraphOperationByName(test_graph(), "in");
  return made != NULL ? (TF_Output){made, 0}
                      : OP("Placeholder", NAMED("in"), ATTR_TYPE("dtype", TF_STRING),
                           ATTR_SHAPE("shape", SCALAR));
}

static struct pb signature_tensor(int side, const char *key, TF_Output output) {
  return PB_MESSAGE(side, pb_string(1, key),
                    PB_MESSAGE(2, pb_string(1, name_of(output)),
                               pb_int(2, TF_OperationOutputType(output)),
                               pb_field(3, pb_shape(ANY_SHAPE))));
}

void save_model(const char *folder, TF_Output output, struct pb more) {
  struct pb tensors =
      PB(signature_tensor(1, "in", model_input()), signature_tensor(2, "out", output));
  struct pb model =
      PB_MESSAGE(2, PB_MESSAGE(1, pb_string(4, "serve")), pb_field(2, current_graph_def()),
                 PB_MESSAGE(5, pb_string(1, "serving_default"), pb_field(2, tensors)), more);
  write_whole_file(path_in(folder, "saved_model.pb"), model.data, model.size);
  new_graph();
}

struct pb init_op(TF_Output op) {
  return PB_MESSAGE(4, pb_string(1, "saved_model_main_op"),
                    PB_MESSAGE(2, PB_MESSAGE(1, pb_string(1, TF_OperationName(op.oper)))));
}

struct pb asset(TF_Output fed, const char *name) {
  return PB_MESSAGE(6, PB_MESSAGE(1, pb_string(1, name_of(fed))), pb_string(2, name));
}

TF_Tensor *run_model(tfp_model *model, const char *input, TF_Status *status) {
  TF_Tensor *output = NULL;
  tfp_model_run(model, NULL, NULL, (TF_Tensor *[]){text(input)}, 1, NULL, &output, 1, status);
  return output == NULL ? NULL : test_own(output);
}
