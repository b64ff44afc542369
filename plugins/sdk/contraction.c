#include "sdk/contraction.h"

#include <limits.h>
#include <string.h>

enum { NO_ELLIPSIS = -1, NO_AXIS = -1 };

/* One tensor's part of an equation. Any character is a label, as in TensorFlow. */
struct subscripts {
  unsigned char labels[TFP_MAX_RANK];
  int32_t count;
  int32_t ellipsis_at; /* the number of labels before it */
  int32_t ellipsis_rank;
};

struct resolver {
  tfp_call *call;
  const char *equation;
  struct contraction *contraction;
  struct subscripts subscripts[CONTRACTION_TENSORS];
  int16_t axis_of_label[UCHAR_MAX + 1];
  int32_t ellipsis_end; /* one past the last axis of the ellipsis */
};

const char *contraction_equation(const struct contraction_form *form, const tfp_attrs *attrs) {
  static const char *const equations[2][2][2] = {
      {{"ik,kj->ij", "ik,jk->ij"}, {"ki,kj->ij", "ki,jk->ij"}},
      {{"...ik,...kj->...ij", "...ik,...jk->...ij"}, {"...ki,...kj->...ij", "...ki,...jk->...ij"}},
  };
  if (form->transposes[0] == NULL) {
    return attr_string(attrs, "equation");
  }
  return equations[form->is_batched][attr_int(attrs, form->transposes[0]) != 0]
                  [attr_int(attrs, form->transposes[1]) != 0];
}

static tfp_code parse_subscripts(struct resolver *resolver, const char *text, const char *end,
                                 struct subscripts *subscripts) {
  subscripts->ellipsis_at = NO_ELLIPSIS;
  while (text < end) {
    if (*text != '.') {
      if (subscripts->count == TFP_MAX_RANK) {
        return INVALID(resolver->call, "the equation gives a tensor over %d labels", TFP_MAX_RANK);
      }
      subscripts->labels[subscripts->count++] = (unsigned char)*text++;
    } else if (subscripts->ellipsis_at == NO_ELLIPSIS && strncmp(text, "...", 3) == 0) {
      subscripts->ellipsis_at = subscripts->count;
      text += 3;
    } else {
      return INVALID(resolver->call, "in the equation '%s', dots must form one '...' per tensor",
                     resolver->equation);
    }
  }
  return TFP_OK;
}

static tfp_code parse_equation(struct resolver *resolver) {
  const char *text = resolver->equation;
  const char *arrow = strstr(text, "->");
  if (arrow == NULL || strstr(arrow + 2, "->") != NULL) {
    return INVALID(resolver->call, "the equation '%s' must have exactly one '->'", text);
  }
  int64_t named = 1;
  for (const char *at = text; at < arrow; at++) {
    named += *at == ',';
  }
  int32_t operands = resolver->contraction->operands;
  if (named != operands || operands > 2) {
    return INVALID(resolver->call,
                   "the equation '%s' must name each of 1 or 2 inputs, and there are %d", text,
                   operands);
  }
  const char *comma = operands == 2 ? strchr(text, ',') : arrow;
  TRY(parse_subscripts(resolver, text, comma, &resolver->subscripts[CONTRACTION_LEFT]));
  TRY(parse_subscripts(resolver, comma + 1, arrow, &resolver->subscripts[CONTRACTION_RIGHT]));
  return parse_subscripts(resolver, arrow + 2, arrow + strlen(arrow),
                          &resolver->subscripts[CONTRACTION_RESULT]);
}

