/* tf_status.h. */
#include "api/internal.h"

#include <stdlib.h>

TF_Status *TF_NewStatus(void) {
  tfp_status *status = calloc(1, sizeof *status);
  return (TF_Status *)status;
}

void TF_DeleteStatus(TF_Status *status) {
  if (status != NULL) {
    free(api_status(status));
  }
}

void TF_SetStatus(TF_Status *status, TF_Code code, const char *message) {
  status_format((tfp_status *)status, code, "%s", message == NULL ? "" : message);
}

TF_Code TF_GetCode(const TF_Status *status) {
  return (TF_Code)((const tfp_status *)status)->code;
}

const char *TF_Message(const TF_Status *status) {
  return status_message((const tfp_status *)status);
}
