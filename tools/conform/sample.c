#include "sample.h"

#include "check.h"
#include "op/kernel.h"
#include "settings.h"

#include <inttypes.h>
#include <string.h>

enum { SMALL_SIDE = 5, MEDIUM_COUNT = 4000, LARGE_COUNT = 40000 };

static bool any_holds_objects(const struct arg_def *args, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    if (dtype_holds_objects(args[i].dtype) || args[i].is_ref) {
      return true;
    }
  }
  return false;
}

const char *sample_obstacle(const struct op_def *def) {
  if ((def->flags & TFP_OP_STATEFUL) != 0) {
    return "the op is stateful";
  }
  if (def->name[0] == '_' && (def->flags & TFP_OP_PUBLIC) == 0) {
    return "only a fusion pattern knows how to call the op";
  }
  if (any_holds_objects(def->inputs, def->input_count) ||
      any_holds_objects(def->outputs, def->output_count)) {
    return "the op takes or gives a resource, a variant or a reference";
  }
  for (int32_t i = 0; i < def->attr_count; i++) {
    const struct attr_def *attr = &def->attrs[i];
    if ((attr->kind == TFP_ATTR_FUNC || attr->kind == TFP_ATTR_TENSOR) &&
        attr->default_value == NULL) {
      return "the op needs a function or a tensor as an attribute";
    }
  }
  return NULL;
}

const struct attr_def *sample_type_attr(const struct op_def *def, const tfp_kernel *kernel) {
  const struct attr_def *attr = op_def_attr(def, kernel->type_attr);
  if (attr != NULL && attr->kind == TFP_ATTR_TYPE) {
    return attr;
  }
  EXPECT(kernel->types == 0, "it can never fit: its type_attr \"%s\" is no type attribute of %s",
         kernel->type_attr, def->name);
  for (int32_t i = 0; i < def->attr_count; i++) {
    if (def->attrs[i].kind == TFP_ATTR_TYPE) {
      return &def->attrs[i];
    }
  }
  return NULL;
}

uint64_t sample_seed(const char *name) {
  uint64_t seed = (uint64_t)settings.seed;
  for (; *name != '\0'; name++) {
    seed = random_bits(&(struct random){seed + (unsigned char)*name});
  }
  return seed;
}

static int64_t count_of(const struct sample_shape *shape) {
  int64_t count = 1;
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    count *= shape->dims[axis];
  }
  return count;
}

static void grow(struct sample_shape *shape, int64_t most, int rounds, struct random *random) {
  for (int round = 0; round < rounds; round++) {
    /* Channels come last, and kernels treat them specially. */
    int64_t axis = round == 0 ? shape->rank - 1 : random_int(random, 0, shape->rank - 1);
    int64_t factor = random_int(random, 2, 17);
    if (count_of(shape) * (factor + 1) <= most) {
      shape->dims[axis] = shape->dims[axis] * factor + random_int(random, 0, 1);
    }
  }
}

static struct sample_shape draw_theme(enum sample_size size, struct random *random) {
  static const int32_t ranks[] = {0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 5};
  struct sample_shape theme = {RANDOM_ITEM(random, ranks)};
  if (size == SAMPLE_SPECIAL) {
    return (struct sample_shape){1, {random_int(random, 20, 70)}};
  }
  theme.rank += theme.rank == 0 && size != SAMPLE_SMALL;
  for (int32_t axis = 0; axis < theme.rank; axis++) {
    theme.dims[axis] = random_int(random, 1, SMALL_SIDE);
  }
  if (size == SAMPLE_EMPTY) {
    theme.dims[random_int(random, 0, theme.rank - 1)] = 0;
  } else if (size == SAMPLE_MEDIUM) {
    grow(&theme, MEDIUM_COUNT, 3, random);
  } else if (size == SAMPLE_LARGE) {
    grow(&theme, LARGE_COUNT, 20, random);
  }
  if (theme.rank >= 2 && size == SAMPLE_SMALL && random_one_in(random, 4)) {
    theme.dims[theme.rank - 2] = theme.dims[theme.rank - 1];
  }
  return theme;
}

struct fact **facts_create(struct arena *arena, struct port_types types) {
  struct fact **facts = arena_zeroed(arena, (size_t)types.count, sizeof *facts);
  struct fact *storage = arena_zeroed(arena, (size_t)types.count, sizeof *storage);
  EXPECT(facts != NULL && storage != NULL, "out of memory");
  for (int32_t i = 0; i < types.count; i++) {
    facts[i] = &storage[i];
    MUST(fact_describe(facts[i], types.types[i], (tfp_shape){TFP_UNKNOWN_SIZE}, check_status()),
         "describing a tensor");
  }
  return facts;
}

void facts_clear(struct fact **facts, int32_t count) {
  for (int32_t i = 0; facts != NULL && i < count; i++) {
    fact_clear(facts[i]);
  }
}

tfp_code sample_infer(const struct sample *sample, struct fact *const *inputs,
                      struct fact *const *outputs, tfp_status *status) {
  for (int32_t i = 0; i < sample->use.output_count; i++) {
    TRY(fact_describe(outputs[i], sample->output_types.types[i], (tfp_shape){TFP_UNKNOWN_SIZE},
                      status));
  }
  return facts_infer(&sample->use, inputs, outputs, status);
}

