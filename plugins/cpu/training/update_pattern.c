/* Finds assignments that follow each other with only reads between, and makes one update of them
 * and of the arithmetic that only they use. */
#include "cpu/training/families.h"
#include "cpu/training/update.h"
#include "sdk/arguments.h"
#include "sdk/patterns/pattern.h"

enum { NONE = -1, MOST_READS = 32, MOST_MEMBERS = UPDATE_MOST_STEPS - UPDATE_MOST_VARIABLES };

static const char *const assignments[] = {"AssignVariableOp", "AssignAddVariableOp",
                                          "AssignSubVariableOp", NULL};
/* What each of those applies to the old value and the given one. */
static const char *const combinations[] = {NULL, "AddV2", "Sub"};

/* Assignment i is to variable i. */
struct group {
  tfp_graph *graph;
  tfp_shape shape;
  int32_t count;
  tfp_node *assignments[UPDATE_MOST_VARIABLES];
  const char *combinations[UPDATE_MOST_VARIABLES];
  const tfp_object *variables[UPDATE_MOST_VARIABLES];
  /* The reads among the assignments, and how many of those precede each. */
  int32_t read_count;
  tfp_node *reads[MOST_READS];
  int32_t read_times[MOST_READS];
  /* The arithmetic that is absorbed. */
  int32_t member_count;
  tfp_node *members[MOST_MEMBERS];
};

/* For a node whose first input is a handle. NULL if only a run can tell. */
static const tfp_object *variable_of(tfp_graph *graph, const tfp_node *node) {
  const tfp_tensor *handle = host->graph->constant(graph, operand_of(node, 0));
  return handle == NULL || handle->count != 1 ? NULL : *(tfp_object *const *)handle->data;
}

static bool is_read(tfp_graph *graph, const tfp_node *node) {
  return node_is(node, "ReadVariableOp") && variable_of(graph, node) != NULL;
}

static int32_t kind_of(const tfp_node *node) {
  for (int32_t i = 0; assignments[i] != NULL; i++) {
    if (node_is(node, assignments[i])) {
      return i;
    }
  }
  return NONE;
}

static int32_t index_of_variable(const struct group *group, const tfp_object *variable) {
  for (int32_t i = 0; i < group->count; i++) {
    if (group->variables[i] == variable) {
      return i;
    }
  }
  return NONE;
}

static int32_t index_among(tfp_node *const *nodes, int32_t count, const tfp_node *node) {
  for (int32_t i = 0; i < count; i++) {
    if (nodes[i] == node) {
      return i;
    }
  }
  return NONE;
}

static bool is_whole(const struct group *group, const tfp_value *value) {
  const tfp_tensor *tensor = host->graph->describe(value);
  return tensor->dtype == TFP_FLOAT && tensor->count > 0 &&
         same_shape(shape_of(tensor), group->shape);
}

static bool add_assignment(struct group *group, tfp_node *node) {
  int32_t kind = kind_of(node);
  if (kind == NONE || !is_whole(group, operand_of(node, 1))) {
    return false;
  }
  const tfp_object *variable = variable_of(group->graph, node);
  if (variable == NULL || index_of_variable(group, variable) != NONE) {
    return false;
  }
  group->assignments[group->count] = node;
  group->combinations[group->count] = combinations[kind];
  group->variables[group->count++] = variable;
  return true;
}

static void follow_assignments(struct group *group, tfp_node *node) {
  while (group->count < UPDATE_MOST_VARIABLES && group->read_count < MOST_READS) {
    if (is_read(group->graph, node)) {
      group->read_times[group->read_count] = group->count;
      group->reads[group->read_count++] = node;
    } else if (!add_assignment(group, node)) {
      return;
    }
    node = host->graph->next_stateful(group->graph, node);
  }
}

static bool only_group_uses(const struct group *group, const tfp_value *value) {
  tfp_node *users[UPDATE_MOST_STEPS];
  int32_t count = host->graph->consumers(group->graph, value, users, UPDATE_MOST_STEPS);
  for (int32_t i = 0; i < count; i++) {
    if (i == UPDATE_MOST_STEPS ||
        (index_among(group->members, group->member_count, users[i]) == NONE &&
         index_among(group->assignments, group->count, users[i]) == NONE)) {
      return false;
    }
  }
  return true;
}

