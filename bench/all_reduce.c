/* Times the sum of a float32 tensor by its size, as an eager CollectiveReduce.
 *
 *   TFPLUG_CONFIG=bench/ranks.conf all_reduce components          on a two-way parallel device
 *   TFPLUG_CONFIG=bench/ranks.conf mpirun -n 2 all_reduce ranks   beside MPI's own all-reduce */
#include "timing.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <tfplug.h>

enum { ROUNDS = 11, LARGEST = 64 << 20, BYTES_PER_ROUND = 16 << 20, MOST_REPEATS = 300 };

static TF_Status *status;

static void check(void) {
  if (TF_GetCode(status) != TF_OK) {
    fprintf(stderr, "all_reduce: %s\n", TF_Message(status));
    exit(1);
  }
}

struct trial {
  TFE_Op *op;
  TFE_TensorHandle *operand;
  TF_Tensor *input;
  TF_Tensor *output; /* for MPI */
};

static void sum_by_op(const struct trial *trial) {
  TFE_TensorHandle *sum = NULL;
  TFE_OpAddInput(trial->op, trial->operand, status);
  TFE_Execute(trial->op, &sum, &(int){1}, status);
  check();
  TFE_DeleteTensorHandle(sum);
}

static void sum_by_mpi(const struct trial *trial) {
  MPI_Allreduce(TF_TensorData(trial->input), TF_TensorData(trial->output),
                (int)TF_TensorElementCount(trial->input), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

static double microseconds_of(void (*sum)(const struct trial *), const struct trial *trial) {
  size_t repeats = 1 + BYTES_PER_ROUND / TF_TensorByteSize(trial->input);
  repeats = repeats < MOST_REPEATS ? repeats : MOST_REPEATS;
  sum(trial); /* brings the ranks into step */
  double start = seconds_now();
  for (size_t i = 0; i < repeats; i++) {
    sum(trial);
  }
  return (seconds_now() - start) / (double)repeats * 1e6;
}

static TFE_Op *new_sum(TFE_Context *context, int group_size) {
  TFE_Op *op = TFE_NewOp(context, "CollectiveReduce", status);
  check();
  TFE_OpSetAttrInt(op, "group_size", group_size);
  TFE_OpSetAttrInt(op, "group_key", 1);
  TFE_OpSetAttrInt(op, "instance_key", 1);
  TFE_OpSetAttrString(op, "merge_op", "Add", 3);
  TFE_OpSetAttrString(op, "final_op", "Id", 2);
  TFE_OpSetAttrIntList(op, "subdiv_offsets", NULL, 0);
  return op;
}

static TF_Tensor *zeros(size_t bytes) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, &(int64_t){(int64_t)bytes / 4}, 1, bytes);
  memset(TF_TensorData(tensor), 0, bytes);
  return tensor;
}

static TFE_TensorHandle *on_components(TFE_Context *context, const struct trial *trial) {
  TFE_TensorHandle *parts[] = {TFE_NewTensorHandle(trial->input, status),
                               TFE_NewTensorHandle(trial->output, status)};
  TFE_TensorHandle *packed = tfp_pack(context, "PARALLEL:0", parts, 2, status);
  TFE_DeleteTensorHandle(parts[0]);
  TFE_DeleteTensorHandle(parts[1]);
  return packed;
}

static void measure(TFE_Context *context, size_t bytes, bool across_ranks) {
  struct trial trial = {new_sum(context, across_ranks ? tfp_rank_count(status) : 2),
                        .input = zeros(bytes), .output = zeros(bytes)};
  trial.operand =
      across_ranks ? TFE_NewTensorHandle(trial.input, status) : on_components(context, &trial);
  check();
  double ours[ROUNDS];
  double theirs[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    ours[round] = microseconds_of(sum_by_op, &trial);
    theirs[round] = across_ranks ? microseconds_of(sum_by_mpi, &trial) : 0;
  }
  if (tfp_rank(status) == 0) {
    double time = median(ours, ROUNDS);
    printf("%10zu %12.1f %8.2f", bytes, time, (double)bytes / time / 1e3);
    printf(across_ranks ? " %15.1f\n" : "\n", median(theirs, ROUNDS));
  }
  TFE_DeleteTensorHandle(trial.operand);
  TF_DeleteTensor(trial.input);
  TF_DeleteTensor(trial.output);
  TFE_DeleteOp(trial.op);
}

int main(int count, char **words) {
  bool across_ranks = count == 2 && strcmp(words[1], "ranks") == 0;
  if (!across_ranks && (count != 2 || strcmp(words[1], "components") != 0)) {
    fprintf(stderr, "usage: all_reduce components|ranks\n");
    return 2;
  }
  if (across_ranks) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
  }
  status = TF_NewStatus();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_Context *context = TFE_NewContext(options, status);
  check();
  if (tfp_rank(status) == 0) {
    printf("All-reduce between %d %s\n%10s %12s %8s%s\n", across_ranks ? tfp_rank_count(status) : 2,
           words[1], "bytes", "microseconds", "GB/s", across_ranks ? "   MPI_Allreduce" : "");
  }
  check();
  for (size_t bytes = 4; bytes <= LARGEST; bytes *= 16) {
    measure(context, bytes, across_ranks);
  }
  TFE_DeleteContext(context);
  TFE_DeleteContextOptions(options);
  TF_DeleteStatus(status);
  return across_ranks ? MPI_Finalize() : 0;
}
