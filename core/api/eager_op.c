/* TFE_Op, but for setting its attributes. */
#include "api/eager.h"
#include "autodiff/recording.h"
#include "eager/wrapper.h"

TFE_Op *TFE_NewOp(TFE_Context *context, const char *name, TF_Status *status) {
  struct op *op = NULL;
  if (api_enter(context, "context", status) == TFP_OK &&
      api_enter(name, "op's name", status) == TFP_OK) {
    op_create(api_context(context), name, &op, own_status(status));
  }
  return (TFE_Op *)op;
}

void TFE_DeleteOp(TFE_Op *op) {
  op_destroy(api_op(op));
}

void TFE_OpReset(TFE_Op *op, const char *name, const char *device_name, TF_Status *status) {
  if (api_enter(op, "op", status) == TFP_OK && api_enter(name, "op's name", status) == TFP_OK &&
      op_reset(api_op(op), name, own_status(status)) == TFP_OK && device_name != NULL) {
    op_set_device(api_op(op), device_name, own_status(status));
  }
}

const char *TFE_OpGetName(const TFE_Op *op, TF_Status *status) {
  return api_enter(op, "op", status) == TFP_OK ? op_name(api_op(op)) : NULL;
}

TFE_Context *TFE_OpGetContext(const TFE_Op *op, TF_Status *status) {
  return api_enter(op, "op", status) == TFP_OK ? (TFE_Context *)api_op(op)->context : NULL;
}

void TFE_OpSetDevice(TFE_Op *op, const char *device_name, TF_Status *status) {
  if (api_enter(op, "op", status) == TFP_OK) {
    op_set_device(api_op(op), device_name == NULL ? "" : device_name, own_status(status));
  }
}

const char *TFE_OpGetDevice(const TFE_Op *op, TF_Status *status) {
  if (api_enter(op, "op", status) != TFP_OK) {
    return NULL;
  }
  const struct op *own = api_op(op);
  struct target target = own->last_ran.device != NULL ? own->last_ran : own->wish;
  if (target.device != NULL || target.wrapper != NULL) {
    return target_name(target);
  }
  return own->device.size > 0 ? own->device.data : "";
}

void TFE_OpAddInput(TFE_Op *op, TFE_TensorHandle *input, TF_Status *status) {
  if (api_enter(op, "op", status) == TFP_OK) {
    op_add_input(api_op(op), api_handle(input), own_status(status));
  }
}

void TFE_OpAddInputList(TFE_Op *op, TFE_TensorHandle **inputs, int num_inputs, TF_Status *status) {
  if (api_enter(op, "op", status) == TFP_OK) {
    op_add_inputs(api_op(op), (tfp_handle **)inputs, num_inputs, true, own_status(status));
  }
}

int TFE_OpGetFlatInputCount(const TFE_Op *op, TF_Status *status) {
  return api_enter(op, "op", status) == TFP_OK ? (int)api_op(op)->inputs.count : -1;
}

TFE_TensorHandle *TFE_OpGetFlatInput(const TFE_Op *op, int index, TF_Status *status) {
  int count = TFE_OpGetFlatInputCount(op, status);
  if (index >= 0 && index < count) {
    return client_handle(api_op(op)->inputs.items[index]);
  }
  if (count >= 0) {
    status_format(own_status(status), TFP_OUT_OF_RANGE, "%s has %d inputs, and none at %d",
                  op_name(api_op(op)), count, index);
  }
  return NULL;
}

static tfp_code length_of(const struct op_summary *summary, const struct arg_def *arg, int *length,
                          tfp_status *status) {
  const char *name = arg->number_attr != NULL ? arg->number_attr : arg->type_list_attr;
  int64_t stated = arg_stated_length(arg, &summary->attrs);
  const struct attr *usual = name == NULL ? NULL : op_def_attr(summary->def, name)->default_value;
  if (stated < 0 && usual != NULL) {
    stated = arg_stated_length(arg, &(tfp_attrs){.items = &usual, .count = 1});
  }
  if (stated < 0 || stated > MAX_NODE_PORTS) {
    return FAIL(status, TFP_NOT_FOUND,
                "the length of '%s' depends on attribute '%s'; set that first", arg->name, name);
  }
  *length = (int)stated;
  return TFP_OK;
}

static tfp_code find_length(const struct op_summary *summary, bool is_input, const char *name,
                            int *length, tfp_status *status) {
  const struct op_def *def = summary->def;
  const struct arg_def *args = is_input ? def->inputs : def->outputs;
  for (int32_t i = 0; i < (is_input ? def->input_count : def->output_count); i++) {
    if (strcmp(args[i].name, name) == 0) {
      return length_of(summary, &args[i], length, status);
    }
  }
  return FAIL(status, TFP_INVALID_ARGUMENT, "%s has no %s '%s'", def->name,
              is_input ? "input" : "output", name);
}

static int argument_length(TFE_Op *op, bool is_input, const char *name, TF_Status *status) {
  struct op_summary summary = {0};
  int length = -1;
  if (api_enter(op, "op", status) == TFP_OK &&
      op_summarize(api_op(op), &summary, own_status(status)) == TFP_OK) {
    find_length(&summary, is_input, name, &length, own_status(status));
  }
  op_summary_free(&summary);
  return length;
}

int TFE_OpGetInputLength(TFE_Op *op, const char *input_name, TF_Status *status) {
  return argument_length(op, true, input_name, status);
}

int TFE_OpGetOutputLength(TFE_Op *op, const char *output_name, TF_Status *status) {
  return argument_length(op, false, output_name, status);
}

static tfp_code declared_type(const struct op_def *def, const char *name, TF_AttrType *type,
                              unsigned char *is_list, tfp_status *status) {
  const struct attr_def *attr = op_def_attr(def, name);
  if (attr == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%s has no attribute '%s'", def->name, name);
  }
  *type = client_attr_type(attr->kind);
  *is_list = attr->is_list;
  return TFP_OK;
}

TF_AttrType TFE_OpGetAttrType(TFE_Op *op, const char *name, unsigned char *is_list,
                              TF_Status *status) {
  TF_AttrType type = TF_ATTR_INT;
  struct op_summary summary = {0};
  if (api_enter(op, "op", status) == TFP_OK &&
      op_summarize(api_op(op), &summary, own_status(status)) == TFP_OK) {
    declared_type(summary.def, name, &type, is_list, own_status(status));
  }
  op_summary_free(&summary);
  return type;
}

TF_AttrType TFE_OpNameGetAttrType(TFE_Context *context, const char *op_or_function,
                                  const char *name, unsigned char *is_list, TF_Status *status) {
  TFE_Op *op = TFE_NewOp(context, op_or_function, status);
  TF_AttrType type = op == NULL ? TF_ATTR_INT : TFE_OpGetAttrType(op, name, is_list, status);
  TFE_DeleteOp(op);
  return type;
}

void TFE_Execute(TFE_Op *op, TFE_TensorHandle **outputs, int *num_outputs, TF_Status *status) {
  if (api_enter(op, "op", status) == TFP_OK) {
    recording_execute(api_op(op), (tfp_handle **)outputs, num_outputs, own_status(status));
  }
}
