/* A tensor, with its type and shape, as one message for a transport. */
#ifndef PLUGINS_COLLECTIVE_PARCEL_H
#define PLUGINS_COLLECTIVE_PARCEL_H

#include "sdk/sdk.h"

/* Both results are the caller's, and share nothing that the caller could change. */
tfp_code parcel_pack(const tfp_tensor *tensor, tfp_tensor **parcel, tfp_status *status);
tfp_code parcel_unpack(const tfp_tensor *parcel, tfp_tensor **tensor, tfp_status *status);

static inline tfp_code garbled_message(tfp_status *status) {
  return FAIL(status, TFP_DATA_LOSS,
              "a message from another rank makes no sense; run one version of tfplug on all ranks");
}

#endif
