#include "autodiff/backward.h"

#include "autodiff/algebra.h"
#include "autodiff/services.h"
#include "base/float_mode.h"
#include "loader/passing.h"
#include "loader/registry.h"

#include <stdlib.h>
#include <string.h>

bool attr_goes_with_copies(const char *name) {
  return name[0] != '_' || strcmp(name, CUSTOM_GRADIENT_ATTR) == 0 || strcmp(name, "_kernel") == 0;
}

static tfp_code refuse_python_gradient(tfp_backward *call) {
  return FAIL(call->status, TFP_UNIMPLEMENTED,
              "its gradient was replaced in Python, as by tf.custom_gradient, and was not saved in "
              "a form that can run here; export a signature that computes the gradient");
}

/* The plugin may load by now, but the values that its gradient needs were not kept. */
static tfp_code refuse_unloaded_gradient(tfp_backward *call) {
  return FAIL(call->status, TFP_RESOURCE_EXHAUSTED,
              "the system lacked the means to load its gradient's plugin when the op was recorded; "
              "record it again");
}

const tfp_gradient *gradient_of_op(const char *op, const tfp_attrs *attrs) {
  static const tfp_gradient replaced = {.differentiate = refuse_python_gradient};
  static const tfp_gradient unloaded = {.differentiate = refuse_unloaded_gradient};
  if (attrs_find(attrs, CUSTOM_GRADIENT_ATTR) != NULL) {
    return &replaced;
  }
  const tfp_gradient *gradient = NULL;
  tfp_status ignored = {0};
  tfp_code code = registry_gradient(op, &gradient, &ignored);
  status_clear(&ignored);
  return is_passing(code) ? &unloaded : gradient;
}

void record_drop_terms(struct op_record *record) {
  for (int32_t i = 0; i < record->input_count + record->output_count; i++) {
    term_unref(record->terms[i]);
    record->terms[i] = NULL;
  }
}

static void drop_rows(struct cell *cell) {
  for (size_t i = 0; i < cell->rows.count; i++) {
    term_unref(cell->rows.items[i]);
  }
  free(cell->rows.items);
  cell->rows.items = NULL;
  cell->rows.count = cell->rows.capacity = 0;
}

static void drop_gradient(struct cell *cell) {
  term_unref(cell->dense);
  cell->dense = NULL;
  drop_rows(cell);
}

void cell_reset(struct cell *cell) {
  drop_gradient(cell);
  cell->is_source = cell->is_active = false;
}

static tfp_term *bring(struct builder *builder, tfp_term *gradient, struct target target) {
  return builder->class->bring == NULL ? gradient
                                       : builder->class->bring(builder, gradient, target);
}

/* Summing at once keeps one tensor alive for a value, however often it was used. */
static void cell_add(struct builder *builder, struct cell *cell, tfp_term *gradient) {
  gradient = builder_failed(builder) ? NULL : bring(builder, gradient, cell->target);
  if (gradient == NULL) {
    return;
  }
  if (!term_is_rows(gradient)) {
    tfp_term *sum = term_ref(algebra_sum(builder, cell->dense, gradient));
    term_unref(cell->dense);
    cell->dense = sum;
  } else if (ARRAY_PUSH(&cell->rows, gradient)) {
    term_ref(gradient);
  } else {
    status_no_memory(builder->status);
  }
}

/* A variable's gradient is like its value, which only a hint describes. */
static bool is_gradient_of(const tfp_term *gradient, const tfp_term *value) {
  return term_dtype(value) == TFP_RESOURCE ||
         (term_dtype(gradient) == term_dtype(value) &&
          shape_compatible(term_shape(gradient), term_shape(value)));
}

static void reject(struct builder *builder, tfp_code code, const tfp_term *gradient,
                   const tfp_term *value) {
  builder_fail(builder, code, "a gradient is %s %s, but its value is %s %s",
               dtype_name(term_dtype(gradient)), shape_text(term_shape(gradient)).text,
               dtype_name(term_dtype(value)), shape_text(term_shape(value)).text);
}

void cell_seed(struct builder *builder, struct cell *cell, tfp_term *value, tfp_term *gradient) {
  if (builder_failed(builder)) {
    return;
  }
  if (gradient != NULL && !is_gradient_of(gradient, value)) {
    reject(builder, TFP_INVALID_ARGUMENT, gradient, value);
  } else if (cell != NULL) {
    cell_add(builder, cell,
             gradient != NULL ? gradient : algebra_apply(builder, TFP_GRADIENT_ONES, &value, 1));
  }
}