static tfp_code expect_values(struct port_types ports, tfp_status *refusal) {
  for (int32_t i = 0; i < ports.count; i++) {
    if (dtype_size(ports.types[i]) == 0 || dtype_holds_objects(ports.types[i])) {
      return FAIL(refusal, TFP_UNIMPLEMENTED, "no %s can be made up", dtype_name(ports.types[i]));
    }
  }
  return TFP_OK;
}

static tfp_code draw_node(struct sample *sample, tfp_status *refusal) {
  const struct op_def *def = sample->request.def;
  const tfp_kernel *kernel = sample->request.kernel;
  sample_draw_attrs(sample);
  TRY(attrs_settle(&sample->attrs, def, refusal));
  if (!kernel_fits(kernel, &sample->attrs, kernel->device_type)) {
    return FAIL(refusal, TFP_NOT_FOUND, "the kernel does not fit");
  }
  TRY(port_types_of(def->inputs, def->input_count, &sample->attrs, &sample->arena,
                    &sample->input_types, refusal));
  TRY(port_types_of(def->outputs, def->output_count, &sample->attrs, &sample->arena,
                    &sample->output_types, refusal));
  TRY(expect_values(sample->input_types, refusal));
  TRY(expect_values(sample->output_types, refusal));
  sample->use = (struct op_use){def, &sample->attrs, NULL, sample->input_types.count,
                                sample->output_types.count};
  sample->inputs = facts_create(&sample->arena, sample->input_types);
  sample->outputs = facts_create(&sample->arena, sample->output_types);
  return TFP_OK;
}

/* Elsewhere, where NaN ends up depends on the algorithm. As an integer it means nothing. */
static bool can_take_specials(const struct sample *sample) {
  tfp_shape theme = {sample->theme.rank, sample->theme.dims};
  for (int32_t i = 0; i < sample->use.input_count + sample->use.output_count; i++) {
    int32_t output = i - sample->use.input_count;
    const tfp_tensor *port =
        &(output < 0 ? sample->inputs[i] : sample->outputs[output])->tensor.view;
    if (port->count < 0 || !shape_compatible(shape_of(port), theme) ||
        !(is_float_type(port->dtype) || port->dtype == TFP_BOOL) || port->dtype == TFP_COMPLEX64 ||
        port->dtype == TFP_COMPLEX128) {
      return false;
    }
  }
  return true;
}

bool sample_draw(struct sample *sample, const struct sample_request *request, struct random *random,
                 tfp_status *refusal) {
  static const enum spread spreads[] = {SPREAD_SIGNED,   SPREAD_SIGNED, SPREAD_SIGNED,
                                        SPREAD_POSITIVE, SPREAD_UNIT,   SPREAD_DIAGONAL};
  *sample = (struct sample){*request, random, draw_theme(request->size, random), .effort = 1};
  sample->spread = RANDOM_ITEM(random, spreads);
  sample->attrs.arena = &sample->arena;
  if (draw_node(sample, refusal) != TFP_OK) {
    return false;
  }
  /* Devices differ on what a negative float becomes. */
  if (sample->spread == SPREAD_SIGNED && sample->use.output_count > 0 &&
      sample->output_types.types[0] != TFP_BOOL &&
      is_unsigned_type(sample->output_types.types[0])) {
    sample->spread = SPREAD_POSITIVE;
  }
  if (!sample_draw_inputs(sample, refusal)) {
    return false;
  }
  if (request->size == SAMPLE_SPECIAL && can_take_specials(sample)) {
    for (int32_t i = 0; i < sample->use.input_count; i++) {
      values_fill(&sample->inputs[i]->tensor.view, SPREAD_SPECIAL, random);
    }
  }
  return true;
}

void sample_free(struct sample *sample) {
  facts_clear(sample->inputs, sample->use.input_count);
  facts_clear(sample->outputs, sample->use.output_count);
  attrs_free(&sample->attrs);
  arena_free(&sample->arena);
}

static void describe_item(struct text *text, const tfp_attr *attr, int32_t i) {
  if (attr->kind == TFP_ATTR_TYPE) {
    text_format(text, "%s", dtype_name((tfp_dtype)attr->ints[i]));
  } else if (attr->kind == TFP_ATTR_INT || attr->kind == TFP_ATTR_BOOL) {
    text_format(text, "%" PRId64, attr->ints[i]);
  } else if (attr->kind == TFP_ATTR_FLOAT) {
    text_format(text, "%g", attr->floats[i]);
  } else if (attr->kind == TFP_ATTR_STRING) {
    text_format(text, "'%s'", attr->strings[i].data);
  } else {
    text_format(text, "%s",
                attr->kind == TFP_ATTR_SHAPE ? shape_text(attr->shapes[i]).text : "...");
  }
}

void sample_describe(struct text *text, const struct sample *sample) {
  text_format(text, "%s(", sample->use.def->name);
  for (int32_t i = 0; i < sample->use.input_count; i++) {
    text_format(text, "%s", i > 0 ? ", " : "");
    values_describe(text, &sample->inputs[i]->tensor.view);
  }
  text_format(text, ")");
  for (int32_t i = 0; i < sample->attrs.count; i++) {
    const tfp_attr *attr = &sample->attrs.items[i]->view;
    text_format(text, " %s=%s", attr->name, attr->is_list ? "[" : "");
    for (int32_t j = 0; j < attr->count; j++) {
      text_format(text, "%s", j > 0 ? "," : "");
      describe_item(text, attr, j);
    }
    text_format(text, "%s", attr->is_list ? "]" : "");
  }
}
