/* Resource variables, whose values are in host memory. Safe from any thread. */
#ifndef CORE_TENSOR_VARIABLE_H
#define CORE_TENSOR_VARIABLE_H

#include "tensor/tensor.h"

#include <tf_plugin/variable.h>

struct variable;

/* One reference to a new variable without a value, or NULL if memory ran out. */
tfp_object *variable_create(const char *name);

/* Borrowed from the handle. NULL if it is no variable's. */
struct variable *variable_in(const tfp_tensor *handle);
/* The same, with INVALID_ARGUMENT for NULL. */
tfp_code variable_of(const tfp_tensor *handle, struct variable **variable, tfp_status *status);

const char *variable_name(const struct variable *variable);
/* Positive, and no other variable's, past or future. */
uint64_t variable_serial(const struct variable *variable);
/* TFP_NO_TYPE if it has no value. */
tfp_dtype variable_dtype(struct variable *variable);

/* The `costly_place` of its value's buffer, or 0. */
uint64_t variable_stored_place(struct variable *variable);

/* These four are those of tfp_variable_services. With `same_shape`, an assignment that would
 * change the shape is INVALID_ARGUMENT. */
tfp_code variable_read(struct variable *variable, struct tensor *value, tfp_status *status);
tfp_code variable_assign(struct variable *variable, const struct tensor *value, bool same_shape,
                         tfp_status *status);
tfp_code variable_edit(struct variable *variable, tfp_variable_editor editor, void *context,
                       tfp_status *status);
tfp_code variables_edit(struct variable *const *variables, int32_t count,
                        tfp_variables_editor editor, void *context, tfp_status *status);
/* An edit in several steps, which any thread may end. Every other use waits meanwhile, so claim
 * several variables in the order of their serials. The value is the variable's own header, and its
 * elements may still be shared. */
void variable_claim(struct variable *variable);
tfp_code variable_claimed_value(struct variable *variable, struct tensor **value,
                                tfp_status *status);
void variable_end_claim(struct variable *variable, bool written);
/* Takes its value away. */
void variable_reset(struct variable *variable);

/* For a plan that wants the variable as a constant: its value, which may be a stored tensor, and
 * its generation. `value` stays empty if there is none, or if writes keep making plans stale. */
tfp_code variable_freeze(struct variable *variable, struct tensor *value, uint64_t *generation,
                         tfp_status *status);
/* For a plan that wants only to know the type and shape: whether the value has these. */
bool variable_rely_on_shape(struct variable *variable, tfp_dtype dtype, tfp_shape shape,
                            uint64_t *generation);
/* Changes when the type or shape does. */
uint64_t variable_shape_generation(const struct variable *variable);
/* Changes at every write. */
uint64_t variable_generation(const struct variable *variable);
/* Changes whenever a write to any variable makes a plan stale. */
uint64_t variables_epoch(void);

#endif
