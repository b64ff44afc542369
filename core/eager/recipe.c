#include "eager/recipe.h"

#include "graph/attr_proto.h"
#include "graph/fields.h"

enum { HEAD_SIZE = sizeof(const struct op_def *) };

void recipe_start(struct text *recipe, const struct op_def *def, const char *name) {
  recipe->size = 0;
  recipe->failed = false;
  if (recipe->capacity > HEAD_SIZE) {
    memcpy(recipe->data, &def, HEAD_SIZE);
    recipe->size = HEAD_SIZE;
  } else {
    text_append(recipe, &def, HEAD_SIZE);
  }
  if (def == NULL) {
    wire_put_string(recipe, RECIPE_FUNCTION, name);
  }
}

void recipe_add_list(struct text *recipe, int32_t count) {
  wire_put_int(recipe, RECIPE_LIST, count);
}

void recipe_add_attrs(struct text *recipe, const tfp_attrs *attrs) {
  attrs_encode(attrs, RECIPE_ATTR, recipe);
}

void recipe_add_attr(struct text *recipe, const struct attr *attr) {
  recipe_add_attrs(recipe, &(tfp_attrs){.items = &attr, .count = 1});
}

void recipe_add_attr_proto(struct text *recipe, const char *name, tfp_bytes attr_value) {
  size_t mark = wire_begin(recipe, RECIPE_ATTR);
  wire_put_string(recipe, MAP_KEY, name);
  wire_put_bytes(recipe, MAP_VALUE, attr_value);
  wire_end(recipe, mark);
}

static struct wire open_steps(tfp_bytes recipe) {
  return wire_open((tfp_bytes){recipe.data + HEAD_SIZE, recipe.size - HEAD_SIZE});
}

void recipe_drop_inputs(struct text *recipe) {
  if (recipe->failed) {
    return;
  }
  struct wire wire = open_steps(recipe_bytes(recipe));
  const unsigned char *start = wire.next;
  recipe->size = HEAD_SIZE;
  for (struct wire_field field; wire_next(&wire, &field); start = wire.next) {
    if (field.type == WIRE_BYTES) {
      memmove(recipe->data + recipe->size, start, (size_t)(wire.next - start));
      recipe->size += (size_t)(wire.next - start);
    }
  }
}

const struct op_def *recipe_subject(tfp_bytes recipe, tfp_bytes *function) {
  const struct op_def *def = NULL;
  memcpy(&def, recipe.data, HEAD_SIZE);
  if (def == NULL) {
    struct wire wire = open_steps(recipe);
    wire_next_bytes(&wire, RECIPE_FUNCTION, function);
  }
  return def;
}

static tfp_code read_types(tfp_bytes recipe, struct arena *arena, struct port_types *inputs,
                           tfp_status *status) {
  int32_t count = 0;
  struct wire wire = open_steps(recipe);
  for (struct wire_field field; wire_next(&wire, &field);) {
    count += field.number == RECIPE_INPUT;
  }
  tfp_dtype *types = arena_zeroed(arena, (size_t)count, sizeof *types);
  if (types == NULL) {
    return status_no_memory(status);
  }
  *inputs = (struct port_types){count, types};
  wire = open_steps(recipe);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == RECIPE_INPUT) {
      *types++ = (tfp_dtype)field.value;
    }
  }
  return TFP_OK;
}

struct reading {
  const struct op_def *def;
  tfp_attrs *attrs;
  struct port_types inputs;
  int32_t seen;    /* inputs, in the recipe so far */
  int32_t matched; /* inputs that belong to the arguments before `arg` */
  int32_t arg;
  /* A list came input by input, so only the end shows where the arguments lie. */
  bool lost;
};

static tfp_code match_arg(struct reading *reading, int32_t count, tfp_status *status) {
  const tfp_dtype *types = reading->inputs.types + reading->matched;
  reading->matched += count;
  return attrs_infer_from_arg(reading->attrs, &reading->def->inputs[reading->arg++], types, count,
                              status);
}

static tfp_code meet_arg(struct reading *reading, bool as_list, int32_t count, tfp_status *status) {
  reading->lost = reading->lost || reading->arg == reading->def->input_count ||
                  arg_is_list(&reading->def->inputs[reading->arg]) != as_list;
  return reading->lost ? TFP_OK : match_arg(reading, count, status);
}

static tfp_code read_step(struct reading *reading, struct attr_decoder *decoder,
                          const struct wire_field *field, tfp_status *status) {
  if (field->number == RECIPE_ATTR) {
    const struct attr *attr = NULL;
    TRY(attr_decode_entry(decoder, field->bytes, &attr, status));
    bool is_first = attrs_find(reading->attrs, attr->view.name) == NULL;
    return is_first ? attrs_borrow(reading->attrs, attr, status) : TFP_OK;
  }
  if (field->number == RECIPE_LIST) {
    return meet_arg(reading, true, (int32_t)field->value, status);
  }
  if (field->number == RECIPE_INPUT && reading->seen++ == reading->matched) {
    return meet_arg(reading, false, 1, status);
  }
  return TFP_OK;
}

int64_t arg_stated_length(const struct arg_def *arg, const tfp_attrs *attrs) {
  if (arg->number_attr != NULL) {
    const tfp_attr *number = attrs_find(attrs, arg->number_attr);
    return number != NULL && number->kind == TFP_ATTR_INT && !number->is_list ? number->ints[0]
                                                                              : -1;
  }
  if (arg->type_list_attr != NULL) {
    const tfp_attr *types = attrs_find(attrs, arg->type_list_attr);
    return types == NULL ? -1 : types->count;
  }
  return 1;
}

/* Gives the inputs that are left to the arguments that are left, if only one way is possible. */
static tfp_code match_rest(struct reading *reading, tfp_status *status) {
  const struct op_def *def = reading->def;
  int64_t spare = reading->inputs.count - reading->matched;
  int32_t open_lists = 0;
  for (int32_t i = reading->arg; i < def->input_count && spare >= 0; i++) {
    int64_t length = arg_stated_length(&def->inputs[i], reading->attrs);
    open_lists += length < 0;
    spare -= length < 0 ? 0 : length;
  }
  if (spare < 0 || (open_lists > 1 && spare > 0)) {
    return TFP_OK;
  }
  while (reading->arg < def->input_count) {
    int64_t length = arg_stated_length(&def->inputs[reading->arg], reading->attrs);
    TRY(match_arg(reading, (int32_t)(length < 0 ? spare : length), status));
  }
  return TFP_OK;
}

tfp_code recipe_read(tfp_bytes recipe, const struct op_def *def, bool complete, tfp_attrs *attrs,
                     struct port_types *inputs, tfp_status *status) {
  TRY(read_types(recipe, attrs->arena, inputs, status));
  struct reading reading = {def, attrs, *inputs};
  struct attr_decoder decoder = {.owner = attrs};
  tfp_code code = TFP_OK;
  struct wire wire = open_steps(recipe);
  for (struct wire_field field; code == TFP_OK && wire_next(&wire, &field);) {
    code = read_step(&reading, &decoder, &field, status);
  }
  attr_decoder_free(&decoder);
  return code == TFP_OK && complete ? match_rest(&reading, status) : code;
}
