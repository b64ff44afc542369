/* A recipe is all that a client has said about an op but its device and its inputs' values: the
 * name, then the attributes and the inputs' types in the order in which they came. Its bytes are
 * the key under which the prepared op is cached, so a hit decodes nothing.
 *
 * As in TensorFlow, the first value that an attribute gets stands, even if an input implied it. */
#ifndef CORE_EAGER_RECIPE_H
#define CORE_EAGER_RECIPE_H

#include "graph/wire.h"
#include "op/definition.h"

/* After the address of the op's definition, or NULL for a function, a recipe is a protobuf. */
enum { RECIPE_ATTR = 1, RECIPE_INPUT = 2, RECIPE_LIST = 3, RECIPE_FUNCTION = 4 };

static inline tfp_bytes recipe_bytes(const struct text *recipe) {
  return (tfp_bytes){recipe->data, recipe->size};
}

/* From its op and its length alone. */
static inline uint64_t recipe_quick_hash(tfp_bytes recipe) {
  uintptr_t def = 0;
  memcpy(&def, recipe.data, sizeof def);
  return def + recipe.size;
}

/* Starts over, for the op `def` or, if that is NULL, for the function `name`. */
void recipe_start(struct text *recipe, const struct op_def *def, const char *name);

/* False if it would have to grow. */
static inline bool recipe_try_add_input(struct text *recipe, tfp_dtype dtype) {
  size_t size = recipe->size;
  if (size + 2 >= recipe->capacity) {
    return false;
  }
  char *end = recipe->data + size;
  end[0] = RECIPE_INPUT << 3 | WIRE_VARINT;
  end[1] = (char)dtype;
  recipe->size = size + 2;
  return true;
}

static inline void recipe_add_input(struct text *recipe, tfp_dtype dtype) {
  if (!recipe_try_add_input(recipe, dtype)) {
    wire_put_int(recipe, RECIPE_INPUT, dtype);
  }
}

/* The next `count` inputs are one argument. */
void recipe_add_list(struct text *recipe, int32_t count);
void recipe_add_attr(struct text *recipe, const struct attr *attr);
void recipe_add_attr_proto(struct text *recipe, const char *name, tfp_bytes attr_value);
void recipe_add_attrs(struct text *recipe, const tfp_attrs *attrs);
/* Forgets the inputs. */
void recipe_drop_inputs(struct text *recipe);

/* The op's definition, or else NULL and the function's name. */
const struct op_def *recipe_subject(tfp_bytes recipe, tfp_bytes *function);

/* Fills an empty set with the attributes that the recipe states or implies, and gives the inputs'
 * types from the same arena. More follows from a `complete` one, to which no input will be added.
 * The recipe must outlive the set. */
tfp_code recipe_read(tfp_bytes recipe, const struct op_def *def, bool complete, tfp_attrs *attrs,
                     struct port_types *inputs, tfp_status *status);

/* Like arg_length, for attributes that are not settled. -1 if they do not say. */
int64_t arg_stated_length(const struct arg_def *arg, const tfp_attrs *attrs);

#endif
