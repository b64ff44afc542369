/* Makes terms from terms, by running ops or by adding nodes. One thread at a time.
 *
 * A failure sticks: the call sets the builder's status and returns NULL, and so do all later ones.
 * What a call returns is borrowed from the builder until builder_release. */
#ifndef CORE_AUTODIFF_BUILDER_H
#define CORE_AUTODIFF_BUILDER_H

#include "autodiff/term.h"

struct builder;

struct builder_class {
  /* Hands over a reference to each output. The attributes are settled, and the inputs dense. */
  tfp_code (*add)(struct builder *builder, const struct op_use *use, tfp_term *const *inputs,
                  tfp_term **outputs);
  tfp_code (*constant)(struct builder *builder, const struct tensor *value, tfp_term **made);
  /* Gives `value` the term's elements in host memory, or returns false if they are not known. */
  bool (*peek)(struct builder *builder, const tfp_term *term, struct tensor *value);
  /* The dense gradient of a value that is at `target`, moved there. Without it, terms have no
   * place, and branches and loops are added rather than run. */
  tfp_term *(*bring)(struct builder *builder, tfp_term *term, struct target target);
};

struct temporary {
  tfp_term *term;
  void *memory;
};

struct builder {
  const struct builder_class *class;
  tfp_status *status;
  /* Where the op ran that is being differentiated, or the function that is being replayed. */
  struct target target;
  ARRAY_OF(struct temporary) temporaries;
};

static inline bool builder_failed(const struct builder *builder) {
  return builder->status->code != TFP_OK;
}

/* Unless it has failed already. Returns NULL. */
void *builder_fail(struct builder *builder, tfp_code code, const char *format, ...)
    TFP_PRINTF(3, 4);

static inline size_t builder_mark(const struct builder *builder) {
  return builder->temporaries.count;
}

/* Drops what it has returned since the mark. */
void builder_release(struct builder *builder, size_t mark);
void builder_free(struct builder *builder);

/* Takes over a reference. NULL stands for a term that memory ran out for. */
tfp_term *builder_adopt(struct builder *builder, tfp_term *term);
/* Zeroed. */
void *builder_allocate(struct builder *builder, size_t count, size_t size);

tfp_term *builder_constant(struct builder *builder, const struct tensor *value);
tfp_term *builder_numbers(struct builder *builder, tfp_dtype dtype, tfp_shape shape,
                          const void *elements);

/* These two give the outputs, with NULL after the last. `origin` has the attributes to inherit. */
tfp_term **builder_add(struct builder *builder, const tfp_term_request *request,
                       const tfp_attrs *origin);
tfp_term **builder_add_settled(struct builder *builder, const struct op_use *use,
                               tfp_term *const *inputs);
/* The first output of an op with one input and no attributes but those that this implies. */
tfp_term *builder_apply(struct builder *builder, const char *op, tfp_term *input);

#endif
