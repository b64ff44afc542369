/* Works out attention's axes from its labels and the shapes of its inputs. */
#include "cpu/dense/attention.h"

#include <limits.h>

struct resolver {
  tfp_call *call;
  struct labels labels[ATTENTION_TENSORS];
  /* By label. */
  struct attention_axis axes[SCHAR_MAX + 1];
  bool is_met[SCHAR_MAX + 1];
};

static void read_labels(const tfp_call *call, struct labels labels[ATTENTION_TENSORS]) {
  const tfp_bytes *texts = attr_of(call->attrs, "subscripts")->strings;
  for (int32_t i = 0; i < ATTENTION_TENSORS; i++) {
    labels[i] = (struct labels){0};
    memcpy(labels[i].text, texts[i].data, texts[i].size);
  }
}

/* The label of an input's axis. A mask is aligned with the end of the scores. */
static int label_at(const struct labels *all, const tfp_call *call, int32_t input, int32_t axis) {
  const struct labels *labels = &all[input < ATTENTION_FIRST_MASK ? input : ATTENTION_SCORES];
  return (unsigned char)labels->text[label_count(labels) - call->inputs[input]->rank + axis];
}

static bool join_size(struct resolver *resolver, int label, int64_t size, bool broadcasts) {
  int64_t *known = &resolver->axes[label].size;
  if (!resolver->is_met[label] || (broadcasts && *known == 1)) {
    *known = size;
  }
  resolver->is_met[label] = true;
  return (broadcasts && size == 1) || merge_dim(known, size);
}

static tfp_code join_input(struct resolver *resolver, int32_t input) {
  tfp_call *call = resolver->call;
  const tfp_tensor *tensor = call->inputs[input];
  bool is_mask = input >= ATTENTION_FIRST_MASK;
  int32_t slot = is_mask ? ATTENTION_TENSORS + input - ATTENTION_FIRST_MASK : input;
  /* Unsigned, since unknown sizes and those of an empty tensor may have any product. */
  uint64_t stride = 1;
  for (int32_t axis = tensor->rank - 1; axis >= 0; axis--) {
    int label = label_at(resolver->labels, call, input, axis);
    if (!join_size(resolver, label, tensor->dims[axis], is_mask || label_broadcasts((char)label))) {
      return INVALID(call, "in attention, %s of shape %s do not fit queries of shape %s",
                     is_mask                   ? "masks"
                     : input == ATTENTION_KEYS ? "keys"
                                               : "values",
                     shape_text(tensor).text, shape_text(call->inputs[ATTENTION_QUERIES]).text);
    }
    resolver->axes[label].strides[slot] = tensor->dims[axis] == 1 ? 0 : (int64_t)stride;
    stride *= (uint64_t)tensor->dims[axis];
  }
  return TFP_OK;
}

static tfp_code join_inputs(struct resolver *resolver, int32_t first, int32_t end) {
  for (int32_t input = first; input < end; input++) {
    TRY(join_input(resolver, input));
  }
  return TFP_OK;
}

static void shape_result(struct resolver *resolver, struct attention_axes *axes) {
  const struct labels *labels = &resolver->labels[ATTENTION_RESULT];
  axes->result_rank = label_count(labels);
  uint64_t stride = 1;
  for (int32_t i = axes->result_rank - 1; i >= 0; i--) {
    struct attention_axis *axis = &resolver->axes[(unsigned char)labels->text[i]];
    axes->result_dims[i] = axis->size;
    axis->strides[ATTENTION_RESULT] = (int64_t)stride;
    stride *= (uint64_t)axis->size;
  }
}

static struct attention_axis last_axis(const struct resolver *resolver, int32_t tensor) {
  return resolver->axes[(unsigned char)last_label(&resolver->labels[tensor])];
}

tfp_code attention_resolve(tfp_call *call, struct attention_axes *axes) {
  struct resolver resolver = {call};
  read_labels(call, resolver.labels);
  /* In the order in which they meet the scores, since each mask may widen those. */
  int32_t first_late_mask = ATTENTION_FIRST_MASK + (int32_t)attr_int(call->attrs, "masks_before");
  TRY(join_inputs(&resolver, ATTENTION_QUERIES, ATTENTION_VALUES));
  TRY(join_inputs(&resolver, ATTENTION_FIRST_MASK, first_late_mask));
  *axes = (struct attention_axes){.softmax_length = last_axis(&resolver, ATTENTION_SCORES).size};
  TRY(join_inputs(&resolver, first_late_mask, call->input_count));
  TRY(join_input(&resolver, ATTENTION_VALUES));
  shape_result(&resolver, axes);
  const struct labels *scores = &resolver.labels[ATTENTION_SCORES];
  char row_label = attr_string(call->attrs, "row_label")[0];
  for (int32_t i = 0; i + 1 < label_count(scores); i++) {
    struct attention_axis *axis =
        scores->text[i] == row_label ? &axes->rows : &axes->batches[axes->batch_count++];
    *axis = resolver.axes[(unsigned char)scores->text[i]];
  }
  axes->keys = last_axis(&resolver, ATTENTION_SCORES);
  axes->depth = last_axis(&resolver, ATTENTION_QUERIES);
  axes->columns = last_axis(&resolver, ATTENTION_RESULT);
  return TFP_OK;
}

tfp_code infer_attention(tfp_call *call) {
  struct attention_axes axes;
  TRY(attention_resolve(call, &axes));
  return host->call->set_shape(call, 0, axes.result_rank, axes.result_dims);
}

/* The inputs that start with the result's first axis. */
uint64_t rows_of_attention(tfp_call *call) {
  struct labels labels[ATTENTION_TENSORS];
  read_labels(call, labels);
  uint64_t inputs = 0;
  for (int32_t i = 0; i < call->input_count; i++) {
    const tfp_tensor *input = call->inputs[i];
    if (input->rank > 0 && input->dims[0] == call->outputs[0]->dims[0] &&
        label_at(labels, call, i, 0) == labels[ATTENTION_RESULT].text[0]) {
      inputs |= INPUT_BIT(i);
    }
  }
  return inputs;
}
