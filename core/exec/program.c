#include "exec/program.h"

#include "exec/frame.h"

#include <stdlib.h>

struct program *program_create(void) {
  struct program *program = calloc(1, sizeof *program);
  if (program != NULL) {
    frame_cache_init(&program->frames);
  }
  return program;
}

void program_destroy(struct program *program) {
  if (program == NULL) {
    return;
  }
  frame_cache_free(program);
  for (int32_t i = 0; i < program->step_count; i++) {
    struct step *step = &program->steps[i];
    kernel_destroy(&step->kernel);
    status_clear(&step->failure);
    for (int32_t r = 0; r < step->region_count; r++) {
      program_destroy(step->regions[r]);
    }
  }
  for (int32_t i = 0; i < program->slot_count; i++) {
    tensor_clear(&program->slots[i].shape);
  }
  for (size_t i = 0; i < program->constants.count; i++) {
    fact_clear(program->constants.items[i]);
  }
  free(program->constants.items);
  free(program->places.items);
  arena_free(&program->arena);
  free(program);
}

tfp_code program_run(struct program *program, const struct environment *environment,
                     struct tensor *const *args, const bool *donated, struct tensor *const *results,
                     tfp_status *status) {
  struct frame *frame = NULL;
  TRY(frame_acquire(program, environment, args, &frame, status));
  tfp_code code = frame_run(frame, environment, args, donated, results, status);
  frame_release(frame);
  return code;
}
