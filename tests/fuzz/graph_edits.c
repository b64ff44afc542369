/* Random changes to a graph. Most keep it well typed, so that they get past the import. */
#include "conform/sample.h"
#include "fuzz/mutate.h"
#include "fuzz/sketch.h"
#include "fuzz/tensor_edits.h"
#include "graph/fields.h"
#include "loader/registry.h"

enum { LONGEST_LIST = 16, ATTEMPTS = 30 };

/* Each edit returns false if it does not suit the node. */
struct edit {
  struct sketch *sketch;
  struct sketch_node *node;
  struct random *random;
};

static struct sketch_node *any_node(const struct edit *edit) {
  const struct sketch *sketch = edit->sketch;
  return sketch->nodes.items[random_int(edit->random, 0, (int64_t)sketch->nodes.count - 1)];
}

static bool remake_value(struct sketch_node *node, tfp_dtype dtype, tfp_shape shape,
                         struct random *changes) {
  struct tensor value = {0};
  if (!tensor_remake(&value, node_value(node), dtype, shape)) {
    return false;
  }
  if (changes != NULL) {
    change_elements(&value.view, changes);
  }
  node_set_value(node, &value);
  tensor_clear(&value);
  return true;
}

static bool edit_value(const struct edit *edit) {
  const struct tensor *value = node_value(edit->node);
  /* The numbers in a large tensor of floats seldom matter. */
  return value != NULL && value->view.count > 0 &&
         (value->view.count < 9 || !is_float_type(value->view.dtype) ||
          random_one_in(edit->random, 4)) &&
         remake_value(edit->node, value->view.dtype, shape_of(&value->view), edit->random);
}

static tfp_shape copy_shape(tfp_shape shape, int64_t *dims) {
  for (int32_t i = 0; i < shape.rank; i++) {
    dims[i] = shape.dims[i];
  }
  return (tfp_shape){shape.rank, dims};
}

/* The other constants of the same shape may go along. */
static bool edit_shape(const struct edit *edit) {
  const struct tensor *value = node_value(edit->node);
  if (value == NULL) {
    return false;
  }
  int64_t dims[TFP_MAX_RANK];
  tfp_shape shape = copy_shape(shape_of(&value->view), dims);
  shape.rank = change_dims(dims, shape.rank, edit->random);
  bool takes_others = random_one_in(edit->random, 2);
  for (size_t i = 0; takes_others && i < edit->sketch->nodes.count; i++) {
    const struct tensor *other = node_value(edit->sketch->nodes.items[i]);
    if (other != NULL && shape_equal(shape_of(&other->view), shape_of(&value->view))) {
      remake_value(edit->sketch->nodes.items[i], other->view.dtype, shape, NULL);
    }
  }
  return remake_value(edit->node, value->view.dtype, shape, NULL);
}

/* The node borrows a default from its op's definition, which all graphs share. */
static bool is_borrowed(const struct sketch_node *node, const struct attr *attr) {
  const struct op_def *def = node_def(node);
  const struct attr_def *declared = def != NULL ? op_def_attr(def, attr->view.name) : NULL;
  return declared != NULL && declared->default_value == attr;
}

static void replace_numbers(struct sketch_node *node, tfp_attr_kind kind, int64_t old,
                            int64_t new) {
  for (int32_t i = 0; i < node->attrs.count; i++) {
    const tfp_attr *attr = &node->attrs.items[i]->view;
    bool may_change = attr->kind == kind && !is_borrowed(node, node->attrs.items[i]);
    for (int32_t j = 0; may_change && j < attr->count; j++) {
      bool is_shape = kind == TFP_ATTR_SHAPE;
      int64_t *numbers = (int64_t *)(is_shape ? attr->shapes[j].dims : &attr->ints[j]);
      for (int32_t k = 0; k < (is_shape ? attr->shapes[j].rank : 1); k++) {
        numbers[k] = numbers[k] == old ? new : numbers[k];
      }
    }
  }
}

static void resize_value(struct sketch_node *node, int64_t old, int64_t new, bool elements_too) {
  const tfp_tensor *value = &node_value(node)->view;
  bool has_sizes = value->dtype == TFP_INT32 || value->dtype == TFP_INT64;
  for (int64_t i = 0; elements_too && has_sizes && i < value->count; i++) {
    put_integer(value, i, integer_at(value, i) == old ? new : integer_at(value, i));
  }
  int64_t dims[TFP_MAX_RANK];
  for (int32_t i = 0; i < value->rank; i++) {
    dims[i] = value->dims[i] == old ? new : value->dims[i];
  }
  if (!shape_equal(shape_of(value), (tfp_shape){value->rank, dims})) {
    remake_value(node, value->dtype, (tfp_shape){value->rank, dims}, NULL);
  }
}

