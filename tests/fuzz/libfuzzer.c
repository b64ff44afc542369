/* libFuzzer's entry points. It passes over the arguments that start with two dashes:
 *
 *   --target=NAME   which target to run
 *   --seeds=FOLDER  first write its seeds there
 *   --show=FILE     only print an input of the kernel target, as a line for faults.txt
 *   --list          only print the targets' names */
#include "fuzz/lines.h"
#include "fuzz/mutate.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(const int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned int seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static const struct fuzz_target *target;

static const char *option(char **words, const char *lead) {
  for (; *words != NULL; words++) {
    if (strncmp(*words, lead, strlen(lead)) == 0) {
      return *words + strlen(lead);
    }
  }
  return NULL;
}

static void write_seeds(const struct seeds *seeds, const char *folder) {
  for (size_t i = 0; i < seeds->inputs.count; i++) {
    struct text path = {0};
    text_format(&path, "%s/seed-%zu", folder, i);
    FILE *file = fopen(text_string(&path), "wb");
    EXPECT(file != NULL, "cannot write in %s", folder);
    fwrite(seeds->inputs.items[i].data, 1, seeds->inputs.items[i].size, file);
    EXPECT(fclose(file) == 0, "cannot write in %s", folder);
    text_free(&path);
  }
}

static void show(const char *path) {
  struct arena arena = {0};
  struct text line = {0};
  char *absolute = realpath(path, NULL);
  EXPECT(absolute != NULL, "there is no %s", path);
  line_write(read_source(absolute, &arena), &line);
  puts(text_string(&line));
  free(absolute);
  text_free(&line);
  arena_free(&arena);
}

static void mutate_with_libfuzzer(tfp_bytes input, struct random *random, struct text *out) {
  (void)random;
  size_t most = input.size + 64;
  uint8_t *room = malloc(most);
  EXPECT(room != NULL, "out of memory");
  memcpy(room, input.data, input.size);
  text_append(out, room, LLVMFuzzerMutate(room, input.size, most));
  free(room);
}

int LLVMFuzzerInitialize(const int *count, char ***words) {
  (void)count;
  fuzz_start();
  const char *name = option(*words, "--target=");
  for (const struct fuzz_target *const *each = fuzz_targets; *each != NULL; each++) {
    target = name != NULL && strcmp((*each)->name, name) == 0 ? *each : target;
    if (option(*words, "--list") != NULL && (!(*each)->plugin || has_plugin((*each)->plugin))) {
      puts((*each)->name);
    }
  }
  if (option(*words, "--show=") != NULL) {
    show(option(*words, "--show="));
  }
  if (option(*words, "--list") != NULL || option(*words, "--show=") != NULL) {
    exit(EXIT_SUCCESS);
  }
  EXPECT(target != NULL, "give --target=NAME, with a name from --list");
  if (option(*words, "--seeds=") != NULL) {
    struct seeds seeds = {0};
    target->add_seeds(&seeds);
    write_seeds(&seeds, option(*words, "--seeds="));
    seeds_free(&seeds);
  }
  guided_mutator = mutate_with_libfuzzer;
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_run(target, (tfp_bytes){(const char *)data, size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned int seed) {
  struct text changed = {0};
  target->mutate((tfp_bytes){(const char *)data, size}, &(struct random){seed}, &changed);
  if (changed.size > 0 && changed.size <= most) {
    size = changed.size;
    memcpy(data, changed.data, size);
  }
  text_free(&changed);
  return size;
}
