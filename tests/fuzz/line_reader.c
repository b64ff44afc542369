#include "conform/values.h"
#include "fuzz/lines.h"
#include "fuzz/sketch.h"
#include "fuzz/tensor_edits.h"
#include "graph/fields.h"
#include "tensor/string.h"

#include <stdlib.h>

enum { MOST_STEPS = 64, MOST_ITEMS = 64 };

struct reading {
  struct sketch sketch;
  struct sketch_node *steps[MOST_STEPS];
  long step_count;
};

/* In place. */
static tfp_bytes read_string(char *text) {
  size_t size = 0;
  for (const char *next = text; *next != '\0';) {
    bool is_escape = *next == '%';
    text[size++] = (char)(is_escape ? strtol((char[]){next[1], next[2], 0}, NULL, 16) : *next);
    next += is_escape ? 3 : 1;
  }
  return (tfp_bytes){text, size};
}

static tfp_shape read_shape(struct reading *reading, char *text) {
  int64_t *dims = arena_zeroed(&reading->sketch.arena, TFP_MAX_RANK, sizeof *dims);
  int32_t rank = 0;
  for (char *next = text; text[0] == '[' && text[1] != ']' && *next != ']';) {
    dims[rank++] = strtoll(next + 1, &next, 10);
  }
  return (tfp_shape){text[0] == '[' ? rank : TFP_UNKNOWN_SIZE, dims};
}

static void read_elements(struct tensor *given, tfp_dtype dtype, char *text) {
  int64_t count = 1;
  for (const char *comma = text; (comma = strchr(comma, ',')) != NULL; comma++) {
    count++;
  }
  MUST(tensor_create(given, is_float_type(dtype) ? TFP_DOUBLE : dtype, (tfp_shape){1, &count},
                     check_status()),
       "making a tensor");
  for (int64_t i = 0; i < count; i++) {
    char *item = strsep(&text, ",");
    if (dtype == TFP_STRING) {
      tfp_bytes string = read_string(item);
      string_assign((tfp_string *)given->view.data + i, string.data, string.size);
    } else if (is_float_type(dtype)) {
      values_set(&given->view, i, strtod(item, NULL));
    } else {
      put_integer(&given->view, i, strtoll(item, NULL, 10));
    }
  }
}

static struct sketch_node *read_tensor(struct reading *reading, char *word) {
  char *head = strsep(&word, "=");
  tfp_dtype dtype = dtype_parse(head, strcspn(head, "["));
  struct tensor given = {0};
  struct tensor value = {0};
  read_elements(&given, dtype, word != NULL ? word : (char[]){"1"});
  EXPECT(tensor_remake(&value, &given, dtype, read_shape(reading, strchr(head, '['))),
         "%s is too large", head);
  struct sketch_node *node = sketch_add_constant(&reading->sketch, &value);
  tensor_clear(&given);
  tensor_clear(&value);
  if (strchr(head, '?') == NULL) {
    return node;
  }
  struct sketch_node *fed = sketch_add(&reading->sketch, "PlaceholderWithDefault");
  tfp_shape declared = read_shape(reading, strchr(head, '?') + 1);
  node_add_input(fed, node->name);
  node_set_attr(fed, "shape", TFP_ATTR_SHAPE, false, 1, &declared);
  node_infer_attrs(&reading->sketch, fed);
  return fed;
}

static void read_attr(struct reading *reading, struct sketch_node *node, char *word) {
  const char *name = strsep(&word, "=");
  const struct attr_def *attr = op_def_attr(node_def(node), name);
  EXPECT(attr != NULL && word != NULL, "%s has no attribute %s", node->op, name);
  union {
    int64_t ints[MOST_ITEMS];
    float floats[MOST_ITEMS];
    tfp_bytes strings[MOST_ITEMS];
    tfp_shape shapes[MOST_ITEMS];
  } items;
  int32_t count = 0;
  for (word = attr->is_list && *word == '\0' ? NULL : word; word != NULL; count++) {
    char *item = strsep(&word, attr->kind == TFP_ATTR_SHAPE ? "/" : attr->is_list ? "," : "");
    if (attr->kind == TFP_ATTR_STRING) {
      items.strings[count] = read_string(item);
    } else if (attr->kind == TFP_ATTR_SHAPE) {
      items.shapes[count] = read_shape(reading, item);
    } else if (attr->kind == TFP_ATTR_FLOAT) {
      items.floats[count] = strtof(item, NULL);
    } else {
      items.ints[count] =
          attr->kind == TFP_ATTR_TYPE ? dtype_parse(item, strlen(item)) : strtoll(item, NULL, 10);
    }
  }
  node_set_attr(node, name, attr->kind, attr->is_list, count, &items);
}

static const char *read_edge(struct reading *reading, char *word) {
  char *end = NULL;
  long step = strtol(word + 1, &end, 10) - 1;
  EXPECT(step >= 0 && step < reading->step_count, "there is no %s yet", word);
  if (word[0] == '$') {
    int32_t index = *end == '.' ? (int32_t)strtol(end + 1, NULL, 10) : 0;
    return sketch_output(&reading->sketch, reading->steps[step], index);
  }
  struct text control = {0};
  text_format(&control, "^%s", reading->steps[step]->name);
  return text_keep(&control, &reading->sketch.arena);
}

static void read_step(struct reading *reading, char **rest) {
  struct sketch_node *node = sketch_add(&reading->sketch, strsep(rest, " "));
  EXPECT(node_def(node) != NULL && reading->step_count < MOST_STEPS, "cannot add %s", node->op);
  for (char *word; (word = strsep(rest, " ")) != NULL && strcmp(word, ";") != 0;) {
    if (word[0] == '$' || word[0] == '^') {
      node_add_input(node, read_edge(reading, word));
    } else if (word[0] == '@') {
      node->device = word + 1;
    } else if (word[strcspn(word, "[=")] == '[') {
      node_add_input(node, read_tensor(reading, word)->name);
    } else {
      read_attr(reading, node, word);
    }
  }
  node_infer_attrs(&reading->sketch, node);
  reading->steps[reading->step_count++] = node;
}

void line_read(const char *line, struct text *graph_def) {
  struct reading reading = {{GRAPH_NODE}};
  for (char *rest = arena_string(&reading.sketch.arena, line, strlen(line)); rest != NULL;) {
    read_step(&reading, &rest);
  }
  sketch_write(&reading.sketch, graph_def);
  sketch_free(&reading.sketch);
}

char *next_line(char **rest) {
  char *line = NULL;
  do {
    line = strsep(rest, "\n");
  } while (line != NULL && (line[0] == '\0' || line[0] == '#'));
  return line;
}

void seeds_add_lines(struct seeds *seeds, const char *path) {
  tfp_bytes file = read_source(path, &seeds->arena);
  EXPECT(file.size > 0, "there is no %s", path);
  char *rest = (char *)file.data;
  for (const char *line; (line = next_line(&rest)) != NULL;) {
    struct text graph = {0};
    line_read(line, &graph);
    seeds_take(seeds, &graph);
  }
}
