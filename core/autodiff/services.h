/* Calls into gradient functions, and what they may ask of the host. */
#ifndef CORE_AUTODIFF_SERVICES_H
#define CORE_AUTODIFF_SERVICES_H

#include "autodiff/builder.h"

struct op_record;

/* Every tfp_backward is the head of one of these. */
struct gradient_call {
  tfp_backward view;
  struct builder *builder;
  const struct op_record *record; /* NULL for the core's own arithmetic */
};

static inline struct gradient_call *gradient_call_of(tfp_backward *view) {
  return (struct gradient_call *)view;
}

/* Completes the view and runs the table's function. The outcome is the builder's. */
void gradient_call_run(struct gradient_call *call, const tfp_gradient *table);

extern const tfp_gradient_services gradient_services;

#endif
