/* One key of a batch of Example or SequenceExample messages, and the outputs that it becomes. */
#ifndef PLUGINS_RECORDS_FEATURE_H
#define PLUGINS_RECORDS_FEATURE_H

#include "sdk/strings/strings.h"

enum feature_layout { LAYOUT_SPARSE, LAYOUT_DENSE, LAYOUT_RAGGED, LAYOUT_COUNT };

struct feature {
  tfp_bytes key;
  tfp_dtype dtype;
  enum feature_layout layout;
  bool is_list; /* a FeatureList, which has a Feature for each step */
  /* Its outputs are `output_stride` apart. */
  int32_t first_output;
  int32_t output_stride;

  /* Dense only. A first dimension of unknown size is padded to the longest. */
  tfp_shape shape;
  const tfp_tensor *fallback;
  bool may_be_missing; /* of a list */
  bool has_lengths;

  /* For each example its Feature or FeatureList, with NULL data if it has none. */
  tfp_bytes *messages;
};

struct batch {
  int32_t rank; /* 0 for a lone example, whose outputs have no batch axis */
  int64_t size;
  bool omits_splits; /* a lone Example's ragged features are just their values */
};

tfp_code infer_feature(tfp_call *call, const struct feature *feature, struct batch batch);
tfp_code output_feature(tfp_call *call, const struct feature *feature, struct batch batch);

#endif
