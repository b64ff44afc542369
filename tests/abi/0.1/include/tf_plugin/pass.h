/* Passes, which rewrite a whole computation as a serialized GraphDef. To replace a few nodes by one
 * kernel, a pattern (fusion.h) is simpler and needs no protobuf.
 *
 * A pass runs each time that a plan is compiled: after calls are inlined and nodes placed, and
 * before constants are folded and patterns fused. Branches and loops are single nodes, whose
 * functions are in the GraphDef's library. A computation with TensorFlow 1's control flow or
 * reference variables comes as it was written instead. The user's graph never changes. */
#ifndef TF_PLUGIN_PASS_H
#define TF_PLUGIN_PASS_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Made by the host, and valid with all that it points to until `rewrite` returns. */
typedef struct tfp_pass_call {
  uint32_t struct_size;
  const void *data; /* the tfp_pass's */
  /* The host adds the pass's name to a failure's message. */
  tfp_status *status;

  /* If calls are inlined, each input is a Placeholder or a variable, and each kernel has a device.
   */
  tfp_bytes graph_def;
  /* The nodes that have to keep their names and their meaning: inputs, results and effects. */
  const char *const *preserved;
  int32_t preserved_count;
  /* The results among them, as "node" or "node:1", and then the nodes that run for an effect. */
  const char *const *fetches;
  int32_t fetch_count;

  /* Hands over the new GraphDef, which the host copies. Without this call the old one stays. */
  tfp_code (*replace)(struct tfp_pass_call *call, tfp_bytes graph_def);
} tfp_pass_call;
#define TFP_PASS_CALL_SIZE TFP_SIZE_THROUGH(tfp_pass_call, replace)

enum {
  /* The host fuses no patterns in a plan that this pass has seen. */
  TFP_PASS_WITHOUT_FUSION = 1 << 0
};

/* Static. Passes run in the order of their names, each on the result of the one before. */
typedef struct tfp_pass {
  uint32_t struct_size;
  const char *name; /* mandatory */
  /* Mandatory. The pass sees each computation that has a node on this type of device. */
  const char *device_type;
  uint32_t flags;
  const void *data;
  /* Mandatory. A failure, or a result that cannot be imported, fails the run. */
  tfp_code (*rewrite)(tfp_pass_call *call);
} tfp_pass;
#define TFP_PASS_SIZE TFP_SIZE_THROUGH(tfp_pass, rewrite)

#ifdef __cplusplus
}
#endif

#endif
