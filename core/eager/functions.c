#include "eager/functions.h"

#include "base/forks.h"

#include <stdlib.h>

struct registration {
  struct buffer *proto;
  tfp_bytes name; /* in `proto` */
  int64_t count;
  bool is_trusted;
};

void functions_init(struct functions *functions) {
  *functions = (struct functions){0};
  pthread_mutex_init(&functions->lock, NULL);
}

static void registration_free(struct registration *registration) {
  if (registration != NULL) {
    buffer_unref(registration->proto);
    free(registration);
  }
}

void functions_free(struct functions *functions) {
  for (size_t i = 0; i < functions->by_name.capacity; i++) {
    registration_free(functions->by_name.entries[i].value);
  }
  map_free(&functions->by_name);
  edition_unref(functions->edition);
  pthread_mutex_destroy(&functions->lock);
}

void edition_unref(struct edition *edition) {
  if (edition != NULL && atomic_fetch_sub(&edition->references, 1) == 1) {
    library_destroy(edition->library);
    free(edition);
  }
}

static tfp_code publish(struct library *library, const struct registration *registration,
                        tfp_status *status) {
  struct buffer *proto = registration->proto;
  struct function_batch batch = {.is_trusted = registration->is_trusted};
  tfp_code code = batch_add(&batch, library, (tfp_bytes){proto->data, proto->size}, proto, status);
  if (code == TFP_OK) {
    code = batch_commit(&batch, library, status);
  }
  batch_free(&batch);
  return code;
}

static tfp_code ensure_edition(struct functions *functions, tfp_status *status) {
  if (functions->edition != NULL) {
    return TFP_OK;
  }
  struct edition *edition = malloc(sizeof *edition);
  if (edition == NULL) {
    return status_no_memory(status);
  }
  *edition = (struct edition){1, library_create()};
  tfp_code code = edition->library == NULL ? status_no_memory(status) : TFP_OK;
  for (size_t i = 0; code == TFP_OK && i < functions->by_name.capacity; i++) {
    const struct registration *registration = functions->by_name.entries[i].value;
    code = registration == NULL ? TFP_OK : publish(edition->library, registration, status);
  }
  if (code != TFP_OK) {
    edition_unref(edition);
    return code;
  }
  functions->edition = edition;
  return TFP_OK;
}

tfp_code functions_edition(struct functions *functions, struct edition **edition,
                           tfp_status *status) {
  mutex_lock(&functions->lock);
  tfp_code code = ensure_edition(functions, status);
  if (code == TFP_OK) {
    *edition = functions->edition;
    atomic_fetch_add(&(*edition)->references, 1);
  }
  mutex_unlock(&functions->lock);
  return code;
}

tfp_code edition_find(const struct edition *edition, tfp_bytes name, struct function **function,
                      tfp_status *status) {
  *function = function_lookup(edition->library, NULL, name);
  if (*function == NULL) {
    return FAIL(status, TFP_NOT_FOUND,
                "the context has no function '%.*s'; add it with TFE_ContextAddFunction",
                BYTES_ARGS(name));
  }
  return TFP_OK;
}

static tfp_code check_not_an_op(tfp_bytes name, tfp_status *status) {
  char *text = strndup(name.data, name.size);
  if (text == NULL) {
    return status_no_memory(status);
  }
  const struct op_def *def = NULL;
  tfp_code found = op_def_find(text, &def, status);
  free(text);
  status_clear(status);
  return found != TFP_OK ? TFP_OK
                         : FAIL(status, TFP_INVALID_ARGUMENT,
                                "'%s' is an op; give the function another name", def->name);
}

/* Takes `*fresh` if the function is new. */
static tfp_code add_locked(struct functions *functions, struct registration **fresh,
                           tfp_status *status) {
  tfp_bytes name = (*fresh)->name;
  if (!map_reserve(&functions->by_name, 1)) {
    return status_no_memory(status);
  }
  TRY(ensure_edition(functions, status));
  TRY(publish(functions->edition->library, *fresh, status));
  struct registration *registration = map_find(&functions->by_name, name.data, name.size);
  if (registration == NULL) {
    registration = *fresh;
    *fresh = NULL;
    map_put(&functions->by_name, name.data, name.size, registration);
  }
  registration->count++;
  return TFP_OK;
}

tfp_code functions_add(struct functions *functions, tfp_bytes function_def, bool is_trusted,
                       tfp_status *status) {
  tfp_bytes name;
  TRY(function_def_name(function_def, &name, status));
  TRY(check_not_an_op(name, status));
  struct registration *fresh = calloc(1, sizeof *fresh);
  if (fresh == NULL) {
    return status_no_memory(status);
  }
  fresh->is_trusted = is_trusted;
  fresh->proto = buffer_create(TFP_UINT8, function_def.size);
  if (fresh->proto == NULL) {
    registration_free(fresh);
    return status_no_memory(status);
  }
  const char *copy = memcpy(fresh->proto->data, function_def.data, function_def.size);
  fresh->name = (tfp_bytes){copy + (name.data - function_def.data), name.size};
  mutex_lock(&functions->lock);
  tfp_code code = add_locked(functions, &fresh, status);
  mutex_unlock(&functions->lock);
  registration_free(fresh);
  return code;
}

tfp_code functions_remove(struct functions *functions, const char *name, bool *gone,
                          tfp_status *status) {
  mutex_lock(&functions->lock);
  struct registration *registration = map_find(&functions->by_name, name, strlen(name));
  bool found = registration != NULL;
  *gone = found && --registration->count == 0;
  if (*gone) {
    map_remove(&functions->by_name, name, strlen(name));
    registration_free(registration);
    edition_unref(functions->edition);
    functions->edition = NULL;
  }
  mutex_unlock(&functions->lock);
  return found ? TFP_OK
               : FAIL(status, TFP_INVALID_ARGUMENT, "the context has no function '%s' to remove",
                      name);
}

bool functions_has(struct functions *functions, const char *name) {
  mutex_lock(&functions->lock);
  bool found = map_find(&functions->by_name, name, strlen(name)) != NULL;
  mutex_unlock(&functions->lock);
  return found;
}
