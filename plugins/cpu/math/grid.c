#include "grid.h"

#include "elementwise.h"

#include <inttypes.h>

/* The program's inputs. */
enum { VALUES, LOW, HIGH, ORIGIN, DENSITY, ZERO, HALF, STEP, INPUT_COUNT };

struct plan {
  struct schedule *schedule;
  int64_t channels;
  /* For each input but the first, a number for each channel, in the wide type. */
  char *columns;
};

struct lines channel_lines(const tfp_tensor *tensor, int32_t axis) {
  if (axis == NO_AXIS) {
    return (struct lines){1, 1, tensor->count};
  }
  struct lines lines = lines_along(tensor, axis);
  lines.length = tensor->dims[axis];
  return lines;
}

tfp_code check_channel_axis(tfp_call *call, int32_t values, int64_t axis) {
  const tfp_tensor *tensor = call->inputs[values];
  int32_t rank = tensor->rank == TFP_UNKNOWN_SIZE ? TFP_MAX_RANK : tensor->rank;
  if (axis < NO_AXIS || axis >= rank) {
    return INVALID(call, "axis %" PRId64 " is neither -1 nor an axis of shape %s", axis,
                   shape_text(tensor).text);
  }
  return TFP_OK;
}

tfp_code check_ranges(tfp_call *call, int32_t values, int64_t axis, int64_t *channels) {
  TRY(check_channel_axis(call, values, axis));
  const tfp_tensor *tensor = call->inputs[values];
  *channels = axis == NO_AXIS ? 1 : dim_of(tensor, (int32_t)axis);
  for (int32_t i = values + 1; i <= values + 2; i++) {
    TRY(expect_rank(call, i, "each end of the range", axis != NO_AXIS, axis != NO_AXIS));
    if (axis != NO_AXIS && !merge_dim(channels, dim_of(call->inputs[i], 0))) {
      return INVALID(call, "a range of shape %s does not fit axis %" PRId64 " of shape %s",
                     shape_text(call->inputs[i]).text, axis, shape_text(tensor).text);
    }
  }
  return TFP_OK;
}

static int32_t apply(struct program *program, const char *op, int32_t x, int32_t y) {
  return program_apply(program, elementwise_function(op), (int32_t[MOST_OPERANDS]){x, y}, 0);
}

static void write_program(struct program *program, tfp_dtype dtype, bool ties_to_even) {
  for (int32_t i = 0; i < INPUT_COUNT; i++) {
    program_input(program, i == VALUES ? dtype : wide_type(dtype));
  }
  int32_t x = program_convert(program, VALUES, wide_type(dtype));
  x = apply(program, "Maximum", apply(program, "Minimum", x, HIGH), LOW);
  x = apply(program, "Mul", apply(program, "Sub", x, ORIGIN), DENSITY);
  x = apply(program, "Sub", x, ZERO);
  /* The levels of a narrow type are those that it can count. */
  x = program_convert(program, program_convert(program, x, dtype), wide_type(dtype));
  x = apply(program, ties_to_even ? "Rint" : "Floor",
            ties_to_even ? x : apply(program, "AddV2", x, HALF), 0);
  program_convert(program, apply(program, "Mul", x, STEP), dtype);
}

tfp_code plan_grids(tfp_call *call, int32_t axis, bool ties_to_even) {
  const tfp_tensor *values = call->inputs[0];
  if (values->count == 0) {
    return TFP_OK;
  }
  int64_t channels = channel_lines(values, axis).length;
  struct plan *plan = call->plan = call_zeroed(call, sizeof *plan);
  char *columns = host->call->allocate(call, (uint64_t)channels * INPUT_COUNT * sizeof(double));
  if (plan == NULL || columns == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  *plan = (struct plan){.channels = channels, .columns = columns};
  int64_t dims[TFP_MAX_RANK];
  tfp_shape shapes[INPUT_COUNT] = {shape_of(values)};
  for (int32_t i = LOW; axis != NO_AXIS && i < INPUT_COUNT; i++) {
    shapes[i] = shape_along_axis(values, axis, dims);
  }
  struct program program = {0};
  write_program(&program, values->dtype, ties_to_even);
  TRY(schedule_plan(call, &program, shapes, &plan->schedule));
  host->call->reserve_scratch(call, (uint64_t)schedule_scratch_size(plan->schedule));
  host->call->allow_in_place(call, 0, 0);
  return TFP_OK;
}

static void *column(const struct plan *plan, int32_t input) {
  return plan->columns + input * plan->channels * (int64_t)sizeof(double);
}

void set_grid(const tfp_call *call, int64_t channel, struct grid grid) {
  const double numbers[] = {[LOW] = grid.low, grid.high, grid.origin, grid.density,
                            grid.zero,        0.5,       grid.step};
  for (int32_t i = LOW; call->plan != NULL && i < INPUT_COUNT; i++) {
    if (call->inputs[0]->dtype == TFP_DOUBLE) {
      ((double *)column(call->plan, i))[channel] = numbers[i];
    } else {
      ((float *)column(call->plan, i))[channel] = (float)numbers[i];
    }
  }
}

tfp_code run_grids(tfp_call *call) {
  const struct plan *plan = call->plan;
  if (plan == NULL) {
    return TFP_OK;
  }
  const void *inputs[INPUT_COUNT] = {call->inputs[0]->data};
  for (int32_t i = LOW; i < INPUT_COUNT; i++) {
    inputs[i] = column(plan, i);
  }
  return schedule_run(call, plan->schedule, inputs, call->outputs[0]->data, call->scratch);
}