/* An operand of unknown rank counts as having nothing in its ellipsis, and clears `*known`. */
static tfp_code measure_ellipsis(struct resolver *resolver, bool *known) {
  struct subscripts *result = &resolver->subscripts[CONTRACTION_RESULT];
  for (int32_t i = 0; i < resolver->contraction->operands; i++) {
    struct subscripts *operand = &resolver->subscripts[i];
    bool has_ellipsis = operand->ellipsis_at != NO_ELLIPSIS;
    TRY(expect_rank(resolver->call, i, i == 0 ? "the first operand" : "the second operand",
                    operand->count, has_ellipsis ? TFP_MAX_RANK : operand->count));
    int32_t rank = resolver->call->inputs[i]->rank;
    if (rank != TFP_UNKNOWN_SIZE) {
      operand->ellipsis_rank = rank - operand->count;
    } else if (has_ellipsis && result->ellipsis_at != NO_ELLIPSIS) {
      *known = false;
    }
    result->ellipsis_rank = (int32_t)max_i64(result->ellipsis_rank, operand->ellipsis_rank);
  }
  if (result->ellipsis_rank > 0 && result->ellipsis_at == NO_ELLIPSIS) {
    return INVALID(resolver->call, "the equation '%s' needs '...' in its result for %d dimensions",
                   resolver->equation, result->ellipsis_rank);
  }
  if (result->count + result->ellipsis_rank > TFP_MAX_RANK) {
    return INVALID(resolver->call, "the result would have over %d dimensions", TFP_MAX_RANK);
  }
  return TFP_OK;
}

/* The axis of a tensor's dimension, which is added if it is new. The result must come first. */
static struct contraction_axis *axis_of(struct resolver *resolver, int32_t tensor, int32_t dim) {
  struct contraction *contraction = resolver->contraction;
  const struct subscripts *subscripts = &resolver->subscripts[tensor];
  int32_t ellipsis_end = subscripts->ellipsis_at + subscripts->ellipsis_rank;
  if (dim >= subscripts->ellipsis_at && dim < ellipsis_end) {
    if (resolver->ellipsis_end == 0) {
      for (int32_t i = 0; i < subscripts->ellipsis_rank; i++) {
        contraction->axes[contraction->axis_count++] =
            (struct contraction_axis){.size = 1, .in_ellipsis = true};
      }
      resolver->ellipsis_end = contraction->axis_count;
    }
    return &contraction->axes[resolver->ellipsis_end - (ellipsis_end - dim)];
  }
  int32_t position = dim < ellipsis_end ? dim : dim - subscripts->ellipsis_rank;
  int16_t *index = &resolver->axis_of_label[subscripts->labels[position]];
  if (*index == NO_AXIS) {
    *index = (int16_t)contraction->axis_count++;
    const struct contraction_form *form = resolver->call->data;
    unsigned char label = subscripts->labels[position];
    contraction->axes[*index] = (struct contraction_axis){
        .size = TFP_UNKNOWN_SIZE,
        .in_ellipsis = form->digits_broadcast && label >= '0' && label <= '9',
    };
  }
  return &contraction->axes[*index];
}

static int32_t rank_of(const struct resolver *resolver, int32_t tensor) {
  return resolver->subscripts[tensor].count + resolver->subscripts[tensor].ellipsis_rank;
}

static bool join_size(struct contraction_axis *axis, int64_t size, bool broadcasts) {
  bool is_first = !axis->named[CONTRACTION_LEFT] && !axis->named[CONTRACTION_RIGHT];
  if (axis->in_ellipsis && (is_first || (broadcasts && axis->size == 1))) {
    axis->size = size;
  }
  return (axis->in_ellipsis && broadcasts && size == 1) || merge_dim(&axis->size, size);
}

static tfp_code mismatch(const struct resolver *resolver) {
  const tfp_call *call = resolver->call;
  bool is_binary = resolver->contraction->operands == 2;
  return INVALID(call, "the dimensions of %s%s%s do not agree in the product '%s'",
                 shape_text(call->inputs[0]).text, is_binary ? " and " : "",
                 is_binary ? shape_text(call->inputs[1]).text : "", resolver->equation);
}

