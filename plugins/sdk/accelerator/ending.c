#include "sdk/accelerator/ending.h"

#define FORMULA_OF_ACTIVATION(name, ...) [ACTIVATION_##name] = FORMULA_##name,
static const enum formula activations[ACTIVATION_COUNT] = {
    ACTIVATION_FORMULAS(FORMULA_OF_ACTIVATION)};

int32_t epilogue_input(const tfp_call *call, int32_t which) {
  if (attr_of(call->attrs, "activation") == NULL) {
    return -1;
  }
  int32_t input = call->input_count - EPILOGUE_INPUT_COUNT + which;
  bool is_present = which == EPILOGUE_RESIDUAL ? attr_int(call->attrs, "has_residual") != 0
                                               : call->inputs[input]->count != 0;
  return is_present ? input : -1;
}

static void read_vector(const tfp_call *call, const struct recipe *recipe, int32_t which,
                        struct address *vector, int64_t *columns) {
  int32_t input = epilogue_input(call, which);
  if (input >= 0) {
    *vector = input_address(recipe, input);
    *columns = call->inputs[input]->count;
  }
}

struct ending ending_open(const tfp_call *call, struct recipe *recipe, tfp_shape product) {
  struct ending ending = {{output_address(recipe, 0), product}};
  struct finish *finish = &ending.finish;
  finish->columns = product.rank == 0 ? 1 : product.dims[product.rank - 1];
  if (attr_of(call->attrs, "activation") == NULL) {
    return ending;
  }
  finish->activation = (enum activation_kind)attr_int(call->attrs, "activation");
  finish->alpha = attr_float(call->attrs, "alpha");
  read_vector(call, recipe, EPILOGUE_SCALE, &finish->scale, &finish->columns);
  read_vector(call, recipe, EPILOGUE_BIAS, &finish->bias, &finish->columns);
  int32_t residual = epilogue_input(call, EPILOGUE_RESIDUAL);
  if (residual >= 0 && same_shape(product, shape_of(call->inputs[residual]))) {
    finish->residual = input_address(recipe, residual);
  } else if (residual >= 0) {
    ending.product.start = scratch_floats(recipe, shape_count(product));
    ending.residual = dense_input(recipe, residual);
    ending.activation = finish->activation;
    finish->activation = ACTIVATION_NONE;
  }
  return ending;
}

tfp_code ending_close(struct recipe *recipe, const struct ending *ending) {
  if (ending->residual.start.memory == NULL) {
    return TFP_OK;
  }
  struct dense result = dense_output(recipe, 0);
  TRY(add_broadcast(recipe, FORMULA_ADD, 0,
                    (struct dense[MAP_TENSORS]){result, ending->product, ending->residual}));
  if (ending->activation == ACTIVATION_NONE) {
    return TFP_OK;
  }
  return add_broadcast(recipe, activations[ending->activation], ending->finish.alpha,
                       (struct dense[MAP_TENSORS]){result, result});
}

struct dispatch finish_dispatch(const struct finish *finish, struct address result, int64_t count) {
  return (struct dispatch){
      .entry = FUNCTION_finish,
      .groups = divide_up(count, GROUP_SIZE),
      .buffers = {[RESULT_BUFFER] = result,
                  [SCALE_BUFFER] = finish->scale,
                  [BIAS_BUFFER] = finish->bias,
                  [RESIDUAL_BUFFER] = finish->residual},
      .size = sizeof(struct finish_parameters),
      .parameters.finish = {count, finish->columns, activations[finish->activation], finish->alpha},
  };
}

tfp_code add_finish(struct recipe *recipe, const struct ending *ending) {
  struct dispatch dispatch =
      finish_dispatch(&ending->finish, ending->product.start, shape_count(ending->product.shape));
  return finish_is_empty(&ending->finish) ? TFP_OK : add_dispatch(recipe, &dispatch);
}

tfp_code launch_finish(tfp_call *call, const struct finish *finish, struct address result,
                       int64_t count) {
  struct dispatch dispatch = finish_dispatch(finish, result, count);
  return finish_is_empty(finish) ? TFP_OK : launch_function(call, &dispatch);
}
