/* A config, or a manifest. No plugin that they name is opened. */
#include "fuzz/mutate.h"
#include "loader/catalog.h"
#include "loader/ini_edit.h"
#include "loader/settings.h"
#include "loader/wrapper_definition.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void write_scratch(const char *name, tfp_bytes first, const char *more) {
  /* Truncating a file makes some filesystems write it out. */
  remove(scratch_path(name));
  FILE *file = fopen(scratch_path(name), "wb");
  EXPECT(file != NULL, "cannot write %s", name);
  fwrite(first.data, 1, first.size, file);
  fputs(more, file);
  EXPECT(fclose(file) == 0, "cannot write %s", name);
}

static void add_seeds(struct seeds *seeds) {
  seeds_add_files(seeds, "tests/fuzz/seeds/*.conf");
  seeds_add_files(seeds, "tests/parallel/*.conf");
  seeds_add_files(seeds, BUILD_ROOT "/plugins.d/ram.conf");
  seeds_add(seeds, bytes_of("devices = CPU:0, CPU:1\nasync = yes"));
}

/* An edit gives a file that still parses, and that says what it was told to. */
static void edit(const struct ini_file *file, struct arena *arena, const char *word) {
  struct text text = {0};
  ini_edit(file, "plugin.sample", "enabled", word, &text);
  struct ini_file edited;
  MUST(ini_parse(arena, "/edited", text_string(&text), text.size, &edited, check_status()),
       "reading an edited config");
  const char *found = NULL;
  for (const struct ini_line *line = edited.lines; line != NULL; line = line->next) {
    if (line->key != NULL && strcmp(line->section, "plugin.sample") == 0 &&
        strcmp(line->key, "enabled") == 0) {
      found = line->value;
    }
  }
  EXPECT(word == NULL ? found == NULL : found != NULL && strcmp(found, word) == 0,
         "an edit is lost");
  text_free(&text);
}

/* The last word on a key counts, so the input cannot choose the folders. */
static bool read_as_config(tfp_bytes input, tfp_status *status) {
  static bool has_manifest;
  if (!has_manifest) {
    struct arena arena = {0};
    mkdir(scratch_path("manifests"), S_IRWXU);
    write_scratch("manifests/sample.conf", read_source("tests/fuzz/seeds/manifest.conf", &arena),
                  "");
    arena_free(&arena);
    has_manifest = true;
  }
  write_scratch("tfplug.conf", input, "\n[core]\nplugin_dir = none\nmanifest_dir = manifests\n");
  struct catalog catalog = {0};
  catalog_read(&catalog, status);
  catalog_free(&catalog);
  return succeeded();
}

static bool read_as_manifest(tfp_bytes input, struct arena *arena, tfp_status *status) {
  write_scratch("manifest.conf", input, "");
  struct manifest manifest = {0};
  status_clear(status);
  if (manifest_read(arena, scratch_path("manifest.conf"), &manifest, status) == TFP_OK) {
    struct text text = {0};
    manifest_write(&manifest, &text);
    text_free(&text);
  }
  return succeeded();
}

static bool run(tfp_bytes input) {
  tfp_status *status = (tfp_status *)fuzz_status();
  struct arena arena = {0};
  struct ini_file file;
  bool is_accepted = false;
  if (ini_parse(&arena, "/fuzzed", input.data, input.size, &file, status) == TFP_OK) {
    edit(&file, &arena, "no");
    edit(&file, &arena, NULL);
    is_accepted = read_as_config(input, status) || read_as_manifest(input, &arena, status);
  } else {
    static const tfp_wrapper wrapper = {.type = "SAMPLE"};
    char *lines = string_of(input);
    wrapper_definition_parse(&arena, &wrapper, 0, lines, &(struct wrapper_definition *){0}, status);
    free(lines);
    succeeded();
  }
  arena_free(&arena);
  return is_accepted;
}

const struct fuzz_target config_target = {"config", NULL, add_seeds, mutate_bytes, run, 2000};
