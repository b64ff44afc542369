#include "autodiff/term.h"

#include "base/forks.h"
#include "tensor/variable.h"

#include <stdlib.h>

static const tfp_shape any_shape = {TFP_UNKNOWN_SIZE, NULL};

bool dtype_is_trainable(tfp_dtype dtype) {
  switch (dtype) {
  case TFP_HALF:
  case TFP_BFLOAT16:
  case TFP_FLOAT:
  case TFP_DOUBLE:
  case TFP_COMPLEX64:
  case TFP_COMPLEX128:
  case TFP_RESOURCE:
  case TFP_VARIANT:
    return true;
  default:
    return false;
  }
}

static bool describe(struct tensor *tensor, tfp_dtype dtype, tfp_shape shape) {
  tfp_status ignored = {0};
  bool described = tensor_describe(tensor, dtype, shape, &ignored) == TFP_OK;
  status_clear(&ignored);
  return described;
}

tfp_term *term_describing(tfp_dtype dtype, tfp_shape shape) {
  tfp_term *term = malloc(sizeof *term);
  if (term == NULL) {
    return NULL;
  }
  *term = (tfp_term){.references = 1};
  if (!describe(&term->known, dtype, shape)) {
    term_unref(term);
    return NULL;
  }
  return term;
}

tfp_term *term_of_handle(tfp_handle *handle, bool holds) {
  tfp_status ignored = {0};
  tfp_shape shape = any_shape;
  if (handle_shape(handle, &shape, &ignored) != TFP_OK) {
    status_clear(&ignored);
    shape = any_shape;
  }
  tfp_term *term = term_describing(handle->dtype, shape);
  if (term != NULL && (holds || term->known.view.count < 0)) {
    term->handle = handle_ref(handle);
  }
  return term;
}

void term_note_content(tfp_term *term, const tfp_tensor *content) {
  term->content = tensor_new();
  if (term->content != NULL && !describe(term->content, content->dtype, shape_of(content))) {
    tensor_delete(term->content);
    term->content = NULL;
  }
}

tfp_term *term_of_port(struct port port) {
  mutex_lock(&port.node->graph->lock);
  const struct fact *fact = &port.node->facts[port.index];
  tfp_term *term = term_describing(port_dtype(port), shape_of(&fact->tensor.view));
  if (term != NULL) {
    term->port = port;
    if (fact->content != NULL) {
      term_note_content(term, &fact->content->view);
    }
  }
  mutex_unlock(&port.node->graph->lock);
  return term;
}

tfp_term *term_of_rows(struct rows rows) {
  bool is_variable = term_dtype(rows.like) == TFP_RESOURCE;
  const tfp_tensor *whole = is_variable ? term_content(rows.like) : &rows.like->known.view;
  tfp_term *term =
      term_describing(term_dtype(rows.values), whole == NULL ? any_shape : shape_of(whole));
  if (term != NULL) {
    term->rows = (struct rows){term_ref(rows.indices), term_ref(rows.values), term_ref(rows.like)};
  }
  return term;
}

static void look_into_variable(tfp_term *term) {
  struct variable *variable = variable_in(&term->handle->tensor.view);
  struct tensor value = {0};
  tfp_status ignored = {0};
  if (variable != NULL && variable_read(variable, &value, &ignored) == TFP_OK) {
    term_note_content(term, &value.view);
  }
  status_clear(&ignored);
  tensor_clear(&value);
}

const tfp_tensor *term_content(tfp_term *term) {
  const tfp_handle *handle = term->handle;
  if (term->content == NULL && handle != NULL && handle->target.wrapper == NULL &&
      handle->dtype == TFP_RESOURCE && term->known.view.rank == 0) {
    look_into_variable(term);
  }
  return term->content == NULL ? NULL : &term->content->view;
}

tfp_term *term_ref(tfp_term *term) {
  if (term != NULL) {
    term->references++;
  }
  return term;
}

void term_unref(tfp_term *term) {
  if (term == NULL || --term->references > 0) {
    return;
  }
  handle_unref(term->handle);
  term_unref(term->rows.indices);
  term_unref(term->rows.values);
  term_unref(term->rows.like);
  tensor_delete(term->content);
  tensor_clear(&term->known);
  free(term);
}
