#include "checkpoint.h"

#include <stdbool.h>
#include <string.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tensorflow/c/eager/c_api_experimental.h>

#define STEP "step"

static handle strings(int rank, const char *const *texts, int count) {
  TF_Tensor *tensor = new_tensor(TF_STRING, rank, (int64_t[]){count});
  for (int i = 0; i < count; i++) {
    TF_TString_AssignView((TF_TString *)TF_TensorData(tensor) + i, texts[i], strlen(texts[i]));
  }
  return on_host(tensor);
}

static TF_Tensor *step_tensor(int step) {
  TF_Tensor *tensor = new_tensor(TF_INT32, 0, NULL);
  *(int32_t *)TF_TensorData(tensor) = step;
  return tensor;
}

void checkpoint_save(const struct network *network, const char *prefix) {
  if (tfp_rank(status) != 0) {
    return;
  }
  int earlier = mark();
  const char *names[VARIABLES + 1] = {STEP};
  const char *slices[VARIABLES + 1] = {""};
  handle values[VARIABLES + 1] = {on_host(step_tensor(network->step))};
  for (int i = 0; i < VARIABLES; i++) {
    names[i + 1] = network->variables[i].name;
    slices[i + 1] = "";
    values[i + 1] = first_component(variable_read(&network->variables[i]));
  }
  /* A step that failed in the background has not reached the variables. */
  TFE_ContextAsyncWait(context, status);
  check();
  TFE_Op *save = host_op("SaveV2");
  TFE_OpAddInput(save, strings(0, &prefix, 1), status);
  TFE_OpAddInput(save, strings(1, names, VARIABLES + 1), status);
  TFE_OpAddInput(save, strings(1, slices, VARIABLES + 1), status);
  TFE_OpAddInputList(save, values, VARIABLES + 1, status);
  check();
  RUN(save, NULL);
  release_since(earlier);
}

/* Gives every rank the value that rank 0 has. The others pass NULL. */
static handle broadcast(TF_Tensor *value, TF_DataType type, int rank, const int64_t *dims) {
  TFE_Op *member = host_op(value != NULL ? "CollectiveBcastSend" : "CollectiveBcastRecv");
  TFE_OpSetAttrType(member, "T", type);
  TFE_OpSetAttrInt(member, "group_size", tfp_rank_count(status));
  TFE_OpSetAttrInt(member, "group_key", 1);
  TFE_OpSetAttrInt(member, "instance_key", 1);
  TFE_OpSetAttrShape(member, "shape", dims, rank, status);
  return RUN(member, value != NULL ? on_host(value) : NULL);
}

static TF_Tensor *read_saved(TF_CheckpointReader *reader, const char *name, TF_DataType type,
                             int rank, const int64_t *dims) {
  TF_Tensor *value = TF_CheckpointReaderGetTensor(reader, name, status);
  check();
  bool fits = TF_TensorType(value) == type && TF_NumDims(value) == rank;
  for (int i = 0; fits && i < rank; i++) {
    fits = TF_Dim(value, i) == dims[i];
  }
  if (!fits) {
    fail("the checkpoint's '%s' is not of this network; give another --checkpoint", name);
  }
  return value;
}

void checkpoint_resume(struct network *network, const char *prefix) {
  int earlier = mark();
  TF_CheckpointReader *reader = NULL;
  TF_Tensor *step = NULL;
  if (tfp_rank(status) == 0) {
    reader = TF_NewCheckpointReader(prefix, status);
    if (TF_GetCode(status) != TF_NOT_FOUND) {
      check();
    }
    step = reader != NULL ? read_saved(reader, STEP, TF_INT32, 0, NULL) : step_tensor(0);
  }
  read_value(replicate(broadcast(step, TF_INT32, 0, NULL)), &network->step, sizeof network->step);
  if (network->step < 0) {
    fail("the checkpoint's step is negative; give another --checkpoint");
  }
  for (int i = 0; network->step > 0 && i < VARIABLES; i++) {
    const struct variable *own = &network->variables[i];
    TF_Tensor *value =
        reader != NULL ? read_saved(reader, own->name, TF_FLOAT, own->rank, own->dims) : NULL;
    variable_assign(own, broadcast(value, TF_FLOAT, own->rank, own->dims));
  }
  if (reader != NULL) {
    TF_DeleteCheckpointReader(reader);
  }
  release_since(earlier);
}
