#include "autodiff/tape.h"

#include "autodiff/eager_builder.h"
#include "autodiff/identity.h"
#include "eager/tag.h"

#include <stdlib.h>

/* What a step weighs apart from the tensors that it keeps, and a tape that is not worth a sweep. */
enum { STEP_WEIGHT = 1024, LIGHT_TAPE = 1 << 20 };

struct tape_cell {
  struct cell cell;
  uint64_t key;
  struct handle_tag *tag; /* NULL for a variable's */
  size_t uses;            /* as an input of the tape's steps */
  bool has_producer;
};

struct tape_record {
  struct op_record record;
  struct step_owner owner;
  uint64_t weight;
};

static struct tape_cell *tape_cell_of(struct cell *cell) {
  return (struct tape_cell *)cell;
}

struct tape *tape_create(struct context *context) {
  struct tape *tape = calloc(1, sizeof *tape);
  if (tape != NULL) {
    tape->context = context;
    tape->sweep_weight = LIGHT_TAPE;
  }
  return tape;
}

/* All handles of one variable share a key, which is odd, unlike an address. 0 is none. */
static uint64_t key_of(struct tape *tape, tfp_handle *handle) {
  if (handle->dtype != TFP_RESOURCE) {
    return (uintptr_t)atomic_load_explicit(&handle->tag, memory_order_acquire);
  }
  uint64_t serial = identify_variable(handle, &tape->failure).serial;
  return serial == 0 ? 0 : serial * 2 + 1;
}

static struct tape_cell *cell_at(const struct tape *tape, uint64_t key) {
  return key == 0 ? NULL : map_find(&tape->cells, (const char *)&key, sizeof key);
}

static void free_cell(struct tape_cell *cell) {
  cell_reset(&cell->cell);
  tag_unref(cell->tag);
  free(cell);
}

/* NULL if memory ran out. */
static struct tape_cell *add_cell(struct tape *tape, tfp_handle *handle) {
  struct tape_cell *cell = calloc(1, sizeof *cell);
  if (cell == NULL) {
    return NULL;
  }
  cell->cell.target = handle->dtype == TFP_RESOURCE ? identify_variable(handle, &tape->failure).home
                                                    : handle->target;
  cell->tag = handle->dtype == TFP_RESOURCE ? NULL : handle_tag(handle);
  cell->key = key_of(tape, handle);
  if (cell->key == 0 || !map_put(&tape->cells, (const char *)&cell->key, sizeof cell->key, cell)) {
    free_cell(cell);
    return NULL;
  }
  return cell;
}

static void remove_cell(struct tape *tape, struct tape_cell *cell) {
  map_remove(&tape->cells, (const char *)&cell->key, sizeof cell->key);
  free_cell(cell);
}

static tfp_code check_whole(const struct tape *tape, tfp_status *status) {
  return tape->failure.code == TFP_OK
             ? TFP_OK
             : FAIL(status, tape->failure.code,
                    "the tape has missed an op, so record on a new one: %s",
                    status_message(&tape->failure));
}

tfp_code tape_watch(struct tape *tape, tfp_handle *handle, tfp_status *status) {
  if (!dtype_is_trainable(handle->dtype)) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "a tensor of %s has no gradient; cast it to a floating-point type, and watch that",
                dtype_name(handle->dtype));
  }
  TRY(handle_wait(handle, status));
  uint64_t key = key_of(tape, handle);
  if (handle->dtype == TFP_RESOURCE && key == 0) {
    TRY(check_whole(tape, status));
    return FAIL(status, TFP_INVALID_ARGUMENT, "of all resources, only a variable can be watched");
  }
  return cell_at(tape, key) != NULL || add_cell(tape, handle) != NULL ? TFP_OK
                                                                      : status_no_memory(status);
}

static bool is_unasked_watch(const struct tape *tape, const tfp_handle *handle, uint64_t key) {
  return tape->watches_variables && handle->dtype == TFP_RESOURCE && key != 0;
}

