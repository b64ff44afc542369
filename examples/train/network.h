/* Two convolutions, a max pool and a dense layer, trained by Adam. */
#ifndef TRAIN_NETWORK_H
#define TRAIN_NETWORK_H

#include "eager.h"

/* Each weight is followed by the two averages that Adam keeps for it. */
enum { WEIGHTS = 6, VARIABLES = 3 * WEIGHTS };

struct variable {
  char name[32];
  int rank;
  const int64_t *dims;
  handle resource; /* with a copy on each component */
};

struct network {
  struct variable variables[VARIABLES];
  int step; /* how many have been taken */
};

/* It is the same on every rank, and made of temporaries. */
void network_create(struct network *network);
handle variable_read(const struct variable *variable);
/* From a value on the host. */
void variable_assign(const struct variable *variable, handle value);

/* The likeliest digit for each image, as int32. */
handle network_classify(const struct network *network, handle images);
/* Each component of each rank has an equal share of the batch. Returns
 * the whole batch's mean loss. */
handle network_train(struct network *network, handle images, handle labels);

#endif
