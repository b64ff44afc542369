/* Only rank 0 touches the files, so the hosts need not share a disk. Every rank makes the calls. */
#ifndef TRAIN_CHECKPOINT_H
#define TRAIN_CHECKPOINT_H

#include "network.h"

/* A save that is cut short leaves the one before it whole. */
void checkpoint_save(const struct network *network, const char *prefix);
/* Leaves the network as it is if there is no checkpoint. */
void checkpoint_resume(struct network *network, const char *prefix);

#endif
