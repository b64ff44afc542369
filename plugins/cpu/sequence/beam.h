/* CTC's beam search over label prefixes, for one sequence at a time. The last class is the blank.
 */
#ifndef PLUGINS_CPU_SEQUENCE_BEAM_H
#define PLUGINS_CPU_SEQUENCE_BEAM_H

#include "sdk/arguments.h"

/* Logarithms of probabilities, by what the alignment ends with. */
struct chances {
  double total;
  double blank;
  double label;
};

/* A node of the tree of prefixes. It is in the beam if `now.total` is above minus infinity. */
struct prefix {
  struct prefix *parent; /* NULL for the empty one */
  struct prefix *first_child;
  struct prefix *sibling;
  struct prefix *made_next;
  int64_t label;
  struct chances before;
  struct chances now;
};

/* Its memory is the call's. */
struct beam {
  tfp_call *call;
  int64_t classes;
  int64_t width;
  int64_t count;
  struct prefix **members; /* a heap with the least likely on top, until beam_sort */

  /* The rest is private. */
  struct prefix **previous;
  struct prefix **children;
  double *scores;
  struct prefix *first_made;
  struct prefix **next_free;
};

tfp_code beam_open(tfp_call *call, int64_t classes, int64_t width, struct beam *beam);
/* Forgets all prefixes but the empty one. */
tfp_code beam_restart(struct beam *beam);
/* Takes in the logits of one time step, which start at element `first`. */
tfp_code beam_step(struct beam *beam, const tfp_tensor *logits, int64_t first);
/* Puts the likeliest member first. */
void beam_sort(struct beam *beam);

#endif