bool tape_wants(struct tape *tape, tfp_handle *const *inputs, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    uint64_t key = key_of(tape, inputs[i]);
    if (cell_at(tape, key) != NULL || is_unasked_watch(tape, inputs[i], key)) {
      return true;
    }
  }
  return false;
}

static void free_record(struct op_record *record) {
  const struct step_owner *owner = &((struct tape_record *)record)->owner;
  record_drop_terms(record);
  if (owner->release != NULL) {
    owner->release(owner->object);
  }
  free(record);
}

static void remove_record(struct tape *tape, struct op_record *record) {
  for (int32_t i = 0; i < record->input_count + record->output_count; i++) {
    struct tape_cell *cell = tape_cell_of(record->cells[i]);
    if (cell != NULL && i < record->input_count) {
      cell->uses--;
    } else if (cell != NULL) {
      remove_cell(tape, cell);
    }
  }
  free_record(record);
}

static bool has_bit(uint64_t bits, int32_t index) {
  return (bits >> (index < 63 ? index : 63) & 1) != 0;
}

bool step_keeps(const struct tape_step *step, const tfp_handle *handle, int32_t place) {
  const tfp_gradient *gradient = step->gradient;
  if (gradient == NULL || handle->dtype == TFP_RESOURCE) {
    return gradient != NULL;
  }
  if (place >= step->input_count) {
    return has_bit(gradient->kept_outputs, place - step->input_count);
  }
  bool is_integer = !dtype_is_trainable(handle->dtype) && handle->dtype != TFP_BOOL &&
                    handle->dtype != TFP_STRING;
  uint64_t also = gradient->also_kept == NULL ? 0 : gradient->also_kept(step->attrs);
  return is_integer || has_bit(gradient->kept_inputs | also, place);
}

static bool link_input(struct tape *tape, tfp_handle *input, struct cell **place) {
  uint64_t key = key_of(tape, input);
  struct tape_cell *cell = cell_at(tape, key);
  if (cell == NULL && is_unasked_watch(tape, input, key)) {
    cell = add_cell(tape, input);
    if (cell == NULL) {
      return false;
    }
  }
  if (cell != NULL) {
    cell->uses++;
    *place = &cell->cell;
  }
  return true;
}

/* A variable's handle needs no link, since it has the key of its variable. */
static bool link_output(struct tape *tape, tfp_handle *output, struct cell **place) {
  if (!dtype_is_trainable(output->dtype) || output->dtype == TFP_RESOURCE) {
    return true;
  }
  struct tape_cell *cell = add_cell(tape, output);
  if (cell != NULL) {
    cell->has_producer = true;
    *place = &cell->cell;
  }
  return cell != NULL;
}

static bool fill_record(struct tape *tape, const struct tape_step *step, struct tape_record *own) {
  struct op_record *record = &own->record;
  for (int32_t i = 0; i < step->input_count + step->output_count; i++) {
    bool is_input = i < step->input_count;
    tfp_handle *handle = is_input ? step->inputs[i] : step->outputs[i - step->input_count];
    tfp_term *term = record->terms[i] = term_of_handle(handle, step_keeps(step, handle, i));
    if (term == NULL || !(is_input ? link_input : link_output)(tape, handle, &record->cells[i])) {
      return false;
    }
    own->weight +=
        term->handle != NULL && term->known.view.count > 0 ? tensor_bytes(&term->known) : 0;
  }
  return true;
}

static struct tape_record *create_record(const struct tape_step *step) {
  size_t count = (size_t)step->input_count + (size_t)step->output_count;
  struct tape_record *own = calloc(1, sizeof *own + 2 * count * sizeof(void *));
  if (own == NULL) {
    return NULL;
  }
  own->record = (struct op_record){.op = step->op,
                                   .attrs = step->attrs,
                                   .gradient = step->gradient,
                                   .target = step->outputs[0]->target,
                                   .input_count = step->input_count,
                                   .output_count = step->output_count,
                                   .cells = (struct cell **)(own + 1),
                                   .terms = (tfp_term **)(own + 1) + count};
  own->owner = step->owner;
  own->weight = STEP_WEIGHT;
  if (own->owner.retain != NULL) {
    own->owner.retain(own->owner.object);
  }
  return own;
}

