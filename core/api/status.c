/* tf_status.h. */
#include "api/internal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api_experimental.h>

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
  status_set((tfp_status *)status, code, message == NULL ? "" : message);
}

TF_Code TF_GetCode(const TF_Status *status) {
  return (TF_Code)((const tfp_status *)status)->code;
}

const char *TF_Message(const TF_Status *status) {
  return status_message((const tfp_status *)status);
}

static const char *after(const char *string) {
  return string + strlen(string) + 1;
}

void TF_ForEachPayload(const TF_Status *status, TF_PayloadVisitor visitor, void *capture) {
  const tfp_status *own = (const tfp_status *)status;
  const char *first = after(status_message(own));
  for (const char *key = first; key < first + own->payload_size; key = after(after(key))) {
    visitor(key, after(key), capture);
  }
}

struct rewrite {
  const char *replaced;
  struct text block;
};

static void append_payload(struct text *block, const char *key, const char *value) {
  text_append(block, key, strlen(key) + 1);
  text_append(block, value, strlen(value) + 1);
}

static void keep_other(const char *key, const char *value, void *context) {
  struct rewrite *rewrite = context;
  if (strcmp(key, rewrite->replaced) != 0) {
    append_payload(&rewrite->block, key, value);
  }
}

void TF_SetPayload(TF_Status *status, const char *key, const char *value) {
  tfp_status *own = (tfp_status *)status;
  if (own->code == TFP_OK) {
    return;
  }
  struct rewrite rewrite = {key};
  size_t message_size = strlen(status_message(own)) + 1;
  text_append(&rewrite.block, status_message(own), message_size);
  TF_ForEachPayload(status, keep_other, &rewrite);
  append_payload(&rewrite.block, key, value);
  if (rewrite.block.failed) {
    text_free(&rewrite.block);
    return;
  }
  free(own->message);
  own->message = rewrite.block.data;
  own->payload_size = rewrite.block.size - message_size;
}

static tfp_code code_of_error(int error) {
  static const struct {
    tfp_code code;
    int errors[13];
  } groups[] = {
      {TFP_INVALID_ARGUMENT,
       {EINVAL, ENAMETOOLONG, E2BIG, EDESTADDRREQ, EDOM, EFAULT, EILSEQ, ENOPROTOOPT, ENOSTR,
        ENOTSOCK, ENOTTY, EPROTOTYPE, ESPIPE}},
      {TFP_DEADLINE_EXCEEDED, {ETIMEDOUT, ETIME}},
      {TFP_NOT_FOUND, {ENODEV, ENOENT, ENXIO, ESRCH}},
      {TFP_ALREADY_EXISTS, {EEXIST, EADDRNOTAVAIL, EALREADY}},
      {TFP_PERMISSION_DENIED, {EPERM, EACCES, EROFS}},
      {TFP_FAILED_PRECONDITION,
       {ENOTEMPTY, EISDIR, ENOTDIR, EADDRINUSE, EBADF, EBUSY, ECHILD, EISCONN, ENOTBLK, ENOTCONN,
        EPIPE, ESHUTDOWN, ETXTBSY}},
      {TFP_RESOURCE_EXHAUSTED,
       {ENOSPC, EDQUOT, EMFILE, EMLINK, ENFILE, ENOBUFS, ENODATA, ENOMEM, ENOSR, EUSERS}},
      {TFP_OUT_OF_RANGE, {EFBIG, EOVERFLOW, ERANGE}},
      {TFP_UNIMPLEMENTED,
       {ENOSYS, ENOTSUP, EAFNOSUPPORT, EPFNOSUPPORT, EPROTONOSUPPORT, ESOCKTNOSUPPORT, EXDEV}},
      {TFP_UNAVAILABLE,
       {EAGAIN, ECONNREFUSED, ECONNABORTED, ECONNRESET, EINTR, EHOSTDOWN, EHOSTUNREACH, ENETDOWN,
        ENETRESET, ENETUNREACH, ENOLCK, ENOLINK, ENONET}},
      {TFP_ABORTED, {EDEADLK, ESTALE}},
      {TFP_CANCELLED, {ECANCELED}},
  };
  for (size_t i = 0; error != 0 && i < COUNT_OF(groups); i++) {
    for (size_t k = 0; k < COUNT_OF(groups[i].errors); k++) {
      if (groups[i].errors[k] == error) {
        return groups[i].code;
      }
    }
  }
  return error == 0 ? TFP_OK : TFP_UNKNOWN;
}

void TF_SetStatusFromIOError(TF_Status *status, int error, const char *context) {
  status_format((tfp_status *)status, code_of_error(error), "%s; %s", context, strerror(error));
}

void TF_MakeInternalErrorStatus(TF_Status *status, const char *message) {
  TF_SetStatus(status, TF_INTERNAL, message);
}