/* One size becomes another everywhere, so the shapes still agree. */
static bool edit_size(const struct edit *edit) {
  const struct tensor *value = node_value(edit->node);
  if (value == NULL || value->view.rank == 0) {
    return false;
  }
  int64_t old = value->view.dims[random_int(edit->random, 0, value->view.rank - 1)];
  int64_t new = draw_size(edit->random);
  bool elements_too = random_one_in(edit->random, 2);
  for (size_t i = 0; i < edit->sketch->nodes.count; i++) {
    struct sketch_node *node = edit->sketch->nodes.items[i];
    replace_numbers(node, TFP_ATTR_SHAPE, old, new);
    if (node_value(node) != NULL) {
      resize_value(node, old, new, elements_too);
    }
  }
  return true;
}

static int64_t draw_allowed_type(const struct attr_def *attr, struct random *random) {
  const tfp_attr *allowed = attr->allowed != NULL ? &attr->allowed->view : NULL;
  return allowed != NULL ? allowed->ints[random_int(random, 0, allowed->count - 1)]
                         : draw_dtype(random);
}

static const struct attr_def *any_attr(const struct edit *edit) {
  const struct op_def *def = node_def(edit->node);
  return def == NULL || def->attr_count == 0 || node_value(edit->node) != NULL
             ? NULL
             : &def->attrs[random_int(edit->random, 0, def->attr_count - 1)];
}

/* One type becomes another everywhere. */
static bool edit_type(const struct edit *edit) {
  const struct attr_def *declared = any_attr(edit);
  const tfp_attr *attr = declared != NULL ? attrs_find(&edit->node->attrs, declared->name) : NULL;
  if (attr == NULL || declared->kind != TFP_ATTR_TYPE || attr->kind != TFP_ATTR_TYPE ||
      attr->count == 0) {
    return false;
  }
  int64_t old = attr->ints[0];
  int64_t new = draw_allowed_type(declared, edit->random);
  for (size_t i = 0; i < edit->sketch->nodes.count; i++) {
    struct sketch_node *node = edit->sketch->nodes.items[i];
    const struct tensor *value = node_value(node);
    replace_numbers(node, TFP_ATTR_TYPE, old, new);
    if (value != NULL && value->view.dtype == old) {
      remake_value(node, (tfp_dtype) new, shape_of(&value->view), NULL);
    }
  }
  return old != new;
}

union item {
  int64_t integer;
  float real;
  tfp_bytes string;
  tfp_shape shape;
};

static tfp_bytes change_text(const struct edit *edit, const struct attr_def *attr, tfp_bytes old) {
  if (attr->allowed != NULL) {
    return attr->allowed->view.strings[random_int(edit->random, 0, attr->allowed->view.count - 1)];
  }
  struct text changed = {0};
  mutate_bytes(old, edit->random, &changed);
  size_t size = changed.size;
  return (tfp_bytes){text_keep(&changed, &edit->sketch->arena), size};
}

static tfp_shape change_partial_shape(const struct edit *edit, tfp_shape old) {
  int64_t *dims = arena_zeroed(&edit->sketch->arena, TFP_MAX_RANK, sizeof *dims);
  tfp_shape shape = copy_shape(old, dims);
  if (random_one_in(edit->random, 5)) {
    shape.rank = TFP_UNKNOWN_SIZE;
  } else if (random_one_in(edit->random, 3)) {
    dims[random_int(edit->random, 0, shape.rank - 1)] = TFP_UNKNOWN_SIZE;
  } else {
    shape.rank = change_dims(dims, shape.rank, edit->random);
  }
  return shape;
}

static void change_item(const struct edit *edit, const struct attr_def *attr, void *place) {
  union item item = {0};
  memcpy(&item, place, attr_value_size(attr->kind));
  switch (attr->kind) {
  case TFP_ATTR_INT:
    item.integer = change_integer(item.integer, edit->random);
    break;
  case TFP_ATTR_BOOL:
    item.integer = random_int(edit->random, 0, 1);
    break;
  case TFP_ATTR_TYPE:
    item.integer = draw_allowed_type(attr, edit->random);
    break;
  case TFP_ATTR_FLOAT:
    item.real = (float)draw_real(edit->random);
    break;
  case TFP_ATTR_STRING:
    item.string = change_text(edit, attr, item.string);
    break;
  default:
    item.shape = change_partial_shape(edit, item.shape);
  }
  memcpy(place, &item, attr_value_size(attr->kind));
}

static const void *values_of(const tfp_attr *attr) {
  return attr->kind == TFP_ATTR_FLOAT    ? (const void *)attr->floats
         : attr->kind == TFP_ATTR_STRING ? (const void *)attr->strings
         : attr->kind == TFP_ATTR_SHAPE  ? (const void *)attr->shapes
                                         : (const void *)attr->ints;
}

