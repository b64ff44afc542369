#include "fuzz/fuzz.h"

#include "graph/fields.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

void seeds_add(struct seeds *seeds, tfp_bytes input) {
  tfp_bytes copy = {arena_string(&seeds->arena, input.data, input.size), input.size};
  EXPECT(copy.data != NULL && ARRAY_PUSH(&seeds->inputs, copy), "out of memory");
}

void seeds_take(struct seeds *seeds, struct text *input) {
  seeds_add(seeds, text_bytes(input));
  text_free(input);
}

static struct text full_path(const char *path) {
  struct text text = {0};
  text_format(&text, "%s%s", path[0] == '/' ? "" : SOURCE_ROOT "/", path);
  return text;
}

tfp_bytes read_source(const char *path, struct arena *arena) {
  struct text text = full_path(path);
  FILE *file = fopen(text_string(&text), "rb");
  text_free(&text);
  if (file == NULL) {
    return (tfp_bytes){"", 0};
  }
  char piece[4096];
  for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;) {
    text_append(&text, piece, size);
  }
  fclose(file);
  size_t size = text.size;
  return (tfp_bytes){text_keep(&text, arena), size};
}

void seeds_add_files(struct seeds *seeds, const char *pattern) {
  struct text full = full_path(pattern);
  glob_t found;
  EXPECT(glob(text_string(&full), 0, NULL, &found) == 0, "no file is like %s", pattern);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    tfp_bytes contents = read_source(found.gl_pathv[i], &seeds->arena);
    EXPECT(ARRAY_PUSH(&seeds->inputs, contents), "out of memory");
  }
  globfree(&found);
  text_free(&full);
}

static bool begins_with(tfp_bytes bytes, const char *start) {
  return bytes.size >= strlen(start) && memcmp(bytes.data, start, strlen(start)) == 0;
}

static void add_without_results(struct seeds *seeds, tfp_bytes graph) {
  struct text kept = {0};
  struct wire wire = wire_open(graph);
  for (struct wire_field field; wire_next(&wire, &field);) {
    tfp_bytes name = field.number == GRAPH_NODE ? field_of(field.bytes, NODE_NAME) : bytes_of("");
    if (!begins_with(name, "expected_") && !begins_with(name, "result_")) {
      wire_put_bytes(&kept, field.number, field.bytes);
    }
  }
  seeds_take(seeds, &kept);
}

void seeds_add_recorded(struct seeds *seeds, const char *family) {
  char pattern[128];
  snprintf(pattern, sizeof pattern, "tests/ops/answers/%s.cases", family);
  struct seeds files = {0};
  seeds_add_files(&files, pattern);
  for (size_t i = 0; i < files.inputs.count; i++) {
    tfp_bytes file = files.inputs.items[i];
    for (uint32_t at = 0, size; at < file.size; at += sizeof size + size) {
      memcpy(&size, file.data + at, sizeof size);
      add_without_results(seeds, (tfp_bytes){file.data + at + sizeof size, size});
    }
  }
  seeds_free(&files);
}

void seeds_free(struct seeds *seeds) {
  free(seeds->inputs.items);
  arena_free(&seeds->arena);
}
