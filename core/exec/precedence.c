#include "exec/precedence.h"

#include "exec/program.h"

#include <stdlib.h>

static tfp_code add_link(struct precedence *precedence, int32_t earlier, int32_t later,
                         tfp_status *status) {
  if (precedence->links.count == INT32_MAX ||
      !ARRAY_PUSH(&precedence->links, (struct precedence_link){earlier, later})) {
    return status_no_memory(status);
  }
  return TFP_OK;
}

tfp_code precedence_add(struct precedence *precedence, int32_t earlier, int32_t later,
                        tfp_status *status) {
  return earlier == 0 ? TFP_OK : add_link(precedence, earlier, later, status);
}

tfp_code precedence_join(struct precedence *precedence, int32_t first, int32_t *event,
                         tfp_status *status) {
  *event = ++precedence->event_count;
  for (int32_t earlier = first; earlier < *event; earlier++) {
    TRY(add_link(precedence, earlier, *event, status));
  }
  return TFP_OK;
}

static int32_t *numbers(struct program *program, size_t count) {
  return arena_zeroed(&program->arena, count, sizeof(int32_t));
}

/* `producers` has the step that fills each slot but the arguments. */
static tfp_code link_data(const struct program *program, int32_t *producers,
                          struct precedence *tasks, tfp_status *status) {
  int32_t *use_counts = program->dependencies->use_counts;
  for (int32_t index = 0; index < program->step_count; index++) {
    const struct step *step = &program->steps[index];
    for (int32_t i = 0; i < step->use.input_count; i++) {
      struct operand input = step->inputs[i];
      use_counts[input.slot] += input.constant == NULL;
      if (input.constant == NULL && input.slot >= program->arg_count) {
        TRY(add_link(tasks, producers[input.slot], index, status));
      }
    }
    for (int32_t i = 0; i < step->use.output_count; i++) {
      producers[step->first_output + i] = index;
    }
  }
  for (int32_t i = 0; i < program->result_count; i++) {
    use_counts[program->results[i].slot] += program->results[i].constant == NULL;
  }
  return TFP_OK;
}

static int32_t task_of_event(const struct program *program, int32_t event) {
  return program->step_count + event - 1;
}

/* An event's steps follow it one by one: a node has several if it reads reference variables. What
 * follows the event waits for the last of them, which `last_of` is room for. */
static tfp_code link_events(const struct program *program, const struct precedence *events,
                            int32_t *last_of, struct precedence *tasks, tfp_status *status) {
  for (int32_t event = 1; event <= events->event_count; event++) {
    last_of[event] = task_of_event(program, event);
  }
  for (int32_t index = 0; index < program->step_count; index++) {
    int32_t event = program->steps[index].event;
    if (event != 0) {
      TRY(add_link(tasks, last_of[event], index, status));
      last_of[event] = index;
    }
  }
  for (size_t i = 0; i < events->links.count; i++) {
    struct precedence_link link = events->links.items[i];
    TRY(add_link(tasks, last_of[link.earlier], task_of_event(program, link.later), status));
  }
  return TFP_OK;
}

static tfp_code group_followers(struct program *program, const struct precedence *tasks,
                                tfp_status *status) {
  struct dependencies *found = program->dependencies;
  found->prerequisite_counts = numbers(program, (size_t)found->task_count);
  found->first_follower = numbers(program, (size_t)found->task_count + 1);
  found->followers = numbers(program, tasks->links.count);
  if (found->prerequisite_counts == NULL || found->first_follower == NULL ||
      found->followers == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < tasks->links.count; i++) {
    found->prerequisite_counts[tasks->links.items[i].later]++;
    found->first_follower[tasks->links.items[i].earlier]++;
  }
  /* Each entry becomes the end of its group, and then counts down to the start. */
  for (int32_t task = 1; task <= found->task_count; task++) {
    found->first_follower[task] += found->first_follower[task - 1];
  }
  for (size_t i = 0; i < tasks->links.count; i++) {
    struct precedence_link link = tasks->links.items[i];
    found->followers[--found->first_follower[link.earlier]] = link.later;
  }
  return TFP_OK;
}

static bool any_step_waits(const struct program *program) {
  for (int32_t i = 0; i < program->step_count; i++) {
    if (program->steps[i].waits) {
      return true;
    }
  }
  return false;
}

tfp_code find_dependencies(struct program *program, const struct precedence *precedence,
                           tfp_status *status) {
  if (!any_step_waits(program)) {
    return TFP_OK;
  }
  struct dependencies *found = arena_zeroed(&program->arena, 1, sizeof *found);
  int32_t *use_counts = numbers(program, (size_t)program->slot_count + 1);
  size_t table_size = (size_t)program->slot_count + (size_t)precedence->event_count + 1;
  int32_t *table = found == NULL || use_counts == NULL ? NULL : calloc(table_size, sizeof *table);
  if (table == NULL) {
    return status_no_memory(status);
  }
  found->task_count = program->step_count + precedence->event_count;
  found->use_counts = use_counts;
  program->dependencies = found;
  struct precedence tasks = {0};
  tfp_code code = link_data(program, table, &tasks, status);
  if (code == TFP_OK) {
    code = link_events(program, precedence, table, &tasks, status);
  }
  if (code == TFP_OK) {
    code = group_followers(program, &tasks, status);
  }
  free(tasks.links.items);
  free(table);
  return code;
}