static bool change_attr(const struct edit *edit, const struct attr_def *declared) {
  if (declared == NULL || declared->kind == TFP_ATTR_FUNC || declared->kind == TFP_ATTR_TENSOR) {
    return false;
  }
  const tfp_attr *old = attrs_find(&edit->node->attrs, declared->name);
  old = old == NULL && declared->default_value != NULL ? &declared->default_value->view : old;
  int32_t count = old != NULL && old->kind == declared->kind ? old->count : 0;
  count = count < LONGEST_LIST ? count : LONGEST_LIST - 1;
  size_t size = attr_value_size(declared->kind);
  union item items[LONGEST_LIST];
  memset(items, 0, sizeof items);
  if (count > 0) {
    memcpy(items, values_of(old), (size_t)count * size);
  }
  if (!declared->is_list || count == 0 || random_one_in(edit->random, 6)) {
    count = !declared->is_list ? 1 : (int32_t)random_int(edit->random, count / 2, count + 1);
  }
  change_item(edit, declared,
              (char *)items + (size_t)random_int(edit->random, 0, count - 1) * size);
  node_set_attr(edit->node, declared->name, declared->kind, declared->is_list, count, items);
  return true;
}

static bool edit_attr(const struct edit *edit) {
  const struct attr_def *attr = any_attr(edit);
  return attr != NULL && (attr->kind != TFP_ATTR_TYPE || random_one_in(edit->random, 4)) &&
         change_attr(edit, attr);
}

static bool decides_inputs(const struct op_def *def, const char *attr) {
  for (const struct arg_def *arg = def->inputs; arg < def->inputs + def->input_count; arg++) {
    const char *const names[] = {arg->type_attr, arg->type_list_attr, arg->number_attr};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
      if (names[i] != NULL && strcmp(names[i], attr) == 0) {
        return true;
      }
    }
  }
  return false;
}

/* After a change of op or inputs: gives the node the attributes that it now needs, and no others.
 */
static bool refit(const struct edit *edit) {
  const struct op_def *def = node_def(edit->node);
  tfp_attrs *attrs = &edit->node->attrs;
  int32_t kept = 0;
  for (int32_t i = 0; def != NULL && i < attrs->count; i++) {
    const char *name = attrs->items[i]->view.name;
    if (op_def_attr(def, name) != NULL && !decides_inputs(def, name)) {
      attrs->items[kept++] = attrs->items[i];
    }
  }
  attrs->count = def != NULL ? kept : attrs->count;
  node_infer_attrs(edit->sketch, edit->node);
  for (int32_t i = 0; def != NULL && i < def->attr_count; i++) {
    if (def->attrs[i].default_value == NULL && attrs_find(attrs, def->attrs[i].name) == NULL) {
      change_attr(edit, &def->attrs[i]);
    }
  }
  return true;
}

static const struct op_def *any_op(struct random *random) {
  const tfp_op *const *ops = NULL;
  size_t count = 0;
  MUST(registry_ops(&ops, &count, check_status()), "listing the ops");
  return node_def(
      &(struct sketch_node){.op = ops[random_int(random, 0, (int64_t)count - 1)]->name});
}

static bool takes(const struct op_def *def, const struct arg_def *arg, tfp_dtype dtype) {
  return arg->type_attr != NULL ? attr_allows_type(op_def_attr(def, arg->type_attr), dtype)
                                : arg->dtype == dtype || arg->type_list_attr != NULL;
}

/* Another op that takes the same inputs. */
static bool edit_op(const struct edit *edit) {
  struct sketch_node *node = edit->node;
  for (int attempt = 0; node->input_count > 0 && attempt < ATTEMPTS; attempt++) {
    const struct op_def *def = any_op(edit->random);
    bool fits = def->input_count == node->input_count;
    for (int32_t i = 0; fits && i < node->input_count; i++) {
      fits = takes(def, &def->inputs[i], sketch_type_of(edit->sketch, node->inputs[i]));
    }
    if (fits) {
      node->op = def->name;
      return refit(edit);
    }
  }
  return false;
}

/* An output that the argument takes, or else a new constant. */
static const char *find_input(const struct edit *edit, const struct op_def *def,
                              const struct arg_def *arg) {
  for (int attempt = 0; attempt < 4; attempt++) {
    const char *input =
        sketch_output(edit->sketch, any_node(edit), random_one_in(edit->random, 8) ? 1 : 0);
    tfp_dtype dtype = sketch_type_of(edit->sketch, input);
    if (dtype != TFP_NO_TYPE && takes(def, arg, dtype)) {
      return input;
    }
  }
  tfp_dtype dtype =
      arg->type_attr != NULL
          ? (tfp_dtype)draw_allowed_type(op_def_attr(def, arg->type_attr), edit->random)
          : arg->dtype;
  struct sketch_node *constant = sketch_add(edit->sketch, "Const");
  remake_value(constant, dtype, (tfp_shape){0}, NULL);
  return sketch_output(edit->sketch, constant, 0);
}

