/* Checks of a wrapper device, made as a client of the eager API would use it. */
#include "api/eager.h"
#include "eager/wrapper.h"
#include "loader/ini.h"
#include "loader/wrapper_definition.h"
#include "pattern.h"
#include "settings.h"
#include "suites.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <tfplug.h>

enum { WIDTH = 4, MOST_COMPONENTS = 64, THREAD_ROUNDS = 20 };

/* A context with one device of the type. */
struct rig {
  TFE_Context *context;
  const char *device;
  int component_count;
};

static TF_Status *client_status(void) {
  return (TF_Status *)check_status();
}

static void expect_ok(const char *what) {
  MUST(check_status()->code, what);
}

/* The plugin's --option lines. `children` applies unless they name some. */
static const char *device_settings(const char *children) {
  struct text lines = {0};
  for (size_t i = 0; i < settings.options.count; i++) {
    const char *option = settings.options.items[i];
    size_t key_size = strcspn(option, ":=");
    if (option[key_size] == '=') {
      text_format(&lines, "%.*s = ", (int)key_size, option);
      ini_append_quoted(&lines, option + key_size + 1);
      text_format(&lines, "\n");
      children = strncasecmp(option, "devices=", strlen("devices=")) == 0 ? NULL : children;
    }
  }
  if (children != NULL) {
    text_format(&lines, "devices = %s\n", children);
  }
  EXPECT(!lines.failed, "out of memory");
  const char *copy = check_format("%s", text_string(&lines));
  text_free(&lines);
  return copy;
}

/* With two children if it takes that many. */
static struct rig rig_open(const tfp_wrapper *wrapper) {
  struct rig rig = {TFE_NewContext(NULL, client_status())};
  expect_ok("making a context");
  rig.device = tfp_context_add_device(rig.context, wrapper->type, device_settings("CPU:0, CPU:1"),
                                      client_status());
  if (rig.device == NULL) {
    rig.device = tfp_context_add_device(rig.context, wrapper->type, device_settings("CPU:0"),
                                        client_status());
  }
  expect_ok("create");
  rig.component_count = tfp_component_count(rig.context, rig.device, client_status());
  EXPECT(rig.component_count >= 0 && rig.component_count <= MOST_COMPONENTS,
         "component_count gave %d", rig.component_count);
  return rig;
}

static void rig_close(const struct rig *rig) {
  TFE_ContextAsyncWait(rig->context, client_status());
  expect_ok("synchronize");
  TFE_DeleteContext(rig->context);
}

/* Components differ, so that a mix-up shows. */
static float element(int component, int index) {
  return (float)(10 * component + index + 1);
}

static TFE_TensorHandle *host_vector(int component, int64_t width) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, &width, 1, (size_t)width * sizeof(float));
  EXPECT(tensor != NULL, "out of memory");
  for (int i = 0; i < width; i++) {
    ((float *)TF_TensorData(tensor))[i] = element(component, i);
  }
  TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, client_status());
  expect_ok("making a handle");
  TF_DeleteTensor(tensor);
  return handle;
}

static void delete_all(TFE_TensorHandle **handles, int count) {
  for (int i = 0; i < count; i++) {
    TFE_DeleteTensorHandle(handles[i]);
  }
}

static TFE_TensorHandle *try_to_pack(const struct rig *rig, int count, int64_t width) {
  TFE_TensorHandle *parts[MOST_COMPONENTS + 1];
  for (int i = 0; i < count; i++) {
    parts[i] = host_vector(i, width);
  }
  TFE_TensorHandle *packed = tfp_pack(rig->context, rig->device, parts, count, client_status());
  delete_all(parts, count);
  return packed;
}

/* On the device, if that has any way to take it. */
static TFE_TensorHandle *vector_for(const struct rig *rig, int64_t width) {
  if (rig->component_count > 0) {
    TFE_TensorHandle *packed = try_to_pack(rig, rig->component_count, width);
    expect_ok("pack");
    return packed;
  }
  TFE_TensorHandle *plain = host_vector(0, width);
  TFE_TensorHandle *copy =
      TFE_TensorHandleCopyToDevice(plain, rig->context, rig->device, client_status());
  status_clear(check_status());
  TFE_DeleteTensorHandle(copy != NULL ? plain : NULL);
  return copy != NULL ? copy : plain;
}

