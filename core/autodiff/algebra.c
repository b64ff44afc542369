#include "autodiff/algebra.h"

#include "autodiff/services.h"
#include "graph/wire.h"
#include "loader/registry.h"

tfp_term **algebra_results(struct builder *builder, const char *entry, const tfp_attrs *attrs,
                           tfp_term *const *operands, int32_t count) {
  static const tfp_attrs no_attrs;
  const tfp_gradient *table = NULL;
  /* No entry has more results than two, or than operands. */
  tfp_term **results = builder_allocate(builder, (size_t)count + 2, sizeof *results);
  if (results == NULL || registry_gradient(entry, &table, builder->status) != TFP_OK) {
    return NULL;
  }
  struct gradient_call call = {
      .view = {.op = entry,
               .attrs = attrs != NULL ? attrs : &no_attrs,
               .input_count = count,
               .inputs = operands,
               .results = results},
      .builder = builder,
  };
  gradient_call_run(&call, table);
  if (builder_failed(builder) || results[0] == NULL) {
    return builder_fail(builder, TFP_INTERNAL, "the gradient entry %s gave no result", entry);
  }
  return results;
}

tfp_term *algebra_apply(struct builder *builder, const char *entry, tfp_term *const *operands,
                        int32_t count) {
  tfp_term **results = algebra_results(builder, entry, NULL, operands, count);
  return results == NULL ? NULL : results[0];
}

tfp_term *algebra_sum(struct builder *builder, tfp_term *a, tfp_term *b) {
  if (a == NULL || b == NULL) {
    return a != NULL ? a : b;
  }
  return algebra_apply(builder, TFP_GRADIENT_SUM, (tfp_term *[]){a, b}, 2);
}

/* A term with the type and shape of the gradient of `like`. */
static tfp_term *gradient_model(struct builder *builder, tfp_term *like, tfp_dtype dtype) {
  if (term_dtype(like) != TFP_RESOURCE) {
    return algebra_dense(builder, like);
  }
  const tfp_tensor *content = term_content(like);
  if (content != NULL && content->count >= 0) {
    return builder_adopt(builder, term_describing(content->dtype, shape_of(content)));
  }
  int64_t type = dtype != TFP_NO_TYPE || content == NULL ? dtype : content->dtype;
  if (type == TFP_NO_TYPE) {
    return builder_fail(builder, TFP_INVALID_ARGUMENT,
                        "a resource needs a gradient of zeros, but what it holds is not known");
  }
  const tfp_attr attr = {TFP_ATTR_SIZE, "dtype", TFP_ATTR_TYPE, .count = 1, .ints = &type};
  const tfp_term_request read = {.op = "ReadVariableOp",
                                 .inputs = &like,
                                 .input_count = 1,
                                 .attrs = (const tfp_attr *[]){&attr},
                                 .attr_count = 1};
  tfp_term **value = builder_add(builder, &read, NULL);
  return value == NULL ? NULL : value[0];
}

tfp_term *algebra_zeros(struct builder *builder, tfp_term *like, tfp_dtype dtype) {
  tfp_term *model = gradient_model(builder, like, dtype);
  return algebra_apply(builder, TFP_GRADIENT_ZEROS, &model, 1);
}

tfp_term *algebra_dense(struct builder *builder, tfp_term *term) {
  if (term == NULL || !term_is_rows(term)) {
    return term;
  }
  tfp_term *operands[] = {term->rows.indices, term->rows.values,
                          gradient_model(builder, term->rows.like, term_dtype(term))};
  return algebra_apply(builder, TFP_GRADIENT_DENSE, operands, COUNT_OF(operands));
}

tfp_term *algebra_join_rows(struct builder *builder, tfp_term *const *terms, int32_t count) {
  if (count == 1) {
    return builder_adopt(builder, term_ref(terms[0]));
  }
  tfp_term **indices = builder_allocate(builder, 2 * (size_t)count, sizeof *indices);
  if (indices == NULL) {
    return NULL;
  }
  tfp_term **values = indices + count;
  for (int32_t i = 0; i < count; i++) {
    indices[i] = terms[i]->rows.indices;
    values[i] = terms[i]->rows.values;
  }
  struct rows joined = {.like = terms[0]->rows.like};
  joined.indices = algebra_apply(builder, TFP_GRADIENT_JOIN, indices, count);
  joined.values = algebra_apply(builder, TFP_GRADIENT_JOIN, values, count);
  return builder_failed(builder) ? NULL : builder_adopt(builder, term_of_rows(joined));
}

tfp_code algebra_describe_group(tfp_attrs *attrs, const struct reduce_group *group,
                                tfp_status *status) {
  const tfp_bytes last = bytes_of(group->takes_mean ? "Div" : "Id");
  const tfp_attr final_op = {TFP_ATTR_SIZE, "final_op", TFP_ATTR_STRING, .count = 1,
                             .strings = &last};
  const tfp_attr timeout = {TFP_ATTR_SIZE, "timeout_seconds", TFP_ATTR_FLOAT, .count = 1,
                            .floats = &group->timeout_seconds};
  TRY(attrs_set_int(attrs, "group_size", TFP_ATTR_INT, group->size, status));
  TRY(attrs_set_int(attrs, "group_key", TFP_ATTR_INT, group->key, status));
  TRY(attrs_set_int(attrs, "instance_key", TFP_ATTR_INT, group->instance_key, status));
  TRY(attrs_set(attrs, &final_op, status));
  return attrs_set(attrs, &timeout, status);
}