/* A new op after the node. */
static bool edit_addition(const struct edit *edit) {
  const struct op_def *def = any_op(edit->random);
  const char *first = sketch_output(edit->sketch, edit->node, 0);
  if (def->input_count == 0 || !takes(def, def->inputs, sketch_type_of(edit->sketch, first))) {
    return false;
  }
  struct sketch_node *added = sketch_add(edit->sketch, def->name);
  node_add_input(added, first);
  for (int32_t i = 1; i < def->input_count; i++) {
    node_add_input(added, find_input(edit, def, &def->inputs[i]));
  }
  return refit(&(struct edit){edit->sketch, added, edit->random});
}

/* One input comes from elsewhere, is given twice, or is left out. */
static bool edit_inputs(const struct edit *edit) {
  struct sketch_node *node = edit->node;
  const struct op_def *def = node_def(node);
  if (def == NULL || node->input_count == 0 || node->input_count == MOST_SKETCH_INPUTS) {
    return false;
  }
  int32_t index = (int32_t)random_int(edit->random, 0, node->input_count - 1);
  const char **input = &node->inputs[index];
  size_t after = (size_t)(node->input_count - index - 1) * sizeof *input;
  bool has_list = false;
  for (int32_t i = 0; i < def->input_count; i++) {
    has_list |= arg_is_list(&def->inputs[i]);
  }
  if (!has_list || random_one_in(edit->random, 3)) {
    struct arg_def alike = {.dtype = sketch_type_of(edit->sketch, *input)};
    *input = find_input(edit, def, &alike);
    return true;
  }
  if (random_one_in(edit->random, 2)) {
    memmove(input + 1, input, after + sizeof *input);
    node->input_count++;
  } else {
    memmove(input, input + 1, after);
    node->input_count--;
  }
  return refit(edit);
}

/* Shape functions get to know less of a constant, or nothing. */
static bool edit_knowledge(const struct edit *edit) {
  struct sketch_node *node = edit->node;
  const struct tensor *value = node_value(node);
  if (value == NULL) {
    return false;
  }
  int64_t dims[TFP_MAX_RANK];
  tfp_shape shape = copy_shape(shape_of(&value->view), dims);
  for (int32_t i = 0; i < shape.rank; i++) {
    dims[i] = random_one_in(edit->random, 3) ? TFP_UNKNOWN_SIZE : dims[i];
  }
  shape.rank = random_one_in(edit->random, 3) ? TFP_UNKNOWN_SIZE : shape.rank;
  node->input_count = 0;
  node_add_input(node, sketch_output(edit->sketch, sketch_add_constant(edit->sketch, value), 0));
  node->op = "PlaceholderWithDefault";
  node_set_attr(node, "shape", TFP_ATTR_SHAPE, false, 1, &shape);
  return refit(edit);
}

static void edit_nodes(tfp_bytes input, uint32_t node_field, struct random *random,
                       struct text *out) {
  static bool (*const edits[])(const struct edit *edit) = {
      edit_value, edit_value, edit_value, edit_value,  edit_shape,     edit_shape,
      edit_size,  edit_size,  edit_attr,  edit_attr,   edit_attr,      edit_attr,
      edit_type,  edit_type,  edit_op,    edit_inputs, edit_knowledge, edit_addition};
  struct sketch sketch = {node_field};
  sketch_read(&sketch, input);
  struct edit edit = {&sketch, NULL, random};
  int wanted = random_one_in(random, 3) ? 2 : 1;
  for (int attempt = 0; sketch.nodes.count > 0 && wanted > 0 && attempt < ATTEMPTS; attempt++) {
    edit.node = any_node(&edit);
    wanted -= RANDOM_ITEM(random, edits)(&edit);
  }
  sketch_write(&sketch, out);
  sketch_free(&sketch);
}

void mutate_nodes(tfp_bytes input, struct random *random, struct text *out) {
  edit_nodes(input, GRAPH_NODE, random, out);
}

static void mutate_function(tfp_bytes input, struct random *random, struct text *out) {
  edit_nodes(input, FUNCTION_NODE, random, out);
}

static void mutate_library(tfp_bytes input, struct random *random, struct text *out) {
  if (!mutate_field(input, LIBRARY_FUNCTION, mutate_function, random, out)) {
    mutate_message(input, random, out);
  }
}

void mutate_graph(tfp_bytes input, struct random *random, struct text *out) {
  if (random_one_in(random, 3)) {
    mutate_message(input, random, out);
  } else if (random_one_in(random, 2) ||
             !mutate_field(input, GRAPH_LIBRARY, mutate_library, random, out)) {
    mutate_nodes(input, random, out);
  }
}
