/* Times a SavedModel on any library that has TensorFlow's C API, and prints the figures as JSON.
 *
 *   session LIBRARY THREADS MODEL INPUT_NODE OUTPUT_NODE INPUT_FILE OUTPUT_FILE TYPE DIM...
 *
 * The files hold bare elements. The second is written, for the caller to check. */
#include "client.h"
#include "timing.h"

#include <stdio.h>

enum { LIBRARY = 1, THREADS, MODEL, INPUT_NODE, OUTPUT_NODE, INPUT_FILE, OUTPUT_FILE, TYPE, DIMS };
enum { FEWEST_RUNS = 5, MOST_RUNS = 20000 };

static double milliseconds(void) {
  return seconds_now() * 1e3;
}

int main(int argc, char **argv) {
  static double times[MOST_RUNS];
  if (argc <= DIMS) {
    give_up("the usage is at the top of bench/session.c");
  }
  double opened = milliseconds();
  open_library(argv[LIBRARY]);
  TF_Status *status = API(TF_NewStatus)();
  TF_Graph *graph = API(TF_NewGraph)();
  TF_Tensor *input = read_input(argv[INPUT_FILE], argv + TYPE, argc - TYPE);
  TF_Session *session = load_model(argv[MODEL], argv[THREADS], graph, status);
  TF_Output from = {API(TF_GraphOperationByName)(graph, argv[INPUT_NODE])};
  TF_Output to = {API(TF_GraphOperationByName)(graph, argv[OUTPUT_NODE])};
  __typeof__(TF_SessionRun) *run = API(TF_SessionRun);
  TF_Tensor *output = NULL;
  run(session, NULL, &from, &input, 1, &to, &output, 1, NULL, 0, NULL, status);
  expect_success(status);
  double first = milliseconds();
  int count = 0;
  for (; count < MOST_RUNS && (count < FEWEST_RUNS || milliseconds() < first + 500); count++) {
    API(TF_DeleteTensor)(output);
    double start = milliseconds();
    run(session, NULL, &from, &input, 1, &to, &output, 1, NULL, 0, NULL, status);
    times[count] = milliseconds() - start;
    expect_success(status);
  }
  write_output(argv[OUTPUT_FILE], output);
  printf("{\"latency\": %g, \"first\": %g, \"memory\": %g}\n", median(times, (size_t)count),
         first - opened, peak_megabytes());
  return 0;
}
