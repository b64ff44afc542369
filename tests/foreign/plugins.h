/* What the tests of TensorFlow's kinds of plugin share. */
#ifndef TESTS_FOREIGN_PLUGINS_H
#define TESTS_FOREIGN_PLUGINS_H

#include "api/protos.h"

#include <tensorflow/c/c_api_experimental.h>

static inline const char *plugin_path(const char *name) {
  return test_format("%s/%s_plugin.so", FOREIGN_PLUGINS, name);
}

static inline TF_Output float_variable(const char *name, struct dims shape, const char *device) {
  return OP("VarHandleOp", ATTR_STRING("shared_name", name), ATTR_TYPE("dtype", TF_FLOAT),
            ATTR_SHAPE("shape", shape), ON_DEVICE(device));
}

static inline TF_Output read_floats(TF_Output variable) {
  return OP("ReadVariableOp", IN(variable), ATTR_TYPE("dtype", TF_FLOAT));
}

/* For the group's set-up. */
static inline int load_plugin(TF_Library *(*load)(const char *, TF_Status *), const char *name) {
  TF_Status *status = test_status();
  TF_DeleteLibraryHandle(load(plugin_path(name), status));
  assert_ok(status);
  test_release();
  return 0;
}

#endif
