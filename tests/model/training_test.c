/* Models with `train`, `infer`, `save` and `restore` signatures, which make_trainers.py wrote.
 * Given the folders of such models, it tests those, and leaves the checkpoint `trained` in each. */
#include "model/fixtures.h"
#include "support/heap.h"

#include "npy.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 4 };
static const double tolerance = 1e-3;
static const char *const names[] = {"convolutional", "raw", "recurrent"};
static bool keeps_checkpoints;

struct trainer {
  const char *folder;
  tfp_model *model;
  TF_Tensor *batches[BATCHES][2];
  /* TensorFlow's, for each step. */
  TF_Tensor *losses;
  TF_Tensor *logits;
};

static TF_Tensor *load(const char *folder, const char *name) {
  TF_Status *status = test_status();
  TF_Tensor *tensor = npy_load(path_in(folder, name), status);
  assert_ok(status);
  return test_own(tensor);
}

static TF_Tensor *row_of(const TF_Tensor *tensor, int64_t row) {
  struct dims shape = dims_of(tensor);
  size_t size = TF_TensorByteSize(tensor) / (size_t)shape.size[0];
  return from_bytes(TF_TensorType(tensor), dims_from(shape.size + 1, shape.rank - 1),
                    (const char *)TF_TensorData(tensor) + (size_t)row * size);
}

static struct trainer open_trainer(const char *folder, int threads) {
  struct trainer trainer = {folder, open_model(folder, threads),
                            .losses = load(folder, "losses.npy"),
                            .logits = load(folder, "logits.npy")};
  for (int i = 0; i < BATCHES; i++) {
    trainer.batches[i][0] = row_of(load(folder, "x.npy"), i);
    trainer.batches[i][1] = row_of(load(folder, "y.npy"), i);
  }
  return trainer;
}

static TF_Tensor *run(const struct trainer *trainer, const char *signature,
                      TF_Tensor *const *inputs, int count) {
  TF_Status *status = test_status();
  TF_Tensor *output = NULL;
  tfp_model_run(trainer->model, signature, NULL, inputs, count, NULL, &output, 1, status);
  assert_ok(status);
  return test_own(output);
}

static void run_on_path(const struct trainer *trainer, const char *signature, const char *path) {
  run(trainer, signature, (TF_Tensor *[]){STRINGS(SCALAR, path)}, 1);
}

/* Inference follows each step, so it must see the new weights every time. */
static void check_steps(const struct trainer *trainer, int64_t first, int64_t end) {
  for (int64_t step = first; step < end; step++) {
    test_case("%s, step %d", trainer->folder, (int)step);
    assert_close(run(trainer, "train", trainer->batches[step % BATCHES], 2),
                 row_of(trainer->losses, step), tolerance);
    assert_close(run(trainer, "infer", trainer->batches[0], 1), row_of(trainer->logits, step),
                 tolerance);
  }
}

/* The indexes differ, since TensorFlow leaves out what a key shares with the one before. */
static void expect_same_checkpoint(const char *ours, const char *theirs) {
  static const char stem[] = "start.data";
  struct dirent **entries = NULL;
  int count = scandir(theirs, &entries, NULL, NULL);
  test_defer(free, (void *)entries);
  int compared = 0;
  for (int i = 0; i < count; i++) {
    const char *name = ((struct dirent *)test_defer(free, entries[i]))->d_name;
    if (strncmp(name, stem, strlen(stem)) == 0) {
      size_t size = 0;
      size_t expected_size = 0;
      const char *bytes = read_whole_file(path_in(ours, name), &size);
      const char *expected = read_whole_file(path_in(theirs, name), &expected_size);
      assert_int_equal(size, expected_size);
      assert_memory_equal(bytes, expected, size);
      compared++;
    }
  }
  assert_true(compared > 0);
}

static void it_trains_saves_and_resumes_as_on_tensorflow(void **state) {
  const char *folder = *state;
  const char *saved = temp_folder();
  struct trainer first = open_trainer(folder, 1);
  int64_t steps = TF_TensorElementCount(first.losses);
  run(&first, "infer", first.batches[0], 1);
  run_on_path(&first, "save", path_in(saved, "start"));
  expect_same_checkpoint(saved, folder);
  check_steps(&first, 0, steps / 2);
  run_on_path(&first, "save", path_in(saved, "halfway"));

  struct trainer second = open_trainer(folder, 3);
  run(&second, "infer", second.batches[0], 1);
  check_steps(&second, 0, 2);
  run_on_path(&second, "restore", path_in(saved, "halfway"));
  check_steps(&second, steps / 2, steps);
  run_on_path(&second, "save", path_in(keeps_checkpoints ? folder : saved, "trained"));
  run_on_path(&second, "restore", path_in(folder, "start"));
  check_steps(&second, 0, 2);
}

