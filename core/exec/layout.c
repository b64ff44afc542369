#include "exec/layout.h"

#include "exec/free_space.h"

#include <stdlib.h>

/* A stretch of the arena, shared by a value, its aliases and what overwrites it in place. */
struct block {
  struct free_space *space;
  struct extent extent;
  int32_t living_values;
};

/* By slot. */
struct life {
  int32_t last_step; /* among the frame's steps; their count for a result; -1 if unused */
  int32_t last_uses; /* how many of that step's inputs it is */
  bool escapes;      /* it, or an alias of it, is a result */
  bool dead;
  struct block own;
  struct block *block; /* NULL if it is not in the arena */
  uint64_t offset;
};

struct layout {
  struct frame *frame;
  struct life *lives;
  struct free_space *spaces; /* by place */
};

/* NULL for a constant. */
static struct life *life_of(const struct layout *layout, struct operand operand) {
  if (operand.constant != NULL || layout->frame->values[operand.slot].storage == STORAGE_CONSTANT) {
    return NULL;
  }
  return &layout->lives[operand.slot];
}

static void find_last_uses(const struct layout *layout) {
  const struct frame *frame = layout->frame;
  for (int32_t i = 0; i < frame->program->arg_count; i++) {
    layout->lives[i].last_step = -1;
  }
  for (int32_t index = 0; index < frame->step_count; index++) {
    const struct step *step = frame->steps[index].step;
    for (int32_t i = 0; i < step->use.input_count; i++) {
      struct life *life = life_of(layout, step->inputs[i]);
      if (life != NULL) {
        life->last_uses = life->last_step == index ? life->last_uses + 1 : 1;
        life->last_step = index;
      }
    }
    for (int32_t i = 0; i < step->use.output_count; i++) {
      layout->lives[step->first_output + i].last_step = index;
    }
  }
  for (int32_t i = 0; i < frame->program->result_count; i++) {
    struct life *life = life_of(layout, frame->program->results[i]);
    if (life != NULL) {
      life->last_step = frame->step_count;
      life->escapes = true;
    }
  }
}

/* What later iterations need of the invariant steps lasts beyond the run, as a result does. */
static void keep_invariants(const struct layout *layout) {
  const struct frame *frame = layout->frame;
  for (int32_t index = 0; index < frame->step_count; index++) {
    const struct step *step = frame->steps[index].step;
    for (int32_t i = 0; !step->invariant && i < step->use.input_count; i++) {
      struct life *life = life_of(layout, step->inputs[i]);
      if (life != NULL && frame->program->slots[step->inputs[i].slot].from_invariant_step) {
        life->last_step = frame->step_count;
        life->escapes = true;
      }
    }
  }
}

/* NULL for an alias of a constant. */
static struct life *aliased_life(const struct layout *layout, const struct frame_step *ready,
                                 int32_t output) {
  int32_t input = ready->invocation.call.output_plans[output].alias_input;
  return life_of(layout, ready->step->inputs[input]);
}

/* A result gets its own buffer from the start, so that handing it over copies nothing. */
static void keep_results_out_of_arena(const struct layout *layout) {
  for (int32_t index = layout->frame->step_count - 1; index >= 0; index--) {
    const struct frame_step *ready = &layout->frame->steps[index];
    for (int32_t i = 0; i < ready->step->use.output_count; i++) {
      struct frame_value *value = &ready->values[i];
      if (!layout->lives[ready->step->first_output + i].escapes) {
        continue;
      }
      struct life *source = value->storage == STORAGE_ALIAS ? aliased_life(layout, ready, i) : NULL;
      if (source != NULL) {
        source->escapes = true;
      } else if (value->storage == STORAGE_ARENA) {
        value->storage = STORAGE_COUNTED;
      }
    }
  }
}

/* Whether the output may overwrite the input: nothing else that lives shares the block, and the
 * step reads it only through inputs that the kernel offered. */
static bool can_overwrite(const struct layout *layout, int32_t index, int32_t output,
                          int32_t input) {
  const struct frame_step *ready = &layout->frame->steps[index];
  const struct life *life = life_of(layout, ready->step->inputs[input]);
  if (life == NULL || life->block == NULL || life->block->living_values != 1 ||
      life->last_step != index) {
    return false;
  }
  uint64_t offered = ready->invocation.call.output_plans[output].in_place_inputs;
  int32_t offered_uses = 0;
  for (; offered != 0; offered &= offered - 1) {
    offered_uses += life_of(layout, ready->step->inputs[__builtin_ctzll(offered)]) == life;
  }
  return offered_uses == life->last_uses;
}

static void join_block(struct life *life, const struct life *source, uint64_t offset) {
  life->block = source->block;
  life->offset = source->offset + offset;
  life->block->living_values++;
}