/* Each element must be `factor` times the one that vector_for gave. */
struct wanted {
  float factor;
  int width;
};

static void expect_component(TFE_TensorHandle *handle, int component, struct wanted wanted) {
  TF_Tensor *tensor = TFE_TensorHandleResolve(handle, client_status());
  expect_ok("reading a result");
  EXPECT(TF_TensorType(tensor) == TF_FLOAT && TF_TensorElementCount(tensor) == wanted.width,
         "a result has the wrong type or shape");
  for (int i = 0; i < wanted.width; i++) {
    float actual = ((const float *)TF_TensorData(tensor))[i];
    float right = wanted.factor * element(component, i);
    EXPECT(actual == right, "element %d of component %d is %g instead of %g", i, component, actual,
           right);
  }
  TF_DeleteTensor(tensor);
}

/* Deletes the handle. */
static void expect_result(const struct rig *rig, TFE_TensorHandle *handle, struct wanted wanted) {
  int64_t width = TFE_TensorHandleDim(handle, 0, client_status());
  expect_ok("shape");
  EXPECT(width == wanted.width, "shape gives a width of %d instead of %d", (int)width,
         wanted.width);
  if (rig->component_count == 0) {
    expect_component(handle, 0, wanted);
  } else {
    TFE_TensorHandle *parts[MOST_COMPONENTS];
    tfp_unpack(handle, parts, rig->component_count, client_status());
    expect_ok("unpack");
    for (int i = 0; i < rig->component_count; i++) {
      expect_component(parts[i], i, wanted);
    }
    delete_all(parts, rig->component_count);
  }
  TFE_DeleteTensorHandle(handle);
}

/* `second`, or both inputs, may be NULL. */
static TFE_Op *new_op(const struct rig *rig, const char *name, TFE_TensorHandle *first,
                      TFE_TensorHandle *second) {
  TFE_TensorHandle *inputs[] = {first, second};
  TFE_Op *op = TFE_NewOp(rig->context, name, client_status());
  expect_ok("making an op");
  TFE_OpSetDevice(op, rig->device, client_status());
  for (size_t i = 0; i < COUNT_OF(inputs) && inputs[i] != NULL; i++) {
    TFE_OpAddInput(op, inputs[i], client_status());
    expect_ok("adding an input");
  }
  return op;
}

/* Deletes the op, and returns its only output, if it has one. */
static TFE_TensorHandle *execute(TFE_Op *op) {
  TFE_TensorHandle *output = NULL;
  TFE_Execute(op, &output, &(int){1}, client_status());
  expect_ok("execute");
  TFE_DeleteOp(op);
  return output;
}

static void create(const void *wrapper) {
  struct rig rig = rig_open(wrapper);
  check_note("%d components", rig.component_count);
  rig_close(&rig);
}

static void copies(const void *wrapper) {
  struct rig rig = rig_open(wrapper);
  TFE_TensorHandle *plain = host_vector(0, WIDTH);
  TFE_TensorHandle *on =
      TFE_TensorHandleCopyToDevice(plain, rig.context, rig.device, client_status());
  TFE_TensorHandle *off =
      on == NULL ? NULL : TFE_TensorHandleCopyToDevice(on, rig.context, "CPU:0", client_status());
  if (off == NULL) {
    EXPECT(check_status()->code != TFP_INTERNAL, "%s", status_message(check_status()));
    check_skip("it refuses: %s", status_message(check_status()));
  } else {
    expect_component(off, 0, (struct wanted){1, WIDTH});
  }
  delete_all((TFE_TensorHandle *[]){plain, on, off}, 3);
  rig_close(&rig);
}

static void packing(const void *wrapper) {
  struct rig rig = rig_open(wrapper);
  if (rig.component_count == 0) {
    check_skip("it does not pack");
  } else {
    try_to_pack(&rig, rig.component_count + 1, WIDTH);
    MUST_FAIL(check_status()->code, TFP_INVALID_ARGUMENT, "pack with one component too many");
    expect_result(&rig, vector_for(&rig, WIDTH), (struct wanted){1, WIDTH});
  }
  rig_close(&rig);
}

