/* A tag stands for a handle without keeping it alive, so that a tape can tell when it has gone. Its
 * address is no other handle's for as long as it is held. Safe from any thread. */
#ifndef CORE_EAGER_TAG_H
#define CORE_EAGER_TAG_H

#include "eager/handle.h"

/* One reference to the handle's tag, or NULL if memory ran out. */
struct handle_tag *handle_tag(tfp_handle *handle);
bool tag_is_gone(const struct handle_tag *tag);
/* Accepts NULL. */
void tag_unref(struct handle_tag *tag);

/* A handle with the type, the shape and the tag of one that an op could work on in place, but no
 * elements. Holding that leaves the other alone. NULL for any other handle, or if memory ran out.
 */
tfp_handle *handle_take_husk(tfp_handle *handle);
/* Gives the tag back, if `husk` is one. */
void handle_return_husk(tfp_handle *handle, tfp_handle *husk);

/* For a tagged handle that nothing refers to. */
void handle_drop_tag(tfp_handle *handle);

#endif
