#include "foreign/variables.h"

#include "op/call.h"
#include "tensor/stream.h"

#include <stdlib.h>

static struct claim *find_claim(const struct claims *claims, const struct variable *variable) {
  for (size_t i = 0; i < claims->held.count; i++) {
    if (claims->held.items[i].variable == variable) {
      return &claims->held.items[i];
    }
  }
  return NULL;
}

static int by_serial(const void *one, const void *other) {
  return variable_serial(((const struct claim *)one)->variable) <
                 variable_serial(((const struct claim *)other)->variable)
             ? -1
             : 1;
}

/* All at once and in one order, so that two kernels cannot wait for each other. */
tfp_code claims_begin(struct claims *claims, const tfp_call *call, tfp_status *status) {
  if (claims->held.count > 0) {
    return TFP_OK;
  }
  for (int32_t i = 0; i < call->input_count; i++) {
    struct variable *variable = variable_in(call->inputs[i]);
    if (variable != NULL && find_claim(claims, variable) == NULL &&
        !ARRAY_PUSH(&claims->held, (struct claim){variable})) {
      claims->held.count = 0;
      return status_no_memory(status);
    }
  }
  if (claims->held.count > 1) {
    qsort(claims->held.items, claims->held.count, sizeof *claims->held.items, by_serial);
  }
  for (size_t i = 0; i < claims->held.count; i++) {
    variable_claim(claims->held.items[i].variable);
  }
  return TFP_OK;
}

static tfp_code lend_for_writing(struct claim *claim, struct tensor *own, tfp_device *home,
                                 tfp_status *status) {
  TRY(tensor_unshare(own, status));
  struct tensor *lent = tensor_new();
  tfp_code code =
      lent == NULL ? status_no_memory(status) : tensor_transfer(lent, own, home, status);
  if (code != TFP_OK) {
    tensor_delete(lent);
    return code;
  }
  claim->lent = lent;
  return TFP_OK;
}

tfp_code claims_lend(struct claims *claims, tfp_call *call, int32_t input, struct tensor *value,
                     tfp_status *status) {
  struct variable *variable = NULL;
  TRY(variable_of(call->inputs[input], &variable, status));
  TRY(claims_begin(claims, call, status));
  struct tensor *own = NULL;
  TRY(variable_claimed_value(variable, &own, status));
  tfp_device *home = device_home(call_of(call)->device);
  if ((call_of(call)->use->def->flags & TFP_OP_READS_ONLY) != 0) {
    return tensor_transfer(value, own, home, status);
  }
  struct claim *claim = find_claim(claims, variable);
  if (claim->lent == NULL) {
    TRY(lend_for_writing(claim, own, home, status));
  }
  return tensor_keep(value, claim->lent, status);
}

static tfp_code bring_back(const struct claim *claim, tfp_status *status) {
  if (claim->lent == NULL || claim->lent->view.device == NULL) {
    return TFP_OK;
  }
  struct tensor *own = NULL;
  TRY(variable_claimed_value(claim->variable, &own, status));
  /* A failed copy must leave the old value whole. */
  TRY(tensor_transfer(claim->lent, claim->lent, NULL, status));
  tensor_move(own, claim->lent);
  return TFP_OK;
}

tfp_code claims_end(struct claims *claims, tfp_status *status) {
  tfp_code code = TFP_OK;
  for (size_t i = 0; i < claims->held.count; i++) {
    const struct claim *claim = &claims->held.items[i];
    code = code == TFP_OK ? bring_back(claim, status) : code;
    bool written = claim->lent != NULL;
    tensor_delete(claim->lent);
    variable_end_claim(claim->variable, written);
  }
  free(claims->held.items);
  *claims = (struct claims){0};
  return code;
}