void tape_add(struct tape *tape, const struct tape_step *step) {
  struct tape_record *own = create_record(step);
  if (own == NULL || !fill_record(tape, step, own) || !ARRAY_PUSH(&tape->records, &own->record)) {
    if (own != NULL) {
      remove_record(tape, &own->record);
    }
    status_no_memory(&tape->failure);
    return;
  }
  tape->weight += own->weight;
  if (tape->weight > tape->sweep_weight) {
    tape_sweep(tape);
  }
}

/* `term` is the record's own hold on the value, which is no reason to keep the record. */
static bool is_reachable(const struct tape_cell *cell, const tfp_term *term) {
  return cell->uses > 0 ||
         !(tag_is_gone(cell->tag) || (term->handle != NULL && handle_is_alone(term->handle)));
}

static bool has_reachable_output(const struct op_record *record) {
  for (int32_t i = record->input_count; i < record->input_count + record->output_count; i++) {
    if (record->cells[i] != NULL &&
        is_reachable(tape_cell_of(record->cells[i]), record->terms[i])) {
      return true;
    }
  }
  return false;
}

static void sweep_records(struct tape *tape) {
  struct op_record **records = tape->records.items;
  for (size_t i = tape->records.count; i-- > 0;) {
    if (!has_reachable_output(records[i])) {
      remove_record(tape, records[i]);
      records[i] = NULL;
    }
  }
  size_t kept = 0;
  tape->weight = 0;
  for (size_t i = 0; i < tape->records.count; i++) {
    if (records[i] != NULL) {
      tape->weight += ((struct tape_record *)records[i])->weight;
      records[kept++] = records[i];
    }
  }
  tape->records.count = kept;
}

static void sweep_watched(struct tape *tape) {
  ARRAY_OF(struct tape_cell *) gone = {0};
  for (size_t i = 0; i < tape->cells.capacity; i++) {
    struct tape_cell *cell =
        tape->cells.entries[i].key == NULL ? NULL : tape->cells.entries[i].value;
    if (cell != NULL && cell->tag != NULL && !cell->has_producer && cell->uses == 0 &&
        tag_is_gone(cell->tag) && !ARRAY_PUSH(&gone, cell)) {
      break;
    }
  }
  for (size_t i = 0; i < gone.count; i++) {
    remove_cell(tape, gone.items[i]);
  }
  free(gone.items);
}

void tape_sweep(struct tape *tape) {
  if (!tape->is_in_pass) {
    sweep_records(tape);
    sweep_watched(tape);
    /* Doubling keeps the cost of all sweeps in proportion to the steps. */
    tape->sweep_weight =
        2 * tape->weight + tape->cells.capacity * sizeof(struct map_entry) + LIGHT_TAPE;
  }
}

static void visit_cells(struct tape *tape, void (*visit)(struct tape_cell *cell)) {
  for (size_t i = 0; i < tape->cells.capacity; i++) {
    if (tape->cells.entries[i].key != NULL) {
      visit(tape->cells.entries[i].value);
    }
  }
}

static void reset_cell(struct tape_cell *cell) {
  cell_reset(&cell->cell);
}

static void clear(struct tape *tape) {
  for (size_t i = 0; i < tape->records.count; i++) {
    free_record(tape->records.items[i]);
  }
  tape->records.count = 0;
  visit_cells(tape, free_cell);
  map_free(&tape->cells);
}

void tape_destroy(struct tape *tape) {
  clear(tape);
  free(tape->records.items);
  status_clear(&tape->failure);
  free(tape);
}

