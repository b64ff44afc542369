#include "op/fact.h"

#include <stdlib.h>
#include <string.h>

static void forget_details(struct fact *fact) {
  free(fact->ints);
  fact->ints = NULL;
  tensor_delete(fact->content);
  fact->content = NULL;
  fact->has_value = false;
}

tfp_code fact_describe(struct fact *fact, tfp_dtype dtype, tfp_shape shape, tfp_status *status) {
  TRY(tensor_describe(&fact->tensor, dtype, shape, status));
  forget_details(fact);
  return TFP_OK;
}

tfp_code fact_set_value(struct fact *fact, const struct tensor *value, tfp_status *status) {
  forget_details(fact);
  TRY(tensor_keep(&fact->tensor, value, status));
  fact->has_value = true;
  return TFP_OK;
}

static tfp_code set_known_ints(struct fact *fact, const int64_t *ints, tfp_status *status) {
  TRY(tensor_allocate(&fact->tensor, status));
  const tfp_tensor *tensor = &fact->tensor.view;
  for (int64_t i = 0; i < tensor->count; i++) {
    if (tensor->dtype == TFP_INT32) {
      ((int32_t *)tensor->data)[i] = (int32_t)ints[i];
    } else {
      ((int64_t *)tensor->data)[i] = ints[i];
    }
  }
  fact->has_value = true;
  return TFP_OK;
}

tfp_code fact_set_ints(struct fact *fact, const int64_t *ints, tfp_status *status) {
  const tfp_tensor *tensor = &fact->tensor.view;
  if (tensor->count < 0 || (tensor->dtype != TFP_INT32 && tensor->dtype != TFP_INT64)) {
    return FAIL(status, TFP_INTERNAL, "set_ints needs an integer output of known shape");
  }
  forget_details(fact);
  bool all_known = true;
  for (int64_t i = 0; i < tensor->count; i++) {
    all_known = all_known && ints[i] != TFP_UNKNOWN_INT;
  }
  if (all_known) {
    return set_known_ints(fact, ints, status);
  }
  size_t size = (size_t)tensor->count * sizeof *ints;
  fact->ints = malloc(size);
  if (fact->ints == NULL) {
    return status_no_memory(status);
  }
  memcpy(fact->ints, ints, size);
  return TFP_OK;
}

tfp_code fact_set_content(struct fact *fact, tfp_dtype dtype, tfp_shape shape, tfp_status *status) {
  if (fact->content == NULL) {
    fact->content = tensor_new();
  }
  if (fact->content == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = tensor_describe(fact->content, dtype, shape, status);
  if (code != TFP_OK) {
    tensor_delete(fact->content);
    fact->content = NULL;
  }
  return code;
}

tfp_code fact_copy(struct fact *to, const struct fact *from, tfp_status *status) {
  if (from->has_value) {
    TRY(fact_set_value(to, &from->tensor, status));
  } else {
    forget_details(to);
    TRY(tensor_describe_like(&to->tensor, &from->tensor, status));
  }
  if (from->ints != NULL && !from->has_value) {
    TRY(fact_set_ints(to, from->ints, status));
  }
  if (from->content == NULL) {
    return TFP_OK;
  }
  return fact_set_content(to, from->content->view.dtype, shape_of(&from->content->view), status);
}

void fact_clear(struct fact *fact) {
  forget_details(fact);
  tensor_clear(&fact->tensor);
  fact->resolve = NULL;
}
