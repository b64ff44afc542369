/* The models under data/, which make_fixtures.py wrote. What these return ends with the test. */
#ifndef TESTS_MODEL_FIXTURES_H
#define TESTS_MODEL_FIXTURES_H

#include "support/support.h"

#include <tfplug.h>

#define DATA_FILE "variables/variables.data-00000-of-00001"
#define INDEX_FILE "variables/variables.index"

enum { MAX_PORTS = 4 };

const char *fixture(const char *name);
/* Pads a checkpoint's data file until it is large enough to be read on demand. */
void enlarge(const char *data_file);
const char *enlarged_copy(const char *name);

void flip_byte(const char *path, size_t offset);
/* Replaces a word, throughout saved_model.pb, with another of the same length. */
void rename_in_model(const char *folder, const char *from, const char *to);
/* Overwrites a few bytes at random, favouring values that mean something in a varint. */
void mutate(char *bytes, size_t size);

/* NULL if it fails. */
tfp_model *try_open(const char *folder, int threads, TF_Status *status);
tfp_model *open_model(const char *folder, int threads);

/* Inputs with TensorFlow's outputs for them, in the order of the model's signature. */
struct recorded_case {
  int input_count;
  int output_count;
  TF_Tensor *inputs[MAX_PORTS];
  TF_Tensor *outputs[MAX_PORTS];
};
struct recorded_case read_case(const tfp_model *model, const char *name, int number);
/* Runs the case and, if that succeeds, compares the outputs. */
TF_Status *try_case(tfp_model *model, const struct recorded_case *recorded);
void check_case(tfp_model *model, const char *name, int number);
void check_outputs(TF_Tensor *const *outputs, const struct recorded_case *recorded);

#endif
