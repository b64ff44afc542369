/* The runs of the list ops that loops use, and their parts, for any device. */
#ifndef PLUGINS_SDK_LISTS_RUNS_H
#define PLUGINS_SDK_LISTS_RUNS_H

#include "sdk/lists/list.h"

/* Each plugin defines this for its device. It writes an item, wherever that is, or zeros if it is
 * NULL, to `count` elements of `output` from `first` on. */
tfp_code list_write_item(tfp_call *call, const tfp_tensor *output, int64_t first, int64_t count,
                         const tfp_tensor *item);

/* For an input whose rank `infer` has checked. */
int64_t scalar_input(const tfp_call *call, int32_t input);
tfp_code list_create_declared(tfp_call *call, int64_t count, struct list **list);
tfp_code run_list_reserve(tfp_call *call);
tfp_code list_output_item(tfp_call *call, int32_t output, const struct list *list, int64_t index,
                          int32_t shape_input);
tfp_code run_list_get_item(tfp_call *call);
tfp_code run_list_set_item(tfp_call *call);
/* The tensor is kept as a whole, so that its items share at most one copy. */
tfp_code list_put_rows(tfp_call *call, struct list *list, const tfp_tensor *tensor,
                       const tfp_tensor *indices, const tfp_tensor *lengths);
/* Output 0 is a list for rows of input 0, which must agree with the element_shape input. */
tfp_code list_create_for(tfp_call *call, int32_t shape_input, tfp_shape row, int64_t count,
                         struct list **list);
tfp_shape list_row_shape(const tfp_call *call, int32_t input);
tfp_code run_list_from_tensor(tfp_call *call);
/* Stacks the items at `indices`, or all. The last input is the element shape. */
tfp_code list_stack_items(tfp_call *call, const struct list *list, const tfp_tensor *indices);
tfp_code run_list_stack(tfp_call *call);

#endif
