#include "exec/builders.h"

#include <stdlib.h>
#include <string.h>

int enable_probe(void **state) {
  (void)state;
  const char *path = path_in(temp_folder(), "tfplug.conf");
  const char *config = "[plugin.probe]\nenabled = yes\npath = \"" PLUGIN_FOLDER "/probe.so\"\n"
                       "[plugin.cube]\nenabled = yes\npath = \"" PLUGIN_FOLDER "/cube.so\"\n";
  write_whole_file(path, config, strlen(config));
  int outcome = setenv("TFPLUG_CONFIG", path, 1);
  /* A process reads its config once, so the file need not outlive this. */
  probe_counts();
  test_release();
  return outcome;
}

const int32_t *probe_counts(void) {
  return TF_TensorData(RUN_OP("ProbeCounts", NOTHING));
}

TF_Output probe_scale(TF_Output x, TF_Output factor) {
  return OP("ProbeScale", IN(x), IN(factor));
}

struct made_function {
  TF_Function *function;
  struct made_function *earlier;
};
static struct made_function *latest_function;

static void forget_function(void *object) {
  struct made_function *made = object;
  TF_DeleteFunction(made->function);
  latest_function = made->earlier;
}

TF_Function *finish_function(const char *name, const TF_Output *args, int arg_count,
                             const TF_Output *results, int result_count) {
  TF_Status *status = test_status();
  struct made_function *made = test_memory(1, sizeof *made);
  made->function = TF_GraphToFunction(test_graph(), name, 0, -1, NULL, arg_count, args,
                                      result_count, results, NULL, NULL, NULL, status);
  assert_ok(status);
  made->earlier = latest_function;
  latest_function = test_defer(forget_function, made);
  new_graph();
  for (; made != NULL; made = made->earlier) {
    TF_GraphCopyFunction(test_graph(), made->function, NULL, status);
    assert_ok(status);
  }
  return latest_function->function;
}

TF_Output variable(const char *name, TF_DataType dtype, struct dims shape) {
  return OP("VarHandleOp", ATTR_STRING("shared_name", name), ATTR_TYPE("dtype", dtype),
            ATTR_SHAPE("shape", shape));
}

TF_Output read_variable(TF_Output handle, TF_DataType dtype) {
  return OP("ReadVariableOp", IN(handle), ATTR_TYPE("dtype", dtype));
}

TF_Output assign(TF_Output handle, TF_Output value) {
  return OP("AssignVariableOp", IN(handle), IN(value));
}
