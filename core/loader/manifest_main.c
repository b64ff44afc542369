/* The build's manifest generator: prints the manifest of a plugin file. */
#include "loader/library.h"
#include "loader/manifest.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static tfp_code generate(const char *path, struct arena *arena, struct text *text,
                         tfp_status *status) {
  const struct library_request request = {.path = path, .trust_any_writer = true};
  const tfp_plugin *theirs = NULL;
  TRY(library_open(&request, &theirs, status));
  tfp_plugin descriptor;
  TRY(tables_copy_descriptor(theirs, &descriptor, status));
  struct manifest manifest;
  TRY(manifest_describe(arena, &descriptor, &manifest, status));
  manifest_write(&manifest, text);
  return text->failed ? status_no_memory(status) : TFP_OK;
}

int main(int argc, char **argv) {
  char path[PATH_MAX];
  if (argc != 2 || realpath(argv[1], path) == NULL) {
    fprintf(stderr, "usage: %s PLUGIN.so, which must exist\n", argv[0]);
    return 2;
  }
  struct arena arena = {0};
  struct text text = {0};
  tfp_status status = {0};
  bool done = generate(path, &arena, &text, &status) == TFP_OK;
  if (!done) {
    fprintf(stderr, "%s: %s\n", argv[1], status_message(&status));
  } else if (fputs(text_string(&text), stdout) == EOF || fflush(stdout) != 0) {
    perror("cannot write the manifest");
    done = false;
  }
  status_clear(&status);
  text_free(&text);
  arena_free(&arena);
  return done ? 0 : 1;
}
