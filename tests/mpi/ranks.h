/* Ops between the ranks of a job. */
#ifndef TESTS_MPI_RANKS_H
#define TESTS_MPI_RANKS_H

#include "parallel/ops.h"

int rank(void);
int rank_count(void);

/* In group 1, instance 1, with one member on each rank. A timeout of 0 is the config's. */
TFE_Op *sum_of_ranks(TF_Tensor *value, float timeout);
/* Between two ranks' CPU:0. */
TFE_Op *send_to(int peer, const char *name, handle value);
TFE_Op *receive_from(int peer, const char *name, TF_DataType dtype);

#endif
