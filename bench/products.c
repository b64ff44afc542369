/* Times float32 products and convolutions on one thread, through the public C API, in turns with
 * the core's peak. It also runs on libtensorflow.
 *
 *   products [WORD]     only the cases whose names contain WORD */
#include "peak.h"
#include "timing.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api.h>

enum { ROUNDS = 9 };
#define ROUND_SECONDS 0.005

struct bench_case {
  const char *name;
  const char *op;
  int64_t input[4];
  int64_t weights[4];
  int64_t stride;
  bool feeds_weights;
};

static const struct bench_case cases[] = {
    {"gemm 1024, fed", "MatMul", {1024, 1024}, {1024, 1024}, .feeds_weights = true},
    {"gemm 2048, fed", "MatMul", {2048, 2048}, {2048, 2048}, .feeds_weights = true},
    {"gemm 1024", "MatMul", {1024, 1024}, {1024, 1024}},
    {"gemm 2048", "MatMul", {2048, 2048}, {2048, 2048}},
    {"gemm 1001x999x1003", "MatMul", {1001, 999}, {999, 1003}},
    {"gemm 128x384x1536", "MatMul", {128, 384}, {384, 1536}},
    {"gemm 49x2048x512", "MatMul", {49, 2048}, {2048, 512}},
    {"gemm 3136x64x256", "MatMul", {3136, 64}, {64, 256}},
    {"gemm 12544x16x96", "MatMul", {12544, 16}, {16, 96}},
    {"gemm 3136x144x24", "MatMul", {3136, 144}, {144, 24}},
    {"gemv 128x512", "MatMul", {1, 128}, {128, 512}},
    {"conv 7x7/2, 3 to 64", "Conv2D", {1, 224, 224, 3}, {7, 7, 3, 64}, 2},
    {"conv 3x3/2, 3 to 32", "Conv2D", {1, 224, 224, 3}, {3, 3, 3, 32}, 2},
    {"conv 3x3, 16 at 128", "Conv2D", {1, 128, 128, 16}, {3, 3, 16, 16}, 1},
    {"conv 3x3, 32 at 64", "Conv2D", {1, 64, 64, 32}, {3, 3, 32, 32}, 1},
    {"conv 3x3, 64 at 56", "Conv2D", {1, 56, 56, 64}, {3, 3, 64, 64}, 1},
    {"conv 3x3, 128 at 28", "Conv2D", {1, 28, 28, 128}, {3, 3, 128, 128}, 1},
    {"conv 3x3, 256 at 14", "Conv2D", {1, 14, 14, 256}, {3, 3, 256, 256}, 1},
    {"conv 3x3, 512 at 7", "Conv2D", {1, 7, 7, 512}, {3, 3, 512, 512}, 1},
    {"conv 3x3/2, 128 at 56", "Conv2D", {1, 56, 56, 128}, {3, 3, 128, 128}, 2},
    {"depthwise 3x3, 144 at 56", "DepthwiseConv2dNative", {1, 56, 56, 144}, {3, 3, 144, 1}, 1},
    {"depthwise 3x3/2, 96 at 112", "DepthwiseConv2dNative", {1, 112, 112, 96}, {3, 3, 96, 1}, 2},
    {"depthwise 5x5, 672 at 14", "DepthwiseConv2dNative", {1, 14, 14, 672}, {5, 5, 672, 1}, 1},
};

struct runner {
  TF_Status *status;
  TF_Graph *graph;
  TF_Session *session;
  TF_Output feeds[2];
  TF_Tensor *values[2];
  int feed_count;
  TF_Output result;
  int64_t result_count;
};

static void check(const struct runner *runner) {
  if (TF_GetCode(runner->status) != TF_OK) {
    fprintf(stderr, "products: %s\n", TF_Message(runner->status));
    exit(1);
  }
}

static int rank_of(const struct bench_case *bench) {
  return bench->stride == 0 ? 2 : 4;
}

static int64_t count_of(const int64_t *dims, int rank) {
  return rank == 0 ? 1 : dims[0] * count_of(dims + 1, rank - 1);
}

static TF_Tensor *noise(const int64_t *dims, int rank) {
  int64_t count = count_of(dims, rank);
  TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, dims, rank, (size_t)count * sizeof(float));
  if (tensor == NULL) {
    fprintf(stderr, "products: out of memory\n");
    exit(1);
  }
  float *data = TF_TensorData(tensor);
  for (int64_t i = 0; i < count; i++) {
    data[i] = (float)((uint32_t)i * 2654435761U) * 0x1p-31F - 1;
  }
  return tensor;
}

