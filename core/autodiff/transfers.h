/* Moves between devices that the thread's tapes record. */
#ifndef CORE_AUTODIFF_TRANSFERS_H
#define CORE_AUTODIFF_TRANSFERS_H

#include "eager/handle.h"

/* handle_copy, target_pack and target_unpack. */
tfp_code transfer_copy(tfp_handle *handle, struct target target, tfp_handle **copy,
                       tfp_status *status);
tfp_code transfer_pack(struct target target, tfp_handle *const *components, int32_t count,
                       tfp_handle **packed, tfp_status *status);
tfp_code transfer_unpack(tfp_handle *packed, tfp_handle **components, int32_t count,
                         tfp_status *status);

#endif
