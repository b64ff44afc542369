#include "sdk/accelerator/recipe.h"

enum { SCRATCH_ALIGNMENT = 256 };
enum { SCRATCH_PLACE, RESIDENT_PLACE, FIRST_INPUT_PLACE };

struct step {
  struct step *next;
  tfp_code (*launch)(tfp_call *call, const struct step *step);
  union {
    struct dispatch dispatch;
    struct product product;
    struct convolution_launch convolution;
  };
};

struct recipe {
  tfp_call *planning;
  struct step *steps;
  struct step **end;
  uint64_t scratch_size;
  /* A planned address points to one of these: the places above, the inputs, the outputs. */
  char *places;
};

struct address input_address(const struct recipe *recipe, int32_t input) {
  return (struct address){recipe->places + FIRST_INPUT_PLACE + input};
}

struct address output_address(const struct recipe *recipe, int32_t output) {
  return input_address(recipe, recipe->planning->input_count + output);
}

struct address resident_address(const struct recipe *recipe) {
  return (struct address){recipe->places + RESIDENT_PLACE};
}

struct address scratch_bytes(struct recipe *recipe, uint64_t size) {
  struct address address = {recipe->places + SCRATCH_PLACE, recipe->scratch_size};
  recipe->scratch_size += (size + SCRATCH_ALIGNMENT - 1) / SCRATCH_ALIGNMENT * SCRATCH_ALIGNMENT;
  return address;
}

struct dense dense_input(const struct recipe *recipe, int32_t input) {
  return (struct dense){input_address(recipe, input), shape_of(recipe->planning->inputs[input])};
}

struct dense dense_output(const struct recipe *recipe, int32_t output) {
  return (struct dense){output_address(recipe, output),
                        shape_of(recipe->planning->outputs[output])};
}

static void resolve(const tfp_call *call, struct address *address) {
  if (address->memory == NULL) {
    return;
  }
  const struct recipe *recipe = call->plan;
  ptrdiff_t place = (char *)address->memory - recipe->places;
  if (place == SCRATCH_PLACE) {
    address->memory = call->scratch;
  } else if (place == RESIDENT_PLACE) {
    address->memory = ((const struct resident *)call->state)->memory;
  } else {
    place -= FIRST_INPUT_PLACE;
    const tfp_tensor *tensor =
        place < call->input_count ? call->inputs[place] : call->outputs[place - call->input_count];
    *address = (struct address){tensor->memory, tensor->offset + address->offset};
  }
}

static void resolve_finish(const tfp_call *call, struct finish *finish) {
  resolve(call, &finish->scale);
  resolve(call, &finish->bias);
  resolve(call, &finish->residual);
}

static tfp_code run_dispatch(tfp_call *call, const struct step *step) {
  struct dispatch dispatch = step->dispatch;
  for (int32_t i = 0; i < BUFFERS; i++) {
    resolve(call, &dispatch.buffers[i]);
  }
  return launch_function(call, &dispatch);
}

static tfp_code run_product(tfp_call *call, const struct step *step) {
  struct product product = step->product;
  resolve(call, &product.left.start);
  resolve(call, &product.right.start);
  resolve(call, &product.result);
  resolve_finish(call, &product.finish);
  return launch_product(call, &product);
}

static tfp_code run_convolution(tfp_call *call, const struct step *step) {
  struct convolution_launch launch = step->convolution;
  resolve(call, &launch.source);
  resolve(call, &launch.filter);
  resolve(call, &launch.result);
  resolve(call, &launch.scratch);
  resolve_finish(call, &launch.finish);
  return launch_convolution(call, &launch);
}

static tfp_code add_step(struct recipe *recipe, const struct step *step) {
  struct step *added = host->call->allocate(recipe->planning, sizeof *added);
  if (added == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  *added = *step;
  *recipe->end = added;
  recipe->end = &added->next;
  return TFP_OK;
}

tfp_code add_dispatch(struct recipe *recipe, const struct dispatch *dispatch) {
  return add_step(recipe, &(struct step){.launch = run_dispatch, .dispatch = *dispatch});
}

tfp_code add_product(struct recipe *recipe, const struct product *product) {
  return add_step(recipe, &(struct step){.launch = run_product, .product = *product});
}

tfp_code add_convolution(struct recipe *recipe, const struct convolution_launch *launch) {
  struct step step = {.launch = run_convolution, .convolution = *launch};
  uint64_t size = 0;
  TRY(plan_convolution(recipe->planning, &step.convolution, &size));
  if (size > 0) {
    step.convolution.scratch = scratch_bytes(recipe, size);
  }
  return add_step(recipe, &step);
}

static bool has_elements_to_give(const tfp_call *call) {
  for (int32_t i = 0; i < call->output_count; i++) {
    if (call->outputs[i]->count != 0) {
      return true;
    }
  }
  return false;
}

tfp_code plan_recipe(tfp_call *call, tfp_code (*write)(tfp_call *call, struct recipe *recipe)) {
  size_t places = (size_t)FIRST_INPUT_PLACE + call->input_count + call->output_count;
  struct recipe *recipe = call->plan = host->call->allocate(call, sizeof *recipe + places);
  if (recipe == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  *recipe = (struct recipe){call, .end = &recipe->steps, .places = (char *)(recipe + 1)};
  if (has_elements_to_give(call)) {
    TRY(write(call, recipe));
  }
  recipe->planning = NULL;
  host->call->reserve_scratch(call, recipe->scratch_size);
  return TFP_OK;
}

tfp_code run_recipe(tfp_call *call) {
  const struct recipe *recipe = call->plan;
  for (const struct step *step = recipe->steps; step != NULL; step = step->next) {
    TRY(step->launch(call, step));
  }
  return TFP_OK;
}