static tfp_code join_operand(struct resolver *resolver, int32_t operand) {
  const struct contraction_form *form = resolver->call->data;
  for (int32_t dim = 0; dim < rank_of(resolver, operand); dim++) {
    struct contraction_axis *axis = axis_of(resolver, operand, dim);
    if (!join_size(axis, dim_of(resolver->call->inputs[operand], dim), form->broadcasts)) {
      return mismatch(resolver);
    }
    axis->named[operand] = true;
  }
  return TFP_OK;
}

static void set_strides(struct resolver *resolver, int32_t tensor, const int64_t *dims) {
  /* Unsigned, since unknown sizes and those of an empty tensor may have any product. */
  uint64_t stride = 1;
  for (int32_t dim = rank_of(resolver, tensor) - 1; dim >= 0; dim--) {
    int64_t *sum = &axis_of(resolver, tensor, dim)->strides[tensor];
    *sum = (int64_t)((uint64_t)*sum + (dims[dim] == 1 ? 0 : stride));
    stride *= (uint64_t)dims[dim];
  }
}

static tfp_code join_axes(struct resolver *resolver) {
  struct contraction *contraction = resolver->contraction;
  for (int32_t dim = 0; dim < contraction->result_rank; dim++) {
    struct contraction_axis *axis = axis_of(resolver, CONTRACTION_RESULT, dim);
    contraction->is_diagonal |= axis->named[CONTRACTION_RESULT];
    axis->named[CONTRACTION_RESULT] = true;
  }
  for (int32_t i = 0; i < contraction->operands; i++) {
    TRY(join_operand(resolver, i));
    if (resolver->call->inputs[i]->rank != TFP_UNKNOWN_SIZE) {
      set_strides(resolver, i, resolver->call->inputs[i]->dims);
    }
  }
  for (int32_t dim = 0; dim < contraction->result_rank; dim++) {
    const struct contraction_axis *axis = axis_of(resolver, CONTRACTION_RESULT, dim);
    if (!axis->named[CONTRACTION_LEFT] && !axis->named[CONTRACTION_RIGHT]) {
      return INVALID(resolver->call, "the result of '%s' has a label that no input has",
                     resolver->equation);
    }
    contraction->result_dims[dim] = axis->size;
  }
  set_strides(resolver, CONTRACTION_RESULT, contraction->result_dims);
  return TFP_OK;
}

tfp_code contraction_resolve(tfp_call *call, struct contraction *contraction) {
  const struct contraction_form *form = call->data;
  *contraction = (struct contraction){.operands = call->input_count - form->extra_inputs};
  for (int32_t i = 0; form->is_batched && i < 2; i++) {
    contraction->conjugates[i] = attr_int(call->attrs, form->transposes[i]) != 0;
  }
  struct resolver resolver = {call, contraction_equation(form, call->attrs), contraction};
  memset(resolver.axis_of_label, NO_AXIS, sizeof resolver.axis_of_label);
  bool rank_is_known = true;
  TRY(parse_equation(&resolver));
  TRY(measure_ellipsis(&resolver, &rank_is_known));
  if (!form->broadcasts && rank_is_known && rank_of(&resolver, 0) != rank_of(&resolver, 1)) {
    return mismatch(&resolver);
  }
  contraction->result_rank = rank_of(&resolver, CONTRACTION_RESULT);
  size_t most = (size_t)contraction->result_rank + resolver.subscripts[CONTRACTION_LEFT].count +
                resolver.subscripts[CONTRACTION_RIGHT].count + 1;
  contraction->axes = call_zeroed(call, most * (sizeof *contraction->axes + sizeof(int64_t)));
  if (contraction->axes == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  contraction->result_dims = (int64_t *)(contraction->axes + most);
  TRY(join_axes(&resolver));
  if (!rank_is_known) {
    contraction->result_rank = TFP_UNKNOWN_SIZE;
  }
  return TFP_OK;
}

tfp_code infer_contraction(tfp_call *call) {
  struct contraction contraction;
  TRY(contraction_resolve(call, &contraction));
  return host->call->set_shape(call, 0, contraction.result_rank, contraction.result_dims);
}
