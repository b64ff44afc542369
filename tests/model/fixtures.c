#include "model/fixtures.h"

#include "npy.h"
#include "support/models.h"

#include <string.h>
#include <unistd.h>

enum { ENLARGED_BYTES = 2 << 20 };

const char *fixture(const char *name) {
  return path_in(source_path("tests/model/data"), name);
}

void enlarge(const char *data_file) {
  assert_int_equal(truncate(data_file, ENLARGED_BYTES), 0);
}

const char *enlarged_copy(const char *name) {
  const char *folder = temp_copy(fixture(name));
  enlarge(path_in(folder, DATA_FILE));
  return folder;
}

void flip_byte(const char *path, size_t offset) {
  size_t size;
  char *bytes = read_whole_file(path, &size);
  assert_true(offset < size);
  bytes[offset] ^= 0x10;
  write_whole_file(path, bytes, size);
}

void rename_in_model(const char *folder, const char *from, const char *to) {
  const char *path = path_in(folder, "saved_model.pb");
  size_t size;
  char *bytes = read_whole_file(path, &size);
  size_t length = strlen(from);
  for (size_t i = 0; i + length <= size; i++) {
    if (memcmp(bytes + i, from, length) == 0) {
      memcpy(bytes + i, to, length);
    }
  }
  write_whole_file(path, bytes, size);
}

void mutate(char *bytes, size_t size) {
  static const unsigned char edges[] = {0, 1, 0x7f, 0x80, 0xff};
  for (int64_t left = random_int(1, 3); left > 0; left--) {
    uint64_t bits = random_bits();
    bytes[random_int(0, (int64_t)size - 1)] =
        (char)(bits % 2 == 0 ? edges[(bits >> 8) % sizeof edges] : bits >> 8);
  }
}

tfp_model *try_open(const char *folder, int threads, TF_Status *status) {
  const tfp_model_options options = {sizeof options, threads};
  tfp_model *model = tfp_model_open(folder, &options, status);
  assert_int_equal(model != NULL, TF_GetCode(status) == TF_OK);
  return test_defer(close_model, model);
}

tfp_model *open_model(const char *folder, int threads) {
  TF_Status *status = test_status();
  tfp_model *model = try_open(folder, threads, status);
  assert_ok(status);
  return model;
}

static int read_side(const char *prefix, const tfp_signature_tensor *const *declared,
                     TF_Tensor **tensors) {
  TF_Status *status = test_status();
  int count = 0;
  for (; count < MAX_PORTS && declared[count] != NULL; count++) {
    TF_Tensor *tensor = npy_load(test_format("%s.%s.npy", prefix, declared[count]->name), status);
    assert_ok(status);
    tensors[count] = test_own(tensor);
  }
  return count;
}

struct recorded_case read_case(const tfp_model *model, const char *name, int number) {
  TF_Status *status = test_status();
  const tfp_signature *signature = tfp_model_signature(model, NULL, status);
  assert_ok(status);
  const char *prefix = test_format("%s/cases/%d", fixture(name), number);
  struct recorded_case recorded = {0};
  recorded.input_count =
      read_side(test_format("%s.in", prefix), signature->inputs, recorded.inputs);
  recorded.output_count =
      read_side(test_format("%s.out", prefix), signature->outputs, recorded.outputs);
  assert_true(recorded.output_count > 0);
  return recorded;
}

void check_outputs(TF_Tensor *const *outputs, const struct recorded_case *recorded) {
  for (int i = 0; i < recorded->output_count; i++) {
    test_own(outputs[i]);
  }
  for (int i = 0; i < recorded->output_count; i++) {
    assert_close(outputs[i], recorded->outputs[i], 2e-5);
  }
}

TF_Status *try_case(tfp_model *model, const struct recorded_case *recorded) {
  TF_Status *status = test_status();
  TF_Tensor *outputs[MAX_PORTS];
  tfp_model_run(model, NULL, NULL, recorded->inputs, recorded->input_count, NULL, outputs,
                recorded->output_count, status);
  if (TF_GetCode(status) == TF_OK) {
    check_outputs(outputs, recorded);
  }
  return status;
}

void check_case(tfp_model *model, const char *name, int number) {
  test_step(test_format("%s, case %d", name, number));
  struct recorded_case recorded = read_case(model, name, number);
  assert_ok(try_case(model, &recorded));
  test_step("");
}