static tfp_code check_target(const struct tape_request *request, int32_t index,
                             tfp_status *status) {
  tfp_handle *target = request->targets[index];
  tfp_handle *given = request->target_gradients == NULL ? NULL : request->target_gradients[index];
  if (!dtype_is_trainable(target->dtype) || target->dtype == TFP_RESOURCE ||
      (target->dtype == TFP_VARIANT && given == NULL)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "target %d is %s; give a floating-point tensor",
                index, dtype_name(target->dtype));
  }
  TRY(handle_wait(target, status));
  return given == NULL ? TFP_OK : handle_wait(given, status);
}

tfp_code tape_check_unspent(const struct tape *tape, tfp_status *status) {
  if (tape->is_spent) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "the tape has given its gradients already; to ask several times, make it with "
                "TFP_TAPE_PERSISTENT");
  }
  return TFP_OK;
}

tfp_code tape_check(const struct tape *tape, const struct tape_request *request,
                    tfp_status *status) {
  if (tape->is_in_pass) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "the tape is in the middle of a backward pass");
  }
  TRY(check_whole(tape, status));
  for (int32_t i = 0; i < request->target_count; i++) {
    TRY(check_target(request, i, status));
  }
  return TFP_OK;
}

static struct cell *find_cell(struct tape *tape, tfp_handle *handle) {
  return (struct cell *)cell_at(tape, key_of(tape, handle));
}

static void seed(struct tape *tape, struct builder *builder, const struct tape_request *request) {
  for (int32_t i = 0; i < request->source_count; i++) {
    struct cell *cell = find_cell(tape, request->sources[i]);
    if (cell != NULL) {
      cell->is_source = cell->is_active = true;
    }
  }
  for (int32_t i = 0; i < request->target_count; i++) {
    tfp_handle *target = request->targets[i];
    tfp_handle *given = request->target_gradients == NULL ? NULL : request->target_gradients[i];
    tfp_term **terms = eager_terms(builder, (tfp_handle *[]){target, given}, 2);
    builder->target = target->target;
    if (terms != NULL) {
      cell_seed(builder, find_cell(tape, target), terms[0], terms[1]);
    }
  }
  builder_release(builder, 0);
}

static void collect(struct tape *tape, struct builder *builder,
                    const struct tape_request *request) {
  int32_t count = request->source_count;
  tfp_term **values = builder_allocate(builder, 2 * (size_t)count, sizeof *values);
  if (values == NULL) {
    return;
  }
  tfp_term **indices = values + count;
  builder->target = (struct target){0};
  for (int32_t i = 0; i < count; i++) {
    struct cell *cell = find_cell(tape, request->sources[i]);
    values[i] = cell == NULL ? NULL : cell_gradient(builder, cell);
    if (values[i] != NULL && term_is_rows(values[i]) && request->indices != NULL) {
      indices[i] = builder->class->bring(builder, values[i]->rows.indices, cell->target);
      values[i] = values[i]->rows.values;
    }
  }
  if (check_whole(tape, builder->status) == TFP_OK &&
      eager_handles(builder, values, count, request->gradients) == TFP_OK &&
      request->indices != NULL) {
    eager_handles(builder, indices, count, request->indices);
  }
}

tfp_code tape_differentiate(struct tape *tape, const struct tape_request *request,
                            tfp_status *status) {
  struct eager_builder eager = eager_builder_make(tape->context, status);
  /* A persistent tape may record this very pass, which moves its array. */
  size_t count = tape->records.count;
  struct op_record **records = malloc((count + 1) * sizeof *records);
  if (records == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < count; i++) {
    records[i] = tape->records.items[i];
  }
  tape->is_spent = !tape->is_persistent;
  tape->is_in_pass = true;
  seed(tape, &eager.base, request);
  backward_run(&eager.base, records, count, !tape->is_persistent);
  collect(tape, &eager.base, request);
  tape->is_in_pass = false;
  builder_free(&eager.base);
  free(records);
  if (tape->is_persistent) {
    visit_cells(tape, reset_cell);
  } else {
    clear(tape);
  }
  return status->code;
}
