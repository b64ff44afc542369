/* Writing checkpoints: `save` and `merge` of tfp_checkpoint_services. */
#ifndef CORE_MODEL_CHECKPOINT_SAVE_H
#define CORE_MODEL_CHECKPOINT_SAVE_H

#include <tf_plugin/variable.h>

tfp_code checkpoint_save(const char *prefix, const tfp_saved_tensor *tensors, int32_t count,
                         tfp_status *status);
tfp_code checkpoint_merge(const char *prefix, const char *const *parts, int32_t count,
                          tfp_status *status);

#endif
