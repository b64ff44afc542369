/* Fuzz targets, and what they share. Two programs drive them: fuzz_test with a fixed seed, and
 * libFuzzer through `run`. A fault ends the process. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/array.h"
#include "conform/check.h"
#include "conform/random.h"
#include "graph/wire.h"

#include <tfplug.h>

/* Zero is empty. */
struct seeds {
  struct arena arena;
  ARRAY_OF(tfp_bytes) inputs;
};

typedef void (*mutator)(tfp_bytes input, struct random *random, struct text *out);

struct fuzz_target {
  const char *name;
  const char *plugin; /* that it needs and a build may lack, or NULL */
  void (*add_seeds)(struct seeds *seeds);
  mutator mutate;
  /* Whether the input was accepted. */
  bool (*run)(tfp_bytes input);
  int seeded_runs; /* in fuzz_test */
};

extern const struct fuzz_target checkpoint_target, config_target, definitions_target,
    example_target, graph_target, kernel_target, model_target, npy_target, uri_target, wav_target;
/* Ends with NULL. */
extern const struct fuzz_target *const fuzz_targets[];

/* Starts the library with no filesystem but ram://, gzip:// and archive://, so that no input can
 * reach a disk or a network. FUZZ_ISA, if set, is the cpu plugin's `isa`. */
void fuzz_start(void);
/* Runs one input within limits on memory, and removes the files that it leaves. */
bool fuzz_run(const struct fuzz_target *target, tfp_bytes input);
bool has_plugin(const char *name);
/* A path in the process's own temporary folder, which goes when the process ends. */
const char *scratch_path(const char *name);

/* Between these, the core is refused large blocks. */
void limit_allocations(void);
void lift_allocation_limit(void);
/* What the core's new blocks hold from now on. */
void fill_allocations_with(unsigned char byte);

/* The one status that targets use. */
TF_Status *fuzz_status(void);
/* Whether that is TF_OK. A failure must have a message, and must not be INTERNAL. */
bool succeeded(void);

static inline tfp_bytes text_bytes(const struct text *text) {
  return (tfp_bytes){text_string(text), text->size};
}

/* To be freed. It ends at the first NUL. */
char *string_of(tfp_bytes bytes);
/* The last field of that number, or nothing. */
tfp_bytes field_of(tfp_bytes message, uint32_t number);
void put_ram_file(const char *uri, tfp_bytes contents);

void seeds_add(struct seeds *seeds, tfp_bytes input);
/* Frees the text. */
void seeds_take(struct seeds *seeds, struct text *input);
/* The files that match a pattern, which starts from the top of the source tree unless absolute. */
void seeds_add_files(struct seeds *seeds, const char *pattern);
/* The GraphDefs of tests/ops/answers/FAMILY.cases, without their expected results. */
void seeds_add_recorded(struct seeds *seeds, const char *family);
/* The contents of a file of the source tree, in the arena. Nothing if there is no such file. */
tfp_bytes read_source(const char *path, struct arena *arena);
void seeds_free(struct seeds *seeds);

#endif
