#include "mpi/ranks.h"

static int checked(int (*ask)(TF_Status *status)) {
  TF_Status *status = test_status();
  int answer = ask(status);
  assert_ok(status);
  return answer;
}

int rank(void) {
  return checked(tfp_rank);
}

int rank_count(void) {
  return checked(tfp_rank_count);
}

TFE_Op *sum_of_ranks(TF_Tensor *value, float timeout) {
  return NEW_OP("CollectiveReduce", IN(value), SUM_OF(rank_count()),
                ATTR_FLOAT("timeout_seconds", timeout));
}

#define ROUTE(name, from, to)                                                                      \
  ATTR_STRING("tensor_name", name), ATTR_INT("send_device_incarnation", 1),                        \
      ATTR_STRING("send_device", test_format("/job:worker/replica:0/task:%d/device:CPU:0", from)), \
      ATTR_STRING("recv_device", test_format("/job:worker/task:%d/cpu:0", to))

TFE_Op *send_to(int peer, const char *name, handle value) {
  return NEW_OP("Send", USE(value), ROUTE(name, rank(), peer));
}

TFE_Op *receive_from(int peer, const char *name, TF_DataType dtype) {
  return NEW_OP("Recv", ATTR_TYPE("tensor_type", dtype), ROUTE(name, peer, rank()));
}
