/* Decodes OpDefs, such as the one at the head of a FunctionDef. */
#ifndef CORE_GRAPH_SIGNATURE_H
#define CORE_GRAPH_SIGNATURE_H

#include "graph/attr_proto.h"
#include "op/definition.h"

/* The result has no `op`. INVALID_ARGUMENT. */
tfp_code op_def_decode(tfp_bytes proto, struct attr_decoder *decoder, struct arena *arena,
                       struct op_def **decoded, tfp_status *status);

#endif
