#include "eager/ops.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

static int mode;
static TFE_Context *context;

static void leave_mode(void *unused) {
  (void)unused;
  mode = 0;
}

int enter_mode(void **state) {
  mode = *(const int *)*state;
  test_defer(leave_mode, NULL);
  return 0;
}

bool device_is_async(void) {
  return (mode & ASYNC_DEVICE) != 0;
}

const char *cpu(int ordinal) {
  return test_format("/job:localhost/replica:0/task:0/device:CPU:%d", ordinal);
}

void pause_briefly(void) {
  nanosleep(&(struct timespec){.tv_nsec = 20L * 1000 * 1000}, NULL);
}

static void end_context(void *unused) {
  (void)unused;
  TFE_DeleteContext(context);
  context = NULL;
}

TFE_Context *test_context(void) {
  if (context == NULL) {
    /* ConfigProto's intra_op_parallelism_threads. */
    const unsigned char config[] = {0x10, 4};
    TF_Status *status = test_status();
    TFE_ContextOptions *options = TFE_NewContextOptions();
    TFE_ContextOptionsSetConfig(options, config, sizeof config, status);
    TFE_ContextOptionsSetAsync(options, (mode & ASYNC_EXECUTOR) != 0);
    context = TFE_NewContext(options, status);
    TFE_DeleteContextOptions(options);
    assert_ok(status);
    test_defer(end_context, NULL);
  }
  return context;
}

void use_cpus(int count) {
  TF_Status *status = test_status();
  TFE_SetLogicalCpuDevices(test_context(), count, "/job:localhost/replica:0/task:0", status);
  assert_ok(status);
}

void add_function(const char *name, const TF_Output *args, int arg_count, const TF_Output *results,
                  int result_count) {
  TF_Status *status = test_status();
  TFE_ContextAddFunction(test_context(),
                         finish_function(name, args, arg_count, results, result_count), status);
  assert_ok(status);
}

static handle input_of(const struct node_part *part) {
  return part->tensor != NULL ? on_host(part->tensor) : (handle)part->values;
}

static void add_list(TFE_Op *op, const struct node_part *items, int count, TF_Status *status) {
  handle *inputs = test_memory((size_t)count, sizeof(handle));
  for (int i = 0; i < count; i++) {
    inputs[i] = input_of(&items[i]);
  }
  TFE_OpAddInputList(op, inputs, count, status);
}

static void add_part(TFE_Op *op, const struct node_part *part, TF_Status *status) {
  const void *values = part->values;
  const struct dims *shape = values;
  switch (part->kind) {
  case PART_NONE:
    break;
  case PART_INPUT:
    TFE_OpAddInput(op, input_of(part), status);
    break;
  case PART_LIST:
    add_list(op, values, part->count, status);
    break;
  case PART_DEVICE:
    TFE_OpSetDevice(op, part->name, status);
    break;
  case PART_INT:
    TFE_OpSetAttrInt(op, part->name, *(const int64_t *)values);
    break;
  case PART_INTS:
    TFE_OpSetAttrIntList(op, part->name, values, part->count);
    break;
  case PART_FLOAT:
    TFE_OpSetAttrFloat(op, part->name, *(const float *)values);
    break;
  case PART_FLOATS:
    TFE_OpSetAttrFloatList(op, part->name, values, part->count);
    break;
  case PART_BOOL:
    TFE_OpSetAttrBool(op, part->name, *(const unsigned char *)values);
    break;
  case PART_TYPES:
    TFE_OpSetAttrTypeList(op, part->name, values, part->count);
    break;
  case PART_TENSOR:
    TFE_OpSetAttrTensor(op, part->name, part->tensor, status);
    break;
  case PART_FUNCTION:
    TFE_OpSetAttrFunctionName(op, part->name, values, strlen(values));
    break;
  case PART_PROTO:
    TFE_OpSetAttrValueProto(op, part->name, values, (size_t)part->count, status);
    break;
  case PART_TYPE:
    TFE_OpSetAttrType(op, part->name, *(const TF_DataType *)values);
    break;
  case PART_STRING:
    TFE_OpSetAttrString(op, part->name, values, strlen(values));
    break;
  case PART_SHAPES:
    assert_int_equal(part->count, 1);
    TFE_OpSetAttrShapeList(op, part->name, (const int64_t *[]){shape->size}, &shape->rank, 1,
                           status);
    break;
  case PART_SHAPE:
    TFE_OpSetAttrShape(op, part->name, shape->size, shape->rank, status);
    break;
  default:
    test_fail("an eager op cannot have a part of kind %d", part->kind);
  }
}