static void place_output(struct layout *layout, int32_t index, int32_t output) {
  const struct frame_step *ready = &layout->frame->steps[index];
  struct life *life = &layout->lives[ready->step->first_output + output];
  uint64_t offered = ready->invocation.call.output_plans[output].in_place_inputs;
  for (; offered != 0; offered &= offered - 1) {
    int32_t input = __builtin_ctzll(offered);
    if (can_overwrite(layout, index, output, input)) {
      join_block(life, life_of(layout, ready->step->inputs[input]), 0);
      return;
    }
  }
  life->own.space = &layout->spaces[ready->values[output].place];
  life->own.extent = free_space_take(life->own.space, tensor_bytes(ready->outputs[output]));
  life->own.living_values = 1;
  life->block = &life->own;
  life->offset = life->own.extent.offset;
}

static void place_outputs(struct layout *layout, int32_t index) {
  struct frame_step *ready = &layout->frame->steps[index];
  struct life *lives = &layout->lives[ready->step->first_output];
  /* Aliases first: they keep their inputs from being overwritten. */
  for (int32_t i = 0; i < ready->step->use.output_count; i++) {
    const struct life *source =
        ready->values[i].storage == STORAGE_ALIAS ? aliased_life(layout, ready, i) : NULL;
    if (source != NULL && source->block != NULL) {
      join_block(&lives[i], source, ready->invocation.call.output_plans[i].alias_offset);
    }
  }
  for (int32_t i = 0; i < ready->step->use.output_count; i++) {
    if (ready->values[i].storage == STORAGE_ARENA) {
      place_output(layout, index, i);
      ready->values[i].offset = lives[i].offset;
    }
  }
  if (ready->step->place == HOST_PLACE) {
    struct free_space *space = &layout->spaces[HOST_PLACE];
    struct extent scratch = free_space_take(space, ready->invocation.call.scratch_size);
    ready->scratch_offset = scratch.offset;
    free_space_give_back(space, scratch);
  }
}

static void end_if_last(struct layout *layout, int32_t index, struct life *life,
                        struct tensor *tensor) {
  if (life == NULL || life->dead || life->last_step != index ||
      index >= layout->frame->ordered_steps) {
    return;
  }
  life->dead = true;
  struct frame_step *ready = &layout->frame->steps[index];
  if (life->block == NULL) {
    ready->dying[ready->dying_count++] = tensor;
  } else if (--life->block->living_values == 0) {
    free_space_give_back(life->block->space, life->block->extent);
  }
}

static tfp_code lay_out_step(struct layout *layout, int32_t index, tfp_status *status) {
  struct frame_step *ready = &layout->frame->steps[index];
  const struct step *step = ready->step;
  size_t input_count = (size_t)step->use.input_count;
  struct arena *arena = &layout->frame->arena;
  ready->last_uses = arena_zeroed(arena, input_count, sizeof *ready->last_uses);
  ready->dying =
      arena_zeroed(arena, input_count + (size_t)step->use.output_count, sizeof *ready->dying);
  if (ready->last_uses == NULL || ready->dying == NULL) {
    return status_no_memory(status);
  }
  ready->invocation.call.last_uses = ready->last_uses;
  if (ready->planned) {
    place_outputs(layout, index);
  }
  for (size_t i = 0; i < input_count; i++) {
    struct life *life = life_of(layout, step->inputs[i]);
    ready->last_uses[i] = life != NULL && life->last_step == index && life->last_uses == 1;
    end_if_last(layout, index, life, ready->inputs[i]);
  }
  for (int32_t i = 0; i < step->use.output_count; i++) {
    end_if_last(layout, index, &layout->lives[step->first_output + i], ready->outputs[i]);
  }
  return TFP_OK;
}

tfp_code lay_out_frame(struct frame *frame, tfp_status *status) {
  struct layout layout = {frame,
                          calloc((size_t)frame->program->slot_count + 1, sizeof *layout.lives)};
  size_t place_count = frame->program->places.count;
  layout.spaces = arena_zeroed(&frame->arena, place_count, sizeof *layout.spaces);
  frame->arena_sizes = arena_zeroed(&frame->arena, place_count, sizeof *frame->arena_sizes);
  if (layout.lives == NULL || layout.spaces == NULL || frame->arena_sizes == NULL) {
    free(layout.lives);
    return status_no_memory(status);
  }
  find_last_uses(&layout);
  keep_invariants(&layout);
  keep_results_out_of_arena(&layout);
  tfp_code code = TFP_OK;
  for (int32_t index = 0; code == TFP_OK && index < frame->step_count; index++) {
    code = lay_out_step(&layout, index, status);
  }

  for (size_t i = 0; i < place_count; i++) {
    frame->arena_sizes[i] = layout.spaces[i].size;
    free(layout.spaces[i].gaps.items);
  }
  free(layout.lives);
  return code;
}
