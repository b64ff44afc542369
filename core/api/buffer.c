/* tf_buffer.h. */
#include "api/internal.h"

#include <stdlib.h>

static void free_bytes(void *data, size_t length) {
  (void)length;
  free(data);
}

tfp_code api_buffer_take(TF_Buffer *buffer, struct text *text, tfp_status *status) {
  tfp_code code = TFP_OK;
  if (buffer == NULL || buffer->data != NULL) {
    code = FAIL(status, TFP_INVALID_ARGUMENT, "a result needs an empty TF_Buffer");
  } else if (text->failed) {
    code = status_no_memory(status);
  } else {
    *buffer = (TF_Buffer){text->data, text->size, free_bytes};
    *text = (struct text){0};
  }
  text_free(text);
  return code;
}

tfp_code api_buffer_copy(TF_Buffer *buffer, tfp_bytes bytes, tfp_status *status) {
  struct text text = {0};
  text_append(&text, bytes.data, bytes.size);
  return api_buffer_take(buffer, &text, status);
}

TF_Buffer *TF_NewBuffer(void) {
  return calloc(1, sizeof(TF_Buffer));
}

TF_Buffer *api_new_buffer(struct text *text, tfp_status *status) {
  TF_Buffer filled = {0};
  if (api_buffer_take(&filled, text, status) != TFP_OK) {
    return NULL;
  }
  TF_Buffer *buffer = TF_NewBuffer();
  if (buffer == NULL) {
    free((void *)filled.data);
    status_no_memory(status);
    return NULL;
  }
  *buffer = filled;
  return buffer;
}

TF_Buffer *TF_NewBufferFromString(const void *data, size_t length) {
  struct text text = {0};
  text_append(&text, data, length);
  tfp_status status = {0};
  TF_Buffer *buffer = api_new_buffer(&text, &status);
  status_clear(&status);
  return buffer;
}

void TF_DeleteBuffer(TF_Buffer *buffer) {
  if (buffer != NULL && buffer->data_deallocator != NULL) {
    buffer->data_deallocator((void *)buffer->data, buffer->length);
  }
  free(buffer);
}

TF_Buffer TF_GetBuffer(TF_Buffer *buffer) {
  return *buffer;
}