static bool can_be_step(const struct group *group, const tfp_node *node) {
  if (node == NULL || !update_has_step(host->graph->node_op(node))) {
    return false;
  }
  for (int32_t i = 0; i < host->graph->input_count(node); i++) {
    const tfp_tensor *operand = host->graph->describe(operand_of(node, i));
    if (!is_whole(group, operand_of(node, i)) &&
        (operand->dtype != TFP_FLOAT || operand->count != 1)) {
      return false;
    }
  }
  return true;
}

/* A value joins when its last user has. */
static void absorb(struct group *group, tfp_value *value) {
  tfp_node *node = host->graph->producer(group->graph, value);
  if (group->member_count == MOST_MEMBERS || !is_whole(group, value) || !can_be_step(group, node) ||
      index_among(group->members, group->member_count, node) != NONE ||
      !only_group_uses(group, value)) {
    return;
  }
  group->members[group->member_count++] = node;
  for (int32_t i = 0; i < host->graph->input_count(node); i++) {
    absorb(group, operand_of(node, i));
  }
}

/* The assignments move to the place of the last, so no read of their results may stay before it. */
static bool absorbs_new_values(const struct group *group) {
  for (int32_t i = 0; i < group->read_count && group->read_times[i] < group->count; i++) {
    int32_t variable = index_of_variable(group, variable_of(group->graph, group->reads[i]));
    if (variable != NONE && !only_group_uses(group, result_of(group->reads[i]))) {
      return false;
    }
  }
  return true;
}

/* How many of the group's assignments precede a read. NONE if something else may come between. */
static int32_t time_of(const struct group *group, const tfp_node *read) {
  int32_t index = index_among(group->reads, group->read_count, read);
  if (index != NONE) {
    return group->read_times[index];
  }
  for (int32_t i = 0; i < MOST_READS && is_read(group->graph, read); i++) {
    read = host->graph->next_stateful(group->graph, read);
  }
  return read == group->assignments[0] ? 0 : NONE;
}

/* The attributes and inputs of the update. Until all operands are known, steps are numbered from
 * FIRST_STEP. */
enum { FIRST_STEP = UPDATE_MOST_VARIABLES + UPDATE_MOST_OPERANDS };

struct listing {
  const struct group *group;
  bool failed;
  int32_t assigned;
  bool was_read[UPDATE_MOST_VARIABLES];
  int32_t input_count;
  tfp_value *inputs[FIRST_STEP];
  int32_t step_count;
  tfp_node *nodes[UPDATE_MOST_STEPS];
  tfp_bytes steps[UPDATE_MOST_STEPS];
  int64_t arguments[UPDATE_MOST_STEPS][STEP_ARGUMENTS];
  int64_t targets[UPDATE_MOST_STEPS];
};

static int32_t list_step(struct listing *listing, tfp_node *node, const char *op,
                         const int64_t *arguments) {
  int32_t step = listing->step_count++;
  listing->nodes[step] = node;
  listing->steps[step] = (tfp_bytes){op, strlen(op)};
  memcpy(listing->arguments[step], arguments, sizeof listing->arguments[step]);
  listing->targets[step] = NO_TARGET;
  return FIRST_STEP + step;
}

static int32_t list_operand(struct listing *listing, tfp_value *value) {
  for (int32_t i = 0; i < listing->input_count; i++) {
    if (listing->inputs[i] == value) {
      return i;
    }
  }
  if (listing->input_count == FIRST_STEP) {
    listing->failed = true;
    return 0;
  }
  listing->inputs[listing->input_count] = value;
  return listing->input_count++;
}

/* The variable's memory stands for the read, if it has that value at this point of the listing. A
 * read that something else keeps would cost a copy of the variable. */
static int32_t list_read(struct listing *listing, const tfp_node *read, int32_t variable) {
  const struct group *group = listing->group;
  int32_t time = time_of(group, read);
  listing->failed |= time == NONE || (time > variable) != (listing->assigned > variable) ||
                     !is_whole(group, result_of(read)) || !only_group_uses(group, result_of(read));
  listing->was_read[variable] = true;
  return variable;
}

static int32_t list_value(struct listing *listing, tfp_value *value) {
  const struct group *group = listing->group;
  tfp_node *node = host->graph->producer(group->graph, value);
  int32_t variable = is_read(group->graph, node)
                         ? index_of_variable(group, variable_of(group->graph, node))
                         : NONE;
  if (variable != NONE) {
    return list_read(listing, node, variable);
  }
  if (index_among(group->members, group->member_count, node) == NONE) {
    return list_operand(listing, value);
  }
  int32_t step = index_among(listing->nodes, listing->step_count, node);
  if (step != NONE) {
    return FIRST_STEP + step;
  }
  int64_t arguments[STEP_ARGUMENTS] = {0};
  for (int32_t i = 0; i < host->graph->input_count(node) && i < STEP_ARGUMENTS; i++) {
    arguments[i] = list_value(listing, operand_of(node, i));
  }
  return list_step(listing, node, host->graph->node_op(node), arguments);
}

