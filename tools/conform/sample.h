/* Makes up a node of an op, with its inputs, from nothing but the op's definition.
 *
 * It draws attributes, and then settles the inputs one at a time, asking the op's shape function
 * after each whether the node can still be right. So a new op needs no work here. */
#ifndef TOOLS_CONFORM_SAMPLE_H
#define TOOLS_CONFORM_SAMPLE_H

#include "op/fact.h"
#include "values.h"

enum { HIGHEST_SAMPLE_RANK = 6, MOST_SAMPLE_ELEMENTS = 1 << 18 };

struct sample_shape {
  int32_t rank;
  int64_t dims[HIGHEST_SAMPLE_RANK];
};

enum sample_size {
  SAMPLE_SMALL,
  SAMPLE_MEDIUM, /* longer than a vector register or a tile */
  SAMPLE_LARGE,  /* worth several threads */
  SAMPLE_EMPTY,
  SAMPLE_SPECIAL /* NaN and infinities, if the op keeps its inputs' shape */
};

struct sample_request {
  const struct op_def *def;
  const tfp_kernel *kernel; /* which must fit */
  const char *type_attr;    /* the attribute that gets `dtype`, or NULL */
  tfp_dtype dtype;
  enum sample_size size;
  bool takes_any_size; /* for an op that has refused that size, as one for scalars does */
};

/* It does not move. */
struct sample {
  struct sample_request request;
  struct random *random;
  struct sample_shape theme; /* most inputs take after it */
  enum spread spread;
  int64_t effort; /* how often the shape function has been asked */

  struct arena arena;
  tfp_attrs attrs;
  struct op_use use;
  struct port_types input_types;
  struct port_types output_types;
  struct fact **inputs;  /* with values */
  struct fact **outputs; /* as inferred from those */
};

/* Why no sample can be made for the op, or NULL. */
const char *sample_obstacle(const struct op_def *def);

/* The attribute whose types the cases go through, or NULL. */
const struct attr_def *sample_type_attr(const struct op_def *def, const tfp_kernel *kernel);
/* From the op's name, so that --only repeats a case. */
uint64_t sample_seed(const char *name);

/* One attempt. If it fails, `refusal` says why. Call sample_free whatever the outcome. */
bool sample_draw(struct sample *sample, const struct sample_request *request, struct random *random,
                 tfp_status *refusal);
void sample_free(struct sample *sample);
void sample_describe(struct text *text, const struct sample *sample);

/* Facts of these types and unknown shape. */
struct fact **facts_create(struct arena *arena, struct port_types types);
/* Accepts NULL. */
void facts_clear(struct fact **facts, int32_t count);
/* Runs the shape function on these inputs. */
tfp_code sample_infer(const struct sample *sample, struct fact *const *inputs,
                      struct fact *const *outputs, tfp_status *status);

/* The two halves of sample_draw. */
void sample_draw_attrs(struct sample *sample);
bool sample_draw_inputs(struct sample *sample, tfp_status *refusal);

bool attr_allows_type(const struct attr_def *attr, tfp_dtype dtype);

#endif
