/* A function that a gradient needs, while it is built in a graph of its own. Its builder shares the
 * status of its parent's.
 *
 * A node in a graph cannot gain outputs, so such a function computes the forward values again. An
 * audit refuses it where that would give other values. */
#ifndef CORE_AUTODIFF_DRAFT_H
#define CORE_AUTODIFF_DRAFT_H

#include "autodiff/graph_builder.h"

/* A node's use of a variable, which is one of the parent's values or, with no node, any. */
struct access {
  struct port variable;
  const char *op;
};

typedef ARRAY_OF(struct access) access_list;

/* Shared by the drafts for one node. Zero, then audit_finish. */
struct audit {
  bool allows_chance; /* there is no forward run to agree with */
  access_list repeated_reads;
  access_list writes;
};

/* Fails the builder if a variable is read again that the forward run changes. */
void audit_finish(struct audit *audit, struct builder *builder);

struct draft_arg {
  const struct node *node;
  struct port outside;
};

struct draft {
  struct graph_builder builder;
  struct graph_builder *parent;
  ARRAY_OF(struct draft_arg) args; /* by id */
};

/* Even after a failure it needs draft_free. */
void draft_open(struct draft *draft, struct graph_builder *parent);
void draft_free(struct draft *draft);

/* A possible argument, with all that is known of one of the parent's terms. */
tfp_term *draft_arg(struct draft *draft, tfp_term *like);
tfp_term **draft_args(struct draft *draft, tfp_term *const *likes, int32_t count);

/* The gradients of the wanted arguments, as symbolic_gradients gives them. A NULL among `gradients`
 * stands for zeros. */
tfp_term **draft_gradients(struct draft *draft, tfp_term *const *args, const uint8_t *wanted,
                           int32_t arg_count, tfp_term *const *results, tfp_term *const *gradients,
                           int32_t result_count);

struct term_list {
  tfp_term **items;
  int32_t count;
};

/* An empty one with room for so many, from the builder. */
struct term_list term_list_make(struct builder *builder, size_t capacity);
void term_list_add(struct term_list *list, tfp_term *term);

/* Whether the results depend on each of `terms`, which may be NULL. From the draft's builder. */
bool *draft_needs(struct draft *draft, struct term_list results, tfp_term *const *terms,
                  int32_t count);

/* Adds what the results depend on to the library. Gives the function's name, from the parent. */
tfp_bytes draft_close(struct draft *draft, struct term_list args, struct term_list results,
                      struct audit *audit);

#endif