struct compilations {
  int programs;
  int fused_updates;
};

static void note_step(void *context, int32_t level, const char *message) {
  (void)level;
  struct compilations *seen = context;
  seen->programs += strncmp(message, "step 0: ", strlen("step 0: ")) == 0;
  seen->fused_updates += strstr(message, "_UpdateVariables") != NULL;
}

static void stop_listening(void *unused) {
  (void)unused;
  tfp_set_log_hook(NULL, NULL, 0);
}

static const char *kept(const char *name) {
  return path_in(source_path("tests/model/trainers"), name);
}

static void a_loop_of_training_and_inference_stops_compiling(void **state) {
  (void)state;
  enum { TRAINED_WEIGHTS = 7 };
  struct trainer trainer = open_trainer(kept("convolutional"), 1);
  struct compilations *seen = test_memory(1, sizeof *seen);
  tfp_set_log_hook(note_step, seen, TFP_LEVEL_DEBUG);
  test_defer(stop_listening, seen);
  check_steps(&trainer, 0, 1);
  assert_int_equal(seen->programs, 2);
  assert_true(seen->fused_updates >= TRAINED_WEIGHTS);
  seen->fused_updates = 0;
  check_steps(&trainer, 1, 5);
  assert_int_equal(seen->fused_updates, 0);
  seen->programs = 0;
  check_steps(&trainer, 5, 40);
  assert_int_equal(seen->programs, 0);
}

static void train_for(const struct trainer *trainer, int steps, TF_Status *status) {
  for (int step = 0; step < steps && TF_GetCode(status) == TF_OK; step++) {
    TF_Tensor *loss = NULL;
    tfp_model_run(trainer->model, "train", NULL, trainer->batches[step % BATCHES], 2, NULL, &loss,
                  1, status);
    TF_DeleteTensor(loss);
  }
  assert_ok(status);
}

static void memory_is_flat_over_ten_thousand_steps(void **state) {
  (void)state;
  if (heap_bytes() == 0) {
    skip();
  }
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    test_case("%s", names[i]);
    struct trainer trainer = open_trainer(kept(names[i]), 1);
    TF_Status *status = test_status();
    train_for(&trainer, 100, status);
    size_t before = heap_bytes();
    train_for(&trainer, 10000, status);
    assert_in_range(heap_bytes(), 1, before + 32768);
  }
}

static void a_step_with_a_bad_label_changes_no_weight(void **state) {
  (void)state;
  struct trainer trainer = open_trainer(kept("recurrent"), 1);
  check_steps(&trainer, 0, 2);
  TF_Status *status = test_status();
  TF_Tensor *loss = NULL;
  TF_Tensor *batch[] = {trainer.batches[0][0], I32(dims_of(trainer.batches[0][1]), 77)};
  tfp_model_run(trainer.model, "train", NULL, batch, 2, NULL, &loss, 1, status);
  assert_error(status, TF_INVALID_ARGUMENT, "77");
  check_steps(&trainer, 2, 4);
}

static void the_kept_models_train_as_on_tensorflow(void **state) {
  (void)state;
  skip_without_plugin("text");
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    it_trains_saves_and_resumes_as_on_tensorflow(&(void *){(void *)kept(names[i])});
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      TEST(the_kept_models_train_as_on_tensorflow),
      TEST(a_loop_of_training_and_inference_stops_compiling),
      TEST(memory_is_flat_over_ten_thousand_steps),
      TEST(a_step_with_a_bad_label_changes_no_weight),
  };
  keeps_checkpoints = argc > 1;
  int failures = argc > 1 ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
  for (int i = 1; i < argc; i++) {
    const struct CMUnitTest given[] = {
        {argv[i], it_trains_saves_and_resumes_as_on_tensorflow, NULL, test_teardown, argv[i]}};
    failures += cmocka_run_group_tests(given, NULL, NULL);
  }
  return failures != 0;
}
