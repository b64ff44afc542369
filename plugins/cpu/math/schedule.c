/* Groups a program's steps into passes, and chooses their blocks and slots. */
#include "passes.h"

#include <string.h>

enum {
  SLOT_BYTES = 4096,
  /* With more slots than this they are made smaller, to stay in the first-level cache. */
  MOST_FULL_SLOTS = 4,
  /* Keeps the slots from competing for the same cache sets. */
  SLOT_GAP = 64,
  UNBUFFERED_BLOCK = 8192,
  /* Below this many results, repeating a step costs less than another pass. */
  FEW_ELEMENTS = 64,
  LONGEST_VECTOR = 16
};

struct planner {
  tfp_call *call;
  const struct program *program;
  tfp_shape shapes[MOST_VALUES];
  int64_t counts[MOST_VALUES];
  /* The first step of the pass that computes each step. */
  int32_t leaders[MOST_VALUES];
  int32_t last_readers[MOST_VALUES];
  bool in_memory[MOST_VALUES];
};

static int64_t count_of(tfp_shape shape) {
  for (int32_t axis = 0; axis < shape.rank; axis++) {
    if (shape.dims[axis] == 0) {
      return 0;
    }
  }
  return dims_product(shape.dims, 0, shape.rank);
}

static bool same_elements(tfp_shape a, tfp_shape b) {
  for (int32_t back = 1; back <= a.rank || back <= b.rank; back++) {
    if ((back <= a.rank ? a.dims[a.rank - back] : 1) !=
        (back <= b.rank ? b.dims[b.rank - back] : 1)) {
      return false;
    }
  }
  return true;
}

static tfp_code shape_step(struct planner *planner, int32_t index) {
  const struct value *step = &planner->program->values[index];
  tfp_shape shape = planner->shapes[step->operands[0]];
  for (int32_t i = 1; i < step->arity; i++) {
    tfp_shape other = planner->shapes[step->operands[i]];
    if (same_elements(shape, other)) {
      continue;
    }
    size_t room = (size_t)max_i64(shape.rank, other.rank);
    int64_t *dims = host->call->allocate(planner->call, room * sizeof *dims);
    if (dims == NULL) {
      return TFP_RESOURCE_EXHAUSTED;
    }
    TRY(broadcast_shapes(planner->call, shape, other, &shape.rank, dims));
    shape.dims = dims;
  }
  planner->shapes[index] = shape;
  return TFP_OK;
}

static void group_steps(struct planner *planner) {
  const struct program *program = planner->program;
  int32_t last = program->count - 1;
  bool single_pass = count_of(planner->shapes[last]) <= FEW_ELEMENTS;
  for (int32_t i = 0; i < program->count; i++) {
    planner->in_memory[i] = i < program->input_count || i == last;
    if (i < program->input_count) {
      planner->leaders[i] = -1;
      continue;
    }
    if (single_pass) {
      planner->shapes[i] = planner->shapes[last];
    }
    planner->counts[i] = count_of(planner->shapes[i]);
    int32_t leader = program->input_count;
    while (!same_elements(planner->shapes[leader], planner->shapes[i])) {
      leader++;
    }
    planner->leaders[i] = leader;
    for (int32_t j = 0; j < program->values[i].arity; j++) {
      int32_t operand = program->values[i].operands[j];
      planner->in_memory[operand] |= planner->leaders[operand] != leader;
      planner->last_readers[operand] = i;
    }
  }
}

static struct place place_of(const struct planner *planner, int32_t value) {
  return (struct place){value, type_size(planner->program->values[value].dtype), NO_SLOT};
}

static void list_places(const struct planner *planner, int32_t leader, struct pass *pass) {
  const struct program *program = planner->program;
  bool listed[MOST_VALUES] = {false};
  for (int32_t i = leader; i < program->count; i++) {
    for (int32_t j = 0; planner->leaders[i] == leader && j < program->values[i].arity; j++) {
      int32_t operand = program->values[i].operands[j];
      if (planner->leaders[operand] != leader && !listed[operand]) {
        listed[operand] = true;
        pass->places[pass->place_count++] = place_of(planner, operand);
      }
    }
  }
  pass->source_count = pass->place_count;
  for (int32_t i = leader; i < program->count; i++) {
    if (planner->leaders[i] == leader) {
      pass->places[pass->place_count++] = place_of(planner, i);
    }
  }
}

static void choose_blocks(struct pass *pass, int64_t block) {
  const int64_t *dims = pass->layout.dims;
  pass->split = pass->layout.rank - 1;
  pass->row_length = 1;
  while (pass->split > 0 && pass->row_length * dims[pass->split] <= block / 2) {
    pass->row_length *= dims[pass->split--];
  }
  int64_t rows = block / pass->row_length;
  pass->rows =
      min_i64(rows < LONGEST_VECTOR ? rows : rows - rows % LONGEST_VECTOR, dims[pass->split]);
  pass->blocks_per_line = divide_up(dims[pass->split], pass->rows);
}

static bool repeats_in_block(const struct pass *pass, int32_t source) {
  const int64_t *strides = layout_strides(&pass->layout, source);
  for (int32_t axis = pass->split; axis < pass->layout.rank; axis++) {
    if (strides[axis] == 0) {
      return true;
    }
  }
  return false;
}