static TF_Output add_operand(struct runner *runner, int index, const int64_t *dims, int rank,
                             bool is_fed) {
  runner->values[index] = noise(dims, rank);
  TF_OperationDescription *node =
      TF_NewOperation(runner->graph, is_fed ? "Placeholder" : "Const", index == 0 ? "x" : "w");
  TF_SetAttrType(node, "dtype", TF_FLOAT);
  if (is_fed) {
    TF_SetAttrShape(node, "shape", dims, rank);
    runner->feed_count++;
  } else {
    TF_SetAttrTensor(node, "value", runner->values[index], runner->status);
    check(runner);
  }
  runner->feeds[index] = (TF_Output){TF_FinishOperation(node, runner->status), 0};
  check(runner);
  return runner->feeds[index];
}

static struct runner start(const struct bench_case *bench) {
  struct runner runner = {TF_NewStatus(), TF_NewGraph()};
  TF_Output x = add_operand(&runner, 0, bench->input, rank_of(bench), true);
  TF_Output w = add_operand(&runner, 1, bench->weights, rank_of(bench), bench->feeds_weights);
  TF_OperationDescription *node = TF_NewOperation(runner.graph, bench->op, "y");
  TF_AddInput(node, x);
  TF_AddInput(node, w);
  if (bench->stride != 0) {
    TF_SetAttrIntList(node, "strides", (const int64_t[]){1, bench->stride, bench->stride, 1}, 4);
    TF_SetAttrString(node, "padding", "SAME", strlen("SAME"));
  }
  runner.result = (TF_Output){TF_FinishOperation(node, runner.status), 0};
  check(&runner);
  /* A ConfigProto with one thread within an op, and one between ops. */
  static const unsigned char one_thread[] = {0x10, 1, 0x28, 1};
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_SetConfig(options, one_thread, sizeof one_thread, runner.status);
  check(&runner);
  runner.session = TF_NewSession(runner.graph, options, runner.status);
  check(&runner);
  TF_DeleteSessionOptions(options);
  return runner;
}

static void stop(struct runner *runner) {
  TF_DeleteSession(runner->session, runner->status);
  TF_DeleteGraph(runner->graph);
  TF_DeleteTensor(runner->values[0]);
  TF_DeleteTensor(runner->values[1]);
  TF_DeleteStatus(runner->status);
}

/* Seconds for one run. */
static double time_round(struct runner *runner) {
  double began = seconds_now();
  int runs = 0;
  do {
    TF_Tensor *result = NULL;
    TF_SessionRun(runner->session, NULL, runner->feeds, runner->values, runner->feed_count,
                  &runner->result, &result, 1, NULL, 0, NULL, runner->status);
    check(runner);
    runner->result_count = TF_TensorElementCount(result);
    TF_DeleteTensor(result);
    runs++;
  } while (seconds_now() - began < ROUND_SECONDS);
  return (seconds_now() - began) / runs;
}

static void measure(const struct bench_case *bench) {
  struct runner runner = start(bench);
  time_round(&runner);
  double seconds[ROUNDS];
  double peaks[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    peaks[round] = measure_peak();
    seconds[round] = time_round(&runner);
  }
  bool is_depthwise = strcmp(bench->op, "DepthwiseConv2dNative") == 0;
  int64_t depth = count_of(bench->weights, is_depthwise ? 2 : rank_of(bench) - 1);
  double rate = 2.0 * (double)(runner.result_count * depth) / median(seconds, ROUNDS);
  printf("%-28s %10.4f %9.1f %9.1f %7.0f%%\n", bench->name, median(seconds, ROUNDS) * 1e3,
         rate * 1e-9, median(peaks, ROUNDS) * 1e-9, 100 * rate / median(peaks, ROUNDS));
  stop(&runner);
}

int main(int argc, char **argv) {
  printf("Medians of %d alternating rounds. Operations are those of the direct algorithm, so a\n"
         "convolution that needs fewer can pass 100%%.\n\n",
         ROUNDS);
  printf("%-28s %10s %9s %9s %8s\n", "case", "ms", "GFLOP/s", "peak", "of peak");
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    if (argc < 2 || strstr(cases[i].name, argv[1]) != NULL) {
      measure(&cases[i]);
    }
  }
  return 0;
}
