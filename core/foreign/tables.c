#include "foreign/tables.h"

#include "loader/by_call.h"
#include "loader/library.h"

#include <pthread.h>
#include <string.h>

static _Thread_local struct foreign_tables *collecting;
/* A descriptor's lists take no argument that could tell whose they are. */
static _Thread_local const struct foreign_tables *described;

static pthread_mutex_t program_lock = PTHREAD_MUTEX_INITIALIZER;
static struct foreign_tables program_tables;

void foreign_collect_into(struct foreign_tables *tables) {
  collecting = tables;
}

static const void *table_at(enum table_kind kind, uint32_t index) {
  return index < described->of[kind].count ? described->of[kind].items[index] : NULL;
}

static const struct tfp_op *op_at(uint32_t index) {
  return table_at(TABLE_OP, index);
}

static const struct tfp_kernel *kernel_at(uint32_t index) {
  return table_at(TABLE_KERNEL, index);
}

static const struct tfp_device_driver *driver_at(uint32_t index) {
  return table_at(TABLE_DRIVER, index);
}

static const struct tfp_filesystem *filesystem_at(uint32_t index) {
  return table_at(TABLE_FILESYSTEM, index);
}

static const struct tfp_pass *pass_at(uint32_t index) {
  return table_at(TABLE_PASS, index);
}

static const tfp_option *no_option(uint32_t index) {
  (void)index;
  return NULL;
}

const tfp_plugin *foreign_descriptor(const struct foreign_tables *tables, const char *name) {
  static _Thread_local tfp_plugin descriptor;
  described = tables;
  descriptor = (tfp_plugin){
      .struct_size = TFP_PLUGIN_SIZE,
      .abi_major = TFP_ABI_MAJOR,
      .abi_minor = TFP_ABI_MINOR,
      .name = name,
      .version = "(for TensorFlow)",
      .flags = PLUGIN_ADAPTED,
      .op_at = op_at,
      .kernel_at = kernel_at,
      .driver_at = driver_at,
      .filesystem_at = filesystem_at,
      .option_at = no_option,
      .pass_at = pass_at,
  };
  return &descriptor;
}

static tfp_code register_for_program(enum table_kind kind, const void *table, tfp_status *status) {
  struct foreign_tables single = {0};
  single.of[kind].items = &table;
  single.of[kind].count = 1;
  tfp_code code = loader_add_tables(foreign_descriptor(&single, "program"), status);
  described = NULL;
  TRY(code);
  pthread_mutex_lock(&program_lock);
  /* The loader has it now. Without this record, only a second definition goes unreported. */
  (void)ARRAY_PUSH(&program_tables.of[kind], table);
  pthread_mutex_unlock(&program_lock);
  return TFP_OK;
}

tfp_code foreign_register(enum table_kind kind, const void *table, tfp_status *status) {
  if (collecting == NULL) {
    return register_for_program(kind, table, status);
  }
  return ARRAY_PUSH(&collecting->of[kind], table) ? TFP_OK : status_no_memory(status);
}

void foreign_note_failure(const tfp_status *status) {
  if (collecting != NULL && collecting->failure.code == TFP_OK) {
    status_copy(&collecting->failure, status);
  }
}

const void *foreign_find(enum table_kind kind, const char *key) {
  const struct foreign_tables *tables = collecting != NULL ? collecting : &program_tables;
  const void *found = NULL;
  pthread_mutex_lock(&program_lock);
  for (size_t i = 0; found == NULL && i < tables->of[kind].count; i++) {
    const void *table = tables->of[kind].items[i];
    found = strcmp(table_key(kind, table), key) == 0 ? table : NULL;
  }
  pthread_mutex_unlock(&program_lock);
  return found;
}

bool foreign_tables_are_empty(const struct foreign_tables *tables) {
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    if (tables->of[kind].count > 0) {
      return false;
    }
  }
  return tables->failure.code == TFP_OK;
}
