#include "eager/tag.h"

#include <stdlib.h>

struct handle_tag {
  atomic_int references; /* the handle has one */
  atomic_bool is_gone;
};

struct handle_tag *handle_tag(tfp_handle *handle) {
  struct handle_tag *tag = atomic_load(&handle->tag);
  if (tag == NULL) {
    struct handle_tag *made = malloc(sizeof *made);
    if (made == NULL) {
      return NULL;
    }
    *made = (struct handle_tag){.references = 2};
    if (atomic_compare_exchange_strong(&handle->tag, &tag, made)) {
      return made;
    }
    free(made);
  }
  atomic_fetch_add(&tag->references, 1);
  return tag;
}

bool tag_is_gone(const struct handle_tag *tag) {
  return atomic_load(&tag->is_gone);
}

void tag_unref(struct handle_tag *tag) {
  if (tag != NULL && atomic_fetch_sub(&tag->references, 1) == 1) {
    free(tag);
  }
}

void handle_drop_tag(tfp_handle *handle) {
  struct handle_tag *tag = atomic_exchange(&handle->tag, NULL);
  atomic_store(&tag->is_gone, true);
  tag_unref(tag);
}

tfp_handle *handle_take_husk(tfp_handle *handle) {
  if (handle->target.wrapper != NULL || handle->dtype == TFP_RESOURCE ||
      atomic_load(&handle->state) != HANDLE_READY || !handle_is_alone(handle) ||
      !tensor_is_exclusive(&handle->tensor)) {
    return NULL;
  }
  tfp_handle *husk = handle_create(handle->dtype, handle->target.device);
  tfp_status status = {0};
  if (husk == NULL || tensor_describe_like(&husk->tensor, &handle->tensor, &status) != TFP_OK) {
    status_clear(&status);
    handle_unref(husk);
    return NULL;
  }
  atomic_store(&husk->tag, atomic_exchange(&handle->tag, NULL));
  return husk;
}

void handle_return_husk(tfp_handle *handle, tfp_handle *husk) {
  if (husk != handle && husk->target.wrapper == NULL && husk->tensor.buffer == NULL) {
    atomic_store(&handle->tag, atomic_exchange(&husk->tag, NULL));
  }
}
