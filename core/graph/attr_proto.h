/* AttrValue, and maps of them. */
#ifndef CORE_GRAPH_ATTR_PROTO_H
#define CORE_GRAPH_ATTR_PROTO_H

#include "base/map.h"
#include "graph/wire.h"
#include "op/attrs.h"

/* How deeply the attributes of functions may name further functions. */
enum { MAX_ATTR_NESTING = 32 };

/* Zero, plus an owner, is ready. The bytes that it is given must outlive it. */
struct attr_decoder {
  /* Supplies the arena for the results and owns their tensors. Nothing is added to the set. */
  tfp_attrs *owner;
  /* The values of placeholders, which must outlive the results. Or NULL. */
  const tfp_attrs *bindings;
  /* A graph repeats a few short attributes thousands of times, and its nodes share them. */
  struct map seen;
  struct arena scratch;
  int depth;
  uint64_t expansion; /* see tensor_count_expansion */
};

/* One AttrValue, and one entry of a map from names to them. INVALID_ARGUMENT. */
tfp_code attr_decode(struct attr_decoder *decoder, tfp_bytes name, tfp_bytes proto,
                     const struct attr **result, tfp_status *status);
tfp_code attr_decode_entry(struct attr_decoder *decoder, tfp_bytes entry, const struct attr **attr,
                           tfp_status *status);
/* The results stay. */
void attr_decoder_free(struct attr_decoder *decoder);

/* Decodes one AttrValue into a set. */
tfp_code attrs_set_proto(tfp_attrs *attrs, const char *name, tfp_bytes proto, tfp_status *status);

/* Appends the fields of an AttrValue. */
void attr_encode(const struct attr *attr, struct text *out);
/* Appends a map, as field `number`. Accepts NULL for `attrs`. */
void attrs_encode(const tfp_attrs *attrs, uint32_t number, struct text *out);

#endif