static void add_in_a_chain(void *context, int thread) {
  const struct rig *rig = context;
  TFE_TensorHandle *x = vector_for(rig, WIDTH + thread);
  TFE_TensorHandle *sum = execute(new_op(rig, "AddV2", x, x));
  for (int i = 0; i < THREAD_ROUNDS; i++) {
    TFE_TensorHandle *next = execute(new_op(rig, "AddV2", sum, x));
    TFE_DeleteTensorHandle(sum);
    sum = next;
  }
  expect_result(rig, execute(new_op(rig, "Sub", x, sum)),
                (struct wanted){-1 - THREAD_ROUNDS, WIDTH + thread});
  TFE_DeleteTensorHandle(sum);
  expect_result(rig, x, (struct wanted){1, WIDTH + thread});
}

static void ops(const void *wrapper) {
  struct rig rig = rig_open(wrapper);
  add_in_a_chain(&rig, 0);
  check_doing("an op with two outputs");
  TFE_TensorHandle *inputs[] = {vector_for(&rig, WIDTH), vector_for(&rig, 1)};
  TFE_TensorHandle *outputs[2];
  TFE_Op *op = new_op(&rig, "IdentityN", NULL, NULL);
  TFE_OpAddInputList(op, inputs, 2, client_status());
  TFE_Execute(op, outputs, &(int){2}, client_status());
  expect_ok("execute");
  TFE_DeleteOp(op);
  delete_all(inputs, 2);
  expect_result(&rig, outputs[0], (struct wanted){1, WIDTH});
  expect_result(&rig, outputs[1], (struct wanted){1, 1});
  rig_close(&rig);
}

static TF_Output add_node(TF_OperationDescription *description) {
  TF_Output output = {TF_FinishOperation(description, client_status())};
  expect_ok("building a function");
  return output;
}

static void add_negation(TFE_Context *context, const char *name) {
  TF_Graph *graph = TF_NewGraph();
  TF_OperationDescription *node = TF_NewOperation(graph, "Placeholder", "x");
  TF_SetAttrType(node, "dtype", TF_FLOAT);
  TF_Output x = add_node(node);
  node = TF_NewOperation(graph, "Neg", "y");
  TF_AddInput(node, x);
  TF_Output y = add_node(node);
  TF_Function *function =
      TF_GraphToFunction(graph, name, 0, -1, NULL, 1, &x, 1, &y, NULL, NULL, NULL, client_status());
  expect_ok("building a function");
  TFE_ContextAddFunction(context, function, client_status());
  expect_ok("adding a function");
  TF_DeleteFunction(function);
  TF_DeleteGraph(graph);
}

static void functions(const void *wrapper) {
  struct rig rig = rig_open(wrapper);
  add_negation(rig.context, "negate");
  TFE_TensorHandle *x = vector_for(&rig, WIDTH);
  expect_result(&rig, execute(new_op(&rig, "negate", x, NULL)), (struct wanted){-1, WIDTH});
  TFE_DeleteTensorHandle(x);
  rig_close(&rig);
}

static TFE_TensorHandle *execute_on_floats(TFE_Op *op) {
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  return execute(op);
}

static void effects(const void *wrapper) {
  struct rig rig = rig_open(wrapper);
  TFE_TensorHandle *x = vector_for(&rig, WIDTH);
  TFE_Op *op = new_op(&rig, "VarHandleOp", NULL, NULL);
  TFE_OpSetAttrShape(op, "shape", NULL, -1, client_status());
  TFE_TensorHandle *variable = execute_on_floats(op);
  execute_on_floats(new_op(&rig, "AssignVariableOp", variable, x));
  TFE_TensorHandle *readings[3];
  for (size_t i = 0; i < COUNT_OF(readings); i++) {
    readings[i] = execute_on_floats(new_op(&rig, "ReadVariableOp", variable, NULL));
    execute_on_floats(new_op(&rig, "AssignAddVariableOp", variable, x));
  }
  check_doing("reading a variable between additions to it");
  for (size_t i = 0; i < COUNT_OF(readings); i++) {
    expect_result(&rig, readings[i], (struct wanted){(float)i + 1, WIDTH});
  }
  delete_all((TFE_TensorHandle *[]){x, variable}, 2);
  rig_close(&rig);
}

