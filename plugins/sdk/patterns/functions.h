/* Patterns that recognise a function in loose arithmetic, on any device. */
#ifndef PLUGINS_SDK_PATTERNS_FUNCTIONS_H
#define PLUGINS_SDK_PATTERNS_FUNCTIONS_H

#include "sdk/patterns/pattern.h"
#include "sdk/patterns/stages.h"

tfp_code simplify_batch_norm(tfp_graph *graph, tfp_node *node, const void *data,
                             tfp_status *status);
tfp_code recognise_activation(tfp_graph *graph, tfp_node *gate, const void *data,
                              tfp_status *status);
tfp_code recognise_layer_norm(tfp_graph *graph, tfp_node *root, const void *data,
                              tfp_status *status);

#define ROOTS(...) .roots = ((const char *const[]){__VA_ARGS__, NULL})

/* Rows of a table of tfp_fusion. HEAD(name) gives the fields that come before `roots`. */
/* clang-format off */
#define FUNCTION_PATTERNS(HEAD) \
  {HEAD("batch norm as arithmetic"), .stage = STAGE_SIMPLIFY, .rewrite = simplify_batch_norm, \
   ROOTS("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")}, \
  {HEAD("gated activation"), .stage = STAGE_RECOGNISE, .rewrite = recognise_activation, \
   ROOTS("Erf", "Erfc", "Relu6", "Sigmoid", "Tanh")}, \
  {HEAD("layer norm"), .stage = STAGE_RECOGNISE, .rewrite = recognise_layer_norm, \
   ROOTS("Rsqrt", "Sqrt")}
/* clang-format on */

#endif
