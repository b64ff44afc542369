/* Turns the needed part of a graph, or a function, into the compiler's flat form. Calls are
 * inlined, identities dropped, and control edges become the order of the nodes. */
#ifndef CORE_EXEC_INLINE_H
#define CORE_EXEC_INLINE_H

#include "exec/ir.h"

/* The most calls, branches and loops that may lie inside each other. */
enum { MAX_CALL_DEPTH = 100 };

/* Gives the function that a SymbolicGradient op amounts to. The host sets it before any compiling.
 */
typedef tfp_code (*gradient_expander)(struct library *library, const struct op_use *use,
                                      int32_t depth, const struct function_body **body,
                                      tfp_status *status);
void inline_use_expander(gradient_expander expander);
/* The most predicates of Switch nodes that a node may depend on. */
enum { MAX_CONDITION_DEPTH = 1000 };

/* The result's arguments are the feeds, and its results the fetches. */
tfp_code inline_subgraph(struct compilation *compilation, const struct subgraph *subgraph,
                         tfp_graph **graph, tfp_status *status);
tfp_code inline_function(struct compilation *compilation, const struct function_body *body,
                         tfp_graph **graph, tfp_status *status);

#endif