/* A device that works in the background may report it later. */
static void failures(const void *wrapper) {
  struct rig rig = rig_open(wrapper);
  TFE_TensorHandle *handles[] = {vector_for(&rig, WIDTH), vector_for(&rig, WIDTH + 1), NULL};
  TFE_Op *op = new_op(&rig, "AddV2", handles[0], handles[1]);
  TFE_Execute(op, &handles[2], &(int){1}, client_status());
  if (check_status()->code == TFP_OK) {
    TFE_ContextAsyncWait(rig.context, client_status());
  }
  MUST_FAIL(check_status()->code, TFP_INVALID_ARGUMENT, "an op that fails on the child");
  TFE_ContextAsyncWait(rig.context, client_status());
  TFE_DeleteOp(op);
  delete_all(handles, COUNT_OF(handles));
  check_doing("ops after one that failed");
  add_in_a_chain(&rig, 0);
  rig_close(&rig);
}

static void threads(const void *wrapper) {
  struct rig rig = rig_open(wrapper);
  check_threads(add_in_a_chain, &rig);
  rig_close(&rig);
}

static void payloads(const void *wrapper) {
  enum { CAPACITY = 5, MARKED_BYTES = 200 };
  struct rig rig = rig_open(wrapper);
  TFE_TensorHandle *x = vector_for(&rig, WIDTH);
  TFE_TensorHandle *y = execute(new_op(&rig, "Neg", x, NULL));
  char text[CAPACITY + MARKED_BYTES];
  pattern_fill(text, 1, 0, sizeof text);
  tfp_handle_summary(y, text, CAPACITY, client_status());
  expect_ok("summarize");
  EXPECT(memchr(text, '\0', CAPACITY) != NULL &&
             pattern_mismatch(text + CAPACITY, 1, CAPACITY, MARKED_BYTES) == MARKED_BYTES,
         "summarize did not end its text within the capacity");
  rig_close(&rig);
  check_doing("the payload slots, after destroy");
  EXPECT(TFE_TensorHandleDim(y, 0, client_status()) == WIDTH, "shape changed after destroy");
  delete_all((TFE_TensorHandle *[]){x, y}, 2);
}

struct roll_call {
  atomic_int calls[MOST_WRAPPER_CHILDREN];
  int32_t failing; /* a child, or -1 */
};

static tfp_code answer(void *context, int32_t child, tfp_cancellation *token, tfp_status *status) {
  (void)token;
  struct roll_call *roll = context;
  EXPECT(child >= 0 && child < MOST_WRAPPER_CHILDREN, "for_each_child named child %d", child);
  roll->calls[child]++;
  return child == roll->failing ? FAIL(status, TFP_ABORTED, "the task failed") : TFP_OK;
}

static void each_child(const void *subject) {
  const tfp_wrapper *wrapper = subject;
  if (wrapper->for_each_child == NULL) {
    check_skip("it has no for_each_child");
    return;
  }
  struct rig rig = rig_open(wrapper);
  const tfp_wrapper_device *latest = api_context(rig.context)->wrappers;
  struct roll_call *roll = check_memory(1, sizeof *roll);
  roll->failing = -1;
  MUST(wrapper->for_each_child(latest->state, answer, roll, NULL, check_status()),
       "for_each_child");
  for (int32_t i = 0; i <= latest->child_count && i < MOST_WRAPPER_CHILDREN; i++) {
    EXPECT(roll->calls[i] == (i < latest->child_count),
           "for_each_child called the task %d times for child %d", roll->calls[i], i);
  }
  roll->failing = latest->child_count - 1;
  MUST_FAIL(wrapper->for_each_child(latest->state, answer, roll, NULL, check_status()), TFP_ABORTED,
            "for_each_child with a task that fails");
  rig_close(&rig);
}

void check_wrappers(void) {
  static const struct named_check checks[] = {
      {"create", create},       {"copies", copies},
      {"packing", packing},     {"ops", ops},
      {"functions", functions}, {"effects", effects},
      {"failures", failures},   {"threads", threads},
      {"payloads", payloads},   {"children", each_child},
  };
  const tfp_wrapper *wrapper = NULL;
  for (uint32_t i = 0; (wrapper = registered_table(TABLE_WRAPPER, i)) != NULL; i++) {
    char group[100];
    snprintf(group, sizeof group, "wrapper/%s", wrapper->type);
    check_run_all(group, checks, COUNT_OF(checks), wrapper);
  }
}