/* A plain assignment needs a new step to write in place. And only a read shows that the variable
 * already has a value of this shape. */
static void list_assignment(struct listing *listing) {
  int32_t variable = listing->assigned;
  tfp_node *node = listing->group->assignments[variable];
  int32_t steps_before = listing->step_count;
  int32_t value = list_value(listing, operand_of(node, 1));
  const char *combination = listing->group->combinations[variable];
  if (combination != NULL) {
    list_step(listing, node, combination, (int64_t[STEP_ARGUMENTS]){variable, value});
  } else if (listing->step_count == steps_before || !listing->was_read[variable]) {
    listing->failed = true;
    return;
  }
  listing->targets[listing->step_count - 1] = variable;
}

static bool list_group(const struct group *group, struct listing *listing) {
  *listing = (struct listing){group, .input_count = group->count};
  for (int32_t i = 0; i < group->count; i++) {
    listing->inputs[i] = operand_of(group->assignments[i], 0);
  }
  for (; listing->assigned < group->count && !listing->failed; listing->assigned++) {
    list_assignment(listing);
  }
  for (int32_t step = 0; step < listing->step_count; step++) {
    for (int32_t i = 0; i < STEP_ARGUMENTS; i++) {
      int64_t *argument = &listing->arguments[step][i];
      *argument -= *argument >= FIRST_STEP ? FIRST_STEP - listing->input_count : 0;
    }
  }
  return !listing->failed;
}

static tfp_code merge_group(const struct listing *listing, tfp_status *status) {
  const struct group *group = listing->group;
  int32_t count = listing->step_count;
  int64_t variables = group->count;
  int64_t arguments[UPDATE_MOST_STEPS * STEP_ARGUMENTS];
  memcpy(arguments, listing->arguments, sizeof arguments);
  const tfp_attr *const attrs[] = {
      &(tfp_attr){TFP_ATTR_SIZE, "N", TFP_ATTR_INT, false, 1, .ints = &variables},
      &(tfp_attr){TFP_ATTR_SIZE, "shape", TFP_ATTR_SHAPE, false, 1, .shapes = &group->shape},
      &(tfp_attr){TFP_ATTR_SIZE, "steps", TFP_ATTR_STRING, true, count, .strings = listing->steps},
      &(tfp_attr){TFP_ATTR_SIZE, "arguments", TFP_ATTR_INT, true, count * STEP_ARGUMENTS,
                  .ints = arguments},
      &(tfp_attr){TFP_ATTR_SIZE, "targets", TFP_ATTR_INT, true, count, .ints = listing->targets},
  };
  tfp_node_request request = {TFP_NODE_REQUEST_SIZE,
                              UPDATE_OP,
                              listing->inputs,
                              listing->input_count,
                              group->assignments[group->count - 1],
                              attrs,
                              COUNT_OF(attrs)};
  return host->graph->merge_stateful(group->graph, group->assignments, group->count, &request,
                                     status);
}

/* Takes as many of the assignments as it can. */
static tfp_code fuse_updates(tfp_graph *graph, tfp_node *root, const void *data,
                             tfp_status *status) {
  (void)data;
  struct group group = {graph, shape_of(host->graph->describe(operand_of(root, 1)))};
  follow_assignments(&group, root);
  for (; group.count > 0; group.count--) {
    group.member_count = 0;
    for (int32_t i = 0; i < group.count; i++) {
      absorb(&group, operand_of(group.assignments[i], 1));
    }
    struct listing listing;
    if (group.member_count > 0 && absorbs_new_values(&group) && list_group(&group, &listing)) {
      return merge_group(&listing, status);
    }
  }
  return TFP_OK;
}

static const tfp_fusion fusions[] = {
    {CPU_FUSION("variable updates"), .roots = assignments, .stage = STAGE_RECOGNISE + 50,
     .flags = TFP_FUSION_STATEFUL, .rewrite = fuse_updates},
};

const struct cpu_family update_pattern_family = {CPU_FUSIONS(fusions)};
