/* Changes to numbers, bytes and protobufs. */
#include "fuzz/mutate.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

mutator guided_mutator;

int64_t draw_integer(struct random *random) {
  static const int powers[] = {7, 8, 15, 16, 30, 31, 31, 31, 32, 32, 40, 61, 62, 63, 63, 63};
  if (random_one_in(random, 2)) {
    return random_int(random, -2, random_one_in(random, 3) ? 70 : 6);
  }
  uint64_t edge = (UINT64_C(1) << RANDOM_ITEM(random, powers)) + random_int(random, -1, 1);
  return (int64_t)(random_one_in(random, 4) ? -edge : edge);
}

int64_t change_integer(int64_t old, struct random *random) {
  const uint64_t near[] = {(uint64_t)old + 1, (uint64_t)old - 1, (uint64_t)old * 2, -(uint64_t)old};
  return random_one_in(random, 3) ? (int64_t)RANDOM_ITEM(random, near) : draw_integer(random);
}

double draw_real(struct random *random) {
  static const double edges[] = {NAN, INFINITY, FLT_MAX, DBL_MAX, FLT_MIN, 1e-42, 1e-9, 1e20, 0};
  if (random_one_in(random, 2)) {
    return (double)draw_integer(random) / (random_one_in(random, 2) ? 1 : 4);
  }
  return RANDOM_ITEM(random, edges) * (random_one_in(random, 3) ? -1 : 1);
}

static size_t draw_below(struct random *random, size_t limit) {
  return (size_t)random_int(random, 0, (int64_t)limit - 1);
}

/* Appends what is to stand at `place`, and returns how many bytes that replaces. */
static size_t draw_patch(tfp_bytes input, size_t place, struct random *random, struct text *out) {
  size_t from = draw_below(random, input.size);
  size_t length = (size_t)random_int(random, 1, random_one_in(random, 4) ? 100 : 4);
  int64_t number = draw_integer(random);
  switch (random_int(random, 0, 5)) {
  case 0:
    return random_one_in(random, 8) ? input.size : length;
  case 1:
    text_append(out, input.data + from, length < input.size - from ? length : input.size - from);
    return random_one_in(random, 2) ? length : 0;
  case 2:
    length = (size_t)1 << random_int(random, 0, 3);
    text_append(out, &number, length);
    return length;
  case 3:
    text_format(out, "%" PRId64, number);
    return (size_t)random_int(random, 0, 2);
  default:
    number = place < input.size && random_one_in(random, 2)
                 ? input.data[place] ^ 1 << random_int(random, 0, 7)
                 : random_int(random, 0, 255);
    text_append(out, &number, 1);
    return !random_one_in(random, 4);
  }
}

void mutate_bytes(tfp_bytes input, struct random *random, struct text *out) {
  input.data = input.size > 0 ? input.data : "";
  if (guided_mutator != NULL && random_one_in(random, 2)) {
    guided_mutator(input, random, out);
    return;
  }
  size_t place = draw_below(random, input.size + 1);
  text_append(out, input.data, place);
  place += draw_patch(input, place, random, out);
  if (place < input.size) {
    text_append(out, input.data + place, input.size - place);
  }
}

/* 0 if it is no message. */
static size_t count_fields(tfp_bytes message) {
  size_t count = 0;
  struct wire wire = wire_open(message);
  for (struct wire_field field; wire_next(&wire, &field);) {
    count++;
  }
  return wire.failed ? 0 : count;
}

static void put_field(const struct wire_field *field, struct text *out) {
  if (field->type == WIRE_BYTES) {
    wire_put_bytes(out, field->number, field->bytes);
  } else if (field->type == WIRE_VARINT) {
    wire_put_int(out, field->number, (int64_t)field->value);
  } else {
    wire_put_varint(out, (uint64_t)field->number << 3 | field->type);
    text_append(out, &field->value, field->type == WIRE_FIXED32 ? 4 : 8);
  }
}

/* One of that number or, for 0, any. A large one is likelier. Its index is SIZE_MAX if there is
 * none. */
static struct wire_field pick_field(tfp_bytes message, uint32_t number, struct random *random,
                                    size_t *index) {
  struct wire_field picked = {0};
  size_t total = 0;
  size_t count = 0;
  *index = SIZE_MAX;
  struct wire wire = wire_open(message);
  for (struct wire_field field; wire_next(&wire, &field); count++) {
    bool is_wanted = number == 0 || field.number == number;
    size_t weight = is_wanted ? 4 + (size_t)sqrt((double)field.bytes.size) : 0;
    total += weight;
    if (draw_below(random, total) < weight) {
      picked = field;
      *index = count;
    }
  }
  return picked;
}

static void replace_field(tfp_bytes message, size_t index, const struct wire_field *with,
                          int copies, struct text *out) {
  struct wire wire = wire_open(message);
  size_t count = 0;
  for (struct wire_field field; wire_next(&wire, &field); count++) {
    for (int i = 0; i < (count == index ? copies : 1); i++) {
      put_field(count == index ? with : &field, out);
    }
  }
}

bool mutate_field(tfp_bytes input, uint32_t number, mutator inner, struct random *random,
                  struct text *out) {
  size_t index;
  struct wire_field field = pick_field(input, number, random, &index);
  if (index == SIZE_MAX) {
    return false;
  }
  struct text changed = {0};
  inner(field.bytes, random, &changed);
  field.bytes = text_bytes(&changed);
  replace_field(input, index, &field, 1, out);
  text_free(&changed);
  return true;
}

/* Names refer to each other, so the best new value of one is often found nearby. */
static tfp_bytes pick_leaf(tfp_bytes message, struct random *random) {
  while (count_fields(message) > 0 && !random_one_in(random, 10)) {
    message = pick_field(message, 0, random, &(size_t){0}).bytes;
  }
  return message;
}

static void mutate_within(tfp_bytes input, tfp_bytes around, struct random *random,
                          struct text *out) {
  if (count_fields(input) == 0 || random_one_in(random, 50)) {
    mutate_bytes(input, random, out);
    return;
  }
  size_t index;
  struct wire_field field = pick_field(input, 0, random, &index);
  struct text changed = {0};
  int copies = 1;
  if (random_one_in(random, 8)) {
    copies = 2 * random_one_in(random, 2);
  } else if (random_one_in(random, 16)) {
    field.number = (uint32_t)random_int(random, 1, 12);
    field.type = random_one_in(random, 4) ? WIRE_VARINT : field.type;
  } else if (field.type != WIRE_BYTES) {
    field.value = (uint64_t)change_integer((int64_t)field.value, random);
  } else if (random_one_in(random, count_fields(field.bytes) == 0 ? 2 : 30)) {
    field.bytes = pick_leaf(around, random);
  } else {
    mutate_within(field.bytes, random_one_in(random, 2) ? input : around, random, &changed);
    field.bytes = text_bytes(&changed);
  }
  replace_field(input, index, &field, copies, out);
  text_free(&changed);
}

void mutate_message(tfp_bytes input, struct random *random, struct text *out) {
  mutate_within(input, input, random, out);
}
