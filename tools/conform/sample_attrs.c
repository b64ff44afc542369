/* Draws a sample's attributes. */
#include "check.h"
#include "sample.h"

#include <string.h>

enum { LONGEST_LIST = 2 * HIGHEST_SAMPLE_RANK };

/* Room for the items of any kind. */
struct items {
  int32_t count;
  union {
    int64_t ints[LONGEST_LIST];
    float floats[LONGEST_LIST];
    tfp_bytes strings[LONGEST_LIST];
    tfp_shape shapes[LONGEST_LIST];
  };
};

bool attr_allows_type(const struct attr_def *attr, tfp_dtype dtype) {
  for (int32_t i = 0; attr->allowed != NULL && i < attr->allowed->view.count; i++) {
    if (attr->allowed->view.ints[i] == dtype) {
      return true;
    }
  }
  return attr->allowed == NULL;
}

static bool is_main_type(const struct sample *sample, const struct attr_def *attr) {
  return sample->request.type_attr != NULL && strcmp(attr->name, sample->request.type_attr) == 0;
}

static int64_t draw_type(const struct sample *sample, const struct attr_def *attr) {
  static const tfp_dtype common[] = {TFP_FLOAT, TFP_INT32, TFP_INT64, TFP_DOUBLE,
                                     TFP_HALF,  TFP_UINT8, TFP_BOOL};
  tfp_dtype main = sample->request.dtype;
  if (is_main_type(sample, attr) ||
      (main != TFP_NO_TYPE && attr_allows_type(attr, main) && random_one_in(sample->random, 2))) {
    return main;
  }
  if (attr->allowed == NULL) {
    return RANDOM_ITEM(sample->random, common);
  }
  return attr->allowed->view.ints[random_int(sample->random, 0, attr->allowed->view.count - 1)];
}

static tfp_bytes draw_string(const struct sample *sample, const struct attr_def *attr) {
  static const char *const words[] = {"", "a", " ", "l+", "UTF-8"};
  /* The one language that chance would never speak. */
  static const char *const equations[] = {"ab,bc->ac",       "abc,acd->abd",  "abc,cd->abd",
                                          "abcd,aecd->acbe", "...a,ba->...b", "ab->ba",
                                          "abc->b",          "a,b->ab",       "aa->a"};
  struct random *random = sample->random;
  if (attr->allowed != NULL) {
    return attr->allowed->view.strings[random_int(random, 0, attr->allowed->view.count - 1)];
  }
  const char *text = strcmp(attr->name, "equation") == 0 ? RANDOM_ITEM(random, equations)
                                                         : RANDOM_ITEM(random, words);
  return (tfp_bytes){text, strlen(text)};
}

static int64_t draw_int(const struct sample *sample, const struct attr_def *attr) {
  if (attr->has_minimum && !attr->is_list) {
    return attr->minimum + random_int(sample->random, 0, 3);
  }
  return random_int(sample->random, -1, 4);
}

static void draw_item(const struct sample *sample, const struct attr_def *attr, struct items *items,
                      int32_t i) {
  static const float floats[] = {0.001F, 0.25F, 0.5F, 1, 2, -1};
  switch (attr->kind) {
  case TFP_ATTR_TYPE:
    items->ints[i] = draw_type(sample, attr);
    break;
  case TFP_ATTR_STRING:
    items->strings[i] = draw_string(sample, attr);
    break;
  case TFP_ATTR_FLOAT:
    items->floats[i] = RANDOM_ITEM(sample->random, floats);
    break;
  case TFP_ATTR_SHAPE:
    items->shapes[i] = (tfp_shape){sample->theme.rank, sample->theme.dims};
    break;
  case TFP_ATTR_BOOL:
    items->ints[i] = random_int(sample->random, 0, 1);
    break;
  default:
    items->ints[i] = draw_int(sample, attr);
  }
}

/* One number for each axis, as strides have, or two, as paddings have. The batch and the channels,
 * which come second or last, are left alone. */
static void draw_window(const struct sample *sample, bool is_padding, struct items *items) {
  int32_t rank = sample->theme.rank;
  int32_t channels = random_one_in(sample->random, 4) ? 1 : rank - 1;
  int64_t plain = is_padding ? 0 : 1;
  int64_t highest = plain + random_int(sample->random, 0, 2);
  items->count = is_padding ? 2 * rank : rank;
  for (int32_t i = 0; i < items->count; i++) {
    int32_t axis = is_padding ? i / 2 : i;
    items->ints[i] =
        axis == 0 || axis == channels ? plain : random_int(sample->random, plain, highest);
  }
}

static void draw_items(const struct sample *sample, const struct attr_def *attr,
                       struct items *items) {
  if (attr->kind == TFP_ATTR_INT && attr->is_list && !random_one_in(sample->random, 4)) {
    draw_window(sample, strstr(attr->name, "pad") != NULL, items);
    return;
  }
  int64_t fewest = attr->has_minimum && attr->minimum > 0 ? attr->minimum : 0;
  int64_t count = attr->is_list ? fewest + random_int(sample->random, 0, 2) : 1;
  items->count = (int32_t)(count < LONGEST_LIST ? count : LONGEST_LIST);
  for (int32_t i = 0; i < items->count; i++) {
    draw_item(sample, attr, items, i);
  }
}

void sample_draw_attrs(struct sample *sample) {
  const struct op_def *def = sample->request.def;
  /* An op with many attributes seldom accepts a change to all of them. */
  int64_t rarity = random_int(sample->random, 1, 4);
  for (int32_t i = 0; i < def->attr_count; i++) {
    const struct attr_def *attr = &def->attrs[i];
    bool keeps_default = attr->default_value != NULL && !is_main_type(sample, attr) &&
                         !random_one_in(sample->random, rarity);
    if (keeps_default || attr->kind == TFP_ATTR_FUNC || attr->kind == TFP_ATTR_TENSOR) {
      continue;
    }
    struct items items;
    draw_items(sample, attr, &items);
    tfp_attr drawn = {TFP_ATTR_SIZE, attr->name, attr->kind, attr->is_list, items.count};
    attr_point_at(&drawn, items.ints);
    MUST(attrs_set(&sample->attrs, &drawn, check_status()), "setting an attribute");
  }
}
