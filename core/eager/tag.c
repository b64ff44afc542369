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