/* Returns their number. A source keeps its slot; a step's is free after its last reader. */
static int32_t assign_slots(const struct planner *planner, struct pass *pass) {
  int32_t busy_through[MOST_VALUES];
  int32_t count = 0;
  for (int32_t i = 0; i < pass->place_count; i++) {
    struct place *place = &pass->places[i];
    bool is_source = i < pass->source_count;
    if (is_source ? !repeats_in_block(pass, i) : planner->in_memory[place->value]) {
      place->slot = NO_SLOT;
      continue;
    }
    place->slot = 0;
    while (place->slot < count && busy_through[place->slot] >= place->value) {
      place->slot++;
    }
    count += place->slot == count;
    busy_through[place->slot] = is_source ? MOST_VALUES : planner->last_readers[place->value];
  }
  return count;
}

static void size_pass(const struct planner *planner, struct pass *pass) {
  int64_t widest = 1;
  int64_t cost = 0;
  for (int32_t i = 0; i < pass->place_count; i++) {
    widest = max_i64(widest, pass->places[i].size);
    cost += i < pass->source_count ? 0 : planner->program->values[pass->places[i].value].cost;
  }
  choose_blocks(pass, SLOT_BYTES / widest);
  int32_t slots = assign_slots(planner, pass);
  if (slots > MOST_FULL_SLOTS || (slots == 0 && pass->layout.rank == 1)) {
    choose_blocks(pass, slots == 0 ? UNBUFFERED_BLOCK : SLOT_BYTES / 2 / widest);
    slots = assign_slots(planner, pass);
  }
  int64_t block = pass->rows * pass->row_length;
  int64_t lines = dims_product(pass->layout.dims, 0, pass->split);
  pass->slot_bytes = round_up(block * widest, SLOT_GAP) + SLOT_GAP;
  pass->worker_bytes = slots * pass->slot_bytes;
  pass->blocks = divide_work(planner->call, lines * pass->blocks_per_line, block, max_i64(cost, 1));
}

static tfp_code plan_pass(const struct planner *planner, int32_t leader, struct pass **made) {
  struct pass *pass = call_zeroed(planner->call, sizeof *pass + (size_t)planner->program->count *
                                                                    sizeof(struct place));
  if (pass == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  pass->places = (struct place *)(pass + 1);
  list_places(planner, leader, pass);
  tfp_shape sources[MOST_VALUES];
  for (int32_t i = 0; i < pass->source_count; i++) {
    sources[i] = planner->shapes[pass->places[i].value];
  }
  TRY(layout_plan(planner->call, planner->shapes[leader], sources, pass->source_count,
                  &pass->layout));
  size_pass(planner, pass);
  *made = pass;
  return TFP_OK;
}

/* A pass reads only from smaller ones, so the order of size is one in which they can run. */
static tfp_code plan_passes(const struct planner *planner, struct schedule *schedule) {
  int64_t slot_bytes = 0;
  for (int32_t i = schedule->input_count; i < schedule->value_count; i++) {
    if (planner->in_memory[i] && i < schedule->value_count - 1) {
      int64_t bytes = planner->counts[i] * type_size(schedule->values[i].dtype);
      schedule->offsets[i] = claim_scratch(&schedule->scratch_size, bytes);
    }
    if (planner->leaders[i] != i) {
      continue;
    }
    struct pass *pass = NULL;
    TRY(plan_pass(planner, i, &pass));
    struct pass **link = &schedule->passes;
    while (*link != NULL &&
           planner->counts[(*link)->places[(*link)->source_count].value] < planner->counts[i]) {
      link = &(*link)->next;
    }
    pass->next = *link;
    *link = pass;
    slot_bytes =
        max_i64(slot_bytes, pass->worker_bytes * division_workers(planner->call, &pass->blocks));
  }
  schedule->slots_offset = claim_scratch(&schedule->scratch_size, slot_bytes);
  return TFP_OK;
}

static struct schedule *new_schedule(tfp_call *call, const struct program *program) {
  size_t count = (size_t)program->count;
  struct schedule *schedule =
      call_zeroed(call, sizeof *schedule + count * (sizeof(struct value) + sizeof(int64_t)));
  if (schedule != NULL) {
    schedule->input_count = program->input_count;
    schedule->value_count = program->count;
    schedule->values = memcpy(schedule + 1, program->values, count * sizeof(struct value));
    schedule->offsets = (int64_t *)(schedule->values + count);
  }
  return schedule;
}

tfp_code schedule_plan(tfp_call *call, const struct program *program, const tfp_shape *shapes,
                       struct schedule **made) {
  struct schedule *schedule = *made = new_schedule(call, program);
  if (schedule == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  struct planner planner = {.call = call, .program = program};
  memcpy(planner.shapes, shapes, (size_t)program->input_count * sizeof *shapes);
  for (int32_t i = program->input_count; i < program->count; i++) {
    TRY(shape_step(&planner, i));
  }
  schedule->count = count_of(planner.shapes[program->count - 1]);
  if (schedule->count == 0) {
    return TFP_OK;
  }
  group_steps(&planner);
  TRY(plan_passes(&planner, schedule));
  const struct pass *pass = schedule->passes;
  if (pass != NULL && program->count == program->input_count + 1 && pass->layout.rank == 1 &&
      pass->worker_bytes == 0 && pass->blocks.tasks == 1) {
    schedule->only_loop = program->values[program->input_count].loop;
  }
  return TFP_OK;
}

int64_t schedule_scratch_size(const struct schedule *schedule) {
  return schedule->scratch_size;
}
