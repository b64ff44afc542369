/* Times a model's `train` signature on any library that has TensorFlow's C API, and prints the
 * figures as JSON.
 *
 *   train_step LIBRARY THREADS MODEL LOSS_NODE SAMPLES_FILE LABELS_FILE TYPE BATCH DIM...
 *
 * The signature takes `x`, of that type and shape, and `y`, an int32 for each sample. */
#include "client.h"
#include "timing.h"

#include <stdio.h>

enum { LIBRARY = 1, THREADS, MODEL, LOSS_NODE, SAMPLES_FILE, LABELS_FILE, TYPE, BATCH };
enum { WARMING_STEPS = 5, FEWEST_STEPS = 5, MOST_STEPS = 20000 };
static const double seconds_to_time = 0.25;

struct trainer {
  __typeof__(TF_SessionRun) *run;
  TF_Session *session;
  TF_Output ports[2];
  TF_Tensor *batch[2];
  TF_Output loss;
  TF_Status *status;
};

static TF_Output port(TF_Graph *graph, const char *name) {
  TF_Operation *node = API(TF_GraphOperationByName)(graph, name);
  if (node == NULL) {
    give_up("the model lacks a node of the train signature");
  }
  return (TF_Output){node, 0};
}

static double take_step(const struct trainer *trainer, float *loss) {
  TF_Tensor *output = NULL;
  double start = seconds_now();
  trainer->run(trainer->session, NULL, trainer->ports, trainer->batch, 2, &trainer->loss, &output,
               1, NULL, 0, NULL, trainer->status);
  double seconds = seconds_now() - start;
  expect_success(trainer->status);
  *loss = *(const float *)API(TF_TensorData)(output);
  API(TF_DeleteTensor)(output);
  return seconds;
}

int main(int argc, char **argv) {
  static double times[MOST_STEPS];
  if (argc <= BATCH) {
    give_up("the usage is at the top of bench/train_step.c");
  }
  open_library(argv[LIBRARY]);
  TF_Graph *graph = API(TF_NewGraph)();
  struct trainer trainer = {API(TF_SessionRun), .status = API(TF_NewStatus)()};
  trainer.session = load_model(argv[MODEL], argv[THREADS], graph, trainer.status);
  trainer.ports[0] = port(graph, "train_x");
  trainer.ports[1] = port(graph, "train_y");
  trainer.loss = port(graph, argv[LOSS_NODE]);
  char int32[] = {'0' + TF_INT32, '\0'};
  trainer.batch[0] = read_input(argv[SAMPLES_FILE], argv + TYPE, argc - TYPE);
  trainer.batch[1] = read_input(argv[LABELS_FILE], (char *[]){int32, argv[BATCH]}, 2);
  float checked_loss = 0;
  for (int i = 0; i < WARMING_STEPS; i++) {
    take_step(&trainer, &checked_loss);
  }
  double end = seconds_now() + seconds_to_time;
  size_t count = 0;
  for (float loss; count < MOST_STEPS && (count < FEWEST_STEPS || seconds_now() < end); count++) {
    times[count] = take_step(&trainer, &loss);
  }
  printf("{\"step\": %g, \"loss\": %.9g, \"memory\": %g}\n", median(times, count) * 1e3,
         checked_loss, peak_megabytes());
  return 0;
}
