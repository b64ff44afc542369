/* tfp_string, which has the layout of TensorFlow's TF_TString: clients fill such elements with
 * inline code and malloc, and the core reads and frees them. */
#ifndef CORE_TENSOR_STRING_H
#define CORE_TENSOR_STRING_H

#include <stdbool.h>
#include <tf_plugin/tensor.h>

tfp_bytes string_view(const tfp_string *string);
/* Replaces the string with `size` undefined bytes and returns them; NULL if memory ran out. */
char *string_reset(tfp_string *string, uint64_t size);
/* `data` must not point into the string. False if memory ran out. */
bool string_assign(tfp_string *string, const char *data, uint64_t size);
/* Leaves it empty. */
void string_free(tfp_string *string);
/* From then on it counts for no session. */
void string_discharge(tfp_string *string);

/* False if memory ran out. */
bool strings_copy(tfp_string *to, const tfp_string *from, int64_t count);
/* Frees what they own. Unlike string_free, it need not leave them empty. */
void strings_destroy(tfp_string *strings, size_t count);

#endif
