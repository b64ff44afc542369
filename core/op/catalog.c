/* The definitions that have been parsed so far. */
#include "base/forks.h"
#include "base/map.h"
#include "loader/registry.h"
#include "op/spec.h"

#include <pthread.h>
#include <string.h>

struct entry {
  struct op_def def;
  struct arena arena;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map entries;

static const struct entry *find_entry(const char *name) {
  return map_find(&entries, name, strlen(name));
}

static tfp_code add_entry(const tfp_op *op, const struct entry **added, tfp_status *status) {
  struct arena arena = {0};
  struct entry *entry = arena_zeroed(&arena, 1, sizeof *entry);
  tfp_code code =
      entry == NULL ? status_no_memory(status) : spec_parse(op, &arena, &entry->def, status);
  if (code == TFP_OK && !map_put(&entries, op->name, strlen(op->name), entry)) {
    code = status_no_memory(status);
  }
  if (code != TFP_OK) {
    status_add_context(status, "the definition of op %s", op->name);
    arena_free(&arena);
    return code;
  }
  entry->arena = arena;
  *added = entry;
  return TFP_OK;
}

tfp_code op_def_find(const char *name, const struct op_def **def, tfp_status *status) {
  mutex_lock(&lock);
  const struct entry *entry = find_entry(name);
  mutex_unlock(&lock);
  if (entry == NULL) {
    /* Unlocked, since this may run a plugin's `init`. */
    const tfp_op *op = NULL;
    TRY(registry_op(name, &op, status));
    mutex_lock(&lock);
    entry = find_entry(name);
    tfp_code code = entry == NULL ? add_entry(op, &entry, status) : TFP_OK;
    mutex_unlock(&lock);
    TRY(code);
  }
  *def = &entry->def;
  return TFP_OK;
}
