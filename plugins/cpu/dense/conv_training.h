/* Further methods for the convolutions of training, whose filters change from run to run. */
#ifndef PLUGINS_CPU_DENSE_CONV_TRAINING_H
#define PLUGINS_CPU_DENSE_CONV_TRAINING_H

#include "cpu/dense/conv.h"

/* Whether a run has the pixels to repay transforming its filter. The shapes are exact. */
bool conv_repays_transform(const struct convolution *conv);

/* A transposed convolution of stride 1, as the forward one with the filter flipped. */
extern const struct conv_method conv_flipped;
bool conv_flipped_pays(const struct convolution *conv);

/* A transposed convolution with few results. It has no epilogue. */
extern const struct conv_method conv_scattered;
bool conv_scattered_pays(const struct convolution *conv);

#endif
