/* Small random changes. Each mutator appends a changed copy of its input to `out`. */
#ifndef TESTS_FUZZ_MUTATE_H
#define TESTS_FUZZ_MUTATE_H

#include "fuzz/fuzz.h"

/* Small, or near a limit of some type. */
int64_t draw_integer(struct random *random);
/* Near `old`, or else any of those. */
int64_t change_integer(int64_t old, struct random *random);
double draw_real(struct random *random);

void mutate_bytes(tfp_bytes input, struct random *random, struct text *out);
/* What mutate_bytes passes half of its work to, if a driver has something better. */
extern mutator guided_mutator;

/* Any protobuf. It changes one field at some depth, and keeps the lengths around it right. */
void mutate_message(tfp_bytes input, struct random *random, struct text *out);
/* The same, but `inner` changes one of the fields of that number. False if there is none. */
bool mutate_field(tfp_bytes input, uint32_t number, mutator inner, struct random *random,
                  struct text *out);

/* A GraphDef: shapes, types, values, attributes, ops and edges, as the op definitions suggest. */
void mutate_nodes(tfp_bytes input, struct random *random, struct text *out);
/* The same, in its functions too, or else any field. */
void mutate_graph(tfp_bytes input, struct random *random, struct text *out);

#endif
