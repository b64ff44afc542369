/* The functions of an eager context. Safe from any thread. */
#ifndef CORE_EAGER_FUNCTIONS_H
#define CORE_EAGER_FUNCTIONS_H

#include "graph/library.h"

/* A library only grows, so removing a function starts a new edition. Whatever was compiled from
 * the old one keeps that alive. */
struct edition {
  atomic_int references;
  struct library *library;
};

struct functions {
  pthread_mutex_t lock;
  struct map by_name;
  struct edition *edition; /* NULL until it is needed */
};

void functions_init(struct functions *functions);
void functions_free(struct functions *functions);

/* A function that is added several times stays until it has been removed as often. A different
 * one of the same name, or one named like an op, is INVALID_ARGUMENT. */
tfp_code functions_add(struct functions *functions, tfp_bytes function_def, bool is_trusted,
                       tfp_status *status);
/* INVALID_ARGUMENT if there is none. Sets `gone` if that was its last registration. */
tfp_code functions_remove(struct functions *functions, const char *name, bool *gone,
                          tfp_status *status);
bool functions_has(struct functions *functions, const char *name);

/* One reference to the present edition. */
tfp_code functions_edition(struct functions *functions, struct edition **edition,
                           tfp_status *status);
/* NOT_FOUND. The function lasts as long as the edition. */
tfp_code edition_find(const struct edition *edition, tfp_bytes name, struct function **function,
                      tfp_status *status);
/* Accepts NULL. */
void edition_unref(struct edition *edition);

#endif