tfp_term *cell_gradient(struct builder *builder, struct cell *cell) {
  tfp_term *rows = cell->rows.count == 0
                       ? NULL
                       : algebra_join_rows(builder, cell->rows.items, (int32_t)cell->rows.count);
  /* The builder's reference also keeps the sum from spending the cell's term. */
  tfp_term *dense = cell->dense == NULL ? NULL : builder_adopt(builder, term_ref(cell->dense));
  return algebra_sum(builder, dense, rows);
}

static bool has_active_input(const struct op_record *record) {
  for (int32_t i = 0; i < record->input_count; i++) {
    if (record->cells[i] != NULL && record->cells[i]->is_active) {
      return true;
    }
  }
  return false;
}

static bool has_output_gradient(const struct op_record *record) {
  for (int32_t i = 0; i < record->output_count; i++) {
    const struct cell *cell = record->cells[record->input_count + i];
    if (cell != NULL && (cell->dense != NULL || cell->rows.count > 0)) {
      return true;
    }
  }
  return false;
}

static void take_output_gradients(struct builder *builder, const struct op_record *record,
                                  tfp_term **gradients) {
  for (int32_t i = 0; i < record->output_count; i++) {
    struct cell *cell = record->cells[record->input_count + i];
    gradients[i] = cell == NULL ? NULL : cell_gradient(builder, cell);
    if (cell != NULL && !cell->is_source) {
      drop_gradient(cell);
    }
  }
}

static void give_input_gradients(struct builder *builder, const struct op_record *record,
                                 const tfp_backward *call) {
  for (int32_t i = 0; i < record->input_count && !builder_failed(builder); i++) {
    if (call->wanted[i] == 0 || call->results[i] == NULL) {
      continue;
    }
    if (!is_gradient_of(call->results[i], call->inputs[i])) {
      reject(builder, TFP_INVALID_ARGUMENT, call->results[i], call->inputs[i]);
      status_add_context(builder->status, "input %d", i);
    }
    cell_add(builder, record->cells[i], call->results[i]);
  }
}

static void differentiate(struct builder *builder, const struct op_record *record) {
  const tfp_gradient *table = record->gradient;
  if (table == NULL && registry_gradient(record->op, &table, builder->status) != TFP_OK) {
    return;
  }
  size_t input_count = (size_t)record->input_count;
  tfp_term **results =
      builder_allocate(builder, input_count + (size_t)record->output_count, sizeof *results);
  uint8_t *wanted = builder_allocate(builder, input_count, 1);
  if (results == NULL || wanted == NULL) {
    return;
  }
  for (size_t i = 0; i < input_count; i++) {
    wanted[i] = record->cells[i] != NULL && record->cells[i]->is_active;
  }
  take_output_gradients(builder, record, results + input_count);
  struct gradient_call call = {
      .view = {.op = record->op,
               .attrs = record->attrs,
               .input_count = record->input_count,
               .output_count = record->output_count,
               .inputs = record->terms,
               .outputs = record->terms + input_count,
               .gradients = results + input_count,
               .wanted = wanted,
               .results = results},
      .builder = builder,
      .record = record,
  };
  gradient_call_run(&call, table);
  give_input_gradients(builder, record, &call.view);
}

static void name_culprit(tfp_status *status, const struct op_record *record) {
  if (record->name != NULL) {
    status_add_context(status, "cannot differentiate node '%s' (%s)", record->name, record->op);
  } else {
    status_add_context(status, "cannot differentiate %s", record->op);
  }
}

static void spread_activity(const struct op_record *record) {
  for (int32_t i = 0; i < record->output_count; i++) {
    struct cell *cell = record->cells[record->input_count + i];
    if (cell != NULL) {
      cell->is_active = true;
    }
  }
}

void backward_run(struct builder *builder, struct op_record *const *records, size_t count,
                  bool consumes) {
  for (size_t i = 0; i < count; i++) {
    if (has_active_input(records[i])) {
      spread_activity(records[i]);
    }
  }
  size_t mark = builder_mark(builder);
  uint64_t mode = float_mode_enter();
  for (size_t i = count; i-- > 0 && !builder_failed(builder);) {
    struct op_record *record = records[i];
    if (has_output_gradient(record) && has_active_input(record)) {
      builder->target = record->target;
      differentiate(builder, record);
      builder_release(builder, mark);
      if (builder_failed(builder)) {
        name_culprit(builder->status, record);
      }
    }
    if (consumes) {
      record_drop_terms(record);
    }
  }
  float_mode_leave(mode);
}
