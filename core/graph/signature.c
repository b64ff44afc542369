#include "graph/signature.h"

#include "base/forks.h"
#include "graph/attr_proto.h"
#include "graph/fields.h"
#include "graph/leaves.pb-c.h"
#include "graph/library.h"

static const char *unless_empty(const char *text) {
  return text[0] == '\0' ? NULL : text;
}

static const struct arg_def *convert_args(Pb__OpDef__ArgDef *const *from, size_t count,
                                          struct arena *arena) {
  struct arg_def *args = arena_zeroed(arena, count, sizeof *args);
  for (size_t i = 0; args != NULL && i < count; i++) {
    args[i] = (struct arg_def){
        .name = from[i]->name,
        .dtype = from[i]->type,
        .type_attr = unless_empty(from[i]->type_attr),
        .type_list_attr = unless_empty(from[i]->type_list_attr),
        .number_attr = unless_empty(from[i]->number_attr),
        .is_ref = from[i]->is_ref,
    };
  }
  return args;
}

/* "int" or "list(int)". */
static tfp_code convert_kind(const char *text, struct attr_def *attr, tfp_status *status) {
  attr->is_list = strncmp(text, "list(", strlen("list(")) == 0;
  const char *word = attr->is_list ? text + strlen("list(") : text;
  for (attr->kind = TFP_ATTR_STRING; attr->kind <= TFP_ATTR_FUNC; attr->kind++) {
    if (bytes_equal((tfp_bytes){word, strcspn(word, ")")}, bytes_of(attr_kind_name(attr->kind)))) {
      return TFP_OK;
    }
  }
  return FAIL(status, TFP_INVALID_ARGUMENT, "attribute '%s' has the unknown kind '%s'", attr->name,
              text);
}

/* NULL if it is absent. */
static tfp_code convert_value(struct attr_decoder *decoder, const struct attr_def *def,
                              ProtobufCBinaryData proto, const struct attr **value,
                              tfp_status *status) {
  if (proto.len == 0) {
    return TFP_OK;
  }
  TRY(attr_decode(decoder, bytes_of(def->name), (tfp_bytes){(const char *)proto.data, proto.len},
                  value, status));
  if ((*value)->view.is_list && (*value)->view.count == 0) {
    ((struct attr *)*value)->view.kind = def->kind;
  }
  return TFP_OK;
}

static tfp_code convert_attr(struct attr_decoder *decoder, const Pb__OpDef__AttrDef *from,
                             struct attr_def *attr, tfp_status *status) {
  attr->name = from->name;
  attr->has_minimum = from->has_minimum;
  attr->minimum = from->minimum;
  TRY(convert_kind(from->type, attr, status));
  TRY(convert_value(decoder, attr, from->default_value, &attr->default_value, status));
  return convert_value(decoder, attr, from->allowed_values, &attr->allowed, status);
}

tfp_code op_def_decode(tfp_bytes proto, struct attr_decoder *decoder, struct arena *arena,
                       struct op_def **decoded, tfp_status *status) {
  const Pb__OpDef *message = wire_unpack(&pb__op_def__descriptor, proto, arena, status);
  if (message == NULL) {
    return status->code;
  }
  if (message->n_input_arg > MAX_NODE_PORTS || message->n_output_arg > MAX_NODE_PORTS ||
      message->n_attr > MAX_ATTRS) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "it has more than %d arguments or %d attributes",
                MAX_NODE_PORTS, MAX_ATTRS);
  }
  struct attr_def *attrs = arena_zeroed(arena, message->n_attr, sizeof *attrs);
  struct op_def def = {
      .name = message->name,
      .flags = message->is_stateful ? TFP_OP_STATEFUL : 0,
      .input_count = (int32_t)message->n_input_arg,
      .output_count = (int32_t)message->n_output_arg,
      .attr_count = (int32_t)message->n_attr,
      .inputs = convert_args(message->input_arg, message->n_input_arg, arena),
      .outputs = convert_args(message->output_arg, message->n_output_arg, arena),
      .attrs = attrs,
  };
  if (attrs == NULL || def.inputs == NULL || def.outputs == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < message->n_attr; i++) {
    TRY(convert_attr(decoder, message->attr[i], &attrs[i], status));
  }
  TRY(op_def_check(&def, status));
  *decoded = arena_copy(arena, &def, sizeof def);
  return *decoded == NULL ? status_no_memory(status) : TFP_OK;
}

static tfp_code index_results(const struct op_def *def, struct map *results, tfp_status *status) {
  enum { FEW_RESULTS = 16 };
  bool is_worth_it = def->output_count > FEW_RESULTS;
  for (int32_t i = 0; is_worth_it && i < def->output_count; i++) {
    is_worth_it = !arg_is_list(&def->outputs[i]);
  }
  if (is_worth_it && !map_reserve(results, (size_t)def->output_count)) {
    return status_no_memory(status);
  }
  /* Of two with one name, the first counts. */
  for (int32_t i = def->output_count - 1; is_worth_it && i >= 0; i--) {
    const struct arg_def *result = &def->outputs[i];
    map_put(results, result->name, strlen(result->name), (void *)result);
  }
  return TFP_OK;
}

static tfp_code decode_signature(struct function *function, struct attr_decoder *decoder,
                                 tfp_status *status) {
  tfp_bytes proto = {"", 0};
  struct wire wire = wire_open(function->proto);
  wire_next_bytes(&wire, FUNCTION_SIGNATURE, &proto);
  struct op_def *def = NULL;
  op_def_decode(proto, decoder, &function->arena, &def, status);
  if (def == NULL) {
    return status->code;
  }
  TRY(index_results(def, &function->results, status));
  def->name = function->name;
  function->signature = def;
  return TFP_OK;
}

tfp_code function_signature(struct function *function, const struct op_def **signature,
                            tfp_status *status) {
  uint64_t earlier = library_add_expansion(function->library, 0);
  struct attr_decoder decoder = {.owner = &function->signature_attrs, .expansion = earlier};
  mutex_lock(&function->lock);
  tfp_code code =
      function->signature == NULL ? decode_signature(function, &decoder, status) : TFP_OK;
  *signature = function->signature;
  mutex_unlock(&function->lock);
  attr_decoder_free(&decoder);
  if (code == TFP_OK && decoder.expansion > earlier) {
    library_add_expansion(function->library, decoder.expansion - earlier);
  }
  if (code != TFP_OK) {
    status_add_context(status, "the signature of function '%s'", function->name);
  }
  return code;
}
