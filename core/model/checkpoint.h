/* Checkpoints in TensorFlow's bundle format. */
#ifndef CORE_MODEL_CHECKPOINT_H
#define CORE_MODEL_CHECKPOINT_H

#include <tf_plugin/variable.h>

/* Its tensors come from tensor_new. */
extern const tfp_checkpoint_services checkpoint_services;

#endif
