/* A term is a value that gradients are computed with: a handle, or a node's output. Counted, and
 * used by one thread at a time. */
#ifndef CORE_AUTODIFF_TERM_H
#define CORE_AUTODIFF_TERM_H

#include "eager/handle.h"
#include "graph/graph.h"

#include <tf_plugin/gradient.h>

/* One with none of `handle`, `port` and `rows` can only be described. */
struct tfp_term {
  int32_t references;
  /* These let an op take the handle over, and so work in place. */
  bool is_computed; /* a builder ran an op for it */
  bool is_spent;    /* the op being added is the last to use it */
  int32_t claims;   /* in a replay: how many places still wait to use it */
  tfp_handle *handle;
  struct port port;
  /* As in tfp_gradient_services.rows. */
  struct rows {
    tfp_term *indices;
    tfp_term *values;
    tfp_term *like;
  } rows;
  struct tensor *content; /* NULL if it is unknown, or has not been asked for */
  struct tensor known;    /* the type and the shape */
};

/* Whether a gradient can flow through a tensor of the type. */
bool dtype_is_trainable(tfp_dtype dtype);

/* Each gives one reference, or NULL if memory ran out. */

tfp_term *term_describing(tfp_dtype dtype, tfp_shape shape);
/* It waits for the handle's shape. It holds the handle if asked to, or if that is not fully known.
 */
tfp_term *term_of_handle(tfp_handle *handle, bool holds);
tfp_term *term_of_port(struct port port);
tfp_term *term_of_rows(struct rows rows);

static inline tfp_dtype term_dtype(const tfp_term *term) {
  return term->known.view.dtype;
}

static inline tfp_shape term_shape(const tfp_term *term) {
  return shape_of(&term->known.view);
}

static inline bool term_is_rows(const tfp_term *term) {
  return term->rows.values != NULL;
}

/* What a variable or a list holds, or NULL. */
const tfp_tensor *term_content(tfp_term *term);

/* For a term that has none yet. It is a hint, so it stays unknown if memory runs out. */
void term_note_content(tfp_term *term, const tfp_tensor *content);

/* Both accept NULL. */
tfp_term *term_ref(tfp_term *term);
void term_unref(tfp_term *term);

#endif