static void delete_op(void *op) {
  TFE_DeleteOp(op);
}

TFE_Op *new_op(const char *type, const struct node_part *parts, int count) {
  TF_Status *status = test_status();
  TFE_Op *op = test_defer(delete_op, TFE_NewOp(test_context(), type, status));
  expect_status(status, TF_OK, "");
  for (int i = 0; i < count; i++) {
    add_part(op, &parts[i], status);
    expect_status(status, TF_OK, "");
  }
  return op;
}

static void delete_outputs(void *object) {
  const struct execution *execution = object;
  for (int i = 0; i < MOST_OUTPUTS; i++) {
    TFE_DeleteTensorHandle(execution->out[i]);
  }
}

struct execution *new_execution(void) {
  struct execution *execution = test_defer(delete_outputs, test_memory(1, sizeof *execution));
  execution->status = test_status();
  return execution;
}

struct execution *execute(TFE_Op *op) {
  struct execution *execution = new_execution();
  TFE_Execute(op, execution->out, &(int){MOST_OUTPUTS}, execution->status);
  return execution;
}

handle accepted(const struct execution *execution) {
  expect_status(execution->status, TF_OK, "");
  return execution->out[0];
}

TF_Status *wait_for_context(void) {
  TF_Status *status = test_status();
  TFE_ContextAsyncWait(test_context(), status);
  return status;
}

TF_Status *settled(const struct execution *execution) {
  TF_Status *later = wait_for_context();
  return TF_GetCode(execution->status) != TF_OK ? execution->status : later;
}

struct errand {
  pthread_t thread;
  TFE_Op *op;
  struct execution *execution;
  atomic_bool returned;
};

static void *run_errand(void *argument) {
  struct errand *errand = argument;
  struct execution *execution = errand->execution;
  TFE_Execute(errand->op, execution->out, &(int){MOST_OUTPUTS}, execution->status);
  if (execution->out[0] != NULL) {
    TFE_TensorHandleGetStatus(execution->out[0], execution->status);
  }
  errand->returned = true;
  return NULL;
}

bool has_returned(const struct errand *errand) {
  return errand->returned;
}

struct errand *start_op(TFE_Op *op) {
  struct errand *errand = test_memory(1, sizeof *errand);
  *errand = (struct errand){.op = op, .execution = new_execution()};
  assert_int_equal(pthread_create(&errand->thread, NULL, run_errand, errand), 0);
  return errand;
}

struct execution *finish_op(struct errand *errand) {
  pthread_join(errand->thread, NULL);
  return errand->execution;
}

static void delete_manager(void *manager) {
  TFE_DeleteCancellationManager(manager);
}

TFE_CancellationManager *make_cancellable(TFE_Op *op) {
  TFE_CancellationManager *manager = test_defer(delete_manager, TFE_NewCancellationManager());
  TF_Status *status = test_status();
  TFE_OpSetCancellationManager(op, manager, status);
  assert_ok(status);
  return manager;
}

static void delete_handle(void *made) {
  TFE_DeleteTensorHandle(made);
}

handle own_handle(handle made) {
  return test_defer(delete_handle, made);
}

handle on_host(TF_Tensor *tensor) {
  return own_handle(TFE_NewTensorHandle(tensor, test_status()));
}

TF_Tensor *resolve(handle value) {
  TF_Status *status = test_status();
  TF_Tensor *tensor = TFE_TensorHandleResolve(value, status);
  expect_status(status, TF_OK, "");
  return test_own(tensor);
}

const char *device_of(handle value) {
  return TFE_TensorHandleDeviceName(value, test_status());
}

handle new_variable(const char *name, handle value) {
  handle made = EAGER("VarHandleOp", ATTR_STRING("shared_name", name), ATTR_TYPE("dtype", TF_FLOAT),
                      ATTR_SHAPE("shape", ANY_SHAPE), ON_DEVICE(device_of(value)));
  EAGER("AssignVariableOp", USE(made), USE(value));
  return made;
}

handle value_of(handle variable) {
  return EAGER("ReadVariableOp", USE(variable), ATTR_TYPE("dtype", TF_FLOAT));
}
